#include "check/print.hpp"

#include <fmt/core.h>

#include <sstream>

#include "check/launch/elements.hpp"

namespace computectl::check {
namespace {

// After `lead`, and wrapped under the end of its indentation. Line breaks in the text are kept.
void print_wrapped(const std::string& lead, const std::string& text, size_t indent) {
  constexpr size_t width = 100;
  std::istringstream lines(text);
  std::string start = lead;
  for (std::string line; std::getline(lines, line); start.assign(indent, ' ')) {
    while (start.size() + line.size() > width) {
      size_t cut = line.rfind(' ', width - start.size());
      // An index such as [:, 3:5] stays in one piece.
      if (const size_t open = line.rfind('[', cut);
          open != std::string::npos && line.find(']', open) > cut) {
        cut = line.rfind(' ', open);
      }
      if (cut == std::string::npos || cut == 0) break;
      fmt::print("{}{}\n", start, line.substr(0, cut));
      line.erase(0, cut + 1);
      start.assign(indent, ' ');
    }
    fmt::print("{}{}\n", start, line);
  }
}

std::string line_title(const SourceLine& line) {
  return fmt::format("{}:{}: {}", line.file, line.line, line.what);
}

void print_finding(const Finding& finding, const std::string& device) {
  fmt::print("\n{}{}\n", kind_of(finding.bug),
             finding.device == device ? "" : fmt::format(" (seen on {})", finding.device));
  for (const std::string& sentence : finding.evidence) {
    print_wrapped("  ", sentence + (sentence.find('\n') == std::string::npos ? "." : ""), 4);
  }
  for (size_t index = 0; index < finding.lines.size(); ++index) {
    const SourceLine& line = finding.lines[index];
    fmt::print("  {}\n", line_title(line));
    const bool repeats =
        index + 1 < finding.lines.size() && finding.lines[index + 1].text == line.text;
    if (!repeats && !line.text.empty()) fmt::print("    | {}\n", line.text);
  }
  print_wrapped("  Likely cause: ", finding.cause, 4);
}

void print_list(const char* title, const std::vector<std::string>& entries) {
  if (!entries.empty()) fmt::print("{}\n", title);
  for (const std::string& entry : entries) print_wrapped("  ", entry, 4);
}

Json finding_json(const Finding& finding) {
  Json lines = Json::array();
  for (const SourceLine& line : finding.lines) {
    lines.push_back(
        {{"file", line.file}, {"line", line.line}, {"text", line.text}, {"what", line.what}});
  }
  const std::string where = !finding.evidence.empty() ? finding.evidence.front()
                            : !finding.lines.empty()  ? line_title(finding.lines.front())
                                                      : "";
  return {{"kind", kind_of(finding.bug)},
          {"where", where},
          {"cause", finding.cause},
          {"device", finding.device},
          {"arguments", finding.arguments},
          {"evidence", finding.evidence},
          {"lines", lines}};
}

}  // namespace

void print_report(const Supervisor& supervisor, const std::vector<std::string>& saved) {
  const Launch& launch = supervisor.launch;
  const Report& report = supervisor.report;
  fmt::print("{}\n{}: global size {}, local size {}\n", device_title(supervisor.device),
             launch.kernel, sizes_text(launch.global),
             launch.local.empty() ? "left to the driver" : sizes_text(launch.local));
  for (const Finding& finding : report.findings) print_finding(finding, supervisor.name());
  if (!report.notes.empty()) fmt::print("\n");
  for (const Note& note : report.notes) print_wrapped("Note: ", note.text, 2);
  fmt::print("\n");
  print_list("Tried", report.tried);
  print_list("Not tried", report.not_tried);
  print_list("Saved", saved);
  fmt::print("\n{}.\n", report.findings.empty() ? "No findings"
                                                : counted(std::ssize(report.findings), "finding"));
}

Json report_json(const Supervisor& supervisor, const std::vector<std::string>& saved) {
  const Launch& launch = supervisor.launch;
  const Report& report = supervisor.report;
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(finding_json(finding));
  Json notes = Json::array();
  for (const Note& note : report.notes) notes.push_back({{"kind", note.kind}, {"text", note.text}});
  return {{"passed", report.findings.empty()},
          {"kernel", launch.kernel},
          {"global", launch.global},
          {"local", launch.local.empty() ? Json() : Json(launch.local)},
          {"device", supervisor.device},
          {"environment", driver_environment()},
          {"findings", findings},
          {"notes", notes},
          {"tried", report.tried},
          {"not_tried", report.not_tried},
          {"saved", saved}};
}

}  // namespace computectl::check
