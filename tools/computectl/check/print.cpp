#include "check/print.hpp"

#include <fmt/format.h>

#include <sstream>

#include "check/launch/elements.hpp"

namespace computectl::check {
namespace {

std::string line_title(const SourceLine& line) {
  return fmt::format("{}:{}: {}", line.file, line.line, line.what);
}

void print_list(const char* title, const std::vector<std::string>& entries) {
  if (!entries.empty()) fmt::print("{}\n", title);
  for (const std::string& entry : entries) fmt::print("{}", wrapped("  ", entry, 4));
}

// None of these can be a part of a name in the user's code.
void put_in_cuda_words(std::string& text) {
  for (const auto& [opencl, cuda] :
       {std::pair<std::string_view, std::string_view>("work-item", "thread"),
        {"work-group", "block"},
        {"local memory", "shared memory"},
        {"barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()"}}) {
    for (size_t at = text.find(opencl); at != std::string::npos; at = text.find(opencl, at))
      text.replace(at, opencl.size(), cuda);
  }
}

std::string verdict(const Supervisor& supervisor) {
  const size_t count = supervisor.report.findings.size();
  if (count > 0) return counted(count, "finding") + '.';
  if (supervisor.coverage == Coverage::all) return "No findings.";
  return fmt::format("No findings. But {}, so a race or a stray access may have gone unseen.",
                     supervisor.coverage == Coverage::none
                         ? "no run was watched"
                         : "only a part of the launch was watched");
}

}  // namespace

std::string wrapped(const std::string& lead, const std::string& text, size_t indent) {
  std::string all;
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
      all += start + line.substr(0, cut) + '\n';
      line.erase(0, cut + 1);
      start.assign(indent, ' ');
    }
    all += start + line + '\n';
  }
  return all;
}

std::string finding_text(const Finding& finding, const std::string& device) {
  std::string text =
      fmt::format("{}{}\n", kind_of(finding.bug),
                  finding.device == device ? "" : fmt::format(" (seen on {})", finding.device));
  for (const std::string& sentence : finding.evidence) {
    text += wrapped("  ", sentence + (sentence.find('\n') == std::string::npos ? "." : ""), 4);
  }
  for (size_t index = 0; index < finding.lines.size(); ++index) {
    const SourceLine& line = finding.lines[index];
    text += fmt::format("  {}\n", line_title(line));
    const bool repeats =
        index + 1 < finding.lines.size() && finding.lines[index + 1].text == line.text;
    if (!repeats && !line.text.empty()) text += fmt::format("    | {}\n", line.text);
  }
  if (finding.cause.empty()) text += "  The evidence does not single out a cause.\n";
  return text + wrapped("  Likely cause: ", finding.cause, 4);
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

void finish_wording(Report& report, const Launch& launch) {
  for (Finding& finding : report.findings) {
    for (SourceLine& line : finding.lines) line.text = launch.source.line(line.file, line.line);
  }
  if (!launch.is_cuda) return;
  for (Finding& finding : report.findings) {
    put_in_cuda_words(finding.cause);
    std::ranges::for_each(finding.evidence, put_in_cuda_words);
  }
  for (Note& note : report.notes) put_in_cuda_words(note.text);
  std::ranges::for_each(report.tried, put_in_cuda_words);
  std::ranges::for_each(report.not_tried, put_in_cuda_words);
}

void print_report(const Supervisor& supervisor, const std::vector<std::string>& saved) {
  const Launch& launch = supervisor.launch;
  const Report& report = supervisor.report;
  const std::string local = launch.local.empty() ? "left to the driver" : sizes_text(launch.local);
  fmt::print("{}\n{}: {}\n", device_title(supervisor.device), launch.kernel,
             launch.is_cuda
                 ? fmt::format("grid {}, block {}", sizes_text(launch.groups()), local)
                 : fmt::format("global size {}, local size {}", sizes_text(launch.global), local));
  for (const Finding& finding : report.findings)
    fmt::print("\n{}", finding_text(finding, supervisor.name()));
  if (!report.notes.empty()) fmt::print("\n");
  for (const Note& note : report.notes) fmt::print("{}", wrapped("Note: ", note.text, 2));
  fmt::print("\n");
  print_list("Tried", report.tried);
  print_list("Not tried", report.not_tried);
  print_list("Saved", saved);
  fmt::print("\n{}\n", verdict(supervisor));
}

Json report_json(const Supervisor& supervisor, const std::vector<std::string>& saved) {
  const Launch& launch = supervisor.launch;
  const Report& report = supervisor.report;
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(finding_json(finding));
  Json notes = Json::array();
  for (const Note& note : report.notes) notes.push_back({{"kind", note.kind}, {"text", note.text}});
  return {{"passed", report.findings.empty()},
          {"watched", supervisor.coverage == Coverage::all    ? "all"
                      : supervisor.coverage == Coverage::some ? "some"
                                                              : "none"},
          {"language", launch.is_cuda ? "CUDA" : "OpenCL"},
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
