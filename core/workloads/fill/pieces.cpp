// The fill in tiles, joined through their spill graph (Barnes, 2016, arXiv 1606.06204).
//
// Each tile is filled with its rim as outlets, which shows at what levels water passes between the
// cells of that rim. Those spills give every rim cell its true level, and a second fill, with the
// rim raised to that, gives the tile's. Where holes are walls, a pass before these finds, in the
// same way, which missing cells are joined to the border.
#include <thread>

#include "engine/host_call.hpp"
#include "engine/split_call.hpp"
#include "workloads/fill/job.hpp"
#include "workloads/fill/tiles.hpp"

namespace libcompute::core {
namespace {

// What a fill takes on a device for each cell, beside its two arrays.
constexpr int64_t scratch_per_cell = 36;

int64_t bytes_per_cell(const Job& job) {
  return 2 * element_bytes(job.outputs[0].dense.dtype) + scratch_per_cell;
}

// The host labels a tile for much longer than a GPU fills it, so each core gets a stream.
int64_t fill_streams(const SplitCall& call) {
  constexpr int64_t lane_bytes = int64_t{1} << 26;
  const int64_t cores = std::thread::hardware_concurrency() / std::ssize(call.devices());
  return std::max<int64_t>(std::min({call.memory() / lane_bytes, cores, int64_t{16}}), 1);
}

Tiles tiles_for(const Job& job, const compute_grid& grid, const SplitCall& call) {
  constexpr int64_t least_side = 32;
  constexpr int64_t most_cells = int64_t{1} << 23;
  int64_t cells = std::min(call.memory() / fill_streams(call) / bytes_per_cell(job), most_cells);
  const int64_t devices = std::ssize(call.devices());
  if (devices > 1) cells = std::min(cells, grid.rows * grid.columns / (8 * devices));
  cells = std::max(cells, least_side * least_side);
  // Square, unless the grid is too narrow for that.
  const auto side = static_cast<int64_t>(std::sqrt(cells));
  const int64_t rows = std::min(grid.rows, std::max(side, cells / grid.columns));
  const int64_t columns = std::min(grid.columns, cells / rows);
  return {{grid.rows, grid.columns},
          {std::max<int64_t>(rows - 1, 1), std::max<int64_t>(columns - 1, 1)}};
}

}  // namespace

template <class T>
class FillJob::Tiled {
 public:
  Tiled(const FillJob& job, SplitCall& call)
      : job_(job), call_(call), tiles_(tiles_for(job, job.work_.grid, call)) {}

  void run() {
    const bool walls = job_.work_.outlets == nullptr && job_.work_.holes == COMPUTE_HOLES_WALL;
    passes_ = walls ? 3 : 2;
    if (walls) {
      std::vector<Spill<uint8_t>> joins;
      pass([&](const Stream&, const Tile& tile) { join_holes(tile, joins); });
      draining_ = spill_levels(std::move(joins), tiles_.nodes());
    }
    std::vector<Spill<T>> spills;
    pass([&](const Stream& stream, const Tile& tile) { find_spills(stream, tile, spills); });
    levels_ = spill_levels(std::move(spills), tiles_.nodes());
    pass([&](const Stream& stream, const Tile& tile) { finish(stream, tile); });
  }

 private:
  struct Tile : TileShape {
    Shape index;
    Shape corner;
    Array ground;
  };
  using Labels = std::vector<int32_t>;

  [[nodiscard]] Order order() const { return job_.outputs[0].dense.order(); }
  // Between memory's rows and columns and the caller's axes.
  [[nodiscard]] Shape logical(const Shape& pair) const {
    return order() == Order::c ? pair : Shape{pair[1], pair[0]};
  }
  [[nodiscard]] Layout dense(Dtype dtype, const Shape& shape) const {
    return Layout::dense(dtype, logical(shape), order());
  }

  [[nodiscard]] std::shared_ptr<FillJob> job_on(const Array& ground, const Array& outlets,
                                                const Shape& corner) const {
    compute_fill_options options = job_.options_;
    options.nodata = static_cast<double>(cell_from<T>(job_.work_.grid.nodata_bits));
    options.has_nodata = static_cast<int32_t>(job_.work_.grid.has_nodata);
    auto job =
        std::make_shared<FillJob>(COMPUTE_PRECISION_OF_INPUT, options, Argument::of("grid", ground),
                                  Argument::of("outlets", outlets));
    job->outputs[0].given.origin = logical(corner);
    return job;
  }

