#include "workloads/command.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include "formats/base/cells.hpp"
#include "formats/sidecars.hpp"
#include "plot/plot.hpp"
#include "workloads/shares.hpp"

namespace computectl {

using libcompute::Result;

WorkloadCommand::WorkloadCommand(const Common& common, const std::string& workload,
                                 const std::string& output, const std::optional<std::string>& depth)
    : common_(common),
      workload_(workload),
      outputs_{DatasetOutput(output, OutputRole::main, common.creation_options)},
      progress_(workload) {
  // Otherwise glibc keeps each size of freed piece, and the process outgrows the limit.
  if (common.memory_limit > 0) mallopt(M_MMAP_THRESHOLD, 1 << 20);
  if (depth) outputs_.emplace_back(*depth, OutputRole::side, common.creation_options);
  if (!common.creation_options.empty() &&
      std::ranges::none_of(outputs_, &DatasetOutput::is_geotiff)) {
    reject("--co is for .tif files, and the output is {}", output);
  }
  can_stream_ = !common.plot && std::ranges::all_of(outputs_, &DatasetOutput::can_stream);
  if (common.team->size() > 1 && !can_stream_) {
    reject("ranks write their parts of one .npy file, so {}",
           common.plot ? "there can be no --plot" : "the output cannot be " + output);
  }
  if (!common.plot) return;
  if (extension_of(*common.plot) != ".png") {
    reject("--plot is '{}'; plots are written as .png files", *common.plot);
  }
  plot_.emplace(*common.plot, OutputRole::side);
}

bool WorkloadCommand::must_split() const {
  return common_.memory_limit > 0 || common_.team->size() > 1;
}

std::optional<Dataset> WorkloadCommand::map(const std::string& spec) {
  constexpr int64_t large_bytes = int64_t{1} << 28;
  const auto array = can_stream_ ? map_npy(spec, must_split() ? 0 : large_bytes) : std::nullopt;
  if (!array) return std::nullopt;
  mapped_.push_back(*array);
  return Dataset{spec, *array};
}

Dataset WorkloadCommand::noted(Dataset input) {
  if (common_.team->size() > 1) inputs_ += "; " + glance_at(input.array);
  return input;
}

Dataset WorkloadCommand::read(const std::string& spec, Want want) {
  const std::optional<Dataset> mapped = map(spec);
  return noted(mapped ? *mapped : read_dataset(spec, want));
}

Dataset WorkloadCommand::read_complete(const std::string& spec, Want want) {
  const std::optional<Dataset> mapped = map(spec);
  return noted(mapped ? *mapped : read_complete_dataset(spec, want));
}

libcompute::Device WorkloadCommand::open() const {
  if (common_.team->size() == 1) return open_device(common_.device);
  Json devices = Json::array();
  for (const libcompute::DeviceInfo& info : libcompute::devices())
    devices.push_back(device_json(info));
  return libcompute::Device(device_for_rank(common_.device, devices, common_.team->local_rank()));
}

void WorkloadCommand::open_streams() {
  Team& team = *common_.team;
  require_same_work(team, common_.request + inputs_);
  const auto naming =
      team.size() > 1 ? Temporary::Naming::for_other_processes : Temporary::Naming::none;
  for (const DatasetOutput& output : outputs_) {
    Temporary* temporary = team.leads() ? &group_.reserve(output.file(), naming) : nullptr;
    streams_.push_back({&team.share(temporary, output.path()), temporary});
  }
}

void WorkloadCommand::write(const libcompute::Piece& piece) {
  Stream& stream = streams_.at(piece.array);
  if (const Temporary* temporary = std::exchange(stream.to_allocate, nullptr))
    temporary->allocate(npy_bytes({libcompute::View(piece.whole), nullptr}));
  write_npy_piece(*stream.file, piece);
  // Pages that a piece still needs come back from the system's cache.
  for (const libcompute::Array& input : mapped_) release_pages(input);
}

Result WorkloadCommand::run(const std::function<Result(libcompute::Call)>& workload) {
  Team& team = *common_.team;
  libcompute::Call call{.devices = {open()},
                        .mode = common_.mode,
                        .precision = common_.precision,
                        .verify = common_.verify,
                        .memory_limit = common_.memory_limit,
                        .profile = common_.profile,
                        .part = team.rank(),
                        .parts = team.size()};
  if (streams()) {
    open_streams();
    call.sink = [this](const libcompute::Piece& piece) { write(piece); };
  }
  const bool shows = team.leads() && Progress::is_watched();
  progress_.start();
  call.progress = [&, next_release = 0.0](double done) mutable {
    if (shows) progress_.show(done);
    // A fill's first passes write nothing.
    if (done >= next_release) {
      for (const libcompute::Array& input : mapped_) release_pages(input);
      next_release = done + 1.0 / 256;
    }
    return true;
  };
  // A change is the likely cause of anything that was wrong with the data.
  Result result = [&] {
    try {
      return workload(call);
    } catch (const libcompute::Error&) {
      Ledger::require_unchanged_inputs();
      throw;
    }
  }();
  Ledger::require_unchanged_inputs();
  if (team.has_ranks()) ranks_ = merge_shares(team, result);
  return result;
}

ExitStatus WorkloadCommand::deliver(const Result& result, const Extras& extras) {
  progress_.clear();
  const bool leads = common_.team->leads();
  for (size_t n = 0; n < streams_.size(); ++n) {
    const compute_dtype dtype = n == COMPUTE_PIECE_OF_DEPTH ? COMPUTE_FLOAT64 : result.dtype();
    if (leads)
      write_npy_header(*streams_[n].file, {{dtype, result.shape(), result.order()}, nullptr});
    streams_[n].file->finish();
  }
  common_.team->gather({});  // The output takes its name only once no rank can fail.
  if (!leads) return exit_ok;
  const std::string png =
      plot_ ? plot_png(result, {workload_, extras.metadata.nodata, extras.batch_is_last}) : "";
  if (!streams()) output().add_to(group_, result, extras.metadata);
  if (plot_) {
    group_.add(*plot_, png);
    replace_sidecars(group_, *plot_, {}, {});
  }
  group_.commit();
  report(result, extras);
  return exit_ok;
}

void WorkloadCommand::report(const Result& result, const Extras& extras) const {
  const libcompute::Report& report = result.report;
  const std::string device = report.device;
  const std::string verified_on = report.verified_on;
  const std::string verification = report.verification;
  if (report.flaws != 0 && common_.mode == libcompute::Mode::reproducible) {
    fmt::print(stderr, "Note: {} is outside the promise of the same bits: {}\n", device,
               fmt::join(flaw_names(report.flaws), "; "));
  }
  if (!common_.json) {
    fmt::print("{}: {} {}, computed on {}{}\n{}", output().path(),
               compute_dtype_name(result.dtype()), shape_text(result.shape()),
               report.shares[0] != '\0' ? report.shares : device,
               (ranks_.size() > 1 ? fmt::format(", by {} ranks", ranks_.size()) : "") +
                   (report.pieces > 1 ? fmt::format(", in {} pieces", report.pieces) : ""),
               extras.lines);
    if (common_.verify) fmt::print("Verified on {}: {}\n", verified_on, verification);
    return;
  }
  Json json{{"workload", workload_},
            {"output", output().path()},
            {"dtype", compute_dtype_name(result.dtype())},
            {"shape", result.shape()},
            {"device", device},
            {"mode", mode_name(common_.mode)},
            {"numerics_revision", report.numerics_revision},
            {"arithmetic_flaws", flaw_names(report.flaws)},
            {"scratch_bytes", report.scratch_bytes},
            {"pieces", report.pieces},
            {"verification", nullptr}};
  if (report.shares[0] != '\0') json["shares"] = std::string(report.shares);
  if (!ranks_.is_null()) json["ranks"] = ranks_;
  if (common_.verify) {
    json["verification"] = {
        {"device", verified_on}, {"elements", report.verified_count}, {"detail", verification}};
  }
  if (plot_) json["plot"] = plot_->path();
  json.update(extras.figures);
  print_json(json);
}

}  // namespace computectl
