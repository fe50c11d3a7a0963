// A piece of a convolution is some whole tiles of the job's own route, on the window of the grid
// that they read, with the cells beyond its edges filled in. So each transform sees the values that
// it would see in the whole.
#include "engine/split_call.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

struct Window {
  int64_t begin, end;
};

// The outputs that must stay together. The route's last axis stands for the line of a fold.
int64_t grain_of(const compute_convolve_work& work, const compute_convolve_axis& axis,
                 bool library) {
  if (work.route == COMPUTE_ROUTE_DIRECT) return 1;
  if (library || work.route == COMPUTE_ROUTE_WHOLE) return axis.outputs;
  if (work.fold != 0) return work.axes[0].step * work.fold;
  // In one dimension, two real tiles share a transform.
  return axis.step * (work.rank == 1 && work.is_complex == 0 ? 2 : 1);
}

// Makes `axis` that of its outputs from `first` on, and gives the cells that they read.
Window narrow(compute_convolve_axis& axis, int64_t first, int64_t outputs) {
  const bool direct = axis.tiles == 0;
  const int64_t begin = first + (direct ? axis.shift - (axis.taps - 1) : axis.start);
  if (!direct) axis.tiles = divide_up(outputs, axis.step);
  axis.extent = direct ? outputs + axis.taps - 1 : (axis.tiles - 1) * axis.step + axis.length;
  axis.outputs = outputs;
  axis.shift = axis.taps - 1;
  axis.start = axis.periodic = 0;
  return {begin, begin + axis.extent};
}

Window narrow_fold(compute_convolve_work& work, int64_t first, int64_t outputs) {
  compute_convolve_axis& down = work.axes[0];
  compute_convolve_axis& across = work.axes[1];
  const int64_t last_row = down.extent;
  const Window rows = narrow(down, first / work.fold, divide_up(outputs, work.fold));
  const int64_t begin = across.start + rows.begin * work.fold;
  down.extent = std::min(rows.end, last_row) - rows.begin;
  // A lone tile's rows of zeros would be skipped, and their transforms hold zeros of both signs.
  if (down.extent < down.length) down.tiles = 2;
  across.extent = (down.extent - 1) * work.fold + across.length;
  across.outputs = outputs;
  across.shift = across.rotation;
  across.start = across.periodic = 0;
  return {begin, begin + across.extent};
}

Window narrow_at(compute_convolve_work& work, size_t place, int64_t first, int64_t outputs) {
  return work.fold != 0 ? narrow_fold(work, first, outputs)
                        : narrow(work.axes[place], first, outputs);
}

// Leaves out the cells of a narrowed axis that lie beyond a grid of `extent`.
Window clip(compute_convolve_axis& axis, const Window& cells, int64_t extent) {
  const Window kept{std::max<int64_t>(cells.begin, 0), std::min(cells.end, extent)};
  axis.extent = kept.end - kept.begin;
  axis.shift -= kept.begin - cells.begin;
  if (axis.tiles > 0) axis.start -= kept.begin - cells.begin;
  return kept;
}

// Some rows of a dense 2-D array.
Array rows_of(const Array& all, const Shape& rows) {
  const Layout& layout = all.layout();
  if (std::ssize(rows) == layout.shape[0]) return all;
  Array some(Layout::dense(layout.dtype, {std::ssize(rows), layout.shape[1]}));
  for (size_t n = 0; n < rows.size(); ++n)
    std::copy_n(all.data() + rows[n] * layout.strides[0], layout.strides[0],
                some.data() + n * layout.strides[0]);
  return some;
}

// Which of the whole's kernels a box of the output takes.
Shape kernels_in(const Pose& whole, const Box& box) {
  Shape numbers{0};
  for (const int64_t axis : std::span(whole.order).first(whole.order.size() - whole.rank)) {
    if (whole.kernel[axis] == 1) continue;
    for (const int64_t outer : std::exchange(numbers, {})) {
      for (int64_t n = box.begin[axis]; n < box.end[axis]; ++n)
        numbers.push_back(outer * whole.kernel[axis] + n);
    }
  }
  return numbers;
}

}  // namespace

ConvolveJob::ConvolveJob(const ConvolveJob& whole, Pose pose, const Array& kernels, Argument grid,
                         const Box& box, const compute_convolve_work& work)
    : method_(whole.method_),
      correlates_(whole.correlates_),
      pose_(std::move(pose)),
      batch_(pose_.batch()),
      cells_(whole.cells_),
      wide_kernel_(whole.wide_kernel_),
      whole_(&whole),
      kernel_numbers_(kernels_in(whole.pose_, box)) {
  kernels_ = rows_of(kernels, kernel_numbers_);
  // Only the narrowed kernels fit the axes, if they were trimmed or folded.
  if (wide_kernel_ && whole.wide_kernels_.count() == kernels.count())
    wide_kernels_ = rows_of(whole.wide_kernels_, kernel_numbers_);
  const Dtype dtype = kernels.dtype();
  int64_t taps = 1;
  for (const compute_convolve_axis& axis : std::span(work.axes, work.rank)) taps *= axis.taps;
  auto* const all = static_cast<std::byte*>(const_cast<void*>(work.kernel));
  const auto made = std::make_shared<Descriptor>(Descriptor{
      work, rows_of({Layout::dense(dtype, {whole.batch_.kernels, taps}), all}, kernel_numbers_)});
  made->work.kernel = made->kernels.data();
  made->work.kernels = batch_.kernels > 1 ? batch_.kernels : 0;
  made->work.bank = batch_.bank > 1 ? batch_.bank : 0;
  fixed_work_ = {made, &made->work};
  const Layout out = pose_.dense(dtype, pose_.out);
  outputs.push_back({{"out", "", out}, out});
  outputs[0].given.origin = box.begin;
  const Layout dense = pose_.dense(dtype, grid.layout.shape);
  inputs.push_back({std::move(grid), dense});
}

