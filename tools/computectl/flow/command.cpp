#include <fmt/ranges.h>
#include <malloc.h>

#include "common/progress.hpp"
#include "common/report.hpp"
#include "flow/flow.hpp"
#include "formats/dataset_output.hpp"
#include "formats/npy/streamed_npy.hpp"
#include "formats/sidecars.hpp"
#include "workloads/inputs.hpp"

namespace computectl {
namespace {

using libcompute::Request;

// Otherwise a code could mean a point of the compass or a side of the array, and tools differ.
void require_north_up(const Dataset& grid) {
  const auto& t = grid.metadata.place.transform;
  if (t && ((*t)[1] < 0 || (*t)[5] > 0 || (*t)[2] != 0 || (*t)[4] != 0))
    reject(
        "{} is flipped or rotated, and directions and plots need north at the top; turn the "
        "elevations with gdalwarp",
        grid.label);
}

class FlowCommand {
 public:
  FlowCommand(const Common& common, const FlowArguments& arguments, const Typed& typed)
      : common_(common),
        arguments_(arguments),
        windows_(Windows::under(common.memory_limit)),
        inputs_("flow", typed) {
    // Otherwise glibc keeps each size of freed piece, and the process outgrows the limit.
    if (common.memory_limit > 0) mallopt(M_MMAP_THRESHOLD, 1 << 20);
    for (const auto& [result, path] : arguments.files) {
      if (path) files_.try_emplace(result, *path, OutputRole::side, common.creation_options);
    }
    if (common.plot && extension_of(*common.plot) != ".png")
      reject("--plot is '{}'; plots are written as .png files", *common.plot);
    if (common.plot) plot_.emplace(*common.plot, OutputRole::side);
    require_sense();
    inputs_.read(common.memory_limit > 0 ? 0 : 1 << 28, windows_);
    const Dataset& grid = inputs_.first();
    for (const auto& [name, file] : inputs_.files()) require_same_place(file, grid);
    if (files_.contains("directions") || plot_ || inputs_.has("from_directions"))
      require_north_up(grid);
    if (inputs_.has("weights")) inputs_.file("weights").drop_marker();
    // The library refuses any other shape here.
    std::ignore = inputs_.request().output({.precision = common.precision});
    for (const auto& [result, file] : files_)
      file.require_fits(grid.array.shape(), false, metadata_of(result));
    if (arguments.pour_points) points_ = read_pour_points(*arguments.pour_points, grid);
  }

  void run() {
    device_ = open_device(common_.device);
    progress_.start();
    Request first = inputs_.request();
    first.erase("weights");
    const Array sizes = cell_sizes();
    if (!inputs_.has("from_directions")) first.set("cell_size", sizes);
    const Layer directions = compute(first);
    const auto from_directions = [&](const char* result) {
      Request request("flow");
      request.set("grid", directions.array)
          .set_number("from_directions", 1)
          .set_word("result", result);
      return inputs_.has("codes") ? request.set_word("codes", inputs_.text("codes")) : request;
    };
    layers_.emplace("directions", directions);
    if (plot_ || arguments_.snap || (files_.contains("accumulation") && !inputs_.has("weights")))
      counts_ = compute(from_directions("accumulation"));
    if (files_.contains("accumulation"))
      layers_.emplace(
          "accumulation",
          inputs_.has("weights")
              ? compute(
                    from_directions("accumulation").set("weights", inputs_.file("weights").view()))
              : *counts_);
    if (!files_.contains("basins") && points_.empty()) return;
    Array places(COMPUTE_INT64, {std::ssize(points_), 2});
    for (int64_t* place = places.values<int64_t>().data(); Cell & cell : points_) {
      if (arguments_.snap) cell = snapped(cell, *arguments_.snap, *counts_);
      if (const Cell* same = std::find(points_.data(), &cell, cell);
          arguments_.snap && same != &cell) {
        reject(
            "--snap moves pour points {} and {} to one cell; give it fewer cells, or leave one out",
            same - points_.data() + 1, &cell - points_.data() + 1);
      }
      place = std::ranges::copy(cell, place).out;
    }
    Request request = from_directions("basins");
    layers_.emplace("basins",
                    compute(points_.empty() ? request : request.set("pour_points", places)));
  }

