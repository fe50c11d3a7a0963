#include "base/random.hpp"
#include "engine/plan.hpp"
#include "job/request.hpp"
#include "workloads/field/fast_job.hpp"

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
  bool has_dipoles = false;
  const char* result = nullptr;
  double tolerance = 0;
  bool crowds = false;  // Whether three points in four lie in a tiny cluster.
};

Array cube(uint64_t seed, const Scene& scene, int64_t count, double width, double shift) {
  const Array points =
      Random(seed).array(COMPUTE_FLOAT64, {count, 3}, scene.origin, scene.origin + width);
  for (int64_t i = 0; i < count; ++i) points.values<double>()[3 * i] += shift;
  for (int64_t n = 3; scene.crowds && n < 3 * count; ++n) {
    double& x = points.values<double>()[n];
    if (n / 3 % 4 != 0) x = points.values<double>()[n % 3] + x / 1024;
  }
  return points.as(scene.positions);
}

Case field_case(const std::string& name, const Scene& scene) {
  const auto make = [=] {
    const Array sources = cube(1, scene, scene.sources, scene.width, 0);
    const Array targets = cube(scene.distance == 0 ? 1 : 2, scene, scene.targets,
                               scene.width + scene.distance / 2, scene.distance);
    const Shape weights =
        scene.vectors > 1 ? Shape{scene.sources, scene.vectors} : Shape{scene.sources};
    Values values{{"targets", targets},
                  {"sources", sources},
                  {"weights", Random(3).array(scene.weights, weights, -1, 1)},
                  {"k", std::complex(scene.k, scene.k_imag)},
                  {"form", scene.form}};
    if (scene.has_dipoles)
      values.emplace_back("dipoles", Random(4).array(scene.weights, {scene.sources, 3}, -1, 1));
    if (scene.result != nullptr) values.emplace_back("result", scene.result);
    if (scene.tolerance != 0)
      values.insert(values.end(), {{"tolerance", scene.tolerance}, {"method", "fast"}});
    return values;
  };
  return {"field/" + name, make, scene.tolerance != 0 ? 0 : promised_error, false,
          precision_of(scene.weights)};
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
      field_case("dipoles", {.targets = 101, .sources = 300, .distance = 0, .has_dipoles = true}),
      field_case("dipole-gradient", {.targets = 101,
                                     .sources = 300,
                                     .distance = 0,
                                     .k = -1,
                                     .k_imag = 0.05,
                                     .has_dipoles = true,
                                     .result = "gradient"}),
      field_case("grid", {.targets = 509, .sources = 521, .distance = 0, .tolerance = 1e-4}),
      field_case(
          "grid-cluster",
          {.targets = 41, .sources = 60000, .distance = 0, .tolerance = 1e-4, .crowds = true}),
      field_case("grid-gradient", {.targets = 509,
                                   .sources = 521,
                                   .distance = 0,
                                   .positions = wide,
                                   .k_imag = 0.05,
                                   .has_dipoles = true,
                                   .result = "gradient",
                                   .tolerance = 1e-3}),
      field_case("far-series",
                 {.targets = 1021, .sources = 300, .distance = 1000, .tolerance = 1e-4}),
  };
}

// Below this many pairs, the direct sum is over before a fast method could start.
bool may_be_fast(const compute_field_options& options, int64_t targets, int64_t sources) {
  const double pairs = static_cast<double>(targets) * static_cast<double>(sources);
  return options.tolerance != 0 && std::max(targets, sources) < INT32_MAX &&
         pairs >= (options.method == COMPUTE_FIELD_FAST ? 1 : 0x1p29);
}

// The gradient is a second sum over the same inputs.
std::optional<Request> follow_field(const Request& request, const std::string& output) {
  if (output != "gradient") return std::nullopt;
  auto options = request.options<compute_field_options>();
  if (options.result != COMPUTE_FIELD_VALUES)
    reject("give either the output gradient, or the result gradient, and not both");
  options.result = COMPUTE_FIELD_GRADIENT;
  Request later(request.workload());
  std::memcpy(later.option_bytes().data(), &options, sizeof options);
  const std::optional<Argument> out = request.optional("out");
  for (auto [name, array] : request.arrays()) {
    if (name == "out") continue;
    if (name == "gradient") {
      array.label = array.label.empty() ? name : array.label;
      array.name = "out";
    } else if (out && may_overlap(*out, array)) {
      reject("out overlaps {}, which the gradient still needs; give it memory of its own",
             array.title());
    }
    later.set(array);
  }
  return later;
}

}  // namespace

Workload describe_field() {
  using Options = compute_field_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    std::vector arrays{request.array("targets"), request.array("sources"),
                       request.array("weights")};
    if (const auto dipoles = request.optional("dipoles")) arrays.push_back(*dipoles);
    const auto options = request.options<Options>();
    if (may_be_fast(options, arrays[0].layout.count() / 3, arrays[1].layout.count() / 3))
      return std::make_shared<FastFieldJob>(precision, options, arrays);
    if (options.tolerance != 0)
      return std::make_shared<GuardedFieldJob>(precision, options, arrays);
    return std::make_shared<FieldJob>(precision, options, arrays);
  };
  Item dipoles =
      Item::input("dipoles", COMPUTE_TYPE_POINTS,
                  "Real or complex, (N, 3) or (N, B, 3); each adds -d . grad of the wave")
          .needed(false);
  dipoles.member = {offsetof(Options, dipoles)};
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
       dipoles,
       Item::option("k", COMPUTE_TYPE_COMPLEX, {offsetof(Options, k)},
                    "The wavenumber, real or complex")
           .needed(true),
       Item::option("form", COMPUTE_TYPE_WORD, {offsetof(Options, form)},
                    "green sums w exp(ikR)/(4 pi R) instead", "spherical green"),
       Item::option("tolerance", COMPUTE_TYPE_REAL, {offsetof(Options, tolerance)},
                    "Allows a fast method with this relative L2 error"),
       Item::option("method", COMPUTE_TYPE_WORD, {offsetof(Options, method)},
                    "fast takes that method even where it is slower", "auto fast"),
       Item::option("result", COMPUTE_TYPE_WORD, {offsetof(Options, result)},
                    "What the output receives", "field gradient"),
       Item::output("out", "The complex field at each target"),
       Item::output("gradient", "The field's gradient, (..., 3)", {offsetof(Options, gradient)}),
       Item::figure(pairs_skipped), Item::figure(sampled_error).needed(false)},
      make,
      field_cases(),
      follow_field};
}

}  // namespace libcompute::core
