// What the files of some workloads need beyond their descriptions. Any other runs as it is.
#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "workloads/command.hpp"

namespace computectl {
namespace {

using libcompute::Array;
using libcompute::Shape;

void run_field(WorkloadCommand& command) {
  const Dataset& weights = command.inputs.file("weights");
  const Shape shape = weights.array.shape();
  command.batch_is_last = shape.size() == 2;
  command.run();
  if (shape.size() == 2 && shape[1] == 2 && !is_complex(weights.array.dtype())) {
    fmt::print(
        stderr,
        "note: the two columns of {} gave two fields; one complex weight is written as 1+2i\n",
        command.inputs.text("weights"));
  }
}

// Whether a cell can be left without a neighbour, and so become missing.
bool may_lack_neighbours(Inputs& inputs) {
  if ((inputs.has("edge") && inputs.text("edge") != "ignore") || inputs.has("size")) return false;
  if (inputs.has("origin")) return true;
  const Shape cells = inputs.first().array.shape();
  if (inputs.has("disk") || cells.empty()) return false;
  if (!inputs.has("footprint"))
    return cells.back() == 1 && (cells.size() < 2 || cells.end()[-2] == 1);
  const Array& footprint = inputs.file("footprint").array;
  const Shape shape = footprint.shape();
  const Shape steps = steps_of(footprint);
  int64_t centre = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) centre += shape[axis] / 2 * steps[axis];
  return footprint.count() > 0 && validity_of(footprint, 0)[centre] == 0;
}

// Bands, and an ImageJ stack's channels, are seldom depth.
void require_stated_depth(Inputs& inputs) {
  const Dataset& grid = inputs.first();
  if (grid.metadata.pages.empty() || grid.array.shape().size() < 3) return;
  const Page& page = grid.metadata.pages[0];
  const auto has_channels = [](const std::string& item) {
    return item.find("\nchannels=") != std::string::npos;
  };
  if (page.bands.size() < 2 && std::ranges::none_of(page.items, has_channels)) return;
  if (inputs.has("footprint") || inputs.has("neighbours") ||
      (inputs.has("size") && inputs.text("size").find('x') != std::string::npos))
    return;
  reject(
      "{0} has bands or channels, which may or may not be depth; give the window's axes, as in "
      "--size 3x3 or --neighbours 8 for each alone and --size 3x3x3 for a volume, or choose one, "
      "as in '{0}:1'",
      inputs.text("grid"));
}

void run_stencil(WorkloadCommand& command) {
  require_stated_depth(command.inputs);
  command.may_gain_missing_cells = may_lack_neighbours(command.inputs);
  command.run();
}

// On a globe each row has its own area.
long double volume_on_globe(const Place& place, const Array& depths, const int64_t* corner) {
  const Shape shape = depths.shape();
  const Shape steps = steps_of(depths);
  const std::span<double> values = depths.values<double>();
  const bool is_skewed = (*place.transform)[4] != 0;
  long double volume = 0;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const auto area_at = [&](int64_t column) {
      return place.cell_area(static_cast<double>(corner[0] + row),
                             static_cast<double>(corner[1] + column));
    };
    const double area = area_at(0);
    for (int64_t column = 0; column < shape[1]; ++column) {
      const double depth = values[row * steps[0] + column * steps[1]];
      if (depth > 0) volume += depth * (is_skewed ? area_at(column) : area);
    }
  }
  return volume;
}

void run_fill(WorkloadCommand& command) {
  Inputs& inputs = command.inputs;
  const Metadata ground = inputs.first().metadata;
  const Place& place = ground.place;
  if (inputs.has("outlets")) require_same_place(inputs.file("outlets"), inputs.first());
  Output& depth = command.outputs[COMPUTE_PIECE_OF_DEPTH];
  // The grid's marker serves for the depths too, unless it could be a depth.
  depth.metadata = {ground.nodata >= 0 ? -9999 : ground.nodata, place};
  if (!ground.pages.empty()) depth.metadata.pages = {{.bands = {{.unit = ground.unit()}}}};
  const bool marks =
      inputs.has("nodata") && depth.metadata.nodata && depth.file && !depth.file->is_raster();
  long double on_globe = 0;
  if (marks || place.globe) {
    depth.visit = [&](const Array& depths, const int64_t* corner) {
      if (place.globe) on_globe += volume_on_globe(place, depths, corner);
      if (marks) set_missing(depths, validity_of(depths, std::nullopt), *depth.metadata.nodata);
    };
  }
  command.run();
  depth.visit = nullptr;

  const libcompute::Report& report = command.report;
  const Shape shape = inputs.first().array.shape();
  const double area =
      place.cell_area(static_cast<double>(shape[0] - 1) / 2, static_cast<double>(shape[1] - 1) / 2);
  const double volume = place.globe ? static_cast<double>(on_globe) : report.volume * area;
  const char* unit = place.globe ? "square metres" : place.transform ? "square map units" : "cells";
  command.figures.update({{"volume", volume}, {"cell_area", area}, {"area_unit", unit}});
  command.lines.erase("greatest_depth");
  command.lines.erase("volume");
  command.lines["cells_raised"] = fmt::format(
      "Cells raised: {}, by up to {:g}; volume {:g} ({} x {})", report.cells_raised,
      report.greatest_depth, volume, ground.unit().empty() ? "height" : ground.unit(), unit);
}

