// Where a raster's cells lie, and how large they are.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "formats/raster/metadata.hpp"
#include "formats/raster/raster_module.hpp"

namespace computectl {
namespace {

using Transform = std::array<double, 6>;

// The area between the equator and a latitude, for one radian of longitude.
double zone_area(const Globe& globe, double latitude) {
  constexpr double pole = std::numbers::pi / 2;
  const double sine = std::sin(std::clamp(latitude * globe.radians_per_unit, -pole, pole));
  const double square = globe.flattening * (2 - globe.flattening);  // Of the eccentricity.
  const double e = std::sqrt(square);
  const double arc = e > 0 ? std::atanh(e * sine) / e : sine;
  return globe.radius * globe.radius * (1 - square) / 2 * (sine / (1 - square * sine * sine) + arc);
}

bool coincide(const Transform& a, const Transform& b, double rows, double columns) {
  const double slack = 1e-3 * std::min(std::hypot(a[1], a[4]), std::hypot(a[2], a[5]));
  for (const double row : {0.0, rows}) {
    for (const double column : {0.0, columns}) {
      const auto apart = [&](int n) {
        return a[n] - b[n] + column * (a[n + 1] - b[n + 1]) + row * (a[n + 2] - b[n + 2]);
      };
      if (std::hypot(apart(0), apart(3)) > slack) return false;
    }
  }
  return true;
}

std::string placement(const Place& place) {
  if (!place.transform) return fmt::format("{} control points", place.control_points.size());
  const Transform& t = *place.transform;
  return fmt::format(
      "cells of {} by {}{} from ({}, {})", t[1], t[5],
      t[2] != 0 || t[4] != 0 ? fmt::format(", skewed by {} and {},", t[2], t[4]) : "", t[0], t[3]);
}

// WKT starts with the kind of system and its name: PROJCRS["WGS 84 / UTM zone 33N",
std::string name_in(const std::string& wkt) {
  const size_t start = wkt.find('"') + 1;
  return wkt.substr(start, wkt.find('"', start) - start);
}

}  // namespace

double Place::cell_area(double row, double column) const {
  if (!transform) return 1;
  const Transform& t = *transform;
  const double on_map = std::abs(t[1] * t[5] - t[2] * t[4]);
  if (!globe || on_map == 0) return on_map;
  const double latitude = t[3] + (column + 0.5) * t[4] + (row + 0.5) * t[5];
  const double height = std::hypot(t[4], t[5]);
  return on_map / height * globe->radians_per_unit *
         (zone_area(*globe, latitude + height / 2) - zone_area(*globe, latitude - height / 2));
}

std::array<double, 2> Place::cell_size(double row) const {
  if (!transform) return {1, 1};
  const Transform& t = *transform;
  if (!globe) return {std::hypot(t[1], t[4]), std::hypot(t[2], t[5])};
  const double latitude = (t[3] + (row + 0.5) * t[5]) * globe->radians_per_unit;
  const double square = globe->flattening * (2 - globe->flattening);  // Of the eccentricity.
  const double w = 1 - square * std::pow(std::sin(latitude), 2);
  const double scale = globe->radius * globe->radians_per_unit / std::sqrt(w);
  const double east = scale * std::max(std::abs(std::cos(latitude)), 1e-9);
  const double north = scale * (1 - square) / w;
  // As floats, so that the last bit of this machine's sine does not count.
  return {static_cast<float>(std::hypot(east * t[1], north * t[4])),
          static_cast<float>(std::hypot(east * t[2], north * t[5]))};
}

std::optional<std::array<double, 2>> Place::cell_at(double x, double y) const {
  const Transform t = transform.value_or(Transform{0, 1, 0, 0, 0, 1});
  const double area = t[1] * t[5] - t[2] * t[4];
  if (area == 0) return std::nullopt;
  return std::array{(t[1] * (y - t[3]) - t[4] * (x - t[0])) / area,
                    (t[5] * (x - t[0]) - t[2] * (y - t[3])) / area};
}

void Place::move_origin(double row, double column) {
  for (ControlPoint& point : control_points) {
    point.row -= row;
    point.column -= column;
  }
  if (!transform) return;
  Transform& t = *transform;
  t[0] += column * t[1] + row * t[2];
  t[3] += column * t[4] + row * t[5];
}

std::optional<std::string> place_difference(const Place& a, const Place& b, const Shape& shape) {
  if (!a.crs.empty() && !b.crs.empty() && !raster_module("a raster").same_crs(a.crs, b.crs)) {
    return fmt::format("the coordinate systems differ: {} and {}", name_in(a.crs), name_in(b.crs));
  }
  if (!a.is_known() || !b.is_known()) return std::nullopt;
  const bool same = a.transform && b.transform
                        ? coincide(*a.transform, *b.transform, static_cast<double>(shape.end()[-2]),
                                   static_cast<double>(shape.back()))
                        : a.control_points == b.control_points;
  if (same) return std::nullopt;
  return fmt::format("the places differ: {}, and {}", placement(a), placement(b));
}

}  // namespace computectl
