// Each workload has three functions: NAME returns a new array, NAME_into writes to the caller's,
// and plan_NAME prepares runs on device buffers. compute.h describes the arguments.
#pragma once

#include <array>
#include <optional>

#include "call.hpp"

namespace libcompute {

enum class FieldForm : int32_t { spherical = COMPUTE_FORM_SPHERICAL, green = COMPUTE_FORM_GREEN };

enum class FieldMethod : int32_t { automatic = COMPUTE_FIELD_AUTO, fast = COMPUTE_FIELD_FAST };
enum class FieldResult : int32_t {
  field = COMPUTE_FIELD_VALUES,
  gradient = COMPUTE_FIELD_GRADIENT
};

struct FieldOptions {
  std::complex<double> k{};
  FieldForm form = FieldForm::spherical;
  double tolerance = 0;  // If not 0, the relative L2 error that a fast method may have.
  FieldMethod method = FieldMethod::automatic;
  FieldResult result = FieldResult::field;
  std::optional<View> dipoles{};
  std::optional<MutableView> gradient{};  // A further output.

  [[nodiscard]] compute_field_options raw() const {
    auto options = detail::sized<compute_field_options>();
    options.k = k.real();
    options.k_imag = k.imag();
    options.form = static_cast<int32_t>(form);
    options.tolerance = tolerance;
    options.method = static_cast<int32_t>(method);
    options.result = static_cast<int32_t>(result);
    options.dipoles = detail::pointer(dipoles);
    options.gradient = detail::pointer(gradient);
    return options;
  }
};

inline Result field(const Call& call, const View& targets, const View& sources, const View& weights,
                    const FieldOptions& options) {
  return detail::run_new(call, compute_field_output, compute_field, options.raw(), targets, sources,
                         weights);
}

inline Report field_into(const Call& call, const View& targets, const View& sources,
                         const View& weights, const MutableView& out, const FieldOptions& options) {
  return detail::run_into(call, out, compute_field, options.raw(), targets, sources, weights);
}

inline Plan plan_field(const Call& call, const View& targets, const View& sources,
                       const View& weights, const View& out, const FieldOptions& options) {
  return Plan(call, compute_field_plan, options.raw(), targets, sources, weights, out);
}

enum class Edge : int32_t {
  ignore = COMPUTE_EDGE_IGNORE,
  nearest = COMPUTE_EDGE_NEAREST,
  reflect = COMPUTE_EDGE_REFLECT,
  wrap = COMPUTE_EDGE_WRAP,
  constant = COMPUTE_EDGE_CONSTANT,
  mirror = COMPUTE_EDGE_MIRROR
};

namespace detail {

// The library refuses a list that was too long.
inline int64_t copy_list(const Shape& list, std::span<int64_t> to) {
  std::copy_n(list.begin(), std::min(list.size(), to.size()), to.begin());
  return std::ssize(list);
}

}  // namespace detail

struct StencilOptions {
  bool maximum = false;
  std::optional<double> nodata{};
  int32_t neighbours = 0;
  Edge edge = Edge::ignore;
  double edge_value = 0;
  std::array<int64_t, 2> window{};
  std::optional<View> footprint{};
  int64_t depth = 0;
  int64_t side = 0;
  std::optional<double> disk{};
  Shape origin{};

