// The commands stencil and fill, whose grids can have missing cells.
#include <cmath>

#include "commands/delivery.hpp"
#include "files/cells.hpp"
#include "files/dataset.hpp"
#include "files/numbers.hpp"

namespace computectl {
namespace {

using libcompute::Array;

std::optional<double> number_in(const std::optional<std::string>& text, const char* option) {
  const std::optional<double> number = text ? parse_real(*text) : std::nullopt;
  if (text && !number) reject("{} is '{}'; it must be a number", option, *text);
  return number;
}

// NaN finds NaN.
void replace_cells(const Array& array, double marker, double replacement) {
  const std::optional<double> wanted = as_cell(marker, array.dtype());
  visit_cells(array, [&]<class T>(std::span<T> cells) {
    if constexpr (std::is_arithmetic_v<T>) {
      for (T& cell : cells) {
        if (std::isnan(marker) ? std::isnan(cell) : cell == wanted)
          cell = static_cast<T>(replacement);
      }
    }
  });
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

// A marker travels as a float64, and one that was rounded on the way would mark other cells.
void require_exact(const std::string& text, double marker) {
  if (std::abs(marker) >= 0x1p53 && fmt::format("{:.0f}", marker) != text) {
    reject(
        "--nodata is {}, and a marker that large must be a whole number that float64 holds "
        "exactly; "
        "give the missing cells another value",
        text);
  }
}

Dataset read_grid(const std::string& path, const std::optional<std::string>& nodata,
                  Delivery& delivery) {
  const std::optional<double> marker = number_in(nodata, "--nodata");
  Dataset grid = delivery.read(path);
  if (marker && is_integer(grid.array.dtype())) require_exact(*nodata, *marker);
  if (marker) grid.mark_missing(*marker);
  delivery.output().require_fits(grid.array.shape(), false, grid.metadata);
  return grid;
}

// A raster mask often has nodata where it means "no".
std::optional<Dataset> read_mask(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  Dataset mask = read_dataset(*path);
  if (const auto marker = mask.metadata.nodata) replace_cells(mask.array, *marker, 0);
  return mask;
}

// The grid's marker serves for the depths too, unless it could be a depth.
Metadata for_depths(Metadata metadata) {
  if (metadata.nodata && *metadata.nodata >= 0) metadata.nodata = -9999;
  return metadata;
}

libcompute::Call with_depth_marker(libcompute::Call call, std::optional<double> marker) {
  if (!call.sink || !marker) return call;
  call.sink = [sink = call.sink, marker](libcompute::Piece piece) {
    if (piece.array != COMPUTE_PIECE_OF_DEPTH) return sink(piece);
    const auto* first = static_cast<const double*>(piece.values.data);
    std::vector<double> depths(first, first + libcompute::View(piece.values).count());
    std::ranges::replace_if(
        depths, [](double depth) { return std::isnan(depth); }, *marker);
    piece.values.data = depths.data();
    sink(piece);
  };
  return call;
}

}  // namespace

ExitStatus run_stencil(const Common& common, const StencilArguments& arguments) {
  libcompute::StencilOptions options = arguments.options;
  if (arguments.size) options.window = window_in(*arguments.size);
  if (arguments.value && options.edge != libcompute::Edge::constant)
    reject("--value needs --edge constant");
  options.edge_value = number_in(arguments.value, "--value").value_or(0);
  Delivery delivery(common, "stencil", arguments.output);
  const Dataset grid = read_grid(arguments.grid, arguments.nodata, delivery);
  options.nodata = grid.metadata.nodata;
  // The marker may have been rounded to the grid's type.
  if (arguments.value && options.edge_value == number_in(arguments.nodata, "--nodata"))
    options.edge_value = *options.nodata;
  const std::optional<Dataset> footprint = read_mask(arguments.footprint);
  if (footprint) options.footprint = footprint->view();
  const auto stencil = [&](const libcompute::Call& call) {
    return libcompute::stencil(call, grid.view(), options);
  };
  return delivery.deliver(delivery.run(stencil), {grid.metadata});
}

ExitStatus run_fill(const Common& common, const FillArguments& arguments) {
  libcompute::FillOptions options = arguments.options;
  options.epsilon = number_in(arguments.epsilon, "--epsilon").value_or(0);
  Delivery delivery(common, "fill", arguments.output, arguments.depth);
  if (arguments.depth &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(*arguments.depth)) ==
          std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.output))) {
    reject("--depth and --output both name {}", arguments.output);
  }
  const Dataset grid = read_grid(arguments.grid, arguments.nodata, delivery);
  options.nodata = grid.metadata.nodata;
  const std::optional<Dataset> outlets = read_mask(arguments.outlets);
  if (outlets) options.outlets = outlets->view();
  const libcompute::View like(COMPUTE_FLOAT64, grid.array.shape(), grid.array.order());
  const bool holds_depths = arguments.depth && !delivery.streams();
  const Array depths =
      holds_depths ? Array(like.dtype(), like.shape(), grid.array.order()) : Array(like, nullptr);
  const Metadata depth_metadata = for_depths(grid.metadata);
  if (arguments.depth) options.depth = depths;

  const libcompute::Result result = delivery.run([&](const libcompute::Call& call) {
    return libcompute::fill(with_depth_marker(call, depth_metadata.nodata), grid.view(), options);
  });
  const libcompute::Report& report = result.report;
  const Georeferencing& place = grid.metadata.georeferencing;
  const double volume = report.volume * place.cell_area();
  Extras extras{grid.metadata,
                {{"cells_raised", report.cells_raised},
                 {"greatest_depth", report.greatest_depth},
                 {"volume", volume},
                 {"cell_area", place.cell_area()},
                 {"cells_unreached", report.cells_unreached}},
                fmt::format("Cells raised: {}, by up to {:g}; volume {:g} (height x {})\n",
                            report.cells_raised, report.greatest_depth, volume,
                            place.transform ? "square map units" : "cells")};
  if (report.cells_unreached > 0)
    extras.lines +=
        fmt::format("Cells that reach no outlet, left unchanged: {}\n", report.cells_unreached);
  if (options.epsilon > 0) extras.lines += "With an epsilon, the host does the filling.\n";
  if (holds_depths) {
    if (depth_metadata.nodata) replace_cells(depths, NAN, *depth_metadata.nodata);
    // A single row or column is in both orders, and its file names that of the result.
    const Array named({like.dtype(), like.shape(), result.order()},
                      {depths.raw().data, [](void*) {}});
    delivery.depth_output().add_to(delivery.group(), named, depth_metadata);
  }
  return delivery.deliver(result, extras);
}

}  // namespace computectl
