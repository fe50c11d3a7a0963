#include "check/detectors/watch.hpp"

#include <fmt/format.h>

#include <regex>

#include "check/detectors/examination.hpp"
#include "check/detectors/sightings.hpp"
#include "check/report/causes.hpp"
#include "check/run/watched_launch.hpp"
#include "check/watch/cuda_signature.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

void emit_seen(const Emit& emit, const Finding& finding) { emit({{"seen", event_of(finding)}}); }

// A read of local memory that nothing has set is a bug only if the output depends on it.
void judge_unset_local(Examination& exam, const Watcher& watcher, const Emit& emit) {
  Finding finding = stale_local_finding({});
  for (const Region& region : watcher.memory.regions) {
    if (!region.is_local) continue;
    for (SourceLine& line :
         lines_of(watcher, region, region.unset_reads, "reads {} before anything has set it"))
      finding.lines.push_back(std::move(line));
  }
  std::string source = "what local memory held";
  const std::optional<Stamp> shuffle =
      watcher.absent_lane_read ? watcher.absent_lane_read : watcher.masked_lane_read;
  const bool is_masked = finding.lines.empty() && !watcher.absent_lane_read;
  if (finding.lines.empty() && shuffle) {
    finding.lines = {line_of(watcher, *shuffle, "takes a value from a lane that is not there")};
    finding.cause = absent_source_cause;
    source = "that value";
  }
  if (finding.lines.empty()) return;
  try {
    finding.evidence = describe_taint(
        exam,
        taint_from(exam, {.title = "a run with poison in local memory", .region = Area::local}),
        source);
  } catch (const Stopped& stopped) {
    finding.evidence = {fmt::format("With poison there, {}", stopped.what())};
  }
  if (finding.evidence.empty()) return;
  if (!is_masked) return emit_seen(emit, finding);
  emit(event_of(Note{
      "masked-lane",
      fmt::format(
          "At {}:{} a shuffle reads from a lane that its mask leaves out, and the output depends "
          "on that. CUDA leaves the value undefined. It is 0 here, as much code assumes.",
          finding.lines[0].file, finding.lines[0].line)}));
}

// The offset of the first byte that differs, and that is no struct's padding.
std::optional<int64_t> first_difference(const Array& a, const Array& b, const Argument& argument) {
  for (int64_t at = 0; at < a.bytes(); ++at) {
    const auto holds = [&](const Member& member) {
      const int64_t inside = at % argument.item_bytes - member.offset;
      return inside >= 0 && inside < member.bytes;
    };
    if (a.memory()[at] != b.memory()[at] &&
        (argument.members.empty() || std::ranges::any_of(argument.members, holds)))
      return at;
  }
  return std::nullopt;
}

// g++ knows of unset variables only when it optimises.
std::vector<SourceLine> warned_lines(WatchedLaunch& cpu) {
  static const std::regex warning(
      R"((.+):(\d+):\d+: warning: (?:variable )?'(\w+)' (?:is|may be)(?: used)? uninit.*)");
  std::vector<SourceLine> lines;
  for (const Line& line : computectl::lines_of(cpu.library({.optimised = true}).log)) {
    if (std::cmatch part;
        lines.empty() && std::regex_match(line.text.begin(), line.text.end(), part, warning))
      lines.push_back({part[1], std::stol(part[2]), "",
                       fmt::format("the compiler says that `{}` is not set", part.str(3))});
  }
  return lines;
}

// Variables that the kernel does not set hold zeros in one build, and poison in the other.
void judge_unset_variables(Examination& exam, WatchedLaunch& cpu, const Emit& emit) {
  const Watcher& watcher = *cpu.first;
  Finding finding{.bug = Bug::stale_private, .cause = unset_variable_cause};
  try {
    const Contents other = cpu.run({.title = "a run with poison in the variables",
                                    .build = {.poisoned_variables = true}})
                               .contents;
    for (const Region& region : watcher.memory.regions) {
      if (!region.argument || region.is_local || region.words.data() == nullptr) continue;
      const size_t index = *region.argument;
      Argument argument = exam.launch.arguments[index];
      if (const DebugInfo& types = watcher.library.types; !exam.launch.is_cuda)
        argument.members = members_in(
            types, types.pointee(watcher.library.parameters().at(index).type).value_or(0));
      const std::optional<int64_t> offset =
          first_difference(exam.first[index], other[index], argument);
      if (!offset) continue;
      finding.add(region.name,
                  differing(exam.first[index], other[index])
                      .describe(region.name, "depends/depend on a variable that is never set"));
      const Region::Word& word = region.word_at(*offset);
      const Stamp& store = word.atomic.item != 0 ? word.atomic : word.write;
      if (store.item != 0 && finding.lines.empty())
        finding.lines = {line_of(watcher, store, "stores a value that was never set")};
    }
    // A test sees only the lowest bit of a bool, which the poison leaves 0.
    const auto odd_bool_in = [](const Watcher& run) {
      return std::ranges::find(run.oddities, odd_bool,
                               [](const auto& entry) { return entry.first.first; });
    };
    if (const auto odd = odd_bool_in(*cpu.last);
        odd != cpu.last->oddities.end() && odd_bool_in(watcher) == watcher.oddities.end()) {
      finding.evidence.emplace_back("The kernel uses a bool that is never set");
      finding.lines = {line_of(*cpu.last, odd->second.where, "uses it here")};
    }
  } catch (const Stopped& stopped) {
    finding.evidence = {
        fmt::format("With poison in the variables that are never set, {}", stopped.what())};
  }
  if (finding.evidence.empty()) return;
  if (exam.launch.is_cuda) {
    for (const SourceLine& line : warned_lines(cpu))
      finding.lines.insert(finding.lines.begin(), line);
  }
  emit_seen(emit, finding);
}

