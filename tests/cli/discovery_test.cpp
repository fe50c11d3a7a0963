// Which profile takes a device, and with which schedule. PoCL poses as the GPUs.
#include <dlfcn.h>
#include <link.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "support/command.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

const std::string as_gpu =
    "OCL_ICD_VENDORS=libpocl.so.2 LD_PRELOAD=" MOCKS_FOLDER "/libmock_device.so ";

// Mesa leaks in modules that it unloads, where no suppression can name them.
const std::string with_mesa = "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 ";

struct Host : Folder {
  Host() { save("grid.npy", random_array(COMPUTE_FLOAT32, {37, 1024}, 1, 2, 1)); }

  [[nodiscard]] std::string first_device(const std::string& prefix) const {
    return nlohmann::json::parse(succeed("devices --json", prefix).out)["devices"][0]["name"];
  }

  // The names of cache entries stand for the sources and options.
  [[nodiscard]] std::set<fs::path> programs(const std::string& prefix,
                                            const std::string& options = "") const {
    fs::remove_all(path("cache"));
    succeed("stencil grid.npy -o out.npy " + options,
            as_gpu + prefix + " LIBCOMPUTE_CACHE_DIR=cache");
    return {fs::directory_iterator(path("cache")), {}};
  }
};

}  // namespace

TEST_CASE_FIXTURE(Host, "a GPU belongs to its vendor's profile, or else to the generic one") {
  CHECK(first_device(as_gpu) == "amd:0");
  CHECK(first_device(as_gpu + "MOCK_VENDOR_ID=0x10de") == "nvidia:0");
  CHECK(first_device(as_gpu + "MOCK_VENDOR_ID=0x8086") == "generic:0");
}

TEST_CASE_FIXTURE(Host, "an AMD GPU gets the schedule for its waves, from ROCm or from rusticl") {
  const auto wide = programs("", "--profile amd");
  const auto narrow = programs("", "--profile amd-rdna");
  CHECK(wide != narrow);
  CHECK(programs("MOCK_WAVE=64") == wide);
  CHECK(programs("MOCK_WAVE=32") == narrow);
  CHECK(programs("MOCK_WAVE=0 MOCK_MULTIPLE=64") == wide);
  CHECK(programs("MOCK_WAVE=0 MOCK_MULTIPLE=32") == narrow);
}

TEST_CASE_FIXTURE(Host, "a card that two drivers offer is used once, through ROCm") {
  write("drivers/a.icd", "libRusticlOpenCL.so.1");
  write("drivers/b.icd", "libpocl.so.2");
  const std::string twice =
      with_mesa + as_gpu + "OCL_ICD_VENDORS=drivers RUSTICL_ENABLE=llvmpipe MOCK_ROCM=1 MOCK_BUS=3";
  const auto devices = nlohmann::json::parse(succeed("devices --json", twice).out)["devices"];
  CHECK(contains(devices[0]["platform"], "AMD"));
  CHECK(devices[1]["pci_address"] == "0000:03:00.0");
  CHECK(devices[1]["duplicate"] == true);
  CHECK(nlohmann::json::parse(
            succeed("selftest --device all --only driver --json", twice).out)["devices"]
            .size() == 1);
  CHECK(!contains(succeed("stencil grid.npy -o out.npy --device all --json", twice).out, "amd:1"));
}

TEST_CASE_FIXTURE(Host, "ROCm's driver is found without its .icd file") {
  void* pocl = dlopen("libpocl.so.2", RTLD_LAZY);
  const link_map* loaded = nullptr;
  REQUIRE((pocl != nullptr && dlinfo(pocl, RTLD_DI_LINKMAP, &loaded) == 0));
  fs::create_directory(path("no-drivers"));
  const std::string unregistered = as_gpu + "OCL_ICD_VENDORS=" + path("no-drivers");
  const std::string command = "selftest --only memory/transfer --device amd";
  if (!fs::exists("/dev/kfd")) check_fails(3, "RUSTICL_ENABLE=radeonsi", command, unregistered);
  fs::create_symlink(loaded->l_name, path("libamdocl64.so"));
  // PoCL looks for its devices beside itself.
  fs::create_symlink(fs::path(loaded->l_name).replace_filename("pocl"), path("pocl"));
  succeed(command, unregistered + " LD_LIBRARY_PATH=" + path(""));
  fs::create_directories(path("rocm/lib/opencl"));
  for (const std::string name : {"libamdocl64.so", "pocl"})
    fs::rename(path(name), path("rocm/lib/opencl/" + name));
  succeed(command, unregistered + " ROCM_PATH=" + path("rocm"));
}

