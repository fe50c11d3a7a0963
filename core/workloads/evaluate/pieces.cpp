// A box of an expression is that expression on a window of each array. The pieces of a reduction
// give exact totals, which the host joins.
#include "engine/split_call.hpp"
#include "job/report.hpp"
#include "workloads/evaluate/job.hpp"
#include "workloads/evaluate/total.hpp"

namespace libcompute::core {

std::shared_ptr<EvaluateJob> EvaluateJob::part(const Box& box) const {
  std::vector<Argument> windows;
  for (const Operand& input : inputs) {
    Box own = Box::of(input.dense.shape);
    for (size_t axis = 0, outer = box.begin.size() - own.end.size(); axis < own.end.size();
         ++axis) {
      if (own.end[axis] == 1) continue;
      own.begin[axis] = box.begin[outer + axis];
      own.end[axis] = box.end[outer + axis];
    }
    windows.push_back(input.given.window(own));
  }
  auto job = std::make_shared<EvaluateJob>(expression_, windows,
                                           expression_.reduction == COMPUTE_REDUCE_SUM);
  if (expression_.reduction == COMPUTE_REDUCE_NONE) job->outputs[0].given.origin = box.begin;
  return job;
}

void EvaluateJob::run_in_pieces(SplitCall& call) const {
  if (expression_.reduction != COMPUTE_REDUCE_NONE) return reduce_in_pieces(call);
  call.run(std::vector<Cut>(cells_.rank()), [&](const Box& box) {
    return Piece{part(box), Shape(cells_.rank())};
  });
}

void EvaluateJob::reduce_in_pieces(SplitCall& call) const {
  // The one cell of the result is the first part's.
  if (call.settings().part > 0) return;
  Total total(expression_.reduction, cells_.dtype);
  compute_report report{};
  std::mutex mutex;
  Task task{Cutter(cells_, std::vector<Cut>(cells_.rank()), 1024), Box::of(cells_.shape)};
  task.job_of = [&](const Box& box) { return part(box); };
  task.run = [&](const Stream& stream, const Box& box) {
    const std::shared_ptr<const EvaluateJob> job = part(box);
    const std::vector<Array> arrays = host_inputs(*job);
    job->check_inputs(arrays);
    const Array out(job->outputs[0].dense);
    compute_report own{.pieces = 1};
    execute(stream.device, job, stream.settings, arrays, out, &own, 0, stream.spares.get());
    const std::lock_guard lock(mutex);
    job->is_partial_ ? total.add_digits(out) : total.add(out.value_at(0));
    merge(report, own, 1);
  };
  // The reference has no memory of its own to run out of.
  const Stream first{call.devices()[0], call.settings()};
  if (!first.device->is_reference()) call.run(task);
  const Array out = total.result();
  if (first.device->is_reference() || call.settings().verify) {
    const std::vector<Array> arrays = host_inputs(*this);
    check_inputs(arrays);
    if (first.device->is_reference()) reference(arrays, out, nullptr);
    call.verify_piece(first, {std::shared_ptr<void>(), this}, arrays, out, 1, report);
  }
  call.deliver({}, out, {}, report);
}

}  // namespace libcompute::core