  template <class Step>
  void pass(const Step& step) {
    const Shape counts = tiles_.counts();
    Task task{Cutter(Layout::dense(COMPUTE_UINT8, counts), std::vector<Cut>(2), 1),
              Box::of(counts)};
    // The first tile is as large as any.
    const Shape largest = tiles_.cells({0, 0}).shape();
    const Array marks(dense(COMPUTE_UINT8, largest));
    std::ranges::fill(marks.values<uint8_t>(), 0);
    const std::shared_ptr<const Job> sized =
        job_on(Array(dense(job_.outputs[0].dense.dtype, largest), nullptr), marks, {0, 0});
    task.job_of = [&](const Box& box) { return box.count() == 1 ? sized : nullptr; };
    task.run = [&](const Stream& stream, const Box& box) { step(stream, load(box.begin)); };
    task.streams = fill_streams(call_);
    task.pass = passes_done_++;
    task.passes = passes_;
    call_.run(task);
  }

  [[nodiscard]] Tile load(const Shape& index) const {
    const Box box = tiles_.cells(index);
    const Argument window = job_.inputs[0].given.window({logical(box.begin), logical(box.end)});
    const Array ground = window.host().as(dense(job_.outputs[0].dense.dtype, box.shape()));
    job_.cells_.check_narrowing(window, ground);
    const TileShape shape{static_cast<int32_t>(box.shape()[0]),
                          static_cast<int32_t>(box.shape()[1]), job_.work_.neighbours == 8};
    return {shape, index, box.begin, ground};
  }

  [[nodiscard]] bool is_hole(const Tile& tile, int32_t cell) const {
    return is_missing(reinterpret_cast<const T*>(tile.ground.data())[cell], job_.work_.grid);
  }

  // Calls `visitor(cell, node, is_on_border)`.
  template <class Visitor>
  void for_rim(const Tile& tile, const Visitor& visitor) const {
    tile.for_rim([&](int32_t y, int32_t x) {
      const int64_t row = tile.corner[0] + y;
      const int64_t column = tile.corner[1] + x;
      visitor(y * tile.columns + x, tiles_.node(row, column), tiles_.on_border(row, column));
    });
  }

  // Gives each passable cell of the rim a label of its own, and floods. Cells labelled 0 drain.
  template <class Level>
  void add_spills(const Tile& tile, std::span<const Level> water, Labels labels,
                  std::vector<Spill<Level>>& all) {
    std::vector<int64_t> nodes{0};
    std::vector<Spill<Level>> spills;
    for_rim(tile, [&](int32_t cell, int64_t node, bool) {
      if (labels[cell] == impassable) return;
      if (labels[cell] == 0) spills.push_back({water[cell], 0, std::ssize(nodes)});
      labels[cell] = static_cast<int32_t>(nodes.size());
      nodes.push_back(node);
    });
    std::ranges::copy(flood_labels<Level>(tile, water, labels), std::back_inserter(spills));
    spills = spanning_forest(std::move(spills), std::ssize(nodes));
    const std::lock_guard lock(mutex_);
    for (const auto& [level, from, to] : spills) all.push_back({level, nodes[from], nodes[to]});
  }

  [[nodiscard]] Labels passable(const Tile& tile, bool holes) const {
    Labels labels(tile.cells());
    for (int32_t cell = 0; cell < tile.cells(); ++cell)
      labels[cell] = is_hole(tile, cell) == holes ? unlabelled : impassable;
    return labels;
  }

  void join_holes(const Tile& tile, std::vector<Spill<uint8_t>>& joins) {
    Labels labels = passable(tile, true);
    for_rim(tile, [&](int32_t cell, int64_t, bool on_border) {
      if (on_border && labels[cell] == unlabelled) labels[cell] = 0;
    });
    add_spills<uint8_t>(tile, std::vector<uint8_t>(tile.cells()), std::move(labels), joins);
  }

  // The whole grid's outlets, as far as this tile shows them. It marks missing cells too.
  [[nodiscard]] Array outlets(const Tile& tile) const {
    Array mask(dense(COMPUTE_UINT8, {tile.rows, tile.columns}));
    const std::span<uint8_t> marks = mask.values<uint8_t>();
    if (const uint8_t* given = job_.work_.outlets) {
      for (int32_t y = 0; y < tile.rows; ++y) {
        std::copy_n(given + (tile.corner[0] + y) * job_.work_.grid.columns + tile.corner[1],
                    tile.columns, &marks[y * tile.columns]);
      }
      return mask;
    }
    std::ranges::fill(marks, 0);
    Labels holes = draining_.empty() ? Labels() : passable(tile, true);
    for_rim(tile, [&](int32_t cell, int64_t node, bool on_border) {
      marks[cell] = on_border ? 1 : 0;
      if (!holes.empty()) holes[cell] = draining_[node] ? 0 : impassable;
    });
    if (!holes.empty()) flood_labels<uint8_t>(tile, std::vector<uint8_t>(tile.cells()), holes);
    for (int32_t cell = 0; cell < tile.cells(); ++cell) {
      if (holes.empty() ? is_hole(tile, cell) : holes[cell] == 0)
        tile.for_neighbours(cell, [&](int32_t next) { marks[next] = 1; });
    }
    return mask;
  }