  ExitStatus deliver() {
    progress_.clear();
    Json json{{"workload", "flow"},
              {"shape", inputs_.first().array.shape()},
              {"device", std::string(report_.device)},
              {"numerics_revision", report_.numerics_revision},
              {"arithmetic_flaws", flaw_names(report_.flaws)},
              {"pieces", report_.pieces},
              {"cells_unreached", report_.cells_unreached}};
    const std::string lines = summarise(json);
    OutputGroup group;
    if (plot_) {
      const Dataset& grid = inputs_.first();
      const Layer heights{grid.array, grid.strip_bytes > 0};
      group.add(
          *plot_,
          rivers_png({inputs_.has("from_directions") ? nullptr : &heights, grid.metadata.nodata,
                      grid.metadata.place.cell_size(static_cast<double>(grid.array.shape()[0]) / 2),
                      *counts_, points_.empty() ? nullptr : &layers_.at("basins"), points_}));
      replace_sidecars(group, *plot_, {}, {});
      json["plot"] = plot_->path();
    }
    for (const auto& [result, file] : files_) {
      const Layer& layer = layers_.at(result);
      layer.is_mapped
          ? file.add_spooled(group, layer.array, metadata_of(result), windows_.strip_bytes)
          : file.add_to(group, layer.array, metadata_of(result));
      json[result] = file.path();
    }
    group.commit();
    if (report_.flaws != 0)
      fmt::print(stderr, "Note: {} is outside the promise of the same bits: {}\n",
                 std::string(report_.device), fmt::join(flaw_names(report_.flaws), "; "));
    common_.json ? print_json(json) : fmt::print("{}", lines);
    return exit_ok;
  }

 private:
  void require_sense() const {
    if (files_.empty() && !plot_)
      reject("give at least one of --directions, --accumulation, --basins and --plot");
    if (inputs_.has("weights") && !files_.contains("accumulation"))
      reject("--weights is for --accumulation, and there is none");
    if (arguments_.pour_points && !files_.contains("basins") && !plot_)
      reject("--pour-points is for --basins or --plot, and there is neither");
    if (!common_.creation_options.empty() &&
        std::ranges::none_of(files_, [](const auto& file) { return file.second.is_geotiff(); }))
      reject("--co is for .tif files, and no output is one");
  }

  [[nodiscard]] Metadata metadata_of(const std::string& result) {
    const Metadata& ground = inputs_.first().metadata;
    const bool is_real = result == "accumulation" && inputs_.has("weights");
    Metadata own{result == "directions" ? 255 : is_real ? NAN : 0, ground.place};
    if (!ground.pages.empty()) own.pages = {{.bands = {{.description = result}}}};
    return own;
  }

  Array cell_sizes() {
    const Dataset& grid = inputs_.first();
    Array sizes(COMPUTE_FLOAT64, {grid.array.shape()[0], 2});
    for (int64_t row = 0; row < sizes.shape()[0]; ++row)
      std::ranges::copy(grid.metadata.place.cell_size(static_cast<double>(row)),
                        &sizes.values<double>()[2 * row]);
    return sizes;
  }

