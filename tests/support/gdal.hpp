// GDAL's own programs, as an independent reader and writer of rasters.
#pragma once

#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace tests {

// Runs in the folder, requires success, and gives what was printed.
inline std::string run_gdal(const Folder& folder, const std::string& command) {
  const Folder logs;
  const std::string line = fmt::format("cd '{}' && {} >'{}' 2>'{}'", folder.path(""), command,
                                       logs.path("out"), logs.path("err"));
  const int status = std::system(line.c_str());
  REQUIRE_MESSAGE(status == 0, command << " (from the package gdal-bin)\n" << logs.read("err"));
  return logs.read("out");
}

// What gdalinfo says of a raster's place, type and nodata value.
inline nlohmann::json gdal_facts(const Folder& folder, const std::string& name) {
  auto info = nlohmann::json::parse(run_gdal(folder, "gdalinfo -json '" + name + "'"));
  return {{"size", info["size"]},
          {"transform", info["geoTransform"]},
          {"crs", info["coordinateSystem"]["wkt"]},
          {"type", info["bands"][0]["type"]},
          {"nodata", info["bands"][0]["noDataValue"]}};
}

}  // namespace tests
