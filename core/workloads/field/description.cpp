#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core {
namespace {

// The promised 2e-6 in single precision.
constexpr double promised_error = 2e-6 / 0x1p-24;

// Sources fill a cube of `width` at `origin`, and targets a larger one `distance` along the x axis.
// With no distance, the targets are the first sources.
struct Scene {
  int64_t targets;
  int64_t sources;
  double width = 10;
  double distance = 100;
  double origin = 0;
  double k = 1;
  Dtype positions = COMPUTE_FLOAT32;
  Dtype weights = COMPUTE_COMPLEX64;
  double k_imag = 0;
  const char* form = "spherical";
  int64_t vectors = 1;
};

Array cube(uint64_t seed, const Scene& scene, int64_t count, double width, double shift) {
  const Array points =
      Random(seed).array(COMPUTE_FLOAT64, {count, 3}, scene.origin, scene.origin + width);
  for (int64_t i = 0; i < count; ++i) points.values<double>()[3 * i] += shift;
  return points.as(scene.positions);
}

Case field_case(const std::string& name, const Scene& scene) {
  const auto make = [=] {
    const Array sources = cube(1, scene, scene.sources, scene.width, 0);
    const Array targets = cube(scene.distance == 0 ? 1 : 2, scene, scene.targets,
                               scene.width + scene.distance / 2, scene.distance);
    const Shape weights =
        scene.vectors > 1 ? Shape{scene.sources, scene.vectors} : Shape{scene.sources};
    return Values{{"targets", targets},
                  {"sources", sources},
                  {"weights", Random(3).array(scene.weights, weights, -1, 1)},
                  {"k", std::complex(scene.k, scene.k_imag)},
                  {"form", scene.form}};
  };
  return {"field/" + name, make, promised_error, false, precision_of(scene.weights)};
}

std::vector<Case> field_cases() {
  constexpr Dtype wide = COMPUTE_FLOAT64;
  constexpr Dtype wide_complex = COMPUTE_COMPLEX128;
  return {
      field_case("no-targets", {0, 5}),
      field_case("no-sources", {5, 0}),
      field_case("1x1", {1, 1}),
      field_case("1023x257", {1023, 257}),
      field_case("1024x256", {1024, 256}),
      field_case("1025x31", {1025, 31}),
      field_case("61x9001", {61, 9001}),
      field_case("both-paths", {.targets = 1021, .sources = 300, .distance = 12}),
      field_case("series-edge", {.targets = 1021, .sources = 300, .width = 14, .distance = 1050}),
      field_case("coincident", {.targets = 509, .sources = 521, .distance = 0}),
      field_case("wide-cloud", {.targets = 257, .sources = 521, .width = 3000, .distance = 1000}),
      field_case("negative-k",
                 {.targets = 257, .sources = 127, .k = -1.1, .weights = COMPUTE_FLOAT32}),
      field_case(
          "damped-vectors",
          {.targets = 101, .sources = 300, .distance = 12, .k = -1, .k_imag = 0.05, .vectors = 3}),
      field_case("static",
                 {.targets = 257, .sources = 300, .distance = 12, .k = 0, .form = "green"}),
      field_case("split-far", {509, 521, 10, 6e5, 1e9, 1, wide}),
      field_case("split-coincident", {251, 263, 1000, 0, -1e7, 0.7, wide}),
      field_case("double-far", {509, 263, 10, 6e5, 0, 1, wide, wide_complex}),
      field_case("double-both-paths", {251, 263, 10, 12, 0, 1, wide, wide_complex}),
      field_case("double-series-edge", {251, 263, 14, 4500, 0, 1, wide, wide_complex}),
      field_case("double-coincident", {251, 263, 100, 0, 0, 3, wide, wide_complex}),
  };
}

}  // namespace

Workload describe_field() {
  using Options = compute_field_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<FieldJob>(precision, request.options<Options>(),
                                      request.array("targets"), request.array("sources"),
                                      request.array("weights"));
  };
  return {
      {.name = "field",
       .summary = "Sum w exp(ikR)/(ikR) over sources, at each target",
       .example = "--targets screen.npy --sources atoms.npy --weights beta.npy --k 3 -o field.npy",
       .typical_case = "field/1025x31",
       .has_parts = 1},
      sizeof(Options),
      {Item::input("targets", COMPUTE_TYPE_POINTS, "Points, (..., 3)"),
       Item::input("sources", COMPUTE_TYPE_POINTS, "Points, (N, 3)"),
       Item::input("weights", COMPUTE_TYPE_VECTOR, "Real or complex, (N), or (N, B) for B fields"),
       Item::option("k", COMPUTE_TYPE_COMPLEX, {offsetof(Options, k)},
                    "The wavenumber, real or complex")
           .needed(true),
       Item::option("form", COMPUTE_TYPE_WORD, {offsetof(Options, form)},
                    "green sums w exp(ikR)/(4 pi R) instead", "spherical green"),
       Item::output("out", "The complex field at each target"), Item::figure(pairs_skipped)},
      make,
      field_cases()};
}

}  // namespace libcompute::core
