#include "check/detectors/values.hpp"
#include "check/investigation.hpp"
#include "check/options.hpp"
#include "check/preludes/contract.h"
#include "check/print.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/temporary.hpp"
#include "formats/base/text.hpp"
#include "formats/dataset_output.hpp"
#include "formats/record/zip.hpp"

namespace computectl::check {
namespace {

void set_opencl_sizes(const Options& options, Launch& launch) {
  if (!options.global) reject("--global is required, or for CUDA --grid and --block");
  if (options.block || options.shared || !options.symbols.empty())
    reject(
        "--block, --shared and --symbol are for CUDA; OpenCL takes --local and --arg local:BYTES");
  launch.global = parse_sizes(*options.global, "--global");
  if (!options.local) return;
  launch.local = parse_sizes(*options.local, "--local");
  if (launch.local.size() != launch.global.size())
    reject("--global is {} and --local is {}; they need the same number of axes", *options.global,
           *options.local);
}

void set_cuda_sizes(const Options& options, Launch& launch) {
  if (!options.grid || !options.block || options.global || options.local)
    reject(
        "a CUDA kernel takes --grid and --block, as in <<<grid, block>>>, and not --global or "
        "--local");
  launch.global = parse_sizes(*options.grid, "--grid");
  launch.local = parse_sizes(*options.block, "--block");
  const size_t axes = std::max(launch.global.size(), launch.local.size());
  launch.global.resize(axes, 1);
  launch.local.resize(axes, 1);
  if (product_of(launch.local) > 1024 || (axes == 3 && launch.local[2] > 64))
    reject("--block is {}; a block holds at most 1024 threads, and 64 along z", *options.block);
  for (size_t axis = 0; axis < axes; ++axis) {
    if (launch.global[axis] > (axis == 0 ? INT32_MAX : 65535))
      reject("--grid is {}; a grid has at most 2^31 - 1 blocks along x, and 65535 along y and z",
             *options.grid);
    launch.global[axis] *= launch.local[axis];
  }
  launch.dynamic_bytes = options.shared.value_or(0);
  if (launch.dynamic_bytes < 0 || launch.dynamic_bytes > most_dynamic_bytes)
    reject("--shared is {}; it counts bytes, up to {}", launch.dynamic_bytes, most_dynamic_bytes);
}

Argument parse_symbol(const std::string& text, size_t index) {
  const size_t equals = text.find('=');
  if (equals == npos)
    reject("--symbol {} must be NAME=SPEC, as in taps=in:taps.npy or n=int32:5", text);
  Argument symbol = parse_argument(text.substr(equals + 1), index);
  if (!symbol.has_values()) reject("--symbol {} needs values, as from in:FILE", text);
  return {Role::value, symbol.array, text, symbol.random, true, text.substr(0, equals)};
}

Launch launch_of(const Options& options, const std::string& scratch) {
  if (is_zip_file(options.file))
    reject("{} is a record, so give --launch NUMBER; replay lists its launches", options.file);
  if (options.kernel.empty()) reject("--kernel is required");
  Launch launch{
      .is_cuda = options.grid || options.file.ends_with(".cu") || options.file.ends_with(".cuh"),
      .source = read_source(options.file, options.defines, options.folders, options.build_options),
      .scratch = scratch,
      .kernel = options.kernel};
  (launch.is_cuda ? set_cuda_sizes : set_opencl_sizes)(options, launch);
  for (const std::string& spec : options.arguments)
    launch.arguments.push_back(parse_argument(spec, launch.arguments.size()));
  for (const Argument& argument : launch.arguments) {
    if (argument.role == Role::alias && (argument.owner >= launch.arguments.size() ||
                                         !launch.arguments[argument.owner].is_buffer()))
      reject("--arg {} must give the index, from 0, of an in:, inout: or out: argument",
             argument.spec);
  }
  for (const std::string& text : options.symbols)
    launch.arguments.push_back(parse_symbol(text, launch.arguments.size()));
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

}  // namespace

ExitStatus run(const Common& common, const Options& options) {
  const ScratchFolder scratch;
  return run(common, options, launch_of(options, scratch.path));
}

ExitStatus run(const Common& common, const Options& options, Launch launch) {
  const double deadline = seconds_in(options.deadline, "--deadline");
  const auto tolerance = tolerance_of(options);
  Supervisor supervisor(std::move(launch), common.device, deadline, !options.no_rehearsal);
  if (!supervisor.launch.dynamic.empty() && !options.shared)
    reject("`{}` is extern __shared__; give its size with --shared BYTES",
           supervisor.launch.dynamic);
  Report& report = supervisor.report;
  std::vector<Expectation> expectations;
  for (const std::string& spec : options.expectations) {
    expectations.push_back(read_expectation(spec, supervisor.launch));
  }
  std::map<size_t, DatasetOutput> outputs;
  if (options.save) outputs = outputs_in(*options.save, supervisor.launch);

  const std::optional<Contents> contents =
      investigate(supervisor, !options.no_watcher, [&](const Contents& first) {
        judge_expectations(supervisor, first, expectations, tolerance);
      });
  std::vector<std::string> saved;
  if (contents) {
    saved = save(outputs, *contents);
  } else if (report.findings.empty() && (options.save || !expectations.empty())) {
    reject(
        "the launch is too slow for the CPU, so there is no output for --expect or --save; make it "
        "smaller, or raise --deadline");
  }
  common.json ? print_json(report_json(supervisor, saved)) : print_report(supervisor, saved);
  return report.findings.empty() ? exit_ok : exit_check_failed;
}

}  // namespace computectl::check
