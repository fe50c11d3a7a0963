// A block on a grid, by the split of split.hpp. The smooth part is spread from the sources,
// convolved, and interpolated at the targets. The short part is summed over neighbouring bins.
// Where that would take too long, a core or a tile of bins gets a finer grid, which splits it
// again.
#include <map>

#include "workloads/field/fast/bins.hpp"

namespace libcompute::core::fast {
namespace {

constexpr int64_t most_levels = 24;
// A run of four cells with more sources than this has them summed in patches first.
constexpr int64_t crowd = 16;
constexpr int64_t least_patch = 256;
// A work-item takes about this many of a target's neighbours at most.
constexpr int64_t slice_sources = 4096;

// The first 24 bits, by Veltkamp's split. GCC 12 drops two neighbouring casts to float and back.
double single_part(double x) {
  const double large = x * (0x1p29 + 1);
  return large - (large - x);
}

// Two doubles as two reals.
void add_pair(std::vector<double>& reals, DoubleDouble value, bool is_double) {
  const double hi = is_double ? value.hi : single_part(value.hi);
  reals.insert(reals.end(), {hi, (value.hi - hi) + value.lo});
}

class GridWriter {
 public:
  GridWriter(Script& script, const Accuracy& accuracy, const Frame& frame)
      : script_(script),
        problem_(script.problem()),
        accuracy_(accuracy),
        split_(accuracy.split),
        frame_(frame) {}

  // `corner` is the lowest coordinate that a source may have.
  void write(const Grids& grids, size_t depth, const Vector& corner, Cloud targets, Cloud sources) {
    if (levels_.size() == depth) levels_.push_back(make_level(grids));
    const Level& level = levels_[depth];
    const Place place{frame_, corner, 1 / grids.spacing};
    spread(level, place, sources);
    script_.then(level.convolve);
    interpolate(level, {frame_, corner + vector_of(grids.shift) * grids.spacing, place.scale},
                targets);
    Bins bins = bins_of(depth, std::move(targets), std::move(sources));
    for (Core& core : take_cores(bins, accuracy_, problem_.k(), grids.spacing)) {
      core.way.write(script_, core.targets, core.sources);
      if (core.others.size() > 0)
        add_short_part(depth, bins_of(depth, std::move(core.targets), std::move(core.others)));
    }
    add_short_part(depth, bins);
  }

 private:
  // What the tiles of one spacing share.
  struct Level {
    Grids grids;
    Slot spread, smooth, short_part;
    Action convolve;
  };

  [[nodiscard]] double steepness() const { return -log2_e.hi / (2 * split_.variance / 3); }
  // From a window's offsets, in cells, to its logarithmic derivative.
  [[nodiscard]] double slope(const Level& level) const {
    return 3 / (split_.variance * level.grids.spacing);
  }
  [[nodiscard]] Complex factor(const Level& level) const {
    return problem_.job.factor() / level.grids.spacing;
  }

  Level make_level(const Grids& grids) {
    const Complex k = problem_.k() * grids.spacing;
    const int64_t cell_bytes = 2 * problem_.real_bytes();
    Level level{grids, script_.allocate(count_of(grids.sources) * cell_bytes),
                script_.allocate(count_of(grids.targets) * cell_bytes),
                script_.upload_complex(split_.short_part(k))};
    const bool is_outermost = grids.coarser == 0;
    const std::vector<Complex> table =
        is_outermost
            ? split_.outer_kernel(k)
            : split_.inner_kernel(
                  k, grids.coarser / grids.spacing,
                  length_of(vector_of(grids.taps)) / 2 +
                      length_of(vector_of(grids.shift) +
                                (vector_of(grids.targets) - vector_of(grids.sources)) * 0.5));
    const Complex beyond = is_outermost ? split_.outer_factor(k) : 0;
    Step sampling{"sample_kernel",
                  count_of(grids.taps),
                  {script_.upload_complex(table)},
                  {std::ssize(table), grids.taps[0], grids.taps[1]},
                  {beyond.real(), beyond.imag()},
                  4};
    const DoubleDouble spacing{grids.spacing};
    add_pair(sampling.reals, spacing * DoubleDouble{problem_.k().real()} * one_over_pi,
             cell_bytes == 16);
    add_pair(sampling.reals, spacing * DoubleDouble{-problem_.k().imag()} * log2_e,
             cell_bytes == 16);
    std::array<compute_convolve_axis, 3> axes{};
    for (size_t n = 0; n < 3; ++n) {
      const int64_t shift = std::min(grids.sources[n], grids.taps[n]) - 1;
      axes[2 - n] = {.extent = grids.sources[n],
                     .taps = grids.taps[n],
                     .outputs = grids.targets[n],
                     .shift = shift};
      sampling.integers.push_back(grids.shift[n] - shift);
    }
    level.convolve = script_.prepare_convolution(axes, sampling, level.spread, level.smooth);
    return level;
  }

