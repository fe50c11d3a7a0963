#include "workloads/command.hpp"

#include <fmt/ranges.h>
#include <malloc.h>

#include <cstring>

#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "formats/sidecars.hpp"
#include "plot/plot.hpp"
#include "process/team.hpp"

namespace computectl {

using libcompute::Array;

WorkloadCommand::WorkloadCommand(const Common& common, const std::string& workload,
                                 const Typed& typed)
    : inputs(workload, typed),
      common_(common),
      workload_(workload),
      can_stream_(!common.plot && !typed.contains("gradient")),
      progress_(workload) {
  // Otherwise glibc keeps each size of freed piece, and the process outgrows the limit.
  if (common.memory_limit > 0) mallopt(M_MMAP_THRESHOLD, 1 << 20);
  bool has_geotiff = false;
  for (const libcompute::ItemInfo& item : inputs.items()) {
    if (item.role != COMPUTE_ROLE_OUTPUT) continue;
    const OutputRole role = outputs.empty() ? OutputRole::main : OutputRole::side;
    outputs.push_back({item.name});
    if (!inputs.has(item.name)) continue;
    const DatasetOutput& file =
        outputs.back().file.emplace(inputs.text(item.name), role, common.creation_options);
    has_geotiff |= file.is_geotiff();
    can_stream_ &= file.can_stream() || (file.is_geotiff() && common.team->size() == 1);
  }
  if (!common.creation_options.empty() && !has_geotiff)
    reject("--co is for .tif files, and the output is {}", inputs.text("out"));
  if (common.team->size() > 1 && !can_stream_) {
    reject("ranks write their parts of one .npy file, so {}",
           common.plot              ? "there can be no --plot"
           : inputs.has("gradient") ? "the gradient needs a run of its own, with --result gradient"
                                    : "the output cannot be " + inputs.text("out"));
  }
  if (common.plot && extension_of(*common.plot) != ".png")
    reject("--plot is '{}'; plots are written as .png files", *common.plot);
  if (common.plot) plot_.emplace(*common.plot, OutputRole::side);
  constexpr int64_t large_bytes = int64_t{1} << 28;
  inputs.read(can_stream_ ? std::optional(must_split() ? 0 : large_bytes) : std::nullopt,
              Windows::under(common.memory_limit));
}

bool WorkloadCommand::must_split() const {
  return common_.memory_limit > 0 || common_.team->size() > 1;
}

libcompute::Device WorkloadCommand::open() const {
  if (common_.team->size() == 1) return open_device(common_.device);
  Json devices = Json::array();
  for (const libcompute::DeviceInfo& info : libcompute::devices())
    devices.push_back(device_json(info));
  return libcompute::Device(device_for_rank(common_.device, devices, common_.team->local_rank()));
}

void WorkloadCommand::prepare_outputs(const libcompute::Call& call, libcompute::Request& request) {
  if (inputs.items()[0].type <= COMPUTE_TYPE_GRID) outputs[0].metadata = inputs.first().metadata;
  for (Output& output : outputs) {
    if (!output.file && !output.visit) continue;
    const libcompute::View like = request.output(call, output.name);
    if (output.file)
      output.file->require_fits(like.shape(), is_complex(like.dtype()), output.metadata);
    const auto order = static_cast<libcompute::Order>(like.raw().order);
    output.array = streams() ? Array(like, nullptr) : Array(like.dtype(), like.shape(), order);
    request.set(output.name, *output.array);
  }
}

void WorkloadCommand::open_streams() {
  Team& team = *common_.team;
  require_same_work(team, common_.request + (team.size() > 1 ? inputs.glance() : ""));
  const auto naming =
      team.size() > 1 ? Temporary::Naming::for_other_processes : Temporary::Naming::none;
  for (Output& output : outputs) {
    if (!output.file) continue;
    if (!output.file->can_stream()) {
      output.stream = (output.spool = npy_spool(*output.array)).get();
      continue;
    }
    Temporary* temporary = team.leads() ? &group_.reserve(output.file->file(), naming) : nullptr;
    output.stream = &team.share(temporary, output.file->path());
    output.to_allocate = temporary;
  }
}

// Pages that a piece still needs come back from the system's cache.
void WorkloadCommand::release_inputs() const {
  for (const Array& input : inputs.mapped()) release_pages(input);
}

void WorkloadCommand::write(libcompute::Piece piece) {
  Output& output = outputs.at(piece.array);
  std::optional<Array> own;
  if (output.visit) {
    own.emplace(piece.values.dtype, libcompute::View(piece.values).shape(), output.array->order());
    std::memcpy(own->raw().data, std::exchange(piece.values.data, own->raw().data), own->bytes());
    output.visit(*own, piece.corner);
  }
  if (const Temporary* temporary = std::exchange(output.to_allocate, nullptr))
    temporary->allocate(npy_bytes(*output.array));
  if (output.stream != nullptr) write_npy_piece(*output.stream, piece);
  release_inputs();
}

void WorkloadCommand::run() {
  Team& team = *common_.team;
  const bool has_grid = inputs.has_grid();
  if (has_grid && !inputs.has("nodata") && !outputs[0].file->is_raster())
    inputs.first().drop_marker(may_gain_missing_cells);
  libcompute::Call call{.mode = common_.mode,
                        .precision = common_.precision,
                        .verify = common_.verify,
                        .memory_limit = common_.memory_limit,
                        .profile = common_.profile,
                        .part = team.rank(),
                        .parts = team.size()};
  if (call.precision == libcompute::Precision::of_input && inputs.narrows_numbers())
    call.precision = libcompute::Precision::float32;
  libcompute::Request request = inputs.request();
  prepare_outputs(call, request);
  call.devices = {open()};
  if (streams()) {
    open_streams();
    call.sink = [this](const libcompute::Piece& piece) { write(piece); };
  }
  const bool shows = team.leads() && Progress::is_watched();
  progress_.start();
  call.progress = [&, next_release = 0.0](double done) mutable {
    if (shows) progress_.show(done);
    // A fill's first passes write nothing.
    if (done >= next_release || common_.memory_limit > 0) {
      release_inputs();
      next_release = done + 1.0 / 256;
    }
    return true;
  };
  // A change is the likely cause of anything that was wrong with the data.
  try {
    report = request.run_into(call);
  } catch (const libcompute::Error&) {
    Ledger::require_unchanged_inputs();
    throw;
  }
  Ledger::require_unchanged_inputs();
  if (team.has_ranks()) ranks_ = merge_shares(team, report, outputs[0].array->count());
  read_figures();
  for (Output& output : outputs) {
    if (output.spool) output.array = output.spool->array();
    if (output.visit && !streams())
      output.visit(*output.array, std::array<int64_t, COMPUTE_MAX_RANK>{}.data());
  }
  if (streams() && !outputs[0].spool) return;
  // Without a grid no cell is missing, so one that happens to equal the marker must not look it.
  std::optional<double>& marker = outputs[0].metadata.nodata;
  if (!has_grid && marker && !can_mark(*outputs[0].array, *marker)) marker.reset();
}

void WorkloadCommand::read_figures() {
  for (const libcompute::ItemInfo& item : inputs.items()) {
    const auto is_it = [&](const compute_figure& one) {
      return std::string_view(one.name) == item.name;
    };
    const compute_figure* found = std::ranges::find_if(report.figures, is_it);
    const bool is_there = found != std::end(report.figures);
    if (item.role != COMPUTE_ROLE_FIGURE || (!is_there && item.required == 0)) continue;
    const double value = is_there ? found->value : 0;
    figures[item.name] =
        item.type == COMPUTE_TYPE_INTEGER ? Json(static_cast<int64_t>(value)) : Json(value);
    if (value != 0) lines[item.name] = fmt::format("{}: {}", item.help, figures[item.name].dump());
  }
}

ExitStatus WorkloadCommand::deliver() {
  progress_.clear();
  const bool leads = common_.team->leads();
  for (const Output& output : outputs) {
    if (output.stream == nullptr || output.spool) continue;
    if (leads) write_npy_header(*output.stream, *output.array);
    output.stream->finish();
  }
  common_.team->gather({});  // The output takes its name only once no rank can fail.
  if (!leads) return exit_ok;
  const Output& main = outputs[0];
  const std::string png =
      plot_ ? plot_png(*main.array, {workload_, main.metadata.nodata, batch_is_last}) : "";
  for (auto output = outputs.rbegin(); output != outputs.rend(); ++output) {
    if (output->spool)
      output->file->add_spooled(group_, *output->array, output->metadata,
                                Windows::under(common_.memory_limit).strip_bytes);
    if (output->file && !streams()) output->file->add_to(group_, *output->array, output->metadata);
  }
  if (plot_) {
    group_.add(*plot_, png);
    replace_sidecars(group_, *plot_, {}, {});
  }
  group_.commit();
  print_report();
  return exit_ok;
}

void WorkloadCommand::print_report() const {
  const Array& result = *outputs[0].array;
  const std::string device = report.device;
  const std::string verified_on = report.verified_on;
  const std::string verification = report.verification;
  if (report.flaws != 0 && common_.mode == libcompute::Mode::reproducible) {
    fmt::print(stderr, "Note: {} is outside the promise of the same bits: {}\n", device,
               fmt::join(flaw_names(report.flaws), "; "));
  }
  if (!common_.json) {
    fmt::print("{}: {} {}, computed on {}{}\n", outputs[0].file->path(),
               compute_dtype_name(result.dtype()), shape_text(result.shape()),
               report.shares[0] != '\0' ? report.shares : device,
               (ranks_.size() > 1 ? fmt::format(", by {} ranks", ranks_.size()) : "") +
                   (report.pieces > 1 ? fmt::format(", in {} pieces", report.pieces) : ""));
    for (const auto& [figure, line] : lines) fmt::print("{}\n", line);
    if (common_.verify) fmt::print("Verified on {}: {}\n", verified_on, verification);
    return;
  }
  Json json{{"workload", workload_},
            {"output", outputs[0].file->path()},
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
  json.update(figures);
  print_json(json);
}

}  // namespace computectl
