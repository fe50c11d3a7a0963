// What a raster knows about its cells, apart from their values.
#pragma once

#include <array>
#include <cmath>
#include <libcompute/compute.hpp>
#include <optional>

namespace computectl {

struct Georeferencing {
  // GDAL's affine transform t. The corner of a cell is at
  // x = t[0] + column t[1] + row t[2], y = t[3] + column t[4] + row t[5].
  std::optional<std::array<double, 6>> transform;
  std::string crs;            // As WKT, or empty.
  std::string area_or_point;  // GeoTIFF's word for what a cell's value describes, or empty.

  // In the square of the map's unit; 1 without a transform.
  [[nodiscard]] double cell_area() const {
    if (!transform) return 1;
    return std::abs((*transform)[1] * (*transform)[5] - (*transform)[2] * (*transform)[4]);
  }

  // For a grid whose first cell is this one's cell (row, column).
  void move_origin(double row, double column) {
    if (!transform) return;
    std::array<double, 6>& t = *transform;
    t[0] += column * t[1] + row * t[2];
    t[3] += column * t[4] + row * t[5];
  }
};

struct Metadata {
  std::optional<double> nodata;
  Georeferencing georeferencing;  // Empty for anything but a raster.
};

}  // namespace computectl
