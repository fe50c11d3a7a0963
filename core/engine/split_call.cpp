#include "engine/split_call.hpp"

#include <fmt/ranges.h>

#include "engine/host_call.hpp"
#include "job/report.hpp"

namespace libcompute::core {

SplitCall::SplitCall(const Devices& devices, const Job& job, const Settings& settings,
                     std::vector<Array> places)
    : devices_(devices),
      job_(job),
      settings_(settings),
      places_(std::move(places)),
      pool_(devices, settings) {}

int64_t SplitCall::memory() const {
  int64_t least = INT64_MAX;
  for (const auto& device : devices_) least = std::min(least, memory_of(*device, settings_));
  return least;
}

Task SplitCall::task(std::vector<Cut> cuts, int64_t least_cells) const {
  const Cutter cutter(job_.outputs[0].given.layout, std::move(cuts), least_cells);
  return {cutter, cutter.share(settings_.part, settings_.parts)};
}

void SplitCall::run(const Task& task) {
  if (task.region.count() > 0) shares_ = pool_.run(task);
}

void SplitCall::run(std::vector<Cut> cuts, const std::function<Piece(const Box&)>& piece_of) {
  // A launch takes longer than this many cells do.
  constexpr int64_t least_cells = 1024;
  Task pieces = task(std::move(cuts), least_cells);
  pieces.job_of = [&](const Box& box) { return piece_of(box).job; };
  pieces.run = [&](const Stream& stream, const Box& box) { run_piece(stream, piece_of(box), box); };
  run(pieces);
}

void SplitCall::run_piece(const Stream& stream, const Piece& piece, const Box& box) {
  const std::vector<Array> inputs = host_inputs(*piece.job);
  const Layout& dense = piece.job->outputs[0].dense;
  const Box kept = Box::at(piece.corner, box.shape());
  const bool has_halo = kept.count() < dense.count();
  const Layout stretch = Layout::dense(dense.dtype, box.shape(), dense.order());
  const Array place = places_[0].data() != nullptr ? view_of(places_[0], box) : Array();
  // The result goes straight to its place, if that is one stretch of memory on both sides.
  const bool direct = place.layout().matches(stretch) && place.data() != nullptr &&
                      place.is_aligned() && !(has_halo && settings_.verify) &&
                      Layout{dense.dtype, box.shape(), dense.strides}.matches(stretch);
  const Array out = direct ? Array(stretch, place.data()) : Array(dense);
  compute_report report{};
  const auto launch = [&] {
    execute(stream.device, piece.job, stream.settings, inputs, out, &report,
            direct ? dense.offset_of(piece.corner) : 0, stream.spares.get());
  };
  Helpers helpers = helpers_for(stream.device, stream.settings);
  helpers.call = [&, call = helpers.call](const std::shared_ptr<Job>& job) {
    if (stream.spares) stream.spares->clear();  // They count towards the stream's memory.
    call(job);
  };
  piece.job->run_checked(inputs, out, launch, helpers);
  verify_piece(stream, piece.job, inputs, out, box.count(), report);
  deliver(inputs, direct ? out : view_of(out, kept), box.begin, report);
}

void SplitCall::verify_piece(const Stream& stream, const std::shared_ptr<const Job>& job,
                             Inputs inputs, const Array& out, int64_t cells,
                             compute_report& report) const {
  if (!settings_.verify) return;
  const double share =
      static_cast<double>(cells) / static_cast<double>(job_.outputs[0].dense.count());
  verify(*stream.device, job, settings_, inputs, out, report, share);
  report.verified_count = std::min(report.verified_count, cells);
}

void SplitCall::deliver(Inputs inputs, const Array& out, const Shape& corner,
                        compute_report report) {
  const std::vector<Array> derived = job_.derive(inputs, out, report);
  for (size_t n = 0; n < job_.outputs.size(); ++n) {
    if (job_.outputs[n].is_wanted) place(n, n == 0 ? out : derived[n - 1], corner);
  }
  report.pieces = std::max<int64_t>(report.pieces, 1);
  const std::lock_guard lock(mutex_);
  merge(report_, report, job_.outputs[0].dense.count());
}

void SplitCall::place(size_t output, const Array& values, const Shape& corner) {
  if (settings_.sink == nullptr) {
    const Array box = view_of(places_[output], Box::at(corner, values.layout().shape));
    if (box.data() != values.data()) copy(values, box);
    return;
  }
  const Layout& whole = job_.outputs[output].given.layout;
  const Array dense = values.as(Layout::dense(whole.dtype, values.layout().shape, whole.order()));
  compute_piece piece{sizeof piece, static_cast<int64_t>(output), whole.dense_to_c(),
                      dense.layout().to_c()};
  piece.values.order = piece.whole.order;
  piece.values.data = dense.data();
  std::ranges::copy(corner, piece.corner);
  pool_.on_caller([&] {
    if (settings_.sink(settings_.progress.user, &piece) != 0)
      fail(COMPUTE_CANCELLED, "cancelled by the sink");
  });
}

compute_report SplitCall::report() const {
  compute_report report = report_;
  std::vector<std::string> shares;
  for (size_t n = 0; n < shares_.size() && devices_.size() > 1; ++n) {
    shares.push_back(fmt::format("{} {:.1f}%", devices_[n]->name(), 100 * shares_[n]));
  }
  set_text(report.shares, fmt::format("{}", fmt::join(shares, ", ")));
  return report;
}

}  // namespace libcompute::core
