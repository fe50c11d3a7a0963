#include "workloads/fill/job.hpp"

#include "base/double_double.hpp"
#include "base/extremes.hpp"
#include "base/threads.hpp"

namespace libcompute::core {
namespace {

int32_t neighbour_count(int32_t given) {
  if (given != 0 && given != 4 && given != 8) reject("neighbours is {}; it must be 8 or 4", given);
  return given == 4 ? 4 : 8;
}

template <class T>
double depth_of(T ground, T water) {
  using Wide = std::conditional_t<sizeof(T) <= 4, double, long double>;
  return std::max(0.0, static_cast<double>(static_cast<Wide>(water) - static_cast<Wide>(ground)));
}

struct Raised {
  double cells = 0;
  double deepest = 0;
  DoubleDouble sum;  // Twice the digits make it all but independent of the memory order.

  void add(const Raised& other) {
    cells += other.cells;
    deepest = std::max(deepest, other.deepest);
    sum = sum + other.sum;
  }
};

// In several chains and with no branch, so that it runs in vectors.
template <class T>
[[gnu::always_inline]] inline Raised raised_in(std::span<const T> ground,
                                               std::span<const T> water) {
  constexpr size_t chains = 32;
  std::array<double, chains> cells{};
  std::array<double, chains> deepest{};
  std::array<double, chains> sums{};
  std::array<double, chains> rests{};
  for (size_t at = 0; at < ground.size(); at += chains) {
    const size_t count = std::min(chains, ground.size() - at);
    std::array<double, chains> depths{};
    for (size_t n = 0; n < count; ++n) depths[n] = depth_of(ground[at + n], water[at + n]);
#pragma GCC unroll 1
    for (size_t n = 0; n < chains; ++n) {
      const DoubleDouble sum = exact_sum(sums[n], depths[n]);
      cells[n] += depths[n] != 0 ? 1.0 : 0.0;
      deepest[n] = std::max(deepest[n], depths[n]);
      sums[n] = sum.hi;
      rests[n] += sum.lo;
    }
  }
  Raised all;
  for (size_t n = 0; n < chains; ++n) all.add({cells[n], deepest[n], {sums[n], rests[n]}});
  return all;
}

}  // namespace

FillJob::FillJob(int32_t precision, const compute_fill_options& options, Argument grid,
                 const std::optional<Argument>& outlets)
    : options_(options),
      cells_(grid, precision,
             options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt,
             options.epsilon > 0) {
  if (!(options.epsilon >= 0) || std::isinf(options.epsilon))
    reject("epsilon is {}; it must be finite, and 0 or more", options.epsilon);
  if (cells_.dense.dtype == COMPUTE_FLOAT32 && std::isinf(static_cast<float>(options.epsilon)))
    reject("epsilon is {}, which float32 cannot hold", options.epsilon);
  const Layout& dense = cells_.dense;
  if (outlets) {
    if (outlets->layout.shape != dense.shape)
      outlets->reject_shape("it must have the grid's shape, " + shape_text(dense.shape));
    outlets_ = cells_.mask_of(*outlets);
  }
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .neighbours = neighbour_count(options.neighbours),
           .holes = options.holes,
           .outlets = outlets ? outlets_.data() : nullptr,
           .epsilon = options.epsilon};
  add_output("out", dense.dtype, dense.shape, dense.order(), dense.order());
  add_output("depth", COMPUTE_FLOAT64, dense.shape, dense.order(), dense.order());
  add_input(std::move(grid), dense.dtype, dense.order());
}

std::shared_ptr<const void> FillJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_fill_work>(work_);
}

std::optional<Layout> FillJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {});
}

void FillJob::read_tally(const Array& tally, compute_report& report) const {
  add_figure(report, cells_unreached, tally.value_at(0).real());
}

void FillJob::check_inputs(Inputs arrays) const {
  cells_.check_narrowing(inputs[0].given, arrays[0]);
}

std::vector<Array> FillJob::derive(Inputs arrays, const Array& out, compute_report& report) const {
  const Order order = cells_.dense.order();
  const Layout dense = Layout::dense(out.dtype(), out.layout().shape, order);
  const Array ground = arrays[0].as(dense);
  const Array water = out.as(dense);
  const bool wanted = outputs[1].is_wanted;
  const Array depths(Layout::dense(COMPUTE_FLOAT64, wanted ? dense.shape : Shape{0}, order));
  std::vector<Raised> pieces(divide_up(dense.bytes(), piece_bytes));
  visit_cell_type(water.dtype(), [&]<class T>(T) {
    for_each_piece(dense.bytes(), [&](int64_t begin, int64_t end) {
      const size_t first = begin / sizeof(T);
      const size_t count = (end - begin) / sizeof(T);
      const auto before = ground.values<const T>().subspan(first, count);
      const auto after = water.values<const T>().subspan(first, count);
      pieces[begin / piece_bytes] = in_widest_vectors<raised_in<T>>(before, after);
      for (size_t i = 0; wanted && i < count; ++i)
        depths.values<double>()[first + i] =
            is_missing(before[i], work_.grid) ? NAN : depth_of(before[i], after[i]);
    });
  });
  Raised all;
  for (const Raised& piece : pieces) all.add(piece);
  add_figure(report, cells_raised, all.cells);
  add_figure(report, greatest_depth, all.deepest);
  add_figure(report, volume, std::isfinite(all.sum.hi) ? all.sum.hi : INFINITY);
  return {depths};
}

}  // namespace libcompute::core