void run_scale(WorkloadCommand& command) {
  command.batch_is_last = command.inputs.text("batch_axis") != "first";
  command.run();
  // One block's rows and columns are then no longer the last two axes.
  if (command.batch_is_last && command.inputs.has("one_block")) command.outputs[0].metadata = {};
}

bool are_crossed_lines(const Shape& a, const Shape& b) {
  const auto is_row = [](const Shape& s) { return s.size() == 2 && s[0] == 1 && s[1] > 1; };
  const auto is_column = [](const Shape& s) { return s.size() == 2 && s[0] > 1 && s[1] == 1; };
  return (is_row(a) && is_column(b)) || (is_column(a) && is_row(b));
}

// By how many cells the output starts after the grid, with the kernel centred as in `same`.
double first_output_cell(const Inputs& inputs, int64_t cells, int64_t outputs) {
  const bool is_full = inputs.text("shape") == "full";
  const int64_t taps = is_full ? outputs - cells + 1 : cells - outputs + 1;
  const int64_t centre = (taps - 1) / 2;
  return static_cast<double>(is_full ? -centre : taps - 1 - centre);
}

void run_convolve(WorkloadCommand& command) {
  Inputs& inputs = command.inputs;
  const Dataset& grid = inputs.file("grid");
  const Dataset& kernel = inputs.file("kernel");
  const std::string shape = inputs.text("shape");
  const Shape taps = kernel.array.shape();
  // A table cannot say that it has one dimension, and in two the lines would meet in a single cell.
  if ((grid.is_table || kernel.is_table) && shape != "full" &&
      are_crossed_lines(grid.array.shape(), taps)) {
    reject(
        "one of {} and {} is a row and the other a column; save both as rows, or both as columns",
        inputs.text("grid"), inputs.text("kernel"));
  }
  command.run();
  Output& out = command.outputs[0];
  const Shape outputs = out.array->shape();
  // The larger array is the map.
  const bool is_swapped =
      shape == "valid" && taps.size() >= 2 && grid.array.shape().size() >= 2 &&
      (taps.back() > grid.array.shape().back() || taps.end()[-2] > grid.array.shape().end()[-2]);
  // A correlation reverses it, and so has no place.
  if (is_swapped) out.metadata.place = inputs.has("correlate") ? Place() : kernel.metadata.place;
  const Shape cells = is_swapped ? taps : grid.array.shape();
  if (cells.size() >= 2 && out.metadata.place.is_known()) {
    out.metadata.place.move_origin(first_output_cell(inputs, cells.end()[-2], outputs.end()[-2]),
                                   first_output_cell(inputs, cells.back(), outputs.back()));
  }
  // TIFF libraries keep an array's shape in this item.
  for (Page& page : out.metadata.pages) {
    std::erase_if(page.items, [&](const std::string& item) {
      return out.array->shape() != grid.array.shape() &&
             item.starts_with("TIFFTAG_IMAGEDESCRIPTION=");
    });
  }
}

// The result lies where its rasters do.
void run_evaluate(WorkloadCommand& command) {
  const Dataset* raster = nullptr;
  for (const auto& [name, file] : command.inputs.files()) {
    if (file.metadata.pages.empty() || !file.metadata.place.is_known()) continue;
    if (raster != nullptr) require_same_place(file, *raster);
    if (raster == nullptr || file.array.count() > raster->array.count()) raster = &file;
  }
  if (raster != nullptr) command.outputs[0].metadata.place = raster->metadata.place;
  const auto show = [&](const Array& out, const int64_t* /*corner*/) {
    visit_cells(out, [&](auto cells) {
      const auto parts = std::pair(std::real(cells[0]), std::imag(cells[0]));
      const bool complex = is_complex(out.dtype());
      command.figures["value"] = complex ? Json{parts.first, parts.second} : Json(parts.first);
      command.lines["value"] = fmt::format("Value: {}{}", parts.first,
                                           complex ? fmt::format("{:+}j", parts.second) : "");
    });
  };
  if (command.inputs.request().output({}).shape().empty()) command.outputs[0].visit = show;
  command.run();
}

}  // namespace

ExitStatus run_workload(const Common& common, const std::string& workload, const Typed& typed) {
  const std::map<std::string, void (*)(WorkloadCommand&)> rules{
      {"field", run_field}, {"stencil", run_stencil},   {"fill", run_fill},
      {"scale", run_scale}, {"convolve", run_convolve}, {"evaluate", run_evaluate}};
  WorkloadCommand command(common, workload, typed);
  rules.contains(workload) ? rules.at(workload)(command) : command.run();
  return command.deliver();
}

}  // namespace computectl
