#include "workloads/depths.hpp"

#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"

namespace computectl {

using libcompute::Array;

Depths::Depths(const Dataset& grid, const FillArguments& arguments, WorkloadCommand& command)
    : delivery_(command),
      has_file_(arguments.depth),
      metadata_{grid.metadata.nodata, grid.metadata.place} {
  if (!grid.metadata.pages.empty()) metadata_.pages = {{.bands = {{.unit = grid.metadata.unit()}}}};
  // The grid's marker serves for the depths too, unless it could be a depth.
  if (metadata_.nodata && *metadata_.nodata >= 0) metadata_.nodata = -9999;
  if (arguments.nodata && !command.depth_output().is_raster()) marker_ = metadata_.nodata;
  if (has_file_) command.depth_output().require_fits(grid.array.shape(), false, metadata_);
  if (!has_file_ && !metadata_.place.globe) return;
  const libcompute::View like(COMPUTE_FLOAT64, grid.array.shape(), grid.array.order());
  array_ = command.streams() ? Array(like, nullptr)
                             : Array(like.dtype(), like.shape(), grid.array.order());
}

void Depths::take(const Array& depths, int64_t first_row, int64_t first_column) {
  const Place& place = metadata_.place;
  const libcompute::Shape shape = depths.shape();
  const libcompute::Shape steps = steps_of(depths);
  const std::span<double> values = depths.values<double>();
  for (int64_t row = 0; place.globe && row < shape[0]; ++row) {
    const auto area_at = [&](int64_t column) {
      return place.cell_area(static_cast<double>(first_row + row),
                             static_cast<double>(first_column + column));
    };
    const bool is_skewed = (*place.transform)[4] != 0;
    const double area = area_at(0);
    for (int64_t column = 0; column < shape[1]; ++column) {
      const double depth = values[row * steps[0] + column * steps[1]];
      if (depth > 0) volume_ += depth * (is_skewed ? area_at(column) : area);
    }
  }
  if (marker_) set_missing(depths, validity_of(depths, std::nullopt), *marker_);
}

libcompute::Call Depths::watching(libcompute::Call call) {
  if (!call.sink || (!marker_ && !metadata_.place.globe)) return call;
  call.sink = [this, sink = call.sink](libcompute::Piece piece) {
    if (piece.array != COMPUTE_PIECE_OF_DEPTH) return sink(piece);
    const Array own(COMPUTE_FLOAT64, libcompute::View(piece.values).shape(),
                    static_cast<libcompute::Order>(piece.values.order));
    std::copy_n(static_cast<const std::byte*>(piece.values.data), own.bytes(), own.memory().data());
    take(own, piece.corner[0], piece.corner[1]);
    piece.values.data = own.raw().data;
    if (has_file_) sink(piece);
  };
  return call;
}

Volume Depths::complete(const libcompute::Result& result) {
  const libcompute::Shape shape = result.shape();
  if (array_ && !delivery_.streams()) {
    take(*array_, 0, 0);
    // A single row or column is in both orders, and its file names that of the result.
    const Array named({COMPUTE_FLOAT64, shape, result.order()}, {array_->raw().data, [](void*) {}});
    if (has_file_) delivery_.depth_output().add_to(delivery_.group(), named, metadata_);
  }
  const Place& place = metadata_.place;
  const double area =
      place.cell_area(static_cast<double>(shape[0] - 1) / 2, static_cast<double>(shape[1] - 1) / 2);
  if (place.globe) return {static_cast<double>(volume_), area, "square metres"};
  return {result.report.volume * area, area, place.transform ? "square map units" : "cells"};
}

}  // namespace computectl
