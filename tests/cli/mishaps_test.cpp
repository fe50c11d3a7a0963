// What goes wrong around a run: a full disk, other processes, strange plugins and failing drivers.
#include <future>
#include <nlohmann/json.hpp>

#include "support/command.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

struct Workplace : Folder {
  const Array grid = random_array(COMPUTE_FLOAT32, {37, 1024}, 1, 2, 1);
  const Array expected = stencil(on_reference(), grid);

  Workplace() { save("grid.npy", grid); }

  [[nodiscard]] std::string with_disk(const std::string& folder, int bytes) const {
    return fmt::format("LD_PRELOAD={}/libmock_disk.so MOCK_DISK='{}' MOCK_DISK_BYTES={} ",
                       MOCKS_FOLDER, fs::weakly_canonical(path(folder)).string(), bytes);
  }

  [[nodiscard]] std::vector<fs::path> files_in(const std::string& folder) const {
    return {fs::directory_iterator(path(folder)), {}};
  }
};

const std::string cpu_stencil = "stencil grid.npy --device cpu -o ";

}  // namespace

TEST_CASE_FIXTURE(Workplace, "a full disk leaves every kind of output as it was") {
  const std::string command = "stencil grid.npy --device reference -o ";
  for (const auto& [name, start] : std::vector<std::pair<std::string, std::string>>{
           {"out.npy", command},
           {"out.csv", command},
           {"out.tif", command},
           {"out.png", command + "/dev/null --plot "},
           {"out.xml", "selftest --device cpu --only driver --junit "}}) {
    write(name, "old");
    for (const char* when : {"", "MOCK_DISK_LATE=1"}) {
      check_fails(2, name + ": No space left on device", start + name, with_disk(".", 100) + when);
      CHECK(read(name) == "old");
    }
  }
}

TEST_CASE_FIXTURE(Workplace, "of two outputs, neither is replaced if only the first fits") {
  write("out.npy", "old");
  write("depth.npy", "old");
  check_fails(2, "No space left on device", "fill grid.npy -o out.npy --depth depth.npy" + on_host,
              with_disk(".", static_cast<int>(grid.bytes()) * 3 / 2));
  CHECK(read("out.npy") + read("depth.npy") == "oldold");
}

TEST_CASE_FIXTURE(Workplace, "a full disk under the kernel cache leaves no part of an entry") {
  for (const std::string when : {"", "MOCK_DISK_LATE=1"}) {
    succeed(cpu_stencil + "out.npy",
            with_disk("cache", 100) + when + " LIBCOMPUTE_CACHE_DIR=cache");
    CHECK(same_bits(load("out.npy"), expected));
    CHECK(files_in("cache").empty());
  }
}

TEST_CASE_FIXTURE(Workplace, "processes share a kernel cache while another one empties it") {
  const std::string cache = "LIBCOMPUTE_CACHE_DIR=" + path("cache");
  const auto run_together = [&](bool emptying) {
    std::vector<std::future<Outcome>> runs(6);
    for (size_t n = 0; n < runs.size(); ++n) {
      runs[n] = std::async(std::launch::async,
                           [&, n] { return run(fmt::format("{}{}.npy", cpu_stencil, n), cache); });
    }
    for (size_t n = 0; n < runs.size(); ++n) {
      while (runs[n].wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        std::error_code ignored;
        if (emptying) fs::remove_all(path("cache"), ignored);
      }
      const Outcome outcome = runs[n].get();
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      CHECK(same_bits(load(fmt::format("{}.npy", n)), expected));
    }
  };
  run_together(true);
  fs::remove_all(path("cache"));
  run_together(false);

  // The entries that the race left are whole, or this run would replace them.
  const std::vector<fs::path> entries = files_in("cache");
  REQUIRE(entries.size() == 2);  // The stencil and the arithmetic probe.
  const std::array written{fs::last_write_time(entries[0]), fs::last_write_time(entries[1])};
  succeed(cpu_stencil + "out.npy", cache);
  CHECK(written == std::array{fs::last_write_time(entries[0]), fs::last_write_time(entries[1])});
}

TEST_CASE_FIXTURE(Workplace, "a plugin of another version, or a plain library, costs no device") {
  fs::create_directory(path("plugins"));
  fs::copy_file(MOCKS_FOLDER "/libmock_driver.so", path("plugins/compute-backend-plain.so"));
  for (const auto& [prefix, reason] : std::vector<std::pair<std::string, std::string>>{
           {with_fault("wrong-version"), "faulty.so was rejected: it has plugin version 2"},
           {"LIBCOMPUTE_PLUGIN_PATH=" + path("plugins"),
            "plain.so was rejected: it is not a plugin"}}) {
    CHECK(contains(succeed("devices", prefix).err, reason));
    succeed(cpu_stencil + "out.npy", prefix);
    CHECK(same_bits(load("out.npy"), expected));
  }
}

// These calls are made once in a process, so sweep_test.cpp does not reach them.
TEST_CASE_FIXTURE(Workplace, "any call may fail while devices are listed and a context is made") {
  for (int n = 0;; ++n) {
    fs::remove(path("out.npy"));
    const Outcome outcome = run(cpu_stencil + "out.npy",
                                fmt::format("LD_PRELOAD={}/libmock_calls.so MOCK_CALLS_LEFT={} "
                                            "OCL_ICD_VENDORS=libpocl.so.2",
                                            MOCKS_FOLDER, n));
    INFO(outcome.err);
    REQUIRE(contains(outcome.err, "mock: "));
    if (outcome.status == 0) {
      CHECK(same_bits(load("out.npy"), expected));
    } else {
      CHECK(outcome.status == 3);
      CHECK(contains(outcome.err, "Out of Resources"));
      CHECK(!has("out.npy"));
    }
    if (contains(outcome.err, "clCreateCommandQueue")) {
      fmt::print("{} failure points: start-up\n", n + 1);
      break;
    }
  }
}
