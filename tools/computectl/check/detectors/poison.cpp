// Whether the output depends on the memory around the buffers, or on what local memory held.
#include <fmt/format.h>

#include "check/detectors/examination.hpp"
#include "check/report/causes.hpp"

namespace computectl::check {

void poison_guards(Examination& exam) {
  const std::string title = "a run with poison around the buffers";
  if (!taint_from(exam, {.title = title, .region = Area::guards}).empty()) {
    Finding finding{.bug = Bug::stale_guard};
    size_t sides = 0;
    for (const size_t index : exam.launch.buffers()) {
      const std::string& name = exam.launch.arguments[index].name;
      for (const Area side : {Area::guard_before, Area::guard_after}) {
        const Taint taint = taint_from(exam, {.title = title, .region = side, .only = index});
        if (taint.empty()) continue;
        ++sides;
        const bool before = side == Area::guard_before;
        const std::string source =
            fmt::format("memory {} of `{}`", before ? "before the start" : "past the end", name);
        for (const std::string& text : describe_taint(exam, taint, source)) finding.add(name, text);
        if (finding.cause.empty()) finding.cause = stray_cause(exam.launch, index, before, 0);
      }
    }
    // A kernel that seems to read beyond both ends of every buffer reads none of them: it uses a
    // register, or a place on the stack, through which the driver has just copied the poison.
    if (sides >= 4 && sides == 2 * exam.launch.buffers().size()) {
      finding = {Bug::stale_private,
                 {"The output changes with memory that has nothing to do with it"},
                 unset_variable_cause};
    }
    if (sides > 0) exam.emit(event_of(finding));
  }
  exam.emit({{"tried", "3 poisons in guard bands around each buffer"}});
}

Finding stale_local_finding(std::vector<std::string> evidence) {
  return {Bug::stale_local, std::move(evidence), stale_local_cause};
}

void poison_local_memory(Examination& exam) {
  if (!exam.launch.traits.local_memory) return;
  if (!exam.opencl->keeps_local_memory()) {
    return exam.emit(
        {{"not_tried", "Poison in local memory: the device clears it for each launch"}});
  }
  const Taint taint =
      taint_from(exam, {.title = "a run with poison in local memory", .region = Area::local});
  if (!taint.empty()) {
    exam.emit(event_of(stale_local_finding(describe_taint(exam, taint, "what local memory held"))));
  }
  exam.emit({{"tried", "3 poisons in local memory"}});
}

}  // namespace computectl::check
