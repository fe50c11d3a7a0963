// What a raster knows about its cells, apart from their values.
#pragma once

#include <map>

#include "formats/raster/place.hpp"

namespace computectl {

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