// The guard's units are the smallest pieces.
const Guard* ConvolveJob::guard() const {
  if (whole_ != nullptr) return whole_->guard();
  std::call_once(made_guard_, [&] {
    const Axes working = working_axes();
    const Route& route = own_route();
    if (route.kind == COMPUTE_ROUTE_DIRECT) return;
    const compute_convolve_work work = route.work();
    std::array<Guard::Cuts, 3> cuts;
    cuts.fill({1, [](int64_t first, int64_t outputs) {
                 return std::array{first, first + outputs};
               }});
    for (size_t n = 0; n < route.origins.size(); ++n) {
      const size_t place = route.axes.size() - route.origins.size() + n;
      const ConvolveAxis own = working[route.origins[n]];
      const auto cells = [work, place, own](int64_t first, int64_t outputs) {
        compute_convolve_work cut = work;
        const Window window =
            outputs == own.outputs ? Window{0, own.extent} : narrow_at(cut, place, first, outputs);
        return std::array{window.begin, window.end};
      };
      cuts[route.origins[n]] = {grain_of(work, work.axes[place], false), cells};
    }
    guard_ = std::make_unique<Guard>(
        cuts, measures_, [this, working] { return working_kernels(cells_in(working.taps())); });
  });
  return guard_.get();
}

void ConvolveJob::run_in_pieces(SplitCall& call) const {
  const int32_t mode = call.settings().mode;
  const auto whole = std::static_pointer_cast<const compute_convolve_work>(descriptor(mode));
  const Axes working = working_axes();
  const Array kernels = working_kernels(cells_in(working.taps())).as(kernels_.dtype());
  const std::vector<size_t> origins = route_for(mode).origins;
  // For each axis of the output, its place in the route, or -1 if it is of the batch.
  const int rank = outputs[0].dense.rank();
  std::vector<int64_t> places(rank, -1);
  std::vector<Cut> cuts(rank);
  for (size_t n = 0; n < origins.size(); ++n) {
    const int64_t axis = pose_.axis_of(origins[n]);
    places[axis] = whole->rank - std::ssize(origins) + static_cast<int64_t>(n);
    cuts[axis] = {grain_of(*whole, whole->axes[places[axis]], mode == COMPUTE_MODE_LIBRARY),
                  working[origins[n]].taps / 2};
  }
  // The grid's own type may not hold what lies beyond these edges, so a piece keeps them.
  const int32_t edge = working[2].edge;
  const bool clips = edge == COMPUTE_EDGE_CONSTANT || (cells_ && edge == COMPUTE_EDGE_IGNORE);

  call.run(cuts, [&](const Box& box) {
    compute_convolve_work work = *whole;
    Pose pose = pose_;
    pose.axes = working;
    pose.out = box.shape();
    Box read = Box::of(pose_.grid);
    work.batch = 1;
    for (int axis = 0; axis < rank; ++axis) {
      if (places[axis] >= 0) continue;
      work.batch *= pose.out[axis];
      if (pose.kernel[axis] > 1) pose.kernel[axis] = pose.out[axis];
      if (pose.grid[axis] > 1)
        std::tie(read.begin[axis], read.end[axis]) = std::pair(box.begin[axis], box.end[axis]);
    }
    for (size_t n = 0; n < 3; ++n) {
      const int64_t axis = pose.axis_of(n);
      ConvolveAxis& own = pose.axes[n];
      if (axis < 0 || pose.out[axis] == own.outputs) continue;
      const int64_t first = box.begin[axis];
      Window cells{first, box.end[axis]};
      if (places[axis] >= 0) {
        cells = narrow_at(work, places[axis], first, pose.out[axis]);
        if (clips) cells = clip(work.axes[places[axis]], cells, own.extent);
        if (!clips) work.edges[places[axis]] = COMPUTE_EDGE_IGNORE;
      }
      own = {{cells.end - cells.begin, own.taps, pose.out[axis], own.shift + first - cells.begin},
             clips ? edge : int32_t{COMPUTE_EDGE_IGNORE}};
      read.begin[axis] = cells.begin;
      read.end[axis] = cells.end;
    }
    pose.grid = read.shape();
    for (Shape* corner : {&read.begin, &read.end})
      corner->erase(corner->begin(), corner->end() - inputs[0].dense.rank());
    const Argument grid = inputs[0].given.window(read, edge);
    return Piece{std::make_shared<ConvolveJob>(*this, pose, kernels, grid, box, work), Shape(rank)};
  });
}

}  // namespace libcompute::core
