#include "engine/split_call.hpp"

#include <fmt/format.h>

#include "engine/host_call.hpp"
#include "engine/verify.hpp"

namespace libcompute::core {

SplitCall::SplitCall(const Devices& devices, const Job& job, const Settings& settings, Array out,
                     Array depth)
    : devices_(devices),
      job_(job),
      settings_(settings),
      out_(std::move(out)),
      depth_(std::move(depth)),
      pool_(devices, settings) {}

int64_t SplitCall::memory() const {
  int64_t least = INT64_MAX;
  for (const auto& device : devices_) least = std::min(least, memory_of(*device, settings_));
  return least;
}

Task SplitCall::task(std::vector<Cut> cuts, int64_t least_cells) const {
  const Cutter cutter(job_.output.given.layout, std::move(cuts), least_cells);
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
  const Layout& dense = piece.job->output.dense;
  const Box kept = Box::at(piece.corner, box.shape());
  const bool has_halo = kept.count() < dense.count();
  const Layout stretch = Layout::dense(dense.dtype, box.shape(), dense.order());
  const Array place = out_.data() != nullptr ? view_of(out_, box) : Array();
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
  helpers.call = [&, call = helpers.call](const std::shared_ptr<const Job>& job) {
    if (stream.spares) stream.spares->clear();  // They count towards the stream's memory.
    call(job);
  };
  piece.job->run_checked(inputs, out, launch, helpers);
  verify_piece(stream, piece.job, inputs, out, box.count(), report);
  if (!direct) deliver(view_of(out, kept), box.begin);
  count(report);
}

void SplitCall::check(const Stream& stream, const std::shared_ptr<const Job>& job, Inputs inputs,
                      const Array& out, int64_t cells, compute_report& report) const {
  job->check_output(inputs, out);
  verify_piece(stream, job, inputs, out, cells, report);
}

void SplitCall::verify_piece(const Stream& stream, const std::shared_ptr<const Job>& job,
                             Inputs inputs, const Array& out, int64_t cells,
                             compute_report& report) const {
  if (!settings_.verify) return;
  const double share = static_cast<double>(cells) / static_cast<double>(job_.output.dense.count());
  verify(*stream.device, job, settings_, inputs, out, report, share);
  report.verified_count = std::min(report.verified_count, cells);
}

void SplitCall::deliver(const Array& values, const Shape& corner) {
  if (settings_.sink != nullptr) {
    return pass_to_sink(COMPUTE_PIECE_OF_OUT, job_.output.given.layout, values, corner);
  }
  copy(values, view_of(out_, Box::at(corner, values.layout().shape)));
}

void SplitCall::deliver_depth(const Array& values, const Shape& corner) {
  if (settings_.sink != nullptr) {
    return pass_to_sink(COMPUTE_PIECE_OF_DEPTH, job_.depth()->layout, values, corner);
  }
  copy(values, view_of(depth_, Box::at(corner, values.layout().shape)));
}

void SplitCall::pass_to_sink(int32_t array, const Layout& whole, const Array& values,
                             const Shape& corner) {
  const Order order = whole.order();
  const Array dense = values.as(Layout::dense(whole.dtype, values.layout().shape, order));
  compute_piece piece{
      .size = sizeof piece, .array = array, .whole = whole.to_c(), .values = dense.layout().to_c()};
  piece.whole.order = piece.values.order =
      order == Order::c ? COMPUTE_C_ORDER : COMPUTE_FORTRAN_ORDER;
  piece.values.data = dense.data();
  std::ranges::copy(corner, piece.corner);
  pool_.on_caller([&] {
    if (settings_.sink(settings_.progress.user, &piece) != 0)
      fail(COMPUTE_CANCELLED, "cancelled by the sink");
  });
}

void SplitCall::count(const compute_report& piece) {
  const std::lock_guard lock(mutex_);
  report_.pieces += std::max<int64_t>(piece.pieces, 1);
  report_.pairs_skipped += piece.pairs_skipped;
  report_.spectrum_checksum += piece.spectrum_checksum;
  report_.cells_unreached += piece.cells_unreached;
  report_.cells_raised += piece.cells_raised;
  report_.greatest_depth = std::max(report_.greatest_depth, piece.greatest_depth);
  report_.scratch_bytes = std::max(report_.scratch_bytes, piece.scratch_bytes);
  volume_ = volume_ + DoubleDouble{piece.volume};
  report_.verified_count += piece.verified_count;
  const std::string known = report_.verified_on;
  if (known.find(piece.verified_on) == std::string::npos) {
    set_text(report_.verified_on, known + (known.empty() ? "" : ",") + piece.verified_on);
  }
  set_text(report_.verification, piece.verification);
  only_same_bits_ &= std::string_view(piece.verification).find(same_bits_text) != std::string::npos;
}

compute_report SplitCall::report() const {
  compute_report report = report_;
  report.volume = std::isfinite(volume_.hi) ? volume_.hi : INFINITY;
  if (settings_.verify && report.pieces > 0 && !job_.runs_on_host()) {
    set_text(report.verification,
             fmt::format("{} of the {} elements, piece by piece, {}", report.verified_count,
                         job_.output.dense.count(),
                         only_same_bits_ ? same_bits_text : "within the error bound"));
  }
  std::vector<std::string> shares;
  for (size_t n = 0; n < shares_.size() && devices_.size() > 1; ++n) {
    shares.push_back(fmt::format("{} {:.1f}%", devices_[n]->name(), 100 * shares_[n]));
  }
  set_text(report.shares, fmt::format("{}", fmt::join(shares, ", ")));
  return report;
}

}  // namespace libcompute::core
