#include "support/check.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <regex>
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

bool may_run(const std::vector<std::string>& lines, Aid aid) {
  const std::string& title = lines[0];
  const std::string file = lines[2].substr(0, lines[2].find(' '));
  if (aid == Aid::cuda)
    return std::filesystem::exists(FIXTURES_FOLDER "/kernels/" + file.substr(0, file.size() - 1) +
                                   'u');
  if (file.ends_with(".cu")) return false;
  if (title.ends_with(" cpu")) return aid != Aid::none;
  return title.ends_with(" any") || aid == Aid::watcher ||
         (title.ends_with(" gpu") && testing_a_gpu());
}

// The same launch in CUDA's terms.
std::string as_cuda(const std::string& arguments) {
  std::istringstream words(arguments);
  std::string command;
  words >> command;
  if (command.ends_with(".cu")) return arguments;
  command.back() = 'u';
  std::map<std::string, std::vector<int64_t>> sizes;
  int64_t shared = 0;
  for (std::string option, value; words >> option >> value;) {
    if (option == "--global" || option == "--local") {
      std::istringstream numbers(value);
      for (std::string number; std::getline(numbers, number, ',');)
        sizes[option].push_back(std::stol(number));
    } else if (value.starts_with("local:")) {
      shared += std::stol(value.substr(6));
    } else {
      command += fmt::format(" {} {}", option, value);
    }
  }
  std::vector<int64_t>& grid = sizes["--global"];
  std::vector<int64_t>& block = sizes["--local"];
  if (block.empty()) block = {grid[0] <= 256 ? grid[0] : 64};
  for (size_t axis = 0; axis < block.size(); ++axis) grid[axis] /= block[axis];
  return fmt::format("{} --grid {} --block {} --shared {}", command, fmt::join(grid, ","),
                     fmt::join(block, ","), shared);
}

void run_check_case(const std::vector<std::string>& lines, Aid aid,
                    const std::string& environment = "") {
  const bool watches = aid >= Aid::watcher;
  if (!watches && contains(lines[0], " unoptimised ") &&
      !have_or_skip(!std::string_view(on_device().devices[0].info().driver).starts_with("6."),
                    "PoCL 6 optimises in spite of -cl-opt-disable"))
    return;
  std::string expected = lines[1];
  if (const size_t slash = expected.find(" / "); slash != std::string::npos) {
    expected = watches ? expected.substr(slash + 3) : expected.substr(0, slash);
  }
  const std::string arguments = aid == Aid::cuda ? as_cuda(lines[2]) : lines[2];
  const Outcome outcome = Folder().run(
      check_fixture + std::regex_replace(arguments, std::regex("\\S+[<(]\\S+"), "'$&'") +
          (lines[0].ends_with(" cpu") && aid != Aid::cuda ? " --device cpu:0" : on_test_device()) +
          (watches ? "" : " --no-watcher") + (aid == Aid::none ? " --no-rehearsal" : ""),
      "set -f; " + environment);
  INFO(lines[0] << "\n" << outcome.out << outcome.err);
  CHECK(outcome.status == (expected == "none" ? 0 : 1));
  CHECK(findings_in(outcome.out) == expected);
  if (expected == "none") CHECK(outcome.out.ends_with("\nNo findings.\n") == watches);
  if (expected == "none") CHECK(!contains(outcome.out, "Any run on"));
  const bool is_twin = arguments != lines[2];
  for (const std::string& words : std::span(lines).subspan(3)) {
    const bool is_marked = words.starts_with("cuda: ") || words.starts_with("watcher: ");
    if (words.starts_with("cuda: ") != is_twin || (is_marked && !watches)) continue;
    CHECK_MESSAGE(
        contains(unwrapped(outcome.out), words.substr(is_marked ? words.find(' ') + 1 : 0)), words);
  }
}

}  // namespace

std::string on_test_device() {
  const char* name = std::getenv("LIBCOMPUTE_TEST_DEVICE");
  return std::string(" --device ") + (name != nullptr ? name : "cpu:0");
}

bool testing_a_gpu() { return !on_test_device().starts_with(" --device cpu"); }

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
    if ((lines[1] != "none") != buggy || !may_run(lines, aid)) continue;
    run_check_case(lines, aid);
    ++count;
  }
  CHECK(count >= 20);
}

void run_cuda_cases(const std::vector<std::string>& names, const std::string& environment) {
  const std::vector<std::vector<std::string>> cases = check_cases();
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(
        cases, [&](const auto& lines) { return lines[0].starts_with(name + ' '); });
    REQUIRE_MESSAGE(found != cases.end(), name);
    run_check_case(*found, Aid::cuda, environment);
  }
}

}  // namespace tests
