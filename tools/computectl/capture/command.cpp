// `computectl record -- PROGRAM`: runs it under the layer, and packs what that captured.
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "capture/program.hpp"
#include "capture/spool.hpp"
#include "common/commands.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/output_file.hpp"
#include "formats/base/text.hpp"
#include "formats/record/program_record.hpp"
#include "formats/record/record.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

Ranges numbers_in(const std::string& text) {
  Ranges ranges;
  for (const std::string& part : parts_of(text, ',')) {
    const std::vector<std::string> ends = parts_of(part, '-');
    const int64_t first = parse_integer(ends.front()).value_or(0);
    const int64_t last = parse_integer(ends.back()).value_or(0);
    if (ends.size() > 2 || first < 1 || last < first || last == INT64_MAX)
      reject("--launches is {}; write numbers from 1 on, as 7,100-120", excerpt(text));
    ranges.push_back({first, last + 1});
  }
  std::ranges::sort(ranges);
  return ranges;
}

capture::Choice choice_of(const RecordArguments& arguments) {
  constexpr int64_t usual = 4;
  const std::string each =
      arguments.each.value_or(arguments.launches ? "all" : std::to_string(usual));
  capture::Choice choice{each == "all" ? INT64_MAX : parse_integer(each).value_or(0),
                         {arguments.kernels.begin(), arguments.kernels.end()},
                         arguments.launches ? numbers_in(*arguments.launches) : Ranges(),
                         bytes_in(arguments.max_size.value_or("1GiB"), "--max-size"),
                         max_manifest_bytes / 2};
  if (choice.each < 1) reject("--each is {}; write a count of launches, or all", excerpt(each));
  if (choice.max_bytes > max_archive_bytes / 2)
    reject("--max-size is {}, and the most is {} GiB", *arguments.max_size,
           max_archive_bytes >> 31);
  return choice;
}

void save_text(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) reject_output(path, errno);
}

void prepare_spool(const std::string& folder, const capture::Choice& choice) {
  fs::create_directory(folder + "/data");
  save_text(folder + "/choice", nlohmann::json(choice).dump());
  save_text(folder + "/counters", std::string(sizeof(capture::Counters), '\0'));
}

struct Captured {
  ProgramManifest manifest;
  bool layer_loaded = false;
  int64_t launched = 0;
};

Captured read_spool(const std::string& folder) {
  const auto counters = std::make_unique<capture::Counters>();
  std::ifstream(folder + "/counters")
      .read(reinterpret_cast<char*>(counters.get()), sizeof *counters);
  Captured found{.launched = counters->launches};
  ProgramManifest& manifest = found.manifest;
  std::map<int64_t, RecordedLaunch> launches;
  std::ifstream events(folder + "/events");
  for (std::string line; std::getline(events, line);) {
    const auto event = nlohmann::json::parse(line, nullptr, false);
    found.layer_loaded |= event.contains("loaded");
    if (event.contains("slot")) {
      manifest.kernels[event["kernel"]].launched += counters->kernels.at(event["slot"]).launches;
    } else if (event.contains("launch")) {
      const RecordedLaunch& launch = launches[event["launch"]["number"]] = event["launch"];
      manifest.sources[launch.source] = event["source"];
    } else if (event.contains("finished")) {
      RecordedLaunch& launch = launches.at(event["finished"]);
      launch.finished = true;
      for (size_t index = 0; RecordedMemory & memory : launch.memories)
        memory.after = event["after"].at(index++);
    } else if (event.contains("lost")) {
      launches.erase(event["lost"].get<int64_t>());
      ++manifest.kernels[event["kernel"]].lost[event["reason"]];
    }
  }
  for (auto& [number, launch] : launches) {
    ++manifest.kernels[launch.kernel].kept;
    manifest.launches.push_back(std::move(launch));
  }
  return found;
}

std::string why_nothing(const Captured& found) {
  if (!found.layer_loaded) {
    return "it never loaded an OpenCL loader that takes layers. It may use CUDA or no GPU, clear "
           "its environment, or "
           "bring a loader of its own; ocl-icd 2.3 and Khronos's since 2021 take them";
  }
  if (found.launched == 0) return "it loaded OpenCL, and launched no kernel";
  if (!losses_in(found.manifest).empty()) return "none of its launches could be captured";
  std::vector<std::string> names;
  for (const auto& entry : found.manifest.kernels) names.push_back(entry.first);
  return fmt::format("the options chose none of its {} launches, of {}", found.launched,
                     fmt::join(names, ", "));
}

void pack(const std::string& folder, const ProgramManifest& manifest, const OutputFile& file) {
  std::set<std::string> digests;
  for (const auto& entry : manifest.sources) {
    for (const RecordedFile& included : entry.second.files) digests.insert(included.text);
  }
  for (const RecordedLaunch& launch : manifest.launches) {
    for (const RecordedMemory& memory : launch.memories)
      digests.insert({memory.before, memory.after});
  }
  digests.erase("");
  std::vector<std::string> names{manifest_name};
  for (const std::string& digest : digests) names.push_back("data/" + digest);
  save_text(
      folder + "/" + manifest_name,
      nlohmann::json(manifest).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  const std::string packed = folder + "/packed";
  zip_files(folder, names, packed);
  const size_t size = fs::file_size(packed);
  const int descriptor = open(packed.c_str(), O_RDONLY);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (bytes == MAP_FAILED) reject_output(file.path(), errno);
  file.write({std::span(static_cast<const std::byte*>(bytes), size)});
  munmap(bytes, size);
  close(descriptor);
}

// Gives the program's wait status, or throws if it succeeded and there is nothing to save.
int record_program(const RecordArguments& arguments) {
  const OutputFile file(arguments.output);
  const ScratchFolder spool;
  prepare_spool(spool.path, choice_of(arguments));
  const int status = run_under_layer(arguments.program, spool.path);
  Captured found = read_spool(spool.path);
  ProgramManifest& manifest = found.manifest;
  manifest.libcompute = compute_version();
  manifest.program = fs::path(arguments.program[0]).filename();
  manifest.ending = WIFSIGNALED(status) ? fmt::format("died of signal {}", WTERMSIG(status))
                                        : fmt::format("exited with {}", WEXITSTATUS(status));
  for (const std::string& loss : losses_in(manifest)) fmt::print(stderr, "computectl: {}\n", loss);
  if (manifest.launches.empty()) {
    const std::string message =
        fmt::format("nothing was recorded of {}: {}", manifest.program, why_nothing(found));
    if (status == 0) reject("{}", message);
    fmt::print(stderr, "computectl: {}. It {}\n", message, manifest.ending);
    return status;
  }
  pack(spool.path, manifest, file);
  fmt::print(stderr, "computectl: {} holds {} of the {} launches of {}{}\n", file.path(),
             manifest.launches.size(), found.launched, manifest.program,
             status == 0 ? "" : ", which " + manifest.ending);
  return status;
}

}  // namespace

ExitStatus run_record_program(const RecordArguments& arguments) {
  const int status = record_program(arguments);
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    std::signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(WTERMSIG(status));
  }
  return static_cast<ExitStatus>(WEXITSTATUS(status));
}

}  // namespace computectl