TEST_CASE_FIXTURE(Host, "an Arc A750 does not outrank an H100") {
  write("drivers/a.icd", "libRusticlOpenCL.so.1");
  write("drivers/b.icd", "libpocl.so.2");
  const auto listing = nlohmann::json::parse(
      succeed("devices --json",
              with_mesa + as_gpu +
                  "OCL_ICD_VENDORS=drivers RUSTICL_ENABLE=llvmpipe MOCK_A750_AND_H100=1")
          .out);
  CHECK(contains(listing.dump(), "generic:0"));
  CHECK(listing["auto"] == "nvidia:0");
}

TEST_CASE_FIXTURE(
    Host, "under ROCm a kernel may require a larger group, and bad options are the user's") {
  write("wide.cl",
        "__kernel __attribute__((reqd_work_group_size(512, 1, 1))) void k(__global int* a) { "
        "a[get_global_id(0)] = 1; }");
  const std::string command =
      "check wide.cl --kernel k --device amd --global 512 --local 512 --arg 'out:int32[512]' "
      "--no-watcher";
  succeed(command, as_gpu + "MOCK_ROCM=1");
  check_fails(2, "Invalid Compiler Options", command + " --build-options=-no-such-option",
              as_gpu + "MOCK_ROCM=1");
}

TEST_CASE_FIXTURE(
    Host, "a device that declares no denormals passes with that limit, and still divides exactly") {
  const std::string as_radeon = as_gpu + "MOCK_IEEE=0";
  const Outcome outcome = succeed(
      "selftest --only "
      "arithmetic/denormals,arithmetic/division,arithmetic/vector/divide,scale/denormal,scale/"
      "4x4x1025",
      as_radeon);
  CHECK(contains(outcome.out, "LIMIT: The driver declares that it has no float32 denormals"));
  CHECK(contains(outcome.out, "PASSED, with that limit."));

  // Any bits, and then quotients near the least and greatest numbers, where many are ties.
  std::mt19937 random(1);
  std::array<Array, 2> operands{Array(COMPUTE_FLOAT32, {1 << 20}),
                                Array(COMPUTE_FLOAT32, {1 << 20})};
  constexpr std::array masks{0xffffffffU, 0x80ffffffU, 0xff800000U,
                             0xffc00003U, 0x4180000fU, 0x7f800000U};
  for (Array& operand : operands) {
    for (float& x : operand.values<float>())
      x = std::bit_cast<float>(static_cast<uint32_t>(random() & masks.at(random() % masks.size())));
  }
  save("a.npy", operands[0]);
  save("b.npy", operands[1]);
  succeed("evaluate 'a / b' a=a.npy b=b.npy -o own.npy", as_radeon);
  succeed("evaluate 'a / b' a=a.npy b=b.npy -o native.npy --device cpu");
  CHECK(same_bits(load("own.npy"), load("native.npy")));
}

TEST_CASE_FIXTURE(Host, "Mesa's Clover, which has only OpenCL C 1.1, is passed over by name") {
  check_fails(3, "with only OpenCL C 1.1, and 1.2 is needed",
              "stencil grid.npy -o out.npy --device amd", as_gpu + "MOCK_CLOVER=1");
}

TEST_CASE_FIXTURE(Host, "PoCL stays cpu:0 beside another CPU driver") {
  write("drivers/a.icd", "libRusticlOpenCL.so.1");
  write("drivers/b.icd", "libpocl.so.2");
  const std::string both = with_mesa + "RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=" + path("drivers");
  const auto devices = nlohmann::json::parse(succeed("devices --json", both).out)["devices"];
  std::map<std::string, std::string> platforms;
  for (const auto& device : devices) platforms[device["name"]] = device["platform"];
  CHECK(platforms["cpu:0"] == "Portable Computing Language");
  CHECK(platforms.contains("cpu:1"));
}

TEST_CASE_FIXTURE(Host, "a device without float64 refuses it by name, and computes the rest") {
  save("wide.npy", random_array(COMPUTE_FLOAT64, {61, 3}, 1, 2, 1));
  save("line.npy", random_array(COMPUTE_FLOAT64, {61}, 1, 2, 2));
  const std::string narrow_gpu = as_gpu + "MOCK_FP64=0";
  for (const std::string command :
       {"field --targets wide.npy --sources wide.npy --weights line.npy --k 1",
        "scale wide.npy --by 2", "scale wide.npy --by 2 --mode library",
        "convolve wide.npy wide.npy", "convolve wide.npy wide.npy --mode library"}) {
    check_fails(3, "amd:0: this device has no float64", command + " -o out.npy", narrow_gpu);
  }
  succeed("scale wide.npy --by 2 --precision single -o out.npy --verify", narrow_gpu);
  // A minimum needs no arithmetic.
  succeed("stencil wide.npy -o out.npy", narrow_gpu);
  CHECK(same_bits(load("out.npy"), stencil(on_reference(), load("wide.npy"))));
}
