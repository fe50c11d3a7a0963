// How far rounding can move a float sum that atomics add up in no fixed order.
//
// N additions are off by about sqrt(N) roundings of a partial sum, and in a sum that cancels that
// is far more than the result shows. The size of the partial sums is therefore measured, in two
// ways.
#include "check/detectors/examination.hpp"
#include "check/detectors/rounding.hpp"
#include "formats/base/cells.hpp"

namespace computectl::check {
namespace {

// Large enough that a race, which moves the result as well, is not mistaken for a huge sum.
constexpr double input_step = 0x1p-6;
constexpr double most_terms = 1 << 20;

double largest_difference(const Array& a, const Array& b) {
  return visit_cells(a, [&]<class T>(std::span<T> values) {
    double largest = 0;
    if constexpr (!std::is_integral_v<T>) {
      const std::span<T> others = b.values<T>();
      for (size_t at = 0; at < values.size(); ++at) {
        const double size = std::abs(values[at] - others[at]);
        if (std::isfinite(size)) largest = std::max(largest, size);
      }
    }
    return largest;
  });
}

// Terms that shrink at random no longer cancel.
Contents with_other_inputs(Examination& exam) {
  const std::vector<Argument> arguments = exam.launch.arguments;
  nudge_inputs(exam.launch, input_step);
  Contents contents = exam.guarded.run({.title = "a run with slightly smaller inputs"}).contents;
  exam.launch.arguments = arguments;
  return contents;
}

// Nor do the first third of them. A kernel that might wait for the other groups can be stopped only
// on a CPU; a GPU then has the figure of its rehearsal.
Contents with_fewer_items(Examination& exam) {
  const Launch& launch = exam.launch;
  if (launch.traits.may_wait && !exam.guarded.on_cpu()) return exam.first;
  Shape global = launch.global;
  const int64_t group = launch.local.empty() ? 1 : launch.local[0];
  global[0] = std::max<int64_t>(global[0] / group / 3, 1) * group;
  const Trial trial{.title = "a run of a third of the work-items",
                    .build = {.whole_size = true},
                    .global = global};
  return exam.guarded.builds(trial.build) ? exam.guarded.run(trial).contents : exam.first;
}

}  // namespace

void measure_sums(Examination& exam, const std::vector<size_t>& changed) {
  Launch& launch = exam.launch;
  std::vector<size_t> sums = changed;
  std::erase_if(sums, [&](size_t index) {
    return is_integer(launch.arguments[index].array.dtype()) ||
           launch.arguments[index].sum_error > 0;
  });
  if (sums.empty()) return;
  int64_t terms = launch.items();
  for (const size_t index : launch.buffers())
    terms = std::max(terms, launch.arguments[index].array.count());
  const Contents moved = with_other_inputs(exam);
  const Contents part = with_fewer_items(exam);
  for (const size_t index : sums) {
    Argument& argument = launch.arguments[index];
    const double each = std::min(
        static_cast<double>(terms) / static_cast<double>(argument.array.count()), most_terms);
    const double of_terms = largest_difference(exam.first[index], moved[index]) / input_step;
    const double of_part = largest_difference(exam.first[index], part[index]);
    // Terms that vary smoothly round the same way many times in a row.
    argument.sum_error =
        epsilon_of(argument.array.dtype()) *
        (4 * std::sqrt(each) * std::max(of_terms, of_part) + std::pow(each, 0.75) * of_part);
    exam.emit({{"sum_error", argument.sum_error}, {"argument", index}});
  }
}

}  // namespace computectl::check
