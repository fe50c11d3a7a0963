#include "workloads/convolve/guard.hpp"

#include <map>
#include <numeric>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "workloads/convolve/exact.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

// The noise in one output stays under 16 u times the level of the signal.
template <class Real>
Real suspect_below(double level) {
  const double u = std::numeric_limits<Real>::epsilon() / 2;
  return static_cast<Real>(16 * u / three_digits * level);
}

bool has_few_suspects(const Extremes& outputs, int64_t count) { return 32 * outputs.small < count; }

template <class Cell>
std::span<const RealOf<Cell>> parts_of(std::span<const Cell> cells) {
  return {reinterpret_cast<const RealOf<Cell>*>(cells.data()),
          cells.size_bytes() / sizeof(RealOf<Cell>)};
}

// The last axis in reals.
Size in_reals(Size size, Dtype dtype) {
  if (is_complex(dtype)) size[2] *= 2;
  return size;
}

template <class T>
auto larger_part(T value) {
  if constexpr (is_complex_type<T>) {
    return std::max(std::abs(value.real()), std::abs(value.imag()));
  } else {
    return std::abs(value);
  }
}

// In a fixed order, with several chains of additions so that it runs in vectors.
template <class Term>
auto sum_of(size_t count, const Term& term) {
  using Sum = decltype(term(0));
  constexpr size_t chains = 8;
  std::array<Sum, chains> sums{};
  size_t at = 0;
  for (; at + chains <= count; at += chains) {
#pragma GCC unroll 1
    for (size_t n = 0; n < chains; ++n) sums[n] += term(at + n);
  }
  for (; at < count; ++at) sums[0] += term(at);
  return std::accumulate(sums.begin(), sums.end(), Sum{});
}

// The extremes of each unit of the output, in C order, and how many outputs are under `bound`.
template <class Real>
std::vector<Extremes> survey(const Array& out, const Size& outputs, const Size& grains,
                             Real bound) {
  const Size counts = Block{{}, outputs}.counts(grains);
  std::vector<Extremes> units(out.values<Real>().size() / cells_in(outputs) * cells_in(counts));
  std::mutex mutex;
  for_each_piece(out.layout().bytes(), [&](int64_t begin, int64_t end) {
    const auto values = out.values<const Real>();
    const int64_t stop = end / static_cast<int64_t>(sizeof(Real));
    // Where a grid is one unit, it is taken as one row.
    const Size shape = cells_in(counts) == 1 ? Size{1, 1, cells_in(outputs)} : outputs;
    const int64_t width = cells_in(counts) == 1 ? shape[2] : grains[2];
    std::map<int64_t, Extremes> found;
    for (int64_t at = begin / static_cast<int64_t>(sizeof(Real)); at < stop;) {
      const Size index = index_in(shape, at % cells_in(shape));
      int64_t unit =
          at / cells_in(shape) * cells_in(counts) +
          position_in(counts, {index[0] / grains[0], index[1] / grains[1], index[2] / width});
      const int64_t row_end = std::min(at + shape[2] - index[2], stop);
      for (int64_t next = at + width - index[2] % width; at < row_end; next += width) {
        const int64_t count = std::min(next, row_end) - at;
        found[unit++].add(extremes_of(values.subspan(at, count), bound));
        at += count;
      }
    }
    const std::lock_guard lock(mutex);
    for (const auto& [unit, own] : found) units[unit].add(own);
  });
  return units;
}

}  // namespace

template <class Cell>
class Guard::Unit {
  using Real = RealOf<Cell>;
  using Wide = Like<Cell, double>;

 public:
  // `item` is its place in the batch.
  Unit(const Guard& guard, const Part& part, const Array& grid, const Array& out, int64_t item,
       const Block& block)
      : guard_(guard),
        part_(part),
        axes_(part.axes),
        kernel_(part.kernel_for(item)),
        dtype_(out.dtype()),
        grid_(&grid.values<const Cell>()[part.batch.grid_for(item) * cells_in(axes_.extents())]),
        out_(&out.values<Cell>()[item * cells_in(axes_.outputs())]),
        block_(block) {}