  [[nodiscard]] compute_stencil_options raw() const {
    auto options = detail::sized<compute_stencil_options>();
    options.maximum = maximum ? 1 : 0;
    options.has_nodata = nodata ? 1 : 0;
    options.nodata = nodata.value_or(0);
    options.neighbours = neighbours;
    options.edge = static_cast<int32_t>(edge);
    options.edge_value = edge_value;
    std::copy(window.begin(), window.end(), options.window);
    options.footprint = detail::pointer(footprint);
    options.depth = depth;
    options.side = side;
    options.has_disk = disk ? 1 : 0;
    options.disk = disk.value_or(0);
    options.origin_rank = detail::copy_list(origin, options.origin);
    return options;
  }
};

inline Result stencil(const Call& call, const View& grid, const StencilOptions& options = {}) {
  return detail::run_new(call, compute_stencil_output, compute_stencil, options.raw(), grid);
}

inline Report stencil_into(const Call& call, const View& grid, const MutableView& out,
                           const StencilOptions& options = {}) {
  return detail::run_into(call, out, compute_stencil, options.raw(), grid);
}

inline Plan plan_stencil(const Call& call, const View& grid, const View& out,
                         const StencilOptions& options = {}) {
  return Plan(call, compute_stencil_plan, options.raw(), grid, out);
}

enum class Holes : int32_t { outlet = COMPUTE_HOLES_OUTLET, wall = COMPUTE_HOLES_WALL };

struct FillOptions {
  std::optional<double> nodata{};
  int32_t neighbours = 8;
  Holes holes = Holes::outlet;
  double epsilon = 0;
  std::optional<View> outlets{};
  std::optional<MutableView> depth{};

  [[nodiscard]] compute_fill_options raw() const {
    auto options = detail::sized<compute_fill_options>();
    options.neighbours = neighbours;
    options.holes = static_cast<int32_t>(holes);
    options.has_nodata = nodata ? 1 : 0;
    options.nodata = nodata.value_or(0);
    options.epsilon = epsilon;
    options.outlets = detail::pointer(outlets);
    options.depth = detail::pointer(depth);
    return options;
  }
};

inline Result fill(const Call& call, const View& grid, const FillOptions& options = {}) {
  return detail::run_new(call, compute_fill_output, compute_fill, options.raw(), grid);
}

inline Report fill_into(const Call& call, const View& grid, const MutableView& out,
                        const FillOptions& options = {}) {
  return detail::run_into(call, out, compute_fill, options.raw(), grid);
}

inline Plan plan_fill(const Call& call, const View& grid, const View& out,
                      const FillOptions& options = {}) {
  return Plan(call, compute_fill_plan, options.raw(), grid, out);
}

enum class FlowResult : int32_t {
  directions = COMPUTE_FLOW_DIRECTIONS,
  accumulation = COMPUTE_FLOW_ACCUMULATION,
  basins = COMPUTE_FLOW_BASINS
};
enum class Codes : int32_t {
  esri = COMPUTE_CODES_ESRI,
  taudem = COMPUTE_CODES_TAUDEM,
  whitebox = COMPUTE_CODES_WHITEBOX
};

struct FlowOptions {
  FlowResult result = FlowResult::directions;
  Codes codes = Codes::esri;
  bool from_directions = false;
  std::optional<double> nodata{};
  Holes holes = Holes::outlet;
  std::optional<View> outlets{};
  std::optional<View> cell_size{};
  std::optional<View> weights{};
  std::optional<View> pour_points{};
  std::optional<MutableView> accumulation{};
  std::optional<MutableView> basins{};

  [[nodiscard]] compute_flow_options raw() const {
    auto options = detail::sized<compute_flow_options>();
    options.result = static_cast<int32_t>(result);
    options.codes = static_cast<int32_t>(codes);
    options.from_directions = from_directions ? 1 : 0;
    options.holes = static_cast<int32_t>(holes);
    options.has_nodata = nodata ? 1 : 0;
    options.nodata = nodata.value_or(0);
    options.outlets = detail::pointer(outlets);
    options.cell_size = detail::pointer(cell_size);
    options.pour_points = detail::pointer(pour_points);
    options.accumulation = detail::pointer(accumulation);
    options.basins = detail::pointer(basins);
    return options;
  }
};

inline Result flow(const Call& call, const View& grid, const FlowOptions& options = {}) {
  return detail::run_new(call, compute_flow_output, compute_flow, options.raw(), grid,
                         options.weights);
}

inline Report flow_into(const Call& call, const View& grid, const MutableView& out,
                        const FlowOptions& options = {}) {
  return detail::run_into(call, out, compute_flow, options.raw(), grid, options.weights);
}

inline Plan plan_flow(const Call& call, const View& grid, const View& out,
                      const FlowOptions& options = {}) {
  return Plan(call, compute_flow_plan, options.raw(), grid, options.weights, out);
}

enum class BatchAxis : int32_t { last = COMPUTE_BATCH_LAST, first = COMPUTE_BATCH_FIRST };

struct ScaleOptions {
  BatchAxis batch_axis = BatchAxis::last;
  bool one_block = false;