  Layer compute(Request request) {
    libcompute::Call call{
        .devices = {*device_},
        .mode = common_.mode,
        .precision = layers_.empty() ? common_.precision : libcompute::Precision::of_input,
        .verify = common_.verify,
        .memory_limit = common_.memory_limit,
        .profile = common_.profile};
    const libcompute::View like = request.output(call);
    std::vector<Array> mapped = inputs_.mapped();
    const bool spools =
        !mapped.empty() || (common_.memory_limit > 0 && like.bytes() > windows_.whole_bytes);
    for (const auto& [result, layer] : layers_) {
      if (layer.is_mapped) mapped.push_back(layer.array);
    }
    const std::unique_ptr<Spool> spool = spools ? npy_spool(like) : nullptr;
    const Array out = spools ? spool->array()
                             : Array(like.dtype(), like.shape(),
                                     static_cast<libcompute::Order>(like.raw().order));
    if (spools) call.sink = [&](const libcompute::Piece& piece) { write_npy_piece(*spool, piece); };
    call.progress = [&, shows = Progress::is_watched()](double done) {
      if (shows) progress_.show(done);
      if (common_.memory_limit > 0) std::ranges::for_each(mapped, release_pages);
      return true;
    };
    const libcompute::Report report = request.set("out", out).run_into(call);
    std::ranges::for_each(mapped, release_pages);
    if (layers_.empty()) report_ = report;
    return {out, spools};
  }

  std::string summarise(Json& json) {
    std::string lines;
    for (const char* result : {"directions", "accumulation", "basins"}) {
      if (files_.contains(result))
        lines += fmt::format("{}: {}, {}\n", files_.at(result).path(), result,
                             compute_dtype_name(layers_.at(result).array.dtype()));
    }
    lines += fmt::format("Routed {} cells on {}{}\n", shape_text(inputs_.first().array.shape()),
                         std::string(report_.device),
                         report_.pieces > 1 ? fmt::format(", in {} pieces", report_.pieces) : "");
    if (report_.cells_unreached > 0)
      lines += fmt::format("Cells that reach no outlet: {}\n", report_.cells_unreached);
    if (counts_) {
      double greatest = 0;
      counts_->for_cells(
          [&](int64_t, int64_t, double count) { greatest = std::max(greatest, count); });
      json["largest_river"] = static_cast<int64_t>(greatest);
      lines += fmt::format("The largest river drains {:.0f} cells\n", greatest);
    }
    if (layers_.contains("basins")) {
      std::vector<int64_t> sizes(points_.size() + 1);
      int64_t count = 0;
      layers_.at("basins").for_cells([&](int64_t, int64_t, double basin) {
        count = std::max(count, static_cast<int64_t>(basin));
        ++sizes[points_.empty() ? 0 : static_cast<size_t>(basin)];
      });
      json["basin_count"] = count;
      if (points_.empty()) lines += fmt::format("Basins: {}\n", count);
      for (size_t n = 0; n < points_.size(); ++n) {
        json["pour_points"].push_back({{"cell", points_[n]}, {"cells", sizes[n + 1]}});
        lines += fmt::format("Basin {}: {} cells, with its pour point at [{}]\n", n + 1,
                             sizes[n + 1], fmt::join(points_[n], ", "));
      }
    }
    if (!common_.verify) return lines;
    json["verification"] = {{"device", std::string(report_.verified_on)},
                            {"elements", report_.verified_count},
                            {"detail", std::string(report_.verification)}};
    return lines + fmt::format("Verified on {}: {}\n", std::string(report_.verified_on),
                               std::string(report_.verification));
  }

  const Common& common_;
  const FlowArguments& arguments_;
  Windows windows_;
  Inputs inputs_;
  std::map<std::string, DatasetOutput> files_;  // By result, as are the layers.
  std::map<std::string, Layer> layers_;
  std::optional<Layer> counts_;  // The accumulation without weights.
  std::optional<OutputFile> plot_;
  std::vector<Cell> points_;
  std::optional<libcompute::Device> device_;
  libcompute::Report report_{};  // Of the directions.
  Progress progress_{"flow"};
};

}  // namespace

ExitStatus run_flow(const Common& common, const FlowArguments& arguments, const Typed& typed) {
  FlowCommand command(common, arguments, typed);
  command.run();
  return command.deliver();
}

}  // namespace computectl