  // `outputs` has its suspects counted by a bound that is no lower than this unit's own.
  [[nodiscard]] bool has_lost_values(const Extremes& outputs) {
    return !has_few_suspects(outputs, cells_in(block_.size)) && lacks_digits() &&
           has_own_suspects(outputs);
  }

  // Says whether it did, which is where no cell that the unit is a sum of is negative.
  [[nodiscard]] bool zero_negative_outputs(bool all_non_negative) const {
    if constexpr (!is_complex_type<Cell>) {
      if (!all_non_negative && has_cell(block_, [](Real cell) { return cell < 0; })) return false;
      for_each_row(block_, [](std::span<Real> row) {
        for (Real& cell : row) cell = cell < 0 ? 0 : cell;
      });
    }
    return true;
  }

  void compute_again(const Helpers& helpers) const {
    for_each_row(block_, [](std::span<Cell> row) { std::ranges::fill(row, Cell{}); });
    const auto shape_of = [](const Size& size) { return Shape(size.begin(), size.end()); };
    const Dtype dtype = dtype_;
    const Block& block = reached_;
    const Block cells = cells_of(axes_, block);
    const Array window(Layout::dense(dtype, shape_of(cells.size)));
    std::ranges::fill(window.values<Cell>(), Cell{});
    for_each_run(axes_, grid_, cells, [&](std::span<const Cell> run, int64_t at) {
      std::ranges::copy(run, &window.values<Cell>()[at]);
      return true;
    });
    const Array kernel(Layout::dense(widest_like(dtype), shape_of(taps())));
    std::ranges::reverse_copy(reversed_taps(), kernel.values<Wide>().begin());
    const Array out =
        view_of({Layout::dense(dtype, shape_of(outputs())), reinterpret_cast<std::byte*>(out_)},
                Box::at(shape_of(block.first), shape_of(block.size)));
    if (!suits_direct_sum(block)) return convolve_exactly(window, kernel, out, helpers.poll);
    const auto job = std::make_shared<ConvolveJob>(
        precision_of(dtype),
        compute_convolve_options{.shape = COMPUTE_SHAPE_VALID, .method = COMPUTE_METHOD_DIRECT},
        Argument::of("grid", window), Argument::of("kernel", kernel.as(dtype)));
    job->bind_output(Argument::of("out", out));
    helpers.call(job);
  }

 private:
  [[nodiscard]] Size outputs() const { return axes_.outputs(); }
  [[nodiscard]] Size taps() const { return axes_.taps(); }
  [[nodiscard]] std::span<const Wide> reversed_taps() const {
    return guard_.reversed_taps().values<const Wide>().subspan(kernel_ * cells_in(taps()),
                                                               cells_in(taps()));
  }

  template <class Visitor>
  void for_each_row(const Block& block, const Visitor& visitor) const {
    for (int64_t z = block.first[0]; z < block.first[0] + block.size[0]; ++z) {
      for (int64_t y = block.first[1]; y < block.first[1] + block.size[1]; ++y) {
        visitor(std::span(out_ + position_in(outputs(), {z, y, block.first[2]}), block.size[2]));
      }
    }
  }

  // Among the cells that these outputs are sums of.
  template <class Test>
  [[nodiscard]] bool has_cell(const Block& block, const Test& test) const {
    return !for_each_run(
        axes_, grid_, cells_of(axes_, block),
        [&](std::span<const Cell> run, int64_t) { return std::ranges::none_of(run, test); });
  }

  [[nodiscard]] Extremes extremes_in(const Block& cells) const {
    Extremes found = axes_.value_extremes();
    for_each_run(axes_, grid_, cells, [&](std::span<const Cell> run, int64_t) {
      found.add(extremes_of(parts_of(run)));
      return true;
    });
    return found;
  }

  // The first test again, by the cells of this unit alone, which are all that a piece may have.
  [[nodiscard]] bool has_own_suspects(const Extremes& outputs) const {
    Block read;
    for (int n = 0; n < 3; ++n) {
      const auto [first, end] =
          guard_.cuts_[n].cells(part_.first_output[n] + block_.first[n], block_.size[n]);
      read.first[n] = first - part_.first_cell[n];
      read.size[n] = end - first;
    }
    const Real bound = suspect_below<Real>(std::max(
        extremes_in(read).magnitude() * guard_.kernels_[kernel_].gain, outputs.magnitude()));
    Extremes own;
    for_each_row(block_,
                 [&](std::span<const Cell> row) { own.add(extremes_of(parts_of(row), bound)); });
    return !has_few_suspects(own, cells_in(block_.size));
  }