  [[nodiscard]] compute_scale_options raw() const {
    auto options = detail::sized<compute_scale_options>();
    options.batch_axis = static_cast<int32_t>(batch_axis);
    options.one_block = one_block ? 1 : 0;
    return options;
  }
};

inline Result scale(const Call& call, const View& blocks, const View& by,
                    const std::optional<View>& over = {}, const ScaleOptions& options = {}) {
  return detail::run_new(call, compute_scale_output, compute_scale, options.raw(), blocks, by,
                         over);
}

inline Report scale_into(const Call& call, const View& blocks, const View& by,
                         const std::optional<View>& over, const MutableView& out,
                         const ScaleOptions& options = {}) {
  return detail::run_into(call, out, compute_scale, options.raw(), blocks, by, over);
}

inline Plan plan_scale(const Call& call, const View& blocks, const View& by,
                       const std::optional<View>& over, const View& out,
                       const ScaleOptions& options = {}) {
  return Plan(call, compute_scale_plan, options.raw(), blocks, by, over, out);
}

enum class ConvolveShape : int32_t {
  same = COMPUTE_SHAPE_SAME,
  full = COMPUTE_SHAPE_FULL,
  valid = COMPUTE_SHAPE_VALID,
  circular = COMPUTE_SHAPE_CIRCULAR
};

enum class ConvolveMethod : int32_t {
  automatic = COMPUTE_METHOD_AUTO,
  fft = COMPUTE_METHOD_FFT,
  direct = COMPUTE_METHOD_DIRECT
};

enum class Missing : int32_t { refuse = COMPUTE_MISSING_REFUSE, skip = COMPUTE_MISSING_SKIP };

struct ConvolveOptions {
  ConvolveShape shape = ConvolveShape::same;
  Shape origin{};
  ConvolveMethod method = ConvolveMethod::automatic;
  Shape axes{};
  bool correlate = false;
  Edge edge = Edge::ignore;
  std::complex<double> edge_value{};
  Missing missing = Missing::refuse;
  std::optional<double> nodata{};

  [[nodiscard]] compute_convolve_options raw() const {
    auto options = detail::sized<compute_convolve_options>();
    options.shape = static_cast<int32_t>(shape);
    options.method = static_cast<int32_t>(method);
    options.origin_rank = detail::copy_list(origin, options.origin);
    options.axis_count = detail::copy_list(axes, options.axes);
    options.correlate = correlate ? 1 : 0;
    options.edge = static_cast<int32_t>(edge);
    options.edge_value[0] = edge_value.real();
    options.edge_value[1] = edge_value.imag();
    options.missing = static_cast<int32_t>(missing);
    options.has_nodata = nodata ? 1 : 0;
    options.nodata = nodata.value_or(0);
    return options;
  }
};

inline Result convolve(const Call& call, const View& grid, const View& kernel,
                       const ConvolveOptions& options = {}) {
  return detail::run_new(call, compute_convolve_output, compute_convolve, options.raw(), grid,
                         kernel);
}

inline Report convolve_into(const Call& call, const View& grid, const View& kernel,
                            const MutableView& out, const ConvolveOptions& options = {}) {
  return detail::run_into(call, out, compute_convolve, options.raw(), grid, kernel);
}

inline Plan plan_convolve(const Call& call, const View& grid, const View& kernel, const View& out,
                          const ConvolveOptions& options = {}) {
  return Plan(call, compute_convolve_plan, options.raw(), grid, kernel, out);
}

}  // namespace libcompute
