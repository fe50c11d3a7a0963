// A block on a grid, by the split of split.hpp. The smooth part is spread from the sources,
// convolved, and interpolated at the targets. The short part is summed over neighbouring bins.
// Where that would take too long, a tile of bins gets a finer grid, which splits it again.
#include <map>

#include "workloads/field/fast/stages.hpp"

namespace libcompute::core::fast {
namespace {

// Bins are half the short part's reach wide, so that it lies within two of them.
constexpr int64_t near_bins = 2;
constexpr int64_t tile_bins = 4;
constexpr int64_t most_levels = 24;
// A run of four cells with more sources than this has them summed in patches first.
constexpr int64_t crowd = 16;
constexpr int64_t least_patch = 256;
// A work-item takes about this many of a target's neighbours at most.
constexpr int64_t slice_sources = 4096;
// Beyond this many cells, two floats no longer hold a squared distance.
constexpr double most_offset = 0x1p20;

constexpr double near_cost = 2.5;
constexpr double padded_cell_cost = 30;
constexpr double source_cell_cost = 100;

using Cells = std::array<int64_t, 3>;  // x, y and z.

int64_t count_of(const Cells& cells) { return cells[0] * cells[1] * cells[2]; }
int64_t index_in(const Cells& cells, const Cells& at) {
  return (at[2] * cells[1] + at[1]) * cells[0] + at[0];
}
Cells floor_of(const Vector& at) {
  return {static_cast<int64_t>(std::floor(at[0])), static_cast<int64_t>(std::floor(at[1])),
          static_cast<int64_t>(std::floor(at[2]))};
}
Vector vector_of(const Cells& cells) {
  return {static_cast<double>(cells[0]), static_cast<double>(cells[1]),
          static_cast<double>(cells[2])};
}

double point_cost(const Split& split, int64_t targets, int64_t sources) {
  return static_cast<double>(split.window * split.window *
                             (10 * split.segments * sources + 2 * split.window * targets));
}

// The grids of sources and of targets. Each starts half a window before its first point.
struct Grids {
  double spacing = 0;
  Cells sources{}, targets{};
  Cells shift{};  // Of the targets' grid from that of the sources.
  Cells taps{};

  static Grids finer(const Split& split, double spacing) {
    const int64_t radius =
        round_up(static_cast<int64_t>(split.reach * static_cast<double>(split.ratio)) + 1, 2);
    const int64_t side = 2 * radius + 4 + 4 * split.segments;
    const auto cube = [](int64_t n) { return Cells{n, n, n}; };
    return {spacing / static_cast<double>(split.ratio), cube(side + 2 * radius), cube(side),
            cube(radius), cube(2 * radius + 1)};
  }

  [[nodiscard]] double padded(bool is_outermost) const {
    return 1.2 * static_cast<double>(count_of(is_outermost ? taps : sources));
  }
  [[nodiscard]] double cost(bool is_outermost) const {
    return stage_cost + padded_cell_cost * padded(is_outermost) +
           source_cell_cost * static_cast<double>(count_of(sources));
  }
};

// The first 24 bits, by Veltkamp's split. GCC 12 drops vectorised casts to float and back.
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
  GridWriter(Script& script, const Split& split, const Frame& frame)
      : script_(script), problem_(script.problem()), split_(split), frame_(frame) {}

  // `corner` is the lowest coordinate that a source may have.
  void write(const Grids& grids, size_t depth, const Vector& corner, Cloud targets, Cloud sources) {
    if (levels_.size() == depth) levels_.push_back(make_level(grids, depth == 0));
    const Level& level = levels_[depth];
    const Place place{frame_, corner, 1 / grids.spacing};
    spread(level, place, sources);
    script_.then(level.convolve);
    interpolate(level, {frame_, corner + vector_of(grids.shift) * grids.spacing, place.scale},
                targets);
    add_short_part(depth, corner, std::move(targets), std::move(sources));
  }

 private:
  // What the tiles of one spacing share.
  struct Level {
    Grids grids;
    Slot spread, smooth, short_part;
    Action convolve;
  };