  [[nodiscard]] static Size any_in(const Block& block, Random& random) {
    const Size within =
        index_in(block.size, static_cast<int64_t>(random.bits() % cells_in(block.size)));
    return size_by([&](int n) { return block.first[n] + within[n]; });
  }

  // Of one output's terms, or of their magnitudes.
  template <bool Magnitudes = false>
  [[nodiscard]] Wide sum_at(const Size& index) const {
    const std::span<const Wide> taps = reversed_taps();
    Wide sum = 0;
    const auto add = [&](std::span<const Cell> run, int64_t at) {
      sum += sum_of(run.size(), [cell = run.data(), tap = &taps[at]](size_t n) {
        const Wide term = Wide(cell[n]) * tap[n];
        return Magnitudes ? Wide(larger_part(term)) : term;
      });
      return true;
    };
    for_each_run(axes_, grid_, cells_of(axes_, {index, {1, 1, 1}}), add);
    return sum;
  }

  [[nodiscard]] double error_at(const Size& index, Wide sum) const {
    return larger_part(Wide(out_[position_in(outputs(), index)]) - sum);
  }

  // The noise is much the same everywhere, so the smallest outputs have the fewest digits. These
  // are the 2nd, 3rd, 5th, 9th, 17th and 33rd of 128.
  [[nodiscard]] bool has_digits_to_spare(Random& random) const {
    std::array<std::pair<Real, int64_t>, 128> drawn{};
    for (auto& [size, position] : drawn) {
      position = position_in(outputs(), any_in(block_, random));
      size = larger_part(out_[position]);
    }
    std::ranges::sort(drawn);
    for (size_t rank = 1; rank <= 32; rank *= 2) {
      const Size index = index_in(outputs(), drawn[rank].second);
      const Wide sum = sum_at(index);
      if (error_at(index, sum) >= three_digits / 5 * larger_part(sum)) return false;
    }
    return true;
  }

  [[nodiscard]] bool lacks_digits() {
    Random random(1);
    if (has_digits_to_spare(random)) return false;

    // The non-zero outputs may be few, so they are sought where they can be.
    const Size side = size_by([&](int n) { return std::max<int64_t>(axes_[n].taps, 16); });
    std::vector<Block> reached;
    for (int64_t n = 0; n < cells_in(block_.counts(side)); ++n) {
      const Block block = block_.part(side, n);
      if (has_cell(block, [](Cell cell) { return cell != Cell{}; })) reached.push_back(block);
    }
    if (reached.empty()) return false;
    reached_ = block_around(reached);
    int64_t found = 0;
    int64_t wrong = 0;
    int64_t drowned = 0;
    const int64_t draws = std::clamp<int64_t>((1 << 24) / cells_in(taps()), 256, 1 << 14);
    for (int64_t n = 0; n < draws && found < 128 && wrong < 32 && drowned < 4; ++n) {
      const Block& block = reached[random.bits() % reached.size()];
      // A block at the edge is smaller, and so must be drawn less often.
      const auto room = static_cast<uint64_t>(cells_in(block_.part(side, 0).size));
      if (static_cast<int64_t>(random.bits() % room) >= cells_in(block.size) && n < draws / 2)
        continue;
      const Size index = any_in(block, random);
      const Wide sum = sum_at(index);
      // Smaller numbers cannot have three digits in their type.
      if (larger_part(sum) < std::numeric_limits<Real>::min()) continue;
      ++found;
      const double error = error_at(index, sum);
      wrong += error > three_digits * larger_part(sum) ? 1 : 0;
      drowned += error > three_digits * larger_part(sum) &&
                         error > three_digits * std::real(sum_at<true>(index))
                     ? 1
                     : 0;
    }
    return found > 0 && (4 * wrong >= found || 32 * drowned >= found);
  }

