// What a raster knows about its cells, apart from their values.
#pragma once

#include <array>
#include <map>

#include "formats/base/cells.hpp"

namespace computectl {

struct ControlPoint {
  double row, column, x, y, z;

  bool operator==(const ControlPoint&) const = default;
};

// The ellipsoid of a map whose x and y are longitude and latitude.
struct Globe {
  double radius;  // At the equator, in metres.
  double flattening;
  double radians_per_unit;
};

struct Place {
  // GDAL's affine transform t. The corner of a cell is at
  // x = t[0] + column t[1] + row t[2], y = t[3] + column t[4] + row t[5].
  std::optional<std::array<double, 6>> transform;
  std::vector<ControlPoint> control_points;  // Only where there is no transform.
  std::string crs;                           // As WKT, or empty.
  std::string area_or_point;                 // GeoTIFF's word for what a value describes, or empty.
  std::optional<Globe> globe;

  [[nodiscard]] bool is_known() const { return transform || !control_points.empty(); }

  // In square metres on a globe, else in the square of the map's unit; 1 without a transform.
  [[nodiscard]] double cell_area(double row, double column) const;

  // The width and height of a row's cells: in metres on a globe, else in the map's unit.
  [[nodiscard]] std::array<double, 2> cell_size(double row) const;
  // The row and column, with fractions, of a point on the map. Nothing if the transform has no
  // inverse.
  [[nodiscard]] std::optional<std::array<double, 2>> cell_at(double x, double y) const;

  // For a grid whose first cell is this one's cell (row, column).
  void move_origin(double row, double column);
};

// How two rasters of this shape are placed differently, or nothing. What either leaves unsaid is
// no difference, nor is a thousandth of a cell, which headers in text lose by rounding.
std::optional<std::string> place_difference(const Place& a, const Place& b, const Shape& shape);

// GDAL's metadata, each as NAME=VALUE.
using Items = std::vector<std::string>;

// A band's values are its stored numbers times the scale, plus the offset.
struct Packing {
  double scale = 1;
  double offset = 0;

  bool operator==(const Packing&) const = default;
};

struct Band {
  std::string unit;
  std::string description;
  Items items;
};

// Only a TIFF stack has more than one.
struct Page {
  Items items;
  std::vector<Band> bands;
  bool is_rgb = false;  // Its first three bands are colours.
};

struct Metadata {
  std::optional<double> nodata;
  // These two are empty for anything but a raster.
  Place place;
  std::vector<Page> pages;

  [[nodiscard]] std::string unit() const { return pages.empty() ? "" : pages[0].bands.at(0).unit; }
};

// The files beside a raster, by what follows its stem, with * for its extension: ".prj",
// "*.aux.xml".
using Sidecars = std::map<std::string, std::string>;

}  // namespace computectl
