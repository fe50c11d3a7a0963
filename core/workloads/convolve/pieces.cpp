// A piece of a convolution is some whole tiles of the job's own route, on the window of the grid
// that they read, with its zeros or wrapped cells filled in. So each transform sees the values that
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
  // In one dimension, two tiles share a transform.
  return axis.step * (work.rank == 1 ? 2 : 1);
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

}  // namespace

ConvolveJob::ConvolveJob(const ConvolveJob& whole, const Axes& axes, Array kernel, Argument grid,
                         const Box& box, std::shared_ptr<const compute_convolve_work> work)
    : method_(whole.method_),
      rank_(whole.rank_),
      axes_(axes),
      kernel_(std::move(kernel)),
      wide_kernel_(whole.wide_kernel_),
      whole_(&whole),
      fixed_work_(std::move(work)) {
  const Shape shape = box.shape();
  for (size_t n = 0; n + rank_ < shape.size(); ++n) batch_ *= shape[n];
  add_output("out", kernel_.dtype(), shape, Order::c, Order::c);
  outputs[0].given.origin = box.begin;
  add_input(std::move(grid), kernel_.dtype());
}

// The guard's units are the smallest pieces.
const Guard* ConvolveJob::guard() const {
  if (whole_ != nullptr) return whole_->guard();
  std::call_once(made_guard_, [&] {
    const Axes working = working_axes();
    const Route& route = own_route();
    if (route.kind == COMPUTE_ROUTE_DIRECT) return;
    compute_convolve_work work{
        .rank = std::ssize(route.axes), .route = route.kind, .fold = route.fold};
    std::ranges::copy(route.axes, work.axes);
    std::array<Guard::Cuts, 3> cuts;
    cuts.fill({1, [](int64_t first, int64_t outputs) {
                 return std::array{first, first + outputs};
               }});
    for (size_t n = 0; n < route.origins.size(); ++n) {
      const size_t place = route.axes.size() - route.origins.size() + n;
      const compute_convolve_axis own = working[route.origins[n]];
      const auto cells = [work, place, own](int64_t first, int64_t outputs) {
        compute_convolve_work cut = work;
        const Window window =
            outputs == own.outputs ? Window{0, own.extent} : narrow_at(cut, place, first, outputs);
        return std::array{window.begin, window.end};
      };
      cuts[route.origins[n]] = {grain_of(work, work.axes[place], false), cells};
    }
    guard_ = std::make_unique<Guard>(cuts, taps_, [this, working] {
      return working_kernel(working[0].taps * working[1].taps * working[2].taps);
    });
  });
  return guard_.get();
}

void ConvolveJob::run_in_pieces(SplitCall& call) const {
  const int32_t mode = call.settings().mode;
  const auto whole = std::static_pointer_cast<const compute_convolve_work>(descriptor(mode));
  const Axes working = working_axes();
  const Array kernel =
      working_kernel(working[0].taps * working[1].taps * working[2].taps).as(kernel_.dtype());
  const std::vector<size_t> origins = route_for(mode).origins;
  // For each axis of the output, its place in the route, or -1 if it is of the batch.
  const int rank = outputs[0].dense.rank();
  std::vector<int64_t> places(rank, -1);
  std::vector<Cut> cuts(rank);
  for (size_t n = 0; n < origins.size(); ++n) {
    const size_t axis = rank + origins[n] - working.size();
    places[axis] = whole->rank - std::ssize(origins) + static_cast<int64_t>(n);
    cuts[axis] = {grain_of(*whole, whole->axes[places[axis]], mode == COMPUTE_MODE_LIBRARY),
                  working[origins[n]].taps / 2};
  }

  call.run(cuts, [&](const Box& box) {
    const auto work = std::make_shared<compute_convolve_work>(*whole);
    Axes posed = working;
    Box read = box;
    work->batch = 1;
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t outputs = box.shape()[axis];
      if (places[axis] < 0) work->batch *= outputs;
      if (axis < rank - static_cast<int>(rank_)) continue;
      compute_convolve_axis& own = posed[posed.size() + axis - rank];
      Window cells{0, own.extent};
      if (outputs < own.outputs) {
        const int64_t first = box.begin[axis];
        cells = places[axis] < 0 ? Window{first, first + outputs}
                                 : narrow_at(*work, places[axis], first, outputs);
        own = {cells.end - cells.begin, own.taps, outputs, own.shift + first - cells.begin};
      }
      read.begin[axis] = cells.begin;
      read.end[axis] = cells.end;
    }
    const Argument grid = inputs[0].given.window(read, working.back().periodic != 0);
    return Piece{std::make_shared<ConvolveJob>(*this, posed, kernel, grid, box, work), Shape(rank)};
  });
}

}  // namespace libcompute::core