  // A direct sum rounds once for each strip of 8 taps down a column, and one transformed cell of
  // the exact way costs as much as some 2^15 of its terms, between a CPU and a GPU.
  [[nodiscard]] bool suits_direct_sum(const Block& block) const {
    const Size size = taps();
    const auto terms =
        static_cast<double>(cells_in(block.size)) * static_cast<double>(cells_in(size));
    return !is_complex_type<Cell> && size[0] * divide_up(size[1], 8) * size[2] <= (1 << 15) &&
           terms <= 0x1p15 * exact_effort(block.size, size) &&
           guard_.kernels_[kernel_].has_one_sign() &&
           extremes_in(cells_of(axes_, block)).has_one_sign();
  }

  const Guard& guard_;
  const Part& part_;
  const ConvolveAxes& axes_;
  int64_t kernel_;
  Dtype dtype_;
  const Cell* grid_;
  Cell* out_;
  Block block_;
  Block reached_{};  // Around the outputs that a non-zero cell reaches.
};

Guard::Guard(std::array<Cuts, 3> cuts, std::span<const Kernel> kernels, std::function<Array()> taps)
    : cuts_(std::move(cuts)), kernels_(kernels), make_taps_(std::move(taps)) {
  for (const Kernel& kernel : kernels) greatest_gain_ = std::max(greatest_gain_, kernel.gain);
}

namespace {

Guard::Kernel measure_one(const Array& kernel) {
  struct Piece {
    Extremes extremes;
    double sum = 0;
    double norm = 0;
  };
  std::vector<Piece> pieces(divide_up(kernel.layout().bytes(), piece_bytes));
  visit_real(kernel.dtype(), [&]<class Real>(Real) {
    for_each_piece(kernel.layout().bytes(), [&](int64_t begin, int64_t end) {
      const auto taps =
          kernel.values<const Real>().subspan(begin / sizeof(Real), (end - begin) / sizeof(Real));
      const Extremes extremes = extremes_of(taps);
      const double unit = std::max(extremes.magnitude(), smallest_normal(kernel.dtype()));
      const auto [sum, squares] = moments_of(taps, static_cast<Real>(1 / unit));
      pieces[begin / piece_bytes] = {extremes, unit * sum, unit * std::sqrt(squares)};
    });
  });
  Piece all;
  for (const Piece& piece : pieces) {
    all.extremes.add(piece.extremes);
    all.sum += piece.sum;
    all.norm = std::hypot(all.norm, piece.norm);
  }
  // The spectrum of random taps peaks at about four times their norm. Smooth cells gain the sum,
  // and show in the outputs, unless they lie only in the margin that a tile discards.
  // A complex cell can be longer than its parts.
  return {all.extremes,
          std::max(4 * all.norm, std::abs(all.sum) / 16) * (is_complex(kernel.dtype()) ? 2 : 1)};
}

}  // namespace

std::vector<Guard::Kernel> Guard::measure(const Array& kernels) {
  const Layout& all = kernels.layout();
  const Layout row = Layout::dense(all.dtype, {all.shape[1]});
  std::vector<Kernel> measures(all.shape[0]);
  for (int64_t n = 0; n < all.shape[0]; ++n)
    measures[n] = measure_one({row, kernels.data() + n * row.bytes()});
  return measures;
}

Extremes Guard::extremes(const Array& array) {
  Extremes found;
  std::mutex mutex;
  visit_real(array.dtype(), [&]<class Real>(Real) {
    for_each_piece(array.layout().bytes(), [&](int64_t begin, int64_t end) {
      const Extremes own = extremes_of(
          array.values<const Real>().subspan(begin / sizeof(Real), (end - begin) / sizeof(Real)));
      const std::lock_guard lock(mutex);
      found.add(own);
    });
  });
  return found;
}

const Array& Guard::reversed_taps() const {
  std::call_once(made_taps_, [&] {
    taps_ = make_taps_();
    const int64_t count = taps_.layout().shape[1];
    visit_floating(taps_.dtype(), [&]<class Tap>(Tap) {
      for (int64_t first = 0; first < taps_.count(); first += count)
        std::ranges::reverse(taps_.values<Tap>().subspan(first, count));
    });
  });
  return taps_;
}

