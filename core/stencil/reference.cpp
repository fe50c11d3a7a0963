// The stencil on the host, from its definition. It is exact, so the tolerance is the same bits.
#include <cmath>
#include <cstring>

#include "stencil/job.hpp"

namespace libcompute::core {
namespace {

template <class T>
class Stencil {
 public:
  Stencil(const compute_stencil_work& work, std::span<const T> grid) : work_(work), grid_(grid) {
    std::memcpy(&nodata_, &work.nodata_bits, sizeof nodata_);
  }

  [[nodiscard]] T at(int64_t y, int64_t x) const {
    const T centre = grid_[y * work_.columns + x];
    if (std::isnan(centre)) return Limits::quiet_NaN();
    if (is_missing(centre)) return centre;
    std::optional<T> best;
    for (int64_t v = std::max<int64_t>(y - 1, 0); v <= std::min(y + 1, work_.rows - 1); ++v) {
      for (int64_t u = std::max<int64_t>(x - 1, 0); u <= std::min(x + 1, work_.columns - 1); ++u) {
        const T cell = grid_[v * work_.columns + u];
        if ((v != y || u != x) && !is_missing(cell) && (!best || beats(cell, *best))) best = cell;
      }
    }
    if (best) return *best;
    if (work_.has_nodata != 0) return nodata_;
    if (Limits::has_quiet_NaN) return Limits::quiet_NaN();
    return work_.maximum != 0 ? Limits::lowest() : Limits::max();
  }

 private:
  using Limits = std::numeric_limits<T>;

  [[nodiscard]] bool is_missing(T cell) const {
    return std::isnan(cell) || (work_.has_nodata != 0 && cell == nodata_);
  }

  [[nodiscard]] bool beats(T a, T b) const {
    if (work_.maximum != 0) std::swap(a, b);
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  }

  const compute_stencil_work& work_;
  std::span<const T> grid_;
  T nodata_;
};

}  // namespace

void StencilJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  visit_dtype(out.dtype(), [&]<class T>(T) {
    if constexpr (!is_complex_type<T>) {
      const Stencil<T> stencil(work_, arrays[0].values<const T>());
      const auto cells = out.values<T>();
      for (int64_t y = 0; y < work_.rows; ++y) {
        for (int64_t x = 0; x < work_.columns; ++x) cells[y * work_.columns + x] = stencil.at(y, x);
      }
    }
  });
}

}  // namespace libcompute::core
