#include "stencil/job.hpp"

#include <cmath>
#include <cstring>

namespace libcompute::core {
namespace {

void require_supported(const compute_stencil_options& options) {
  if (options.neighbours != 0 && options.neighbours != 4 && options.neighbours != 8) {
    reject("neighbours is {}; it must be 8 or 4", options.neighbours);
  }
  const auto refuse = [](bool asked, const char* what) {
    if (asked)
      fail(COMPUTE_UNSUPPORTED,
           "{} is not supported; the stencil takes 8 neighbours and ignores cells beyond the edge",
           what);
  };
  refuse(options.neighbours == 4, "neighbours = 4");
  refuse(options.edge != COMPUTE_EDGE_IGNORE, "this edge rule");
  refuse(options.window[0] != 0 || options.window[1] != 0, "a window");
  refuse(options.footprint != nullptr, "a footprint");
}

// The bits of the cell that `nodata` stands for. A float32 grid takes the nearest value, since
// people write its lowest as -3.4028235e38.
uint64_t nodata_bits(double nodata, const Argument& grid, Dtype dtype) {
  return visit_dtype(dtype, [&]<class T>(T) {
    uint64_t bits = 0;
    if constexpr (!is_complex_type<T>) {
      using Limits = std::numeric_limits<T>;
      const bool fits = Limits::is_integer
                            ? nodata == std::trunc(nodata) &&
                                  nodata >= static_cast<double>(Limits::lowest()) &&
                                  nodata < std::ldexp(1.0, Limits::digits)
                            : std::isinf(nodata) || std::isfinite(static_cast<T>(nodata));
      if (!fits) {
        reject("nodata is {}, which the {} cells of {} cannot hold", nodata, dtype_name(dtype),
               grid.title());
      }
      const auto cell = static_cast<T>(nodata);
      std::memcpy(&bits, &cell, sizeof cell);
    }
    return bits;
  });
}

}  // namespace

StencilJob::StencilJob(int32_t precision, const compute_stencil_options& options, Argument grid)
    : nodata_(options.nodata) {
  require_supported(options);
  grid.require_real();
  if (grid.layout.rank() != 2) grid.reject_shape("it must have two dimensions");
  const Dtype dtype = precision == COMPUTE_PRECISION_OF_INPUT
                          ? grid.layout.dtype
                          : compute_type(precision, {grid.layout.dtype});
  // A float32 grid's marker is a float32, also once the grid is widened.
  const auto narrow = static_cast<float>(nodata_);
  if (grid.layout.dtype == COMPUTE_FLOAT32 && std::isfinite(narrow)) nodata_ = narrow;
  const bool has_nodata = options.has_nodata != 0 && !std::isnan(nodata_);

  // The neighbourhood is its own transpose, so kernels take a Fortran grid as it lies.
  const Order order = grid.layout.order();
  const Shape& shape = grid.layout.shape;
  work_ = {.size = sizeof work_,
           .rows = shape[order == Order::c ? 0 : 1],
           .columns = shape[order == Order::c ? 1 : 0],
           .maximum = options.maximum != 0 ? 1 : 0,
           .has_nodata = has_nodata ? 1 : 0,
           .nodata_bits = has_nodata ? nodata_bits(nodata_, grid, dtype) : 0};
  set_output(dtype, shape, order, order);
  add_input(std::move(grid), dtype, order);
}

std::shared_ptr<const void> StencilJob::descriptor() const {
  return std::make_shared<compute_stencil_work>(work_);
}

// Any cell is valid, but narrowing must not turn one into an infinity or into nodata.
void StencilJob::check_inputs(Inputs arrays) const {
  const Argument& grid = inputs[0].given;
  const Layout& dense = inputs[0].dense;
  if (dense.dtype != COMPUTE_FLOAT32 || grid.layout.dtype == COMPUTE_FLOAT32) return;
  const Array wide = grid.host().as(Layout::dense(COMPUTE_FLOAT64, dense.shape, dense.order()));
  const auto before = wide.values<const double>();
  const auto after = arrays[0].values<const float>();
  for (int64_t i = 0; i < wide.count(); ++i) {
    if (std::isinf(after[i]) && !std::isinf(before[i])) {
      grid.reject_value(arrays[0], i, "use double precision");
    }
    if (work_.has_nodata != 0 && after[i] == static_cast<float>(nodata_) && before[i] != nodata_) {
      grid.reject_value(arrays[0], i, "that is the nodata value, so use double precision");
    }
  }
}

}  // namespace libcompute::core
