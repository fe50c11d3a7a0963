#include <set>

#include "check/detectors/simulator.hpp"
#include "check/detectors/values.hpp"
#include "check/launch/launch.hpp"
#include "check/options.hpp"
#include "check/print.hpp"
#include "check/report/causes.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"
#include "formats/dataset_output.hpp"

namespace computectl::check {
namespace {

Launch launch_of(const Options& options, const Source& source, const std::string& code) {
  Launch launch{.source = source.text(),
                .kernel = options.kernel,
                .options = options.build_options.empty() ? "" : " " + options.build_options,
                .global = parse_sizes(options.global, "--global"),
                .local = options.local ? parse_sizes(*options.local, "--local") : Shape(),
                .traits = traits_of(code)};
  if (options.local && launch.local.size() != launch.global.size()) {
    reject("--global is {} and --local is {}; they need the same number of axes", options.global,
           *options.local);
  }
  for (const std::string& spec : options.arguments) {
    launch.arguments.push_back(parse_argument(spec, launch.arguments.size()));
  }
  if (source.has_unseen_includes()) {
    // A file that a macro names is the compiler's to find, and may use anything.
    launch.traits.sees_groups = launch.traits.open_loops = launch.traits.may_wait = true;
    std::vector<std::string> folders = options.folders;
    folders.push_back(std::filesystem::absolute(options.file).parent_path());
    for (const std::string& folder : folders) {
      if (folder.find_first_of(" \t\"") == npos) launch.options += " -I" + folder;
    }
  }
  return launch;
}

std::optional<libcompute::CompareOptions> tolerance_of(const Options& options) {
  if (!options.rtol && !options.atol) return std::nullopt;
  if (options.expectations.empty())
    reject("--rtol and --atol apply to --expect, and there is none");
  const libcompute::CompareOptions tolerance{libcompute::Accept::tolerance,
                                             options.rtol.value_or(0), options.atol.value_or(0)};
  if (!(tolerance.rtol >= 0 && tolerance.atol >= 0)) reject("--rtol and --atol must be 0 or more");
  return tolerance;
}

// The compiler's warnings about lines that this kernel reaches. `code` is without comments.
void judge_warnings(Supervisor& supervisor, const Source& source, const std::string& code) {
  Finding unset{
      .bug = Bug::unset_variable, .cause = unset_variable_cause, .device = supervisor.name()};
  std::string others;
  std::set<std::string_view> seen;
  for (const Line& entry : lines_of(supervisor.build_log)) {
    const std::string_view text = entry.text;
    // PoCL repeats its log for each time that it takes the program from its cache.
    if (!seen.insert(text).second) continue;
    for (const auto& file : source.files()) {
      // Drivers put the word "warning" before or after the place.
      const size_t at = text.find(file.first + ':');
      if (at == npos || text.find("warning:") == npos || (at > 0 && text[at - 1] != ' ')) continue;
      const std::string_view rest = text.substr(at + file.first.size() + 1);
      const int64_t number = parse_integer(rest.substr(0, rest.find(':'))).value_or(0);
      const std::string line = source.line(file.first, number);
      if (code.find(trimmed(without_comments(line, true))) == npos) continue;
      if (const size_t variable = rest.find("variable '");
          variable != npos && rest.find("is uninitialized when used here") != npos) {
        const std::string_view name = rest.substr(variable + 10);
        unset.lines.push_back({file.first, number, line,
                               fmt::format("the compiler says that `{}` is not set",
                                           name.substr(0, name.find('\'')))});
      } else {
        others += fmt::format("\n{}", text);
      }
    }
  }
  if (!unset.lines.empty()) supervisor.report.add(unset);
  if (!others.empty()) supervisor.report.add(Note{"warnings", "The compiler warns:" + others});
}

std::map<size_t, DatasetOutput> outputs_in(const std::string& folder, const Launch& launch) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) reject("--save {}: cannot make the folder: {}", folder, error.message());
  std::map<size_t, DatasetOutput> outputs;
  for (const size_t index : launch.buffers()) {
    const Argument& argument = launch.arguments[index];
    if (!argument.is_output()) continue;
    const auto path = std::filesystem::path(folder) / (argument.name + ".npy");
    outputs.try_emplace(index, path, OutputRole::side);
  }
  return outputs;
}

std::vector<std::string> save(const std::map<size_t, DatasetOutput>& outputs,
                              const Contents& contents) {
  std::vector<std::string> paths;
  OutputGroup group;
  for (const auto& [index, output] : outputs) {
    output.add_to(group, contents[index], {});
    paths.push_back(output.path());
  }
  group.commit();
  return paths;
}

// A bug that is already known would show in these again, under other names.
void judge_values(Supervisor& supervisor, const Contents& contents) {
  Report& report = supervisor.report;
  if (report.findings.empty()) judge_finiteness(supervisor, contents);
  if (!report.findings.empty() || report.has_note("order-dependent")) {
    report.not_tried.push_back(fmt::format(
        "An unoptimised build and other devices: {}",
        report.findings.empty() ? "the output varies anyway" : "mend the findings first"));
  } else {
    judge_portability(supervisor, contents);
  }
}

}  // namespace

ExitStatus run(const Common& common, const Options& options) {
  const double deadline = seconds_in(options.deadline, "--deadline");
  const auto tolerance = tolerance_of(options);
  const Source source(options.file, options.defines, options.folders);
  const std::string code = reached_code(source.text(), options.kernel);
  Supervisor supervisor(launch_of(options, source, code), common.device, deadline,
                        !options.no_rehearsal);
  Report& report = supervisor.report;
  std::vector<Expectation> expectations;
  for (const std::string& spec : options.expectations) {
    expectations.push_back(read_expectation(spec, supervisor.launch));
  }
  std::map<size_t, DatasetOutput> outputs;
  if (options.save) outputs = outputs_in(*options.save, supervisor.launch);

  const std::optional<Contents> contents = supervisor.examine();
  judge_warnings(supervisor, source, code);
  simulate(supervisor, source, !options.no_oclgrind);
  std::vector<std::string> saved;
  if (contents) {
    judge_values(supervisor, *contents);
    judge_expectations(supervisor, *contents, expectations, tolerance);
    saved = save(outputs, *contents);
  }
  if (supervisor.launch.traits.prints) {
    report.add(Note{"printf",
                    "What the kernel prints is not shown. A printf changes timing and "
                    "optimisation, and can hide a bug: check without it too."});
  }
  report.condense();
  common.json ? print_json(report_json(supervisor, saved)) : print_report(supervisor, saved);
  return report.findings.empty() ? exit_ok : exit_check_failed;
}

}  // namespace computectl::check
