#include "check/investigation.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <regex>
#include <set>

#include "check/detectors/values.hpp"
#include "check/print.hpp"
#include "check/report/causes.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

// The compiler's warnings about lines that this kernel reaches.
void judge_warnings(Supervisor& supervisor) {
  const std::string code = read_file(supervisor.launch.scratch + "/for_cpu");
  std::set<std::pair<std::string, int64_t>> reached;
  for (const Token& token : tokens_in(code))
    reached.emplace(std::filesystem::path(token.file).lexically_normal(), token.line);
  // Drivers put the word "warning" before or after the place.
  static const std::regex warning(R"((?:warning: )?(.+?):(\d+):.*)");
  static const std::regex unset_name("variable '(.+)' is uninitialized when used here");
  Finding unset{
      .bug = Bug::unset_variable, .cause = unset_variable_cause, .device = supervisor.name()};
  std::string others;
  std::set<std::string_view> seen;
  for (const Line& line : lines_of(supervisor.build_log)) {
    const std::string_view text = line.text;
    std::cmatch place;
    // PoCL repeats its log for each time that it takes the program from its cache.
    if (text.find("warning:") == npos || !seen.insert(text).second ||
        !std::regex_match(text.begin(), text.end(), place, warning) ||
        !reached.contains({place[1], std::stol(place[2])}))
      continue;
    if (std::cmatch name; std::regex_search(text.begin(), text.end(), name, unset_name)) {
      unset.lines.push_back({place[1], std::stol(place[2]), "",
                             fmt::format("the compiler says that `{}` is not set", name.str(1))});
    } else {
      others += fmt::format("\n{}", text);
    }
  }
  if (!unset.lines.empty()) supervisor.report.add(unset);
  if (!others.empty()) supervisor.report.add(Note{"warnings", "The compiler warns:" + others});
}

// A bug that is already known would show in these again, under other names.
void judge_values(Supervisor& supervisor, const Contents& contents) {
  Report& report = supervisor.report;
  // A program may mean its NaNs, and the record shows whether it had them too.
  if (report.findings.empty() && supervisor.launch.recorded_on.empty())
    judge_finiteness(supervisor, contents);
  if (!report.findings.empty() || report.has_note("order-dependent")) {
    report.not_tried.push_back(fmt::format(
        "{} build and other devices: {}",
        supervisor.launch.is_cuda ? "An optimised" : "An unoptimised",
        report.findings.empty() ? "the output varies anyway" : "mend the findings first"));
  } else {
    judge_portability(supervisor, contents);
  }
}

// Adds hints for findings that may come from how the launch was described.
void revise_notes(Supervisor& supervisor) {
  const bool has_random_integers =
      std::ranges::any_of(supervisor.launch.arguments, [](const Argument& argument) {
        return argument.random && is_integer(argument.array.dtype());
      });
  Report& report = supervisor.report;
  // A bug would explain those.
  if (!report.findings.empty())
    std::erase_if(report.notes, [](const Note& note) { return note.kind == "unread-input"; });
  for (const Finding& finding : report.findings) {
    if (kind_of(finding.bug) == std::string_view("out-of-bounds") && has_random_integers)
      report.add(Note{"hint",
                      "If random integers serve as indices, give them a range, as in :LOW:HIGH.",
                      "range"});
    if (finding.bug == Bug::unwritten && finding.cause.empty())
      report.add(Note{"hint",
                      "If the kernel is meant to write only a part of an output, pass it as "
                      "inout:zeros: in place of out:.",
                      "zeros"});
  }
}

}  // namespace

std::optional<Contents> investigate(Supervisor& supervisor, bool watch,
                                    const std::function<void(const Contents&)>& judge_more) {
  Report& report = supervisor.report;
  std::optional<Contents> contents = supervisor.examine(watch);
  judge_warnings(supervisor);
  if (contents) judge_values(supervisor, *contents);
  if (contents && judge_more) judge_more(*contents);
  if (supervisor.launch.traits.prints) {
    report.add(Note{"printf",
                    "What the kernel prints is not shown. A printf changes timing and "
                    "optimisation, and can hide a bug: check without it too."});
  }
  for (const Finding& suspicion : supervisor.suspicions) report.locate(suspicion);
  report.condense();
  revise_notes(supervisor);
  finish_wording(report, supervisor.launch);
  return contents;
}

}  // namespace computectl::check
