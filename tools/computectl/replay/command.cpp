// The supervisor's side of a replay.
#include <fmt/format.h>

#include "check/detectors/rounding.hpp"
#include "check/detectors/values.hpp"
#include "check/investigation.hpp"
#include "check/launch/elements.hpp"
#include "check/launch/recorded.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/output_file.hpp"
#include "replay/replay.hpp"

namespace computectl {

Replay::Replay(const std::string& path, std::string device, double deadline)
    : record(ZipReader(path)), wanted_(std::move(device)), deadline_(deadline) {}

void Replay::run(const std::vector<int64_t>& numbers, bool varies) {
  const StatusLine status;
  // Each turn starts a worker, which goes on until a launch ends it.
  while (rows.size() < numbers.size()) {
    const SharedFile left;
    const std::string listed =
        Json(std::vector(numbers.begin() + std::ssize(rows), numbers.end())).dump();
    write_shared(left.descriptor(), 0, std::as_bytes(std::span(listed)));
    const Json request{{"task", "replay"},
                       {"record", record.name()},
                       {"device", wanted_},
                       {"scratch", scratch_.path},
                       {"seconds", deadline_},
                       {"varies", varies},
                       {"numbers", left.descriptor()}};
    std::optional<Replayed> running;
    check::Ending ending;
    const auto listen = [&](const Json& event) {
      if (event.contains("device")) device = event["device"];
      if (event.contains("stage")) ending.stage = event;
      if (event.contains("started")) {
        running = nlohmann::json(event["started"]).get<Replayed>();
        ending.stage = {{"stage", "preparing it"}, {"compiling", true}};
        StatusLine::show(fmt::format("launch {} of {}", rows.size() + 1, numbers.size()));
      }
      if (event.contains("row")) {
        rows.push_back(nlohmann::json(event["row"]));
        running.reset();
      }
    };
    try {
      ending.exit_reason = run_isolated(request, std::max(deadline_, 120.0), listen);
    } catch (const libcompute::Error& error) {
      if (error.status() != COMPUTE_DEVICE_ERROR || !running) throw;
      ending.exit_reason = {"crash", fmt::format("The driver gave up ({})", error.what())};
    }
    if (ending.finished()) return;
    if (!running) throw libcompute::Error(COMPUTE_DEVICE_ERROR, ending.text());
    running->plain = running->verdict =
        ending.in_kernel() ? Verdict::different : Verdict::not_compared;
    running->remark =
        fmt::format("a {} {} {}", ending.exit_reason.kind, ending.in_kernel() ? "in" : "while",
                    ending.stage["stage"].get<std::string>());
    running->detail = ending.text();
    rows.push_back(*running);
  }
}

check::Launch Replay::launch_of(const Replayed& row) const {
  // The watcher keeps what it compiles in this folder, so each launch needs its own.
  const std::string folder = fmt::format("{}/{}", scratch_.path, row.number);
  check::Launch launch = check::recorded_launch(record, record.launch(row.number), folder);
  for (const auto& [index, ranges] : row.unset) launch.arguments[index].unset = ranges;
  return launch;
}

Explanation Replay::examine(Replayed& row) const {
  Explanation found{row.number};
  check::Supervisor supervisor(launch_of(row), device["name"], deadline_, true);
  if (row.verdict == Verdict::within_bound) {
    found.notes = {"That is rounding: " + check::recorded_rounding(supervisor) + "."};
    return found;
  }
  const std::optional<check::Contents> contents = check::investigate(supervisor, true);
  const check::Launch& launch = supervisor.launch;
  found.findings = supervisor.report.findings;
  bool is_explained = row.plain != Verdict::different;
  for (const check::Note& note : supervisor.report.notes) {
    const bool explains = note.kind.starts_with("order-dependent") ||
                          (note.kind == "rounding" && note.subject == "in the record");
    if (explains || note.kind == "alias") found.notes.push_back(note.text);
    is_explained |= explains;
  }
  if (!contents || launch.recorded_on.empty()) return found;
  if (found.findings.empty() && is_explained) {
    row.verdict = std::min(row.plain, Verdict::within_bound);
    row.remark = row.verdict == Verdict::identical ? ""
                 : supervisor.report.has_note("order-dependent")
                     ? "the order of atomics"
                     : "rounding that the kernel magnifies";
    return found;
  }
  const check::Contents theirs = check::recorded_contents(launch);
  const check::Differences gross = check::differences(launch, *contents, theirs, true);
  if (gross.empty()) return found;
  const auto& [index, comparison] = *gross.begin();
  const std::string& name = launch.arguments[index].name;
  found.where = fmt::format("{}. At worst, {} in the record.",
                            check::describe_outside(comparison, name, "differs/differ"),
                            check::worst_element(comparison, "here and"));
  found.arrays = Finding{.figures = comparison, .a = (*contents)[index], .b = theirs[index]};
  return found;
}

void Replay::explain() {
  for (const Verdict wanted : {Verdict::different, Verdict::within_bound}) {
    for (Replayed& row : rows) {
      if (row.verdict != wanted || (explanation_ && wanted == Verdict::within_bound)) continue;
      try {
        Explanation found = examine(row);
        if (row.verdict == Verdict::different ||
            (row.verdict == Verdict::within_bound && !explanation_))
          explanation_ = std::move(found);
      } catch (const libcompute::Error& error) {
        explanation_ = {.number = row.number,
                        .notes = {fmt::format("It could not be examined: {}", error.what())}};
      }
      if (row.verdict == Verdict::different) return;
    }
  }
}

ExitStatus run_replay(const Common& common, const ReplayArguments& arguments) {
  std::optional<OutputFile> html;
  if (arguments.html) html.emplace(*arguments.html, OutputRole::side);
  Ledger::enter_input(arguments.record, arguments.record);
  if (html) withdraw_page(*html);
  Replay replay(arguments.record, common.device, seconds_in(arguments.deadline, "--deadline"));
  std::vector<int64_t> numbers;
  for (const RecordedLaunch& launch : replay.record.launches) numbers.push_back(launch.number);
  if (numbers.empty()) reject("{} holds no launch", arguments.record);
  replay.run(numbers, !arguments.as_recorded);
  replay.explain();
  Ledger::require_unchanged_inputs();
  const Findings findings = replay.findings();
  if (html) html->write(findings_html(findings));
  common.json ? print_json(replay.json()) : replay.print();
  if (findings.count(Verdict::not_compared) == std::ssize(numbers)) return exit_device;
  return findings.count(Verdict::different) == 0 ? exit_ok : exit_check_failed;
}

ExitStatus run_check_of_record(const Common& common, const check::Options& options) {
  Replay replay(options.file, common.device, seconds_in(options.deadline, "--deadline"));
  // What earlier launches left unset shows only when they run.
  std::set<int64_t> numbers{replay.record.launch(*options.launch).number};
  const std::vector<RecordedLaunch>& launches = replay.record.launches;
  std::set<int64_t> needed = numbers;
  for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch) {
    if (launch->number > *options.launch || !needed.contains(launch->number)) continue;
    numbers.insert(launch->number);
    for (const RecordedMemory& memory : launch->memories) needed.insert(memory.left_by);
  }
  if (numbers.size() > 1) replay.run({numbers.begin(), numbers.end()}, true);
  return check::run(
      common, options,
      replay.launch_of(replay.rows.empty() ? Replayed{*options.launch} : replay.rows.back()));
}

}  // namespace computectl
