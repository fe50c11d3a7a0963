#include "support/check.hpp"

#include <fstream>
#include <sstream>

namespace tests {
namespace {

// The lines of each launch.
std::vector<std::vector<std::string>> check_cases() {
  std::ifstream file(FIXTURES_FOLDER "/kernels/cases.txt");
  std::vector<std::vector<std::string>> cases;
  for (std::string line; std::getline(file, line);) {
    if (line.empty()) {
      cases.emplace_back();
    } else if (!line.starts_with('#')) {
      cases.back().push_back(line);
    }
  }
  return cases;
}

// A finding's title is the only line after the first two that starts in lower case.
std::string findings_in(const std::string& report) {
  std::istringstream lines(report.substr(std::min(report.find("\n\n"), report.size())));
  std::string kinds;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || std::islower(line[0]) == 0) continue;
    kinds += (kinds.empty() ? "" : " ") + line.substr(0, line.find(' '));
  }
  return kinds.empty() ? "none" : kinds;
}

bool may_run(const std::string& title, Aid aid) {
  if (title.ends_with(" cpu")) return aid != Aid::none;
  if (title.ends_with(" simulator")) return aid == Aid::simulator;
  return title.ends_with(" any") || aid == Aid::simulator || testing_a_gpu();
}

void run_check_case(const std::vector<std::string>& lines, Aid aid) {
  const bool simulate = aid == Aid::simulator;
  std::string expected = lines[1];
  if (const size_t slash = expected.find(" / "); slash != std::string::npos) {
    expected = simulate ? expected.substr(slash + 3) : expected.substr(0, slash);
  }
  const Outcome outcome = Folder().run(
      check_fixture + lines[2] +
          (lines[0].ends_with(" cpu") ? " --device cpu:0" : on_test_device()) +
          (simulate ? "" : " --no-oclgrind") + (aid == Aid::none ? " --no-rehearsal" : ""),
      "set -f;");
  INFO(lines[0] << "\n" << outcome.out << outcome.err);
  CHECK(outcome.status == (expected == "none" ? 0 : 1));
  CHECK(findings_in(outcome.out) == expected);
  if (simulate && expected == "none") CHECK(contains(outcome.out, "\n  Oclgrind\n"));
  constexpr std::string_view mark = "oclgrind: ";
  for (const std::string& words : std::span(lines).subspan(3)) {
    const bool marked = words.starts_with(mark);
    if (marked && !simulate) continue;
    CHECK_MESSAGE(contains(unwrapped(outcome.out), words.substr(marked ? mark.size() : 0)), words);
  }
}

}  // namespace

std::string on_test_device() {
  const char* name = std::getenv("LIBCOMPUTE_TEST_DEVICE");
  return std::string(" --device ") + (name != nullptr ? name : "cpu:0");
}

bool testing_a_gpu() { return !on_test_device().starts_with(" --device cpu"); }

bool have_oclgrind() { return std::system("command -v oclgrind >/dev/null") == 0; }

std::string unwrapped(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += word + ' ';
  return joined;
}

std::string kinds_in(const nlohmann::json& list) {
  std::string kinds;
  for (const auto& entry : list)
    kinds += (kinds.empty() ? "" : " ") + entry["kind"].get<std::string>();
  return kinds;
}

void run_check_cases(bool buggy, Aid aid) {
  int count = 0;
  for (const std::vector<std::string>& lines : check_cases()) {
    if ((lines[1] != "none") != buggy || !may_run(lines[0], aid)) continue;
    run_check_case(lines, aid);
    ++count;
  }
  CHECK(count >= 20);
}

}  // namespace tests
