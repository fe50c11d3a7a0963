// A box of the field is the field at its own targets. Where the sources do not fit either, they go
// in runs of whole segments.
#include "engine/carried_sum.hpp"
#include "engine/split_call.hpp"
#include "workloads/field/rounding_check.hpp"

namespace libcompute::core {
namespace {

// As many as leave half the memory to the targets. A backend keeps a few reals for each source.
int64_t sources_at_once(const FieldJob& job, const compute_field_work& work, int64_t memory) {
  constexpr int64_t most_bytes = int64_t{1} << 28;
  const int64_t complex = element_bytes(job.outputs[0].dense.dtype);
  const int64_t each =
      3 * element_bytes(job.inputs[1].dense.dtype) +
      complex * (4 + (job.has_derivatives() ? 4 + 4 * work.vectors : 3 * work.vectors));
  return std::max<int64_t>(std::min(memory / 2, most_bytes) / each / work.segment, 1) *
         work.segment;
}

}  // namespace

std::shared_ptr<FieldJob> FieldJob::part(const Box& box, int64_t first, int64_t end) const {
  Box points = box;
  if (work_.is_gradient != 0) {
    points.begin.pop_back();
    points.end.pop_back();
  }
  Box weights{{first}, {end}};
  if (inputs[2].dense.rank() == 2) {
    weights = {{first, points.begin.back()}, {end, points.end.back()}};
    points.begin.pop_back();
    points.end.pop_back();
  }
  points.begin.push_back(0);
  points.end.push_back(3);
  std::vector arrays{inputs[0].given.window(points), inputs[1].given.window({{first, 0}, {end, 3}}),
                     inputs[2].given.window(weights)};
  weights.begin.push_back(0);
  weights.end.push_back(3);
  if (work_.has_dipoles != 0) arrays.push_back(inputs[3].given.window(weights));
  auto job = direct_on(std::move(arrays));
  job->outputs[0].given.origin = box.begin;
  return job;
}

void FieldJob::run_in_pieces(SplitCall& call) const {
  // The reference has no segments to carry, and no memory of its own.
  const bool on_host = std::ranges::any_of(call.devices(), &Device::is_reference);
  const int64_t run = on_host ? work_.sources + 1 : sources_at_once(*this, work_, call.memory());
  std::vector<Cut> cuts(outputs[0].dense.rank());
  // Weight vectors share their pairs' work, so they part last.
  if (inputs[2].dense.rank() == 2) cuts.end()[-1 - work_.is_gradient].halo = INT32_MAX;
  if (work_.is_gradient != 0) cuts.back() = {3};
  Task task = call.task(cuts, 16);
  const auto sum_for = [&](const Box& box) {
    return CarriedSum{work_.sources, run,
                      [this, box](int64_t first, int64_t end) { return part(box, first, end); }};
  };
  task.job_of = [&](const Box& box) { return sum_for(box).run_from(0); };
  std::mutex mutex;
  double farthest = 0;
  std::optional<RoundingCheck> rounding;
  if (options_.tolerance != 0) rounding.emplace(*this, host_inputs(*this));
  task.run = [&](const Stream& stream, const Box& box) {
    compute_report report{};
    double distance = 0;
    const Array out = sum_for(box).compute(stream, report, [&](const Job& job, Inputs arrays) {
      distance = std::max(distance, static_cast<const FieldJob&>(job).checked_reach(arrays, false));
    });
    if (first_non_finite(out)) check_inputs(host_inputs(*this));
    if (call.settings().verify || first_non_finite(out)) {
      const std::shared_ptr<const Job> job = part(box, 0, work_.sources);
      const std::vector<Array> arrays = host_inputs(*job);
      job->check_output(arrays, out);
      call.verify_piece(stream, job, arrays, out, box.count(), report);
    }
    call.deliver({}, out, box.begin, report);
    const std::lock_guard lock(mutex);
    farthest = std::max(farthest, distance);
    if (rounding) rounding->add(out, box);
  };
  call.run(task);
  try {
    check_reach(farthest, true);
  } catch (const Failure&) {
    // The targets of other parts may lie farther off.
    check_inputs(host_inputs(*this));
  }
  if (rounding) rounding->judge();
}

}  // namespace libcompute::core