  // A window starts at the cell that `place` gives, or on a row at the run of four that holds it.
  // Rounding may put a point just before the grid, which costs it the window's last digits only.
  static Cells first_cell(const Vector& at) {
    return floor_of({std::max(at[0], 0.0), std::max(at[1], 0.0), std::max(at[2], 0.0)});
  }

  void spread(const Level& level, const Place& place, Cloud& sources) {
    const Cells runs{level.grids.sources[0] / 4, level.grids.sources[1], level.grids.sources[2]};
    const auto run_of = [](const Vector& at) { return first_cell({at[0] / 4, at[1], at[2]}); };
    Indices starts = sources.sort(
        count_of(runs), [&](const Vector& point) { return index_in(runs, run_of(place(point))); });
    // The entries of each run, and after those the sources that are in patches.
    std::array<std::vector<double>, 2> entries;
    std::array<Indices, 2> order;
    Indices patches{0};
    for (int64_t run = 0; run < count_of(runs); ++run) {
      const int64_t begin = std::exchange(starts[run], order[0].size());
      const int64_t count = starts[run + 1] - begin;
      const size_t list = count > crowd ? 1 : 0;
      const int64_t chunk =
          list == 0 ? crowd : std::max(least_patch, static_cast<int64_t>(std::sqrt(count)));
      for (int64_t n = 0; n < count; ++n) {
        const Vector at = place(sources[begin + n]);
        const Vector first = vector_of(run_of(at));
        entries[list].insert(entries[list].end(),
                             {at[0] - 4 * first[0], at[1] - first[1], at[2] - first[2], first[0]});
        order[list].push_back(sources.indices[begin + n]);
        if (list == 0 || ((n + 1) % chunk != 0 && n + 1 < count)) continue;
        entries[0].insert(entries[0].end(),
                          {static_cast<double>(patches.size() - 1), 0, 0, -1 - first[0]});
        order[0].push_back(order[1].back());
        patches.push_back(order[1].size());
      }
    }
    starts.back() = order[0].size();
    for (uint32_t& start : patches) start += starts.back();
    entries[0].insert(entries[0].end(), entries[1].begin(), entries[1].end());
    order[0].insert(order[0].end(), order[1].begin(), order[1].end());

    const Slot strengths = script_.gather(order[0], matrix_of(frame_.axes, slope(level)));
    const Slot offsets = script_.upload_reals(entries[0]);
    const int64_t window_runs = split_.window * split_.window * split_.segments;
    const int64_t patch_runs = (std::ssize(patches) - 1) * window_runs;
    const Slot sums = script_.allocate(patch_runs * 8 * problem_.real_bytes());
    if (patch_runs > 0) {
      script_.then(script_.prepare({"spread_patches",
                                    patch_runs,
                                    {offsets, strengths, script_.upload(patches), sums},
                                    {std::ssize(order[0])},
                                    {steepness()},
                                    4 * least_patch,
                                    split_.window}));
    }
    script_.then(script_.prepare(
        {"spread_sources",
         count_of(runs),
         {offsets, strengths, script_.upload(starts), sums, level.spread},
         {std::ssize(order[0]), runs[0], runs[1]},
         {steepness()},
         split_.window * split_.window + 4 * window_runs * starts.back() / count_of(runs),
         split_.window}));
  }

  void interpolate(const Level& level, const Place& place, Cloud& targets) {
    const Cells& cells = level.grids.targets;
    const Cells rough{cells[0] / 4 + 1, cells[1] / 2 + 1, cells[2] / 2 + 1};
    targets.sort(count_of(rough), [&](const Vector& point) {
      const Cells first = first_cell(place(point));
      return index_in(rough, {first[0] / 4, first[1] / 2, first[2] / 2});
    });
    Indices corners;
    std::vector<double> offsets;
    for (int64_t n = 0; n < targets.size(); ++n) {
      const Vector at = place(targets[n]);
      corners.push_back(index_in(cells, first_cell(at)));
      std::ranges::copy(at - vector_of(first_cell(at)), std::back_inserter(offsets));
    }
    const auto& [a, b, c] = frame_.axes;
    const std::array<Vector, 3> back{{{a[0], b[0], c[0]}, {a[1], b[1], c[1]}, {a[2], b[2], c[2]}}};
    script_.add_to_targets(targets.indices,
                           {"add_smooth_part",
                            targets.size(),
                            {script_.upload(corners), script_.upload_reals(offsets),
                             script_.upload_reals(matrix_of(back, slope(level))), level.smooth},
                            {cells[0], cells[1]},
                            {steepness(), factor(level).real(), factor(level).imag()},
                            split_.window * split_.window * split_.window / 4,
                            split_.window});
  }

  // By their first bins, z first.
  static std::map<Cells, std::vector<Bins::Bin>> tiles_of(const Bins& bins) {
    std::map<Cells, std::vector<Bins::Bin>> tiles;
    const auto start = [](int64_t bin) { return bin - (bin - near_bins) % tile_bins; };
    for (const Bins::Bin& bin : bins.filled)
      tiles[{start(bin.at[2]), start(bin.at[1]), start(bin.at[0])}].push_back(bin);
    return tiles;
  }

