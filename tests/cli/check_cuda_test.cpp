// `computectl check` on CUDA.
#include "support/check.hpp"

using namespace tests;

namespace {

struct WithCuda : Folder {
  // Of a file with the one kernel `k`, whose first parameter is an output of 32 ints.
  [[nodiscard]] std::string check(const std::string& source, const std::string& more = "") const {
    write("k.cu", source);
    return "check k.cu --kernel k --grid 1 --block 32 --arg 'out:int32[32]'" + more;
  }

  const std::string samples = check_fixture + "samples.cu --grid 1 --block 64 --kernel ";
};

}  // namespace

TEST_CASE("each bug gets the verdict of its OpenCL twin") { run_check_cases(true, Aid::cuda); }

TEST_CASE("correct kernels get no finding") { run_check_cases(false, Aid::cuda); }

TEST_CASE("clang serves as well as g++") {
  run_cuda_cases({"sum-without-atomic", "lockstep", "tile-too-small", "sum-not-set", "built-ins",
                  "struct-stored-whole", "sample-multiply", "sample-sum-in-one-launch"},
                 "CXX=clang++");
}

TEST_CASE_FIXTURE(WithCuda, "what cannot run is refused by name") {
  check_fails(2, "check cannot run textures", samples + "from_texture");
  check_fails(2, "check cannot run inline PTX, and the kernel uses `asm`",
              samples + "lane_numbers");
  check_fails(2, "k.cu:2: check cannot run launches from the device",
              check("__global__ void j() {}\n__global__ void k(int* out) { j<<<1, 1>>>(); }"));
  check_fails(2, "a barrier across the grid",
              check("#include <cooperative_groups.h>\n"
                    "__global__ void k(int* out) { cooperative_groups::this_grid().sync(); }"));
  check_fails(2, "arrays that hold pointers", check("__global__ void k(int** out) {}"));
  check_fails(2, "k.cu:2:", check("__global__ void k(int* out) {\n*out = 3 \xE2\x88\x92 1; }"));
}

TEST_CASE_FIXTURE(WithCuda, "a launch that does not suit the kernel is refused") {
  check_fails(2, "no kernel named 'sort'; it has bitonic,", samples + "sort");
  check_fails(2, "does not name one function", samples + "'by_shuffles<float>'");
  check_fails(2, "is a template; give its arguments", samples + "sums::by_shuffles");
  check_fails(2, "write a name such as sum", samples + "'bitonic; int x'");
  check_fails(2, "there is no --arg for `product.rows`", samples + "multiply");
  check_fails(2, "`int* keys`: it takes int32, not float32",
              samples + "bitonic --arg 'out:float32[64]'");
  check_fails(2, "give its size with --shared",
              samples + "tree_scan --arg 'out:int32[9]' --arg 'in:zeros:int32[9]' --arg int32:9");
  const std::string plain = "__global__ void k(int* out) {}";
  check_fails(2, "takes --grid and --block", check(plain, " --global 32"));
  check_fails(2, "at most 1024 threads", "check k.cu --kernel k --grid 1 --block 64,32");
  check_fails(3, "no device amd that runs CUDA", check(plain, " --device amd"));
  const Outcome bare = run(check(plain), "PATH=/nowhere");
  CHECK(bare.status == 3);
  CHECK(contains(bare.err, "needs a C++ compiler"));
}

TEST_CASE_FIXTURE(WithCuda, "variables get their values, and outputs are saved") {
  write("lib/scale.cuh", "__constant__ int scale[2];\n__device__ int offset = 5;\n");
  const std::string command = check(
      "#include <scale.cuh>\n__global__ void k(int* out) { out[threadIdx.x] = scale[1] * N + "
      "offset; }",
      " -I lib -D N=3 --save . --json" + on_test_device());
  CHECK(kinds_in(nlohmann::json::parse(succeed(command).out)["notes"]) == "unset-symbol");
  const auto report = nlohmann::json::parse(succeed(command + " --symbol scale=int32:1,2").out);
  CHECK(report["notes"].empty());
  CHECK(report["watched"] == "all");
  CHECK(vector_of<int32_t>(load("out.npy")) == std::vector<int32_t>(32, 11));
  check_fails(2, "it takes int32, not float32", command + " --symbol scale=float32:1");
  check_fails(2, "it has 12 bytes", command + " --symbol scale=int32:1,2,3");
  check_fails(2, "no __constant__ or __device__ variable of that name",
              command + " --symbol s=int32:1");
}

TEST_CASE_FIXTURE(WithCuda, "a missing header may lie in any folder") {
  const std::string source =
      "#include \"../common/timer.h\"\n__global__ void k(int* out) { out[threadIdx.x] = 1; }";
  CHECK(contains(unwrapped(succeed(check(source)).out), "taken to be empty: ../common/timer.h"));
}

TEST_CASE_FIXTURE(WithCuda, "a launch that is too slow is sampled, and is no hang") {
  write("slow.cu",
        "__global__ void k(float* out, const float* in, int n) {\n"
        "  const int i = blockIdx.x * 32 + threadIdx.x;\n"
        "  for (int j = 0; j < 9999; ++j) out[i < n ? i : n] += in[j % 64];\n}");
  const std::string command =
      "check slow.cu --kernel k --grid 100000 --block 32 --arg 'inout:zeros:float32[3199999]' "
      "--arg 'in:random:float32[64]' --deadline 4s --device cpu --arg int32:";
  CHECK(contains(run(command + "3199999").out, "thread 31 of block 99999 writes out[3199999]"));
}

TEST_CASE_FIXTURE(WithCuda, "a kernel that strays or hangs on the CPU never reaches the GPU") {
  for (const char* body : {"out[threadIdx.x + 1] = 0;", "while (*(volatile int*)out == 0) {}",
                           "if (threadIdx.x < 9) __syncthreads();"}) {
    const std::string source = fmt::format("__global__ void k(int* out) {{ {} }}", body);
    const Outcome outcome =
        run(check(source, " --deadline 1s --device nvidia"), "LD_LIBRARY_PATH='" MOCKS_FOLDER "'");
    CHECK(outcome.status == 1);
    CHECK_MESSAGE(contains(outcome.out, "Any run on nvidia:0: a kernel that fails so"),
                  outcome.out << outcome.err);
  }
}

TEST_CASE_FIXTURE(WithCuda, "no copy of the source is left behind") {
  std::filesystem::create_directory(path("scratch"));
  const std::string command =
      check("__global__ void k(int* out) { while (*(volatile int*)out == 0) {} }", " --device cpu");
  CHECK(run(command + " --deadline 1s", "TMPDIR=scratch").status == 1);
  CHECK(std::filesystem::is_empty(path("scratch")));
}
