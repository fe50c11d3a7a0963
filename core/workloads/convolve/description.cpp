#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

// Roundings that are independent add up to about 0.7 u times the root of their number, and three
// transforms of up to 24 levels have some 150 of them: 9 u.
constexpr double typical_error = 16;

struct Convolution {
  const char* shape;
  Shape grid;
  Shape kernel;
  Dtype dtype = COMPUTE_FLOAT32;
  Values options{};
};

Case convolve_case(const std::string& name, const char* method, const Convolution& request,
                   bool library = false) {
  const auto make = [=] {
    Values values{{"grid", Random(1).array(request.dtype, request.grid, -1, 1)},
                  {"kernel", Random(2).array(request.dtype, request.kernel, -1, 1)},
                  {"shape", request.shape},
                  {"method", method}};
    values.insert(values.end(), request.options.begin(), request.options.end());
    return values;
  };
  return {"convolve/" + name, make, typical_error, library};
}

// Scattered holes of both kinds, and one that is wider than the kernel.
Case missing_case() {
  return {"convolve/missing", [] {
            const Array grid = Random(1).array(COMPUTE_FLOAT32, {59, 47}, 100, 3000);
            const auto cells = grid.values<float>();
            Random random(3);
            for (size_t n = 0; n < cells.size(); ++n) {
              const uint64_t choice = random.bits() % 8;
              if (choice == 0) cells[n] = NAN;
              if (choice == 1 || (n / 47 < 20 && n % 47 > 30)) cells[n] = -9999;
            }
            return Values{{"grid", grid},
                          {"kernel", Random(2).array(COMPUTE_FLOAT32, {11, 7}, 0, 1)},
                          {"missing", "skip"},
                          {"nodata", -9999}};
          }};
}

// The sizes share transform lengths, since each new length costs a GPU a compile.
std::vector<Case> convolve_cases() {
  constexpr Dtype real = COMPUTE_FLOAT32;
  constexpr Dtype complex = COMPUTE_COMPLEX64;
  return {
      convolve_case("empty", "auto", {"same", {0, 5}, {3, 3}}),
      convolve_case("1x1", "auto", {"same", {1, 1}, {1, 1}}),
      convolve_case("same", "fft", {"same", {59, 47}, {6, 7}}, true),
      convolve_case("full", "fft", {"full", {41, 53}, {13, 8}}),
      convolve_case("valid", "fft", {"valid", {61, 64}, {17, 2}}),
      convolve_case("large-kernel", "fft", {"same", {7, 31}, {40, 101}}),
      convolve_case("batch", "direct", {"same", {3, 11, 43}, {3, 5}}),
      convolve_case("folded", "fft", {"circular", {7, 29}, {23, 31}}),
      convolve_case("1023", "direct", {"same", {3, 1023}, {3, 3}}),
      convolve_case("1024", "fft", {"circular", {1024, 16}, {1024, 16}}),
      convolve_case("1025", "direct", {"same", {1025, 5}, {4, 3}}),
      convolve_case("known-size", "direct", {"same", {363, 365}, {5, 3}}),
      convolve_case("mixed-radices", "fft", {"circular", {360, 150}, {31, 150}}),
      convolve_case("radix-7", "auto", {"circular", {14, 30}, {5, 5}}, true),
      convolve_case("tiles", "fft", {"circular", {5, 4099}, {2, 9}}),
      convolve_case("whole", "fft", {"same", {3, 5461}, {3, 5461}}),
      convolve_case("line", "fft", {"same", {2, 5003}, {31}}),
      convolve_case("long-kernel", "fft", {"same", {3001}, {4601}}),
      convolve_case("3-d", "fft", {"same", {2, 13, 11, 14}, {5, 6, 3}}),
      convolve_case("3-d-direct", "direct", {"full", {5, 11, 14}, {2, 9, 3}}),
      convolve_case("double", "direct", {"same", {61, 1009}, {5, 20}, COMPUTE_FLOAT64}),
      convolve_case("double-circular", "fft", {"circular", {64, 60}, {9, 9}, COMPUTE_FLOAT64},
                    true),
      convolve_case("rows", "fft", {"circular", {5, 4096}, {4096}}),
      convolve_case("short-rows", "fft", {"same", {11, 101}, {40}}),
      convolve_case("valid-swapped", "fft", {"valid", {17, 2}, {61, 64}}),
      convolve_case("complex", "fft", {"same", {59, 47}, {6, 7}, complex, {{"correlate", 1}}}),
      convolve_case("complex-line", "fft", {"same", {2, 5003}, {31}, complex}),
      convolve_case("complex-direct", "direct", {"full", {31, 43}, {9, 3}, complex}),
      convolve_case("bank", "fft",
                    {"same", {2, 1, 59, 47}, {3, 6, 7}, real, {{"axes", Shape{-2, -1}}}}),
      convolve_case("kernel-each", "auto", {"same", {43, 5}, {7, 5}, real, {{"axes", Shape{0}}}}),
      convolve_case("reflect", "fft", {"same", {59, 57}, {6, 7}, real, {{"edge", "reflect"}}}),
      convolve_case("mirror", "fft", {"same", {31, 7}, {33, 57}, real, {{"edge", "mirror"}}}),
      convolve_case("nearest", "direct",
                    {"same", {5, 11, 43}, {3, 3, 5}, real, {{"edge", "nearest"}}}),
      convolve_case(
          "constant", "direct",
          {"same", {5, 11, 43}, {3, 3, 5}, real, {{"edge", "constant"}, {"value", 0.75}}}),
      missing_case(),
  };
}

}  // namespace

