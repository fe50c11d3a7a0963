// A box of the field is the field at its own targets. Where the sources do not fit either, they go
// in runs of whole segments, and each run takes over the compensated totals of the one before.
#include <cstring>

#include "engine/host_call.hpp"
#include "engine/split_call.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core {
namespace {

// As many as leave half the memory to the targets. A backend keeps a few reals for each source.
int64_t sources_at_once(const FieldJob& job, const compute_field_work& work, int64_t memory) {
  constexpr int64_t most_bytes = int64_t{1} << 28;
  const int64_t complex = element_bytes(job.output.dense.dtype);
  const int64_t each =
      3 * element_bytes(job.inputs[1].dense.dtype) + complex * (4 + 3 * work.vectors);
  return std::max<int64_t>(std::min(memory / 2, most_bytes) / each / work.segment, 1) *
         work.segment;
}

}  // namespace

std::shared_ptr<FieldJob> FieldJob::part(const Box& box, int64_t first, int64_t end) const {
  Box points = box;
  Box weights{{first}, {end}};
  if (inputs[2].dense.rank() == 2) {
    weights = {{first, box.begin.back()}, {end, box.end.back()}};
    points.begin.pop_back();
    points.end.pop_back();
  }
  points.begin.push_back(0);
  points.end.push_back(3);
  auto job = std::make_shared<FieldJob>(
      precision_of(output.dense.dtype), options_, inputs[0].given.window(points),
      inputs[1].given.window({{first, 0}, {end, 3}}), inputs[2].given.window(weights));
  job->output.given.origin = box.begin;
  if (first == 0 && end == work_.sources) return job;
  const Layout totals = Layout::dense(output.dense.dtype, {box.count(), 2});
  job->add_input({"totals", "", totals}, totals.dtype);
  job->work_.carry = end < work_.sources ? COMPUTE_CARRY_ON : COMPUTE_CARRY_TO_END;
  if (end < work_.sources) job->set_output(totals.dtype, totals.shape, Order::c, Order::c);
  return job;
}

// Gives the output, and raises `distance` to the reach of these targets.
Array FieldJob::sum_in_runs(const Stream& stream, const Box& box, int64_t run,
                            compute_report& report, double& distance) const {
  Array out(Layout::dense(output.dense.dtype, {box.count(), 2}));
  std::memset(out.data(), 0, out.layout().bytes());
  for (int64_t first = 0; first == 0 || first < work_.sources; first += run) {
    const std::shared_ptr<FieldJob> job = part(box, first, std::min(first + run, work_.sources));
    if (job->work_.carry != COMPUTE_CARRY_NONE) job->inputs[3].given = Argument::of("totals", out);
    const std::vector<Array> arrays = host_inputs(*job);
    distance = std::max(distance, job->checked_reach(arrays, false));
    out = Array(job->output.dense);
    compute_report own{};
    execute(stream.device, job, stream.settings, arrays, out, &own);
    ++report.pieces;
    report.pairs_skipped += own.pairs_skipped;
    report.scratch_bytes = std::max(report.scratch_bytes, own.scratch_bytes);
  }
  return out;
}

void FieldJob::run_in_pieces(SplitCall& call) const {
  // The reference has no segments to carry, and no memory of its own.
  const bool on_host = std::ranges::any_of(call.devices(), &Device::is_reference);
  const int64_t run = on_host ? work_.sources + 1 : sources_at_once(*this, work_, call.memory());
  std::vector<Cut> cuts(output.dense.rank());
  // Weight vectors share their pairs' work, so they part last.
  if (inputs[2].dense.rank() == 2) cuts.back().halo = INT32_MAX;
  Task task = call.task(cuts, 16);
  task.job_of = [&](const Box& box) { return part(box, 0, std::min(run, work_.sources)); };
  std::mutex mutex;
  double farthest = 0;
  task.run = [&](const Stream& stream, const Box& box) {
    compute_report report{};
    double distance = 0;
    const Array out = sum_in_runs(stream, box, run, report, distance);
    if (first_non_finite(out)) check_inputs(host_inputs(*this));
    if (call.settings().verify || first_non_finite(out)) {
      const std::shared_ptr<const Job> job = part(box, 0, work_.sources);
      call.check(stream, job, host_inputs(*job), out, box.count(), report);
    }
    call.deliver(out, box.begin);
    call.count(report);
    const std::lock_guard lock(mutex);
    farthest = std::max(farthest, distance);
  };
  call.run(task);
  try {
    check_reach(farthest, true);
  } catch (const Failure&) {
    // The targets of other parts may lie farther off.
    check_inputs(host_inputs(*this));
  }
}

}  // namespace libcompute::core