// The bound is no lower than any unit's own, and twice it is beyond any noise that `apply` assumes.
Screen Guard::screen(const Part& part, Dtype dtype) const {
  const Block whole{{}, part.axes.outputs()};
  const Size grains = size_by([&](int n) { return cuts_[n].grain; });
  compute_survey_work units{.size = sizeof units, .batch = part.batch.count};
  std::ranges::copy(in_reals(whole.size, dtype), units.shape);
  std::ranges::copy(in_reals(grains, dtype), units.grain);
  const Extremes beyond = part.axes.value_extremes();
  const auto bound = [this, dtype, beyond](Screen::Surveyed cells, const Extremes& outputs) {
    const double greatest = std::max(cells[0].magnitude(), beyond.magnitude());
    const double level = std::max(greatest * greatest_gain_, outputs.magnitude());
    return visit_real(dtype, [&]<class Real>(Real) -> double {
      return std::max(suspect_below<Real>(1.01 * level), std::numeric_limits<Real>::min());
    });
  };
  const auto passes = [=, this](Screen::Surveyed cells, Screen::Surveyed found, double least) {
    const int64_t per_grid = cells_in(whole.counts(grains));
    for (int64_t n = 0; n < std::ssize(found); ++n) {
      const bool is_explained =
          is_complex(dtype) || kernels_[part.kernel_for(n / per_grid)].least < 0 ||
          (std::min(cells[0].least, beyond.least) < 0 && found[n].least < -2 * least);
      if (found[n].least < 0 && !is_explained) return false;
      if (!has_few_suspects(found[n], cells_in(whole.part(grains, n % per_grid).size)))
        return false;
    }
    return true;
  };
  return {passes, units, bound};
}

bool Guard::apply(const Part& part, const Array& grid, const Extremes& cells, const Array& out,
                  const std::function<void()>& refuse, const Helpers& helpers) const {
  const Block whole{{}, part.axes.outputs()};
  const Size grains = size_by([&](int n) { return cuts_[n].grain; });
  return visit_floating(out.dtype(), [&]<class Cell>(Cell) {
    using Real = RealOf<Cell>;
    const auto units_under = [&](double level) {
      return survey(out, in_reals(whole.size, out.dtype()), in_reals(grains, out.dtype()),
                    suspect_below<Real>(level));
    };
    // The level is a guess until the outputs are seen, and a margin saves most second passes.
    double guess = cells.magnitude() * greatest_gain_;
    Random random(1);
    for (int n = 0; n < 64; ++n)
      guess = std::max(guess, 2.0 * larger_part(out.values<Cell>()[random.bits() % out.count()]));
    std::vector<Extremes> units = units_under(guess);
    Extremes all;
    for (const Extremes& unit : units) all.add(unit);
    if (!all.finite) refuse();
    if (all.magnitude() > guess) units = units_under(all.magnitude());

    std::vector<int64_t> doubtful;
    const int64_t per_grid = cells_in(whole.counts(grains));
    // An output that is negative by far more than the noise has a negative cell to account for it.
    const double beyond_noise = std::max(suspect_below<Real>(std::max(guess, all.magnitude())),
                                         std::numeric_limits<Real>::min());
    const auto is_negative = [&](int64_t n) {
      return !is_complex_type<Cell> && units[n].least < 0 &&
             kernels_[part.kernel_for(n / per_grid)].least == 0 &&
             (cells.least == 0 || units[n].least >= -beyond_noise);
    };
    for (int64_t n = 0; n < std::ssize(units); ++n) {
      if (is_negative(n) ||
          !has_few_suspects(units[n], cells_in(whole.part(grains, n % per_grid).size)))
        doubtful.push_back(n);
    }
    std::atomic<bool> changed = false;
    std::vector<std::optional<Unit<Cell>>> lost(doubtful.size());
    const int64_t bytes = out.layout().bytes() / std::ssize(units);
    in_parallel(
        std::ssize(doubtful), bytes, [] {},
        [&](int64_t at) {
          const int64_t n = doubtful[at];
          Unit<Cell> unit(*this, part, grid, out, n / per_grid, whole.part(grains, n % per_grid));
          if (unit.has_lost_values(units[n])) lost[at].emplace(unit);
          if (lost[at] || (is_negative(n) && unit.zero_negative_outputs(cells.least == 0)))
            changed = true;
        });
    for (const auto& unit : lost) {
      if (unit) unit->compute_again(helpers);
    }
    return changed.load();
  });
}

}  // namespace libcompute::core
