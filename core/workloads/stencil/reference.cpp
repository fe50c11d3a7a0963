// The stencil on the host, from its definition. It is exact, so the tolerance is the same bits.
#include <deque>

#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

// The cell that an index stands for, or -1 if it is beyond the edge.
int64_t located(int64_t index, int64_t extent, int32_t edge) {
  if (index >= 0 && index < extent) return index;
  if (edge == COMPUTE_EDGE_NEAREST) return index < 0 ? 0 : extent - 1;
  if (edge != COMPUTE_EDGE_WRAP && edge != COMPUTE_EDGE_REFLECT) return -1;
  const int64_t period = edge == COMPUTE_EDGE_WRAP ? extent : 2 * extent;
  const int64_t phase = (index % period + period) % period;
  return phase < extent ? phase : period - 1 - phase;
}

template <class T>
class Stencil {
 public:
  Stencil(const compute_stencil_work& work, std::span<const T> grid)
      : work_(work), rows_(work.grid.rows), columns_(work.grid.columns), grid_(grid) {
    if (work.edge == COMPUTE_EDGE_CONSTANT) beyond_ = valid(cell_from<T>(work.edge_bits));
  }

  void write(std::span<T> out) const {
    if (work_.footprint != nullptr) {
      for (int64_t i = 0; i < std::ssize(out); ++i)
        out[i] = result(i, under_footprint(i / columns_, i % columns_));
      return;
    }
    std::vector<Best> across(out.size());
    for (int64_t y = 0; y < rows_; ++y) {
      slide(
          columns_, work_.window[1], [&](int64_t x) { return valid(grid_[y * columns_ + x]); },
          [&](int64_t x, Best best) { across[y * columns_ + x] = best; });
    }
    for (int64_t x = 0; x < columns_; ++x) {
      slide(
          rows_, work_.window[0], [&](int64_t y) { return across[y * columns_ + x]; },
          [&](int64_t y, Best best) { out[y * columns_ + x] = result(y * columns_ + x, best); });
    }
  }

 private:
  using Limits = std::numeric_limits<T>;
  using Best = std::optional<T>;

  [[nodiscard]] Best valid(T cell) const { return is_missing(cell, work_.grid) ? Best() : cell; }

  [[nodiscard]] bool beats(T a, T b) const {
    if (work_.maximum != 0) std::swap(a, b);
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  }

  [[nodiscard]] Best under_footprint(int64_t y, int64_t x) const {
    Best best;
    for (int64_t v = 0; v < work_.window[0]; ++v) {
      const int64_t row = located(y + v - work_.window[0] / 2, rows_, work_.edge);
      for (int64_t u = 0; u < work_.window[1]; ++u) {
        if (work_.footprint[v * work_.window[1] + u] == 0) continue;
        const int64_t column = located(x + u - work_.window[1] / 2, columns_, work_.edge);
        const Best cell = row < 0 || column < 0 ? beyond_ : valid(grid_[row * columns_ + column]);
        if (cell && (!best || beats(*cell, *best))) best = cell;
      }
    }
    return best;
  }

  // A window along one line, keeping the cells that can still become its best.
  template <class Read, class Write>
  void slide(int64_t extent, int64_t size, const Read& read, const Write& write) const {
    // Two lengths of the line hold all that any edge rule can bring.
    const int64_t before = std::min(size / 2, 2 * extent);
    const int64_t after = std::min((size - 1) / 2, 2 * extent);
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
  int64_t rows_;
  int64_t columns_;
  std::span<const T> grid_;
  Best beyond_;
};

}  // namespace

void StencilJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  if (out.count() == 0) return;
  visit_cell_type(out.dtype(), [&]<class T>(T) {
    Stencil<T>(work_, arrays[0].values<const T>()).write(out.values<T>());
  });
}

}  // namespace libcompute::core