Finding stop_finding(const WatchedLaunch& cpu, double seconds) {
  const Watcher& watcher = *cpu.last;
  const Stop& stop = *watcher.stop;
  const bool hangs = stop.kind == Stop::Kind::hang;
  Finding finding{.bug = hangs ? Bug::hang : Bug::crash};
  finding.evidence = {
      hangs ? fmt::format("In {}, one work-group did not end in {:g} s", cpu.last_title, seconds)
            : fmt::format("In {}, the kernel {}", cpu.last_title, stop.deed)};
  if (stop.where.site != 0 && stop.kind != Stop::Kind::wild_access) {
    // A signal says nothing of its line.
    const bool is_exact = !hangs && !stop.deed.starts_with("dies");
    finding.lines = {line_of(watcher, stop.where, is_exact ? stop.deed : "was last seen here")};
  }
  finding.cause = stop.kind == Stop::Kind::wild_access ? "the stray access above."
                  : stop.deed.starts_with("divides")
                      ? "a divisor is 0. A GPU goes on in silence, with a meaningless quotient."
                  : !hangs                         ? ""
                  : watcher.launch.traits.may_wait ? endless_wait_cause
                                                   : endless_loop_cause;
  return finding;
}

// Gives whether it saw a bug.
bool report_first_run(const Watcher& watcher, const Emit& emit) {
  const std::vector<Finding> bugs = bugs_seen(watcher);
  for (const Finding& finding : bugs) emit_seen(emit, finding);
  for (const Finding& finding : suspicions(watcher)) emit({{"suspected", event_of(finding)}});
  for (const Note& note : remarks(watcher)) emit(event_of(note));
  for (const Region& region : watcher.memory.regions) {
    if (region.read_beside_atomics)
      emit({{"read_beside_atomics", region.argument && !region.is_local ? region.name : ""}});
  }
  const std::string why =
      !watcher.stop ? "they would take too long; make the launch smaller, or raise --deadline"
      : watcher.stop->kind == Stop::Kind::hang ? "one did not end in time"
                                               : "the kernel " + watcher.stop->deed;
  emit({{"groups", watcher.groups_run.size()},
        {"of", watcher.plan.group_count},
        {"why_not_all", watcher.ran_all() ? "" : why}});
  return !bugs.empty();
}

}  // namespace

void watch_step(Launch& launch, const Json& request, const Emit& emit) {
  const double seconds = request["seconds"].get<double>() / (launch.is_cuda ? 1 : 2);
  WatchedLaunch cpu(launch, seconds, emit, true);
  bool is_reported = false;
  try {
    Examination exam(
        cpu, launch, launch.is_cuda ? emit : [](const Json&) {});
    const bool has_bug = report_first_run(*cpu.first, emit);
    is_reported = true;
    if (!cpu.first->ran_all() || cpu.first->divergence) return;
    send_contents(request["results"], launch, exam.first);
    emit({{"sent", true}});
    if (!has_bug) judge_unset_local(exam, *cpu.first, emit);
    if (!fills_variables(launch.compiler)) {
      emit({{"not_tried", "Poison in the kernel's variables: that needs g++ 12 or clang"}});
    } else if (!has_bug) {
      judge_unset_variables(exam, cpu, emit);
    }
    if (!launch.is_cuda) return;
    const std::vector<Contents> poisoned = poison_outputs(exam);
    vary_order(exam, true);
    judge_outputs(exam, poisoned);
    judge_race(exam, true);
  } catch (const Stopped&) {
    if (!is_reported) report_first_run(*cpu.first, emit);
    if (launch.is_cuda && !cpu.first->divergence) emit(event_of(stop_finding(cpu, seconds)));
  }
}

}  // namespace computectl::check