  [[nodiscard]] Bins bins_of(size_t depth, Cloud targets, Cloud sources) const {
    return {frame_, levels_[depth].grids.spacing * split_.reach / near_bins, std::move(targets),
            std::move(sources)};
  }

  void add_short_part(size_t depth, const Bins& bins) {
    const Grids finer = Grids::of_tile(split_, levels_[depth].grids.spacing);
    std::vector<Bins::Bin> rest;
    for (const auto& [key, tile] : tiles_of(bins)) {
      const Cells first{key[2], key[1], key[0]};
      int64_t pairs = 0;
      int64_t targets = 0;
      for (const Bins::Bin& bin : tile) {
        pairs += bin.pairs();
        targets += bin.end - bin.first;
      }
      const int64_t sources = bins.count_sources(first, tile_bins, near_bins);
      if (depth + 1 == most_levels ||
          near_cost * static_cast<double>(pairs) <
              1.5 * (finer.cost() + point_cost(split_, targets, sources))) {
        rest.insert(rest.end(), tile.begin(), tile.end());
        continue;
      }
      write(finer, depth + 1,
            bins.place.corner + vector_of(first) * (1 / bins.place.scale) -
                vector_of(finer.shift) * finer.spacing,
            bins.targets_in(first, tile_bins, 0), bins.sources_in(first, tile_bins, near_bins));
    }
    if (!rest.empty()) sum_neighbours(levels_[depth], bins, rest);
  }

  // Exactly, in `parts` reals for each coordinate, after a scaling by a power of two.
  Slot upload_positions(const Cloud& cloud, int64_t parts, double scale) {
    std::vector<double> reals;
    reals.reserve(4 * parts * cloud.size());
    for (int64_t n = 0; n < cloud.size(); ++n) {
      Vector rest = cloud[n] * scale;
      for (int64_t part = 0; part < parts; ++part) {
        const Vector own =
            parts == 1 ? rest
                       : Vector{single_part(rest[0]), single_part(rest[1]), single_part(rest[2])};
        reals.insert(reals.end(), {own[0], own[1], own[2], 0});
        rest = rest - own;
      }
    }
    return script_.upload_reals(reals);
  }

  void sum_neighbours(const Level& level, const Bins& bins, const std::vector<Bins::Bin>& some) {
    const Cloud& sources = bins.sources;
    const double spacing = level.grids.spacing;
    const double scale = std::ldexp(1.0, -std::ilogb(spacing));
    const int64_t parts =
        element_bytes(problem_.job.inputs[0].dense.dtype) > problem_.real_bytes() ? 3 : 1;
    // The targets of one bin lie together. For each slice of its sources, they have an item each.
    Indices items;
    Indices shares;
    Cloud targets{bins.targets.all};
    for (const Bins::Bin& bin : some) {
      const auto first = static_cast<uint32_t>(targets.size());
      targets.add(bins.targets, bin.first, bin.end);
      const auto slices = static_cast<uint32_t>(divide_up(bin.neighbours, slice_sources));
      const auto count = static_cast<uint32_t>(bin.end - bin.first);
      for (uint32_t n = 0; n < count; ++n)
        shares.insert(shares.end(), {static_cast<uint32_t>(items.size() / 4) + n, count, slices});
      for (uint32_t n = 0; n < count * slices; ++n)
        items.insert(items.end(),
                     {first + n % count, static_cast<uint32_t>(index_in(bins.counts, bin.at)),
                      n / count, slices});
    }
    const int64_t components = problem_.job.components();
    const Slot strengths = script_.gather(sources.indices, matrix_of(Frame().axes, 1 / spacing));
    const Slot sums =
        script_.allocate(std::ssize(items) / 4 * components * 2 * problem_.real_bytes());
    script_.then(script_.prepare(
        {"sum_short_part",
         std::ssize(items) / 4,
         {script_.upload(items), upload_positions(targets, parts, scale),
          script_.upload(bins.source_starts), upload_positions(sources, parts, scale), strengths,
          level.short_part, script_.add_tally(), sums},
         {sources.size(), bins.counts[0], bins.counts[1]},
         {1 / (scale * spacing), split_.reach, 2 / split_.reach},
         slice_sources / 2,
         split_.window,
         parts}));
    const Complex own = factor(level) / (components > 1 ? spacing : 1);
    script_.add_to_targets(targets.indices, {"add_values",
                                             targets.size(),
                                             {script_.upload(shares), sums},
                                             {},
                                             {own.real(), own.imag()}});
  }

  Script& script_;
  const Problem& problem_;
  const Accuracy& accuracy_;
  const Split& split_;
  const Frame& frame_;
  std::deque<Level> levels_;
};

}  // namespace

void write_grids(Script& script, const Accuracy& accuracy, const Frame& frame, const Vector& corner,
                 const Grids& grids, Cloud targets, Cloud sources) {
  GridWriter(script, accuracy, frame)
      .write(grids, 0, corner, std::move(targets), std::move(sources));
}

}  // namespace libcompute::core::fast
