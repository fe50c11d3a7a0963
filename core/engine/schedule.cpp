#include "engine/schedule.hpp"

namespace libcompute::core {

// A device that is a thousand times slower than the rest ends its first piece with them.
Schedule::Schedule(const Cutter& cutter, const Box& region, size_t devices, Fits fits)
    : cutter_(cutter),
      fits_(std::move(fits)),
      devices_(devices),
      left_(region.count()),
      probe_cells_(divide_up(left_, 1024)) {
  if (left_ > 0) boxes_.push_back(region);
}

double Schedule::rate_of_others(size_t device) const {
  double sum = 0;
  for (const Pace& pace : devices_) {
    if (&pace != &devices_[device] && !pace.retired) sum += pace.rate;
  }
  return sum;
}

// Half its share of what is left, so that pieces shrink towards the end and all finish together.
// They grow gradually at first, while the rates are those of small pieces and first compiles.
int64_t Schedule::wanted_cells(size_t device) const {
  const Pace& own = devices_[device];
  if (devices_.size() == 1) return own.most;
  const double share = own.pieces > 0 ? own.rate / (own.rate + rate_of_others(device)) : 0;
  const auto half = static_cast<int64_t>(static_cast<double>(left_) * share / 2);
  return std::min(std::max(std::min(half, 4 * own.last), probe_cells_), own.most);
}

std::optional<Box> Schedule::take(size_t device) {
  Pace& own = devices_[device];
  // A device that is told to stop does not come back for a piece that another gives up.
  own.retired |= boxes_.empty();
  if (own.retired) return std::nullopt;
  const int64_t wanted = wanted_cells(device);
  while (boxes_.back().count() > wanted || !fits_(device, boxes_.back())) {
    const auto halves = cutter_.halve(boxes_.back());
    if (!halves) break;
    boxes_.back() = (*halves)[1];
    boxes_.push_back((*halves)[0]);
  }
  Box box = boxes_.back();
  // The others would do all that is left before this device did the one piece.
  own.retired = own.pieces > 0 && static_cast<double>(box.count()) * rate_of_others(device) >
                                      static_cast<double>(left_) * own.rate;
  if (own.retired) return std::nullopt;
  boxes_.pop_back();
  left_ -= box.count();
  return box;
}

void Schedule::finish(size_t device, const Box& box, double seconds) {
  Pace& own = devices_[device];
  own.last = box.count();
  own.done += own.last;
  own.rate = static_cast<double>(own.last) / std::max(seconds, 1e-9);
  ++own.pieces;
}

bool Schedule::take_back(size_t device, const Box& box) {
  if (!cutter_.halve(box)) return false;
  Pace& own = devices_[device];
  own.most = std::min(own.most, box.count() * 3 / 4);
  own.retired = false;
  boxes_.push_back(box);
  left_ += box.count();
  return true;
}

}  // namespace libcompute::core
