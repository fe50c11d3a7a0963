// The stencil on the host, from its definition. It is exact, so the tolerance is the same bits.
#include <deque>

#include "base/edges.hpp"
#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

using Three = std::array<int64_t, 3>;

// One grid of the batch.
template <class T>
class Stencil {
 public:
  Stencil(const compute_stencil_work& work, const Three& extents, const Three& sides,
          const Three& origin, std::span<const T> grid)
      : work_(work), extents_(extents), sides_(sides), origin_(origin), grid_(grid) {
    if (work.edge == COMPUTE_EDGE_CONSTANT) beyond_ = valid(cell_from<T>(work.edge_bits));
  }

  void write(std::span<T> out) const {
    std::vector<Best> best(out.size());
    if (work_.footprint != nullptr) {
      for (int64_t n = 0; n < sides_[0] * sides_[1] * sides_[2]; ++n) {
        if (work_.footprint[n] != 0)
          take_in({n / sides_[2] / sides_[1], n / sides_[2] % sides_[1], n % sides_[2]}, best);
      }
    } else {
      std::ranges::transform(grid_, best.begin(), [&](T cell) { return valid(cell); });
      for (int64_t axis = 2, step = 1; axis >= 0; step *= extents_[axis--]) {
        const std::vector<Best> before = best;
        for (int64_t line = 0; line < std::ssize(best) / extents_[axis]; ++line) {
          const int64_t first = line / step * step * extents_[axis] + line % step;
          slide(
              axis, [&](int64_t n) { return before[first + n * step]; },
              [&](int64_t n, Best found) { best[first + n * step] = found; });
        }
      }
    }
    for (int64_t i = 0; i < std::ssize(out); ++i) out[i] = result(i, best[i]);
  }

 private:
  using Limits = std::numeric_limits<T>;
  using Best = std::optional<T>;

  [[nodiscard]] Best valid(T cell) const { return is_missing(cell, work_.grid) ? Best() : cell; }

  [[nodiscard]] bool beats(T a, T b) const {
    if (work_.maximum != 0) std::swap(a, b);
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  }

  // What one cell of the window meets, for every output.
  void take_in(const Three& cell, std::span<Best> best) const {
    const auto meets = [&](int axis, int64_t at) {
      return located(at + cell[axis] - origin_[axis], extents_[axis], work_.edge);
    };
    for (int64_t line = 0; line < extents_[0] * extents_[1]; ++line) {
      const int64_t z = meets(0, line / extents_[1]);
      const int64_t y = meets(1, line % extents_[1]);
      for (int64_t n = 0; n < extents_[2]; ++n) {
        const int64_t x = meets(2, n);
        const Best met = std::min({z, y, x}) < 0
                             ? beyond_
                             : valid(grid_[(z * extents_[1] + y) * extents_[2] + x]);
        Best& own = best[line * extents_[2] + n];
        if (met && (!own || beats(*met, *own))) own = met;
      }
    }
  }

  // A window along one line, keeping the cells that can still become its best.
  template <class Read, class Write>
  void slide(int64_t axis, const Read& read, const Write& write) const {
    const int64_t extent = extents_[axis];
    // Two lengths of the line hold all that any edge rule can bring.
    const int64_t before = std::min(origin_[axis], 2 * extent);
    const int64_t after = std::min(sides_[axis] - 1 - origin_[axis], 2 * extent);
    std::deque<std::pair<int64_t, T>> hopefuls;
    for (int64_t lead = -before; lead < extent + after; ++lead) {
      const int64_t index = located(lead, extent, work_.edge);
      if (const Best cell = index < 0 ? beyond_ : read(index)) {
        while (!hopefuls.empty() && !beats(hopefuls.back().second, *cell)) hopefuls.pop_back();
        hopefuls.emplace_back(lead, *cell);
      }
      if (!hopefuls.empty() && hopefuls.front().first < lead - after - before) hopefuls.pop_front();
      if (lead >= after) write(lead - after, hopefuls.empty() ? Best() : hopefuls.front().second);
    }
  }

  [[nodiscard]] T result(int64_t position, Best best) const {
    const T centre = grid_[position];
    if (std::isnan(centre)) return Limits::quiet_NaN();
    if (!valid(centre)) return centre;
    if (best) return *best;
    if (work_.grid.has_nodata != 0) return cell_from<T>(work_.grid.nodata_bits);
    if (Limits::has_quiet_NaN) return Limits::quiet_NaN();
    return work_.maximum != 0 ? Limits::lowest() : Limits::max();
  }

  const compute_stencil_work& work_;
  Three extents_, sides_, origin_;
  std::span<const T> grid_;
  Best beyond_;
};

}  // namespace

void StencilJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  if (out.count() == 0) return;
  const Three extents = in_memory(out.layout().shape, 1);
  const int64_t cells = extents[0] * extents[1] * extents[2];
  visit_cell_type(out.dtype(), [&]<class T>(T) {
    for (int64_t first = 0; first < out.count(); first += cells) {
      Stencil<T>(work_, extents, in_memory(window_.sides, 1), in_memory(window_.origin, 0),
                 arrays[0].values<const T>().subspan(first, cells))
          .write(out.values<T>().subspan(first, cells));
    }
  });
}

}  // namespace libcompute::core