  Array fill(const Stream& stream, const Tile& tile, const Array& ground, const Array& mask,
             compute_report& report) const {
    const std::shared_ptr<const Job> job = job_on(ground, mask, tile.corner);
    const std::array inputs{ground};
    Array water(ground.layout());
    execute(stream.device, job, stream.settings, inputs, water, &report, 0, stream.spares.get());
    const Shape owned = tiles_.owned(tile.index);
    call_.verify_piece(stream, job, inputs, water, owned[0] * owned[1], report);
    return water;
  }

  void find_spills(const Stream& stream, const Tile& tile, std::vector<Spill<T>>& spills) {
    const Array mask = outlets(tile);
    const std::span<uint8_t> marks = mask.values<uint8_t>();
    Labels labels = passable(tile, false);
    for (int32_t cell = 0; cell < tile.cells(); ++cell) {
      if (marks[cell] != 0 && labels[cell] == unlabelled) labels[cell] = 0;
    }
    for_rim(tile, [&](int32_t cell, int64_t, bool) { marks[cell] = 1; });
    compute_report report{};
    const Array water = fill(stream, tile, tile.ground, mask, report);
    add_spills<T>(tile, water.values<const T>(), std::move(labels), spills);
  }

  void finish(const Stream& stream, const Tile& tile) {
    const Array mask = outlets(tile);
    const Array raised(tile.ground.layout());
    copy(tile.ground, raised);
    const Shape owned = tiles_.owned(tile.index);
    int64_t others_unreached = 0;
    for_rim(tile, [&](int32_t cell, int64_t node, bool) {
      if (is_hole(tile, cell)) return;
      const std::optional<T>& level = levels_[node];
      T& ground = raised.values<T>()[cell];
      // A cell raised to zero gets +0, whichever zero it spills over.
      if (level && *level > ground) ground = *level == 0 ? 0 : *level;
      mask.values<uint8_t>()[cell] = level ? 1 : 0;
      if (!level && (cell / tile.columns >= owned[0] || cell % tile.columns >= owned[1]))
        ++others_unreached;
    });
    compute_report report{};
    const Array water = fill(stream, tile, raised, mask, report);
    add_figure(report, cells_unreached, -static_cast<double>(others_unreached));
    const Box kept = Box::of(logical(owned));
    call_.deliver(std::array{view_of(tile.ground, kept)}, view_of(water, kept),
                  logical(tile.corner), report);
  }

  const FillJob& job_;
  SplitCall& call_;
  Tiles tiles_;
  int64_t passes_ = 0;
  int64_t passes_done_ = 0;
  std::mutex mutex_;
  std::vector<std::optional<uint8_t>> draining_;  // By node, as is the next.
  std::vector<std::optional<T>> levels_;
};

// As one piece, for a sink.
void FillJob::run_whole(SplitCall& call) const {
  const Shape& shape = outputs[0].dense.shape;
  Task task = call.task({{shape[0]}, {shape[1]}}, 1);
  std::shared_ptr<const Job> self(std::shared_ptr<void>(), this);
  task.job_of = [&](const Box&) { return self; };
  task.streams = 1;
  task.run = [&](const Stream& stream, const Box& box) {
    const std::vector<Array> arrays = host_inputs(*this);
    cells_.check_narrowing(inputs[0].given, arrays[0]);
    const Array water(outputs[0].dense);
    compute_report report{};
    execute(stream.device, self, stream.settings, arrays, water, &report);
    call.verify_piece(stream, self, arrays, water, box.count(), report);
    call.deliver(arrays, water, box.begin, report);
  };
  call.run(task);
}

void FillJob::run_in_pieces(SplitCall& call) const {
  // Without a sink, the whole has been tried.
  const bool fits = call.settings().sink != nullptr && call.devices().size() == 1 &&
                    !is_too_large() &&
                    outputs[0].dense.count() <= call.memory() / 2 / bytes_per_cell(*this);
  if (fits) return run_whole(call);
  if (work_.epsilon > 0)
    return is_double(outputs[0].dense.dtype) ? slope_in_bands<double>(call)
                                             : slope_in_bands<float>(call);
  visit_cell_type(outputs[0].dense.dtype, [&]<class T>(T) { Tiled<T>(*this, call).run(); });
}

}  // namespace libcompute::core
