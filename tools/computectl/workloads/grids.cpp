// The commands stencil and fill, whose grids can have missing cells.
#include <cmath>

#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "formats/base/numbers.hpp"
#include "formats/dataset.hpp"
#include "workloads/command.hpp"
#include "workloads/depths.hpp"

namespace computectl {
namespace {

std::optional<double> number_in(const std::optional<std::string>& text, const char* option) {
  const std::optional<double> number = text ? parse_real(*text) : std::nullopt;
  if (text && !number) reject("{} is '{}'; it must be a number", option, *text);
  return number;
}

std::array<int64_t, 2> window_in(const std::string& text) {
  const auto side = [&](const std::string& digits) {
    const double size = parse_real(digits).value_or(0);
    if (!(size >= 1 && size < 1e15) || size != std::floor(size))
      reject("--size is '{}'; it must be as 5 or 3x7", text);
    return static_cast<int64_t>(size);
  };
  const size_t cross = text.find('x');
  return {side(text.substr(0, cross)), side(text.substr(cross + 1))};
}

// A cell's value travels as a float64, and one that was rounded on the way would be another cell.
std::optional<double> cell_in(const std::optional<std::string>& text, const char* option,
                              const Dataset& grid) {
  const std::optional<double> number = number_in(text, option);
  if (number && is_integer(grid.array.dtype()) && std::abs(*number) >= 0x1p53 &&
      fmt::format("{:.0f}", *number) != *text) {
    reject(
        "{} is {}, and a number that large must be a whole one that float64 holds exactly, such as "
        "{:.0f}",
        option, *text, *number);
  }
  return number;
}

Dataset read_grid(const std::string& path, const std::optional<std::string>& nodata,
                  WorkloadCommand& command) {
  number_in(nodata, "--nodata");
  Dataset grid = command.read(path);
  if (const auto marker = cell_in(nodata, "--nodata", grid)) grid.replace_marker(*marker);
  if (grid.array.shape().size() > 2 && !grid.metadata.pages.empty()) {
    reject("{0} is a stack of shape {1}, and this command takes one grid; choose it, as in '{0}:1'",
           path, shape_text(grid.array.shape()));
  }
  command.output().require_fits(grid.array.shape(), false, grid.metadata);
  return grid;
}

// A raster mask often has nodata where it means "no".
std::optional<Dataset> read_mask(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  Dataset mask = read_dataset(*path);
  if (!mask.metadata.pages.empty())
    set_missing(mask.array, validity_of(mask.array, mask.metadata.nodata), 0);
  return mask;
}

// Whether a cell can be left without a neighbour, and so become missing.
bool may_lack_neighbours(const Dataset& grid, const std::optional<Dataset>& footprint,
                         const libcompute::StencilOptions& options) {
  if (options.edge != libcompute::Edge::ignore || options.window[0] > 0) return false;
  if (!footprint) return grid.array.count() == 1;
  const libcompute::Shape shape = footprint->array.shape();
  const libcompute::Shape steps = steps_of(footprint->array);
  if (shape.size() != 2 || footprint->array.count() == 0) return false;
  return validity_of(footprint->array, 0)[shape[0] / 2 * steps[0] + shape[1] / 2 * steps[1]] == 0;
}

}  // namespace

ExitStatus run_stencil(const Common& common, const StencilArguments& arguments) {
  libcompute::StencilOptions options = arguments.options;
  if (arguments.size) options.window = window_in(*arguments.size);
  if (arguments.value && options.edge != libcompute::Edge::constant)
    reject("--value needs --edge constant");
  number_in(arguments.value, "--value");
  WorkloadCommand command(common, "stencil", arguments.output);
  Dataset grid = read_grid(arguments.grid, arguments.nodata, command);
  const std::optional<Dataset> footprint = read_mask(arguments.footprint);
  if (footprint) options.footprint = footprint->view();
  options.edge_value = cell_in(arguments.value, "--value", grid).value_or(0);
  // The marker may have been rounded to the grid's type.
  const std::optional<double> marker = grid.metadata.nodata;
  const bool edge_is_missing = arguments.value && marker &&
                               (options.edge_value == number_in(arguments.nodata, "--nodata") ||
                                as_cell(options.edge_value, grid.array.dtype()) == marker);
  if (!arguments.nodata && !command.output().is_raster()) {
    grid.drop_marker(may_lack_neighbours(grid, footprint, options));
  }
  options.nodata = grid.metadata.nodata;
  if (edge_is_missing) options.edge_value = options.nodata.value_or(NAN);
  const auto stencil = [&](const libcompute::Call& call) {
    return libcompute::stencil(call, grid.view(), options);
  };
  return command.deliver(command.run(stencil), {grid.metadata});
}

ExitStatus run_fill(const Common& common, const FillArguments& arguments) {
  libcompute::FillOptions options = arguments.options;
  options.epsilon = number_in(arguments.epsilon, "--epsilon").value_or(0);
  WorkloadCommand command(common, "fill", arguments.output, arguments.depth);
  Dataset grid = read_grid(arguments.grid, arguments.nodata, command);
  const libcompute::Shape shape = grid.array.shape();
  const std::optional<Dataset> outlets = read_mask(arguments.outlets);
  if (outlets && outlets->array.shape() == shape) {
    if (const auto difference =
            place_difference(outlets->metadata.place, grid.metadata.place, shape)) {
      reject("the mask {} lies elsewhere than {}: {}; put it on the same grid with gdalwarp",
             outlets->label, grid.label, *difference);
    }
  }
  if (outlets) options.outlets = outlets->view();
  Depths depths(grid, arguments, command);
  if (!arguments.nodata && !command.output().is_raster()) grid.drop_marker();
  options.nodata = grid.metadata.nodata;
  options.depth = depths.view();

  const libcompute::Result result = command.run([&](const libcompute::Call& call) {
    return libcompute::fill(depths.watching(call), grid.view(), options);
  });
  const libcompute::Report& report = result.report;
  const Volume volume = depths.complete(result);
  const std::string unit = grid.metadata.unit();
  Extras extras{grid.metadata,
                {{"cells_raised", report.cells_raised},
                 {"greatest_depth", report.greatest_depth},
                 {"volume", volume.total},
                 {"cell_area", volume.cell_area},
                 {"area_unit", volume.area_unit},
                 {"cells_unreached", report.cells_unreached}},
                fmt::format("Cells raised: {}, by up to {:g}; volume {:g} ({} x {})\n",
                            report.cells_raised, report.greatest_depth, volume.total,
                            unit.empty() ? "height" : unit, volume.area_unit)};
  if (report.cells_unreached > 0)
    extras.lines +=
        fmt::format("Cells that reach no outlet, left unchanged: {}\n", report.cells_unreached);
  if (options.epsilon > 0) extras.lines += "With an epsilon, the host does the filling.\n";
  return command.deliver(result, extras);
}

}  // namespace computectl
