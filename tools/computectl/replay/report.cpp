// A replay's outcome, as text, as JSON, and as the findings of a page.
#include <fmt/format.h>

#include "check/print.hpp"
#include "replay/replay.hpp"

namespace computectl {
namespace {

const char* verdict_of(const Replayed& row) {
  return replay_verdicts.at(static_cast<size_t>(row.verdict));
}

}  // namespace

std::string Replay::explanation_text() const {
  // Such a finding says where by itself.
  const bool is_told = std::ranges::count(explanation_->findings, check::Bug::device_dependent,
                                          &check::Finding::bug) > 0;
  std::string text = is_told ? "" : check::wrapped("", explanation_->where, 0);
  for (const check::Finding& finding : explanation_->findings)
    text += check::finding_text(finding, device["name"]);
  for (const std::string& note : explanation_->notes) text += check::wrapped("", note, 2);
  return text;
}

Findings Replay::findings() const {
  Findings findings{{device_title(device), record.title()}, losses_in(record), {}, replay_verdicts};
  int64_t launched = 0;
  for (const auto& entry : record.kernels)
    launched += std::clamp<int64_t>(entry.second.launched, 0, INT32_MAX);
  if (launched > std::ssize(rows))
    findings.notes.insert(findings.notes.begin(),
                          fmt::format("the record holds {} of the program's {} launches; record "
                                      "--each or --launches keeps others",
                                      rows.size(), launched));
  if (record.ending != "exited with 0") findings.notes.push_back("the program " + record.ending);
  for (const Replayed& row : rows) {
    const bool is_explained = explanation_ && explanation_->number == row.number;
    Finding& finding = findings.cases.emplace_back(
        is_explained ? explanation_->arrays.value_or(Finding()) : Finding());
    finding.name = fmt::format("Launch {}, {}", row.number, record.launch(row.number).kernel);
    finding.verdict = row.verdict;
    finding.remark = row.remark;
    finding.account = is_explained ? explanation_text() : row.detail;
  }
  return findings;
}

void Replay::print() const {
  const Findings all = findings();
  fmt::print("{}\nReplayed on {}\n", record.title(), all.sides[0]);
  for (const std::string& note : all.notes) fmt::print("{}", check::wrapped("Note: ", note, 2));
  size_t width = 6;
  for (const RecordedLaunch& launch : record.launches)
    width = std::max(width, launch.kernel.size());
  fmt::print("\nLAUNCH  {:<{}}  {:<13}  ELEMENTS THAT DIFFER\n", "KERNEL", width, "VERDICT");
  for (const Replayed& row : rows) {
    fmt::print("{:>6}  {:<{}}  {:<{}}{}\n", row.number, record.launch(row.number).kernel, width,
               verdict_of(row), row.remark.empty() ? 0 : 15, row.remark);
  }
  // The launches of a source that does not build all have the same log.
  std::set<std::string> told;
  for (const Replayed& row : rows) {
    if (row.verdict == Verdict::not_compared && !row.detail.empty() &&
        told.insert(record.launch(row.number).source).second)
      fmt::print("\nLaunch {}: {}", row.number, check::wrapped("", row.detail, 2));
  }
  if (explanation_) {
    const bool differs = all.count(Verdict::different) > 0;
    fmt::print("\nLaunch {}, of {}, {}.\n{}", explanation_->number,
               record.launch(explanation_->number).kernel,
               differs ? "is the first that differs" : "shows why some bits differ",
               explanation_text());
    if (differs)
      fmt::print("For more: computectl check {} --launch {} --device {}\n", record.name(),
                 explanation_->number, device["name"].get<std::string>());
  }
  fmt::print("\nResult: {}\n", all.summary());
}

Json Replay::json() const {
  const Findings all = findings();
  Json launches = Json::array();
  for (const Replayed& row : rows) {
    launches.push_back({{"launch", row.number},
                        {"kernel", record.launch(row.number).kernel},
                        {"verdict", verdict_of(row)},
                        {"remark", row.remark},
                        {"detail", row.detail}});
  }
  Json explained;
  if (explanation_) {
    explained = {{"launch", explanation_->number},
                 {"where", explanation_->where},
                 {"findings", Json::array()},
                 {"notes", explanation_->notes}};
    for (const check::Finding& finding : explanation_->findings)
      explained["findings"].push_back(check::finding_json(finding));
  }
  return {{"record", record.title()},
          {"device", device},
          {"agree", all.count(Verdict::different) == 0 &&
                        all.count(Verdict::not_compared) < std::ssize(rows)},
          {"not_replayed", all.count(Verdict::not_compared)},
          {"notes", all.notes},
          {"launches", launches},
          {"explained", explained}};
}

}  // namespace computectl