Workload describe_convolve() {
  using Options = compute_convolve_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    const auto options = request.options<Options>();
    if (request.has("value") && options.edge != COMPUTE_EDGE_CONSTANT)
      reject("value needs edge to be constant");
    return std::make_shared<ConvolveJob>(precision, options, request.array("grid"),
                                         request.array("kernel"));
  };
  return {{.name = "convolve",
           .summary = "Convolve a grid with a kernel, in 1 to 3 dimensions",
           .example = "fluence.npy kernel.npy --shape same -o dose.npy",
           .typical_case = "convolve/same",
           .has_parts = 1},
          sizeof(Options),
          {Item::input("grid", COMPUTE_TYPE_ARRAY, "A grid, or a batch of them on leading axes"),
           Item::option("kernel", COMPUTE_TYPE_ARRAY, {},
                        "Its rank sets the convolved axes, unless those are named")
               .needed(true),
           Item::option("shape", COMPUTE_TYPE_WORD, {offsetof(Options, shape)},
                        "Which outputs to keep", "same full valid circular"),
           Item::option("origin", COMPUTE_TYPE_INDICES,
                        {offsetof(Options, origin), offsetof(Options, origin_rank)},
                        "The kernel's centre cell; default: (K-1)//2"),
           Item::option("method", COMPUTE_TYPE_WORD, {offsetof(Options, method)},
                        "auto keeps small values; fft is the plain transform", "auto fft direct"),
           Item::option("axes", COMPUTE_TYPE_INDICES,
                        {offsetof(Options, axes), offsetof(Options, axis_count)},
                        "Those to convolve; grid and kernel broadcast along the others"),
           Item::option("correlate", COMPUTE_TYPE_FLAG, {offsetof(Options, correlate)},
                        "Reverse and conjugate the kernel"),
           edge_item<Options>(),
           Item::option("value", COMPUTE_TYPE_COMPLEX, {offsetof(Options, edge_value)},
                        "That of a constant edge; default: 0"),
           Item::option("missing", COMPUTE_TYPE_WORD, {offsetof(Options, missing)},
                        "skip leaves out missing cells, and scales up the other weights",
                        "refuse skip"),
           nodata_item<Options>(), Item::output("out", "The convolved grid"),
           Item::figure(spectrum_checksum).needed(false)},
          make,
          convolve_cases(),
          nullptr,
          "kernel"};
}

}  // namespace libcompute::core