  // Gives points in cells or bins from a corner.
  struct Place {
    const Frame& frame;
    Vector corner;
    double scale;

    Vector operator()(const Vector& point) const { return (frame(point) - corner) * scale; }
  };

  [[nodiscard]] double steepness() const { return -log2_e.hi / (2 * split_.variance / 3); }
  // From a window's offsets, in cells, to its logarithmic derivative.
  [[nodiscard]] double slope(const Level& level) const {
    return 3 / (split_.variance * level.grids.spacing);
  }
  [[nodiscard]] Complex factor(const Level& level) const {
    return problem_.job.factor() / level.grids.spacing;
  }

  Level make_level(const Grids& grids, bool is_outermost) {
    const Complex k = problem_.k() * grids.spacing;
    const int64_t cell_bytes = 2 * problem_.real_bytes();
    Level level{grids, script_.allocate(count_of(grids.sources) * cell_bytes),
                script_.allocate(count_of(grids.targets) * cell_bytes),
                script_.upload_complex(split_.short_part(k))};
    const std::vector<Complex> table =
        is_outermost ? split_.outer_kernel(k) : split_.inner_kernel(k);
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

  // Sources in bins, with empty ones around them for the targets that lie just outside.
  struct Bins {
    Cells counts;
    Indices starts;

    // Calls `visit` with the range of sources in each row of a cube of bins.
    template <class Visit>
    void for_rows(const Cells& first, int64_t side, const Visit& visit) const {
      const auto end = [&](size_t n) { return std::min(first[n] + side, counts[n]); };
      for (int64_t z = std::max<int64_t>(first[2], 0); z < end(2); ++z) {
        for (int64_t y = std::max<int64_t>(first[1], 0); y < end(1); ++y)
          visit(starts[index_in(counts, {std::max<int64_t>(first[0], 0), y, z})],
                starts[index_in(counts, {end(0), y, z})]);
      }
    }
    [[nodiscard]] int64_t sources_around(const Cells& first, int64_t side) const {
      int64_t count = 0;
      for_rows({first[0] - near_bins, first[1] - near_bins, first[2] - near_bins},
               side + 2 * near_bins, [&](int64_t begin, int64_t end) { count += end - begin; });
      return count;
    }
  };

  struct Tile {
    Cloud targets;
    int64_t pairs = 0;
    int64_t most = 0;  // Of one target's sources.
  };

  // By their first bins, z first.
  static std::map<Cells, Tile> tiles_of(const Bins& bins, const Place& place, Cloud targets) {
    const int64_t outside = count_of(bins.counts);
    const Indices starts = targets.sort(outside + 1, [&](const Vector& point) {
      const Cells bin = floor_of(place(point));
      for (size_t n = 0; n < 3; ++n) {
        if (bin[n] < near_bins || bin[n] >= bins.counts[n] - near_bins) return outside;
      }
      return index_in(bins.counts, bin);
    });
    std::map<Cells, Tile> tiles;
    for (int64_t key = 0; key < outside; ++key) {
      if (starts[key] == starts[key + 1]) continue;
      const Cells bin = floor_of(place(targets[starts[key]]));
      const int64_t count = bins.sources_around(bin, 1);
      if (count == 0) continue;
      Tile& tile = tiles[{bin[2] / tile_bins * tile_bins, bin[1] / tile_bins * tile_bins,
                          bin[0] / tile_bins * tile_bins}];
      tile.targets.all = targets.all;
      tile.targets.indices.insert(tile.targets.indices.end(), targets.indices.begin() + starts[key],
                                  targets.indices.begin() + starts[key + 1]);
      tile.pairs += count * (starts[key + 1] - starts[key]);
      tile.most = std::max(tile.most, count);
    }
    return tiles;
  }

  void add_short_part(size_t depth, const Vector& corner, Cloud targets, Cloud sources) {
    const Grids own = levels_[depth].grids;
    const double side = own.spacing * split_.reach / near_bins;
    const Place place{frame_, corner - Vector{1, 1, 1} * (side * (2 * near_bins + 0.5)), 1 / side};
    Bins bins{floor_of(vector_of(own.sources) * (own.spacing / side) +
                       Vector{1, 1, 1} * (4 * near_bins + 2))};
    bins.starts = sources.sort(count_of(bins.counts), [&](const Vector& point) {
      return index_in(bins.counts, floor_of(place(point)));
    });

    const Grids finer = Grids::finer(split_, own.spacing);
    Cloud rest{targets.all};
    for (auto& [key, tile] : tiles_of(bins, place, std::move(targets))) {
      const Cells first{key[2], key[1], key[0]};
      // A few targets take as long as thousands, which run beside them.
      const double plain = near_cost * static_cast<double>(std::max(tile.pairs, 4096 * tile.most));
      if (depth + 1 == most_levels ||
          plain < 1.5 * (finer.cost(false) + point_cost(split_, tile.targets.size(),
                                                        bins.sources_around(first, tile_bins)))) {
        rest.indices.insert(rest.indices.end(), tile.targets.indices.begin(),
                            tile.targets.indices.end());
        continue;
      }
      Cloud around{sources.all};
      bins.for_rows({first[0] - near_bins, first[1] - near_bins, first[2] - near_bins},
                    tile_bins + 2 * near_bins, [&](int64_t begin, int64_t end) {
                      around.indices.insert(around.indices.end(), sources.indices.begin() + begin,
                                            sources.indices.begin() + end);
                    });
      write(finer, depth + 1,
            place.corner + vector_of(first) * side - vector_of(finer.shift) * finer.spacing,
            std::move(tile.targets), std::move(around));
    }
    if (rest.size() > 0) sum_neighbours(levels_[depth], bins, place, rest, sources);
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

  void sum_neighbours(const Level& level, const Bins& bins, const Place& place,
                      const Cloud& targets, const Cloud& sources) {
    const double spacing = level.grids.spacing;
    const double scale = std::ldexp(1.0, -std::ilogb(spacing));
    const int64_t parts =
        element_bytes(problem_.job.inputs[0].dense.dtype) > problem_.real_bytes() ? 3 : 1;
    // The targets of one bin lie together. For each slice of its sources, they have an item each.
    Indices items;
    Indices shares;
    for (int64_t first = 0, end = 0; first < targets.size(); first = end) {
      const Cells bin = floor_of(place(targets[first]));
      while (end < targets.size() && floor_of(place(targets[end])) == bin) ++end;
      const auto slices =
          static_cast<uint32_t>(divide_up(bins.sources_around(bin, 1), slice_sources));
      const auto count = static_cast<uint32_t>(end - first);
      for (uint32_t n = 0; n < count; ++n)
        shares.insert(shares.end(), {static_cast<uint32_t>(items.size() / 4) + n, count, slices});
      for (uint32_t n = 0; n < count * slices; ++n)
        items.insert(items.end(),
                     {static_cast<uint32_t>(first) + n % count,
                      static_cast<uint32_t>(index_in(bins.counts, bin)), n / count, slices});
    }
    const int64_t components = problem_.job.components();
    const Slot strengths = script_.gather(sources.indices, matrix_of(Frame().axes, 1 / spacing));
    const Slot sums =
        script_.allocate(std::ssize(items) / 4 * components * 2 * problem_.real_bytes());
    script_.then(
        script_.prepare({"sum_short_part",
                         std::ssize(items) / 4,
                         {script_.upload(items), upload_positions(targets, parts, scale),
                          script_.upload(bins.starts), upload_positions(sources, parts, scale),
                          strengths, level.short_part, script_.add_tally(), sums},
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
  const Split& split_;
  const Frame& frame_;
  std::deque<Level> levels_;
};

// Nothing if they would be too large.
std::optional<Grids> grids_for(const Split& split, const Bounds& targets, const Bounds& sources,
                               double spacing, double most_cells) {
  Grids grids{spacing};
  double cells = 1;
  for (size_t n = 0; n < 3; ++n) {
    const double shift = std::floor((targets.low[n] - sources.low[n]) / spacing);
    const std::array spans{sources.sides()[n] / spacing,
                           (targets.high[n] - sources.low[n]) / spacing - shift};
    if (!(std::abs(shift) + spans[0] + spans[1] < most_offset)) return std::nullopt;
    grids.shift[n] = static_cast<int64_t>(shift);
    grids.sources[n] = round_up(static_cast<int64_t>(spans[0]) + 2, 4) +
                       (n == 0 ? 4 * split.segments : split.window);
    grids.targets[n] = static_cast<int64_t>(spans[1]) + 2 + split.window;
    grids.taps[n] = grids.sources[n] + grids.targets[n] - 1;
    cells *= static_cast<double>(grids.taps[n]);
  }
  return 1.2 * cells <= most_cells ? std::optional(grids) : std::nullopt;
}

constexpr int spacings = 36;

// For each halving of the cells' volume, from a sample: the cost of the short part.
std::array<double, spacings> short_costs(const Split& split, const Frame& frame, double spacing,
                                         const Cloud& targets, const Cloud& sources) {
  const Cloud some = targets.sample(128);
  const Cloud others = sources.sample(8191);
  std::vector<Vector> places;
  for (int64_t n = 0; n < others.size(); ++n) places.push_back(frame(others[n]));
  const double scale = near_bins / ((near_bins + 0.5) * split.reach * spacing);
  // Finer grids bound what one target can cost.
  const double most = 15 * point_cost(split, 1, 1);
  std::array<double, spacings> costs{};
  for (int64_t target = 0; target < some.size(); ++target) {
    const Vector own = frame(some[target]);
    std::array<double, spacings> counts{};
    for (const Vector& place : places) {
      const Vector apart = own - place;
      const double d =
          scale * std::max({std::abs(apart[0]), std::abs(apart[1]), std::abs(apart[2])});
      if (d < 1) ++counts[std::min(-1 - std::ilogb(d * d * d + 1e-30), spacings - 1)];
    }
    double within = 0;
    for (int n = spacings; n-- > 0;) {
      within +=
          counts[n] * static_cast<double>(sources.size()) / static_cast<double>(others.size());
      costs[n] += std::min(near_cost * within, most) * static_cast<double>(targets.size()) /
                  static_cast<double>(some.size());
    }
  }
  return costs;
}

Way way_in(const Frame& frame, const Split& split, Complex k, const Cloud& targets,
           const Cloud& sources, double most_cells, double to_beat) {
  const Bounds own = targets.bounds(frame);
  const Bounds others = sources.bounds(frame);
  const double side = std::max(std::ranges::max(own.sides()), std::ranges::max(others.sides()));
  double spacing = std::min(side / 8, most_phase_per_cell / size_of(k));
  if (!(spacing > 0x1p-500)) return {};
  std::optional<std::array<double, spacings>> costs;
  Way best;
  for (int n = 0; n < spacings; ++n, spacing *= 0x1.965fea53d6e3dp-1) {  // The cube root of a half.
    const std::optional<Grids> grids = grids_for(split, own, others, spacing, most_cells);
    if (!grids) break;
    double cost = grids->cost(true) + point_cost(split, targets.size(), sources.size());
    if (cost >= std::min(to_beat, best.cost)) break;
    if (!costs) costs = short_costs(split, frame, spacing, targets, sources);
    cost += (*costs)[n];
    if (cost >= best.cost) continue;
    best = {cost, grids->padded(true), [=](Script& script, const Cloud& some, const Cloud& all) {
              GridWriter(script, split, frame).write(*grids, 0, others.low, some, all);
            }};
  }
  return best;
}

}  // namespace

Way grid_way(const Accuracy& accuracy, Complex k, const Cloud& targets, const Cloud& sources,
             double most_cells, double to_beat) {
  // A tilted line or plane needs a smaller grid in a frame of its own.
  const std::array frames{Frame{sources[0]}, sources.fitted_frame()};
  const Cloud some = sources.sample(4096);
  const double least = length_of(some.bounds().sides()) / 64;
  const bool turns =
      least > 0 && some.bounds(frames[1]).volume(least) < some.bounds().volume(least) / 2;
  return way_in(frames[turns ? 1 : 0], accuracy.split, k, targets, sources, most_cells, to_beat);
}

}  // namespace libcompute::core::fast
