// From a file's name to GDAL's datasets: which format it is in, which files it has, and which of
// its pages, variables or bands are meant.
#include <cpl_conv.h>
#include <fmt/ranges.h>

#include <cinttypes>
#include <filesystem>
#include <set>

#include "common/errors.hpp"
#include "formats/base/numbers.hpp"
#include "formats/raster/gdal/gdal.hpp"

namespace computectl::gdal {
namespace {

namespace fs = std::filesystem;

// GDAL gives meanings to prefixes such as /vsizip/ and GTIFF_DIR:, but none to this one.
std::string plain_name(const std::string& path) { return "/." + fs::absolute(path).string(); }

// XYZ takes a table for a raster, and text_grid.hpp reads the others.
CPLStringList top_level_drivers() {
  const std::set<std::string> left_out{"XYZ", "AAIGrid", "GRASSASCIIGrid", "GSAG"};
  CPLStringList names;
  for (int index = 0; index < GDALGetDriverCount(); ++index) {
    const char* name = GDALGetDriverShortName(GDALGetDriver(index));
    if (!left_out.contains(name)) names.AddString(name);
  }
  return names;
}

// Tells of every file that a dataset reads, through any depth of VRTs, and refuses those that GDAL
// would make up for with zeros.
void survey(GDALDatasetH dataset, const RasterRequest& request, std::set<std::string>& seen) {
  if (is_truncated(dataset)) {
    reject("{} is damaged or truncated: {} is shorter than its header says", request.path,
           CPLGetFilename(GDALGetDescription(dataset)));
  }
  for (const std::string& file : items_in(CPLStringList(GDALGetFileList(dataset)).List())) {
    if (file.find("://") != std::string::npos) {
      reject("{} has the source {}; computectl never uses the network, so use a copy on disk",
             request.path, file);
    }
    const std::string path = fs::path(file).lexically_normal();
    if (!seen.insert(path).second) continue;
    request.on_file(file.starts_with("/./") ? file.substr(2) : file);
    if (driver_of(dataset) != "VRT") continue;
    const Handle source(GDALOpenEx(file.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr));
    if (source) survey(source.get(), request, seen);
  }
}

// A table can lie beside the header of a raster with the same stem.
Handle open_text(const std::string& name, const RasterRequest& request, CSLConstList drivers) {
  const std::array<const char*, 2> alone{CPLGetFilename(name.c_str())};
  if (GDALIdentifyDriverEx(name.c_str(), GDAL_OF_RASTER, drivers, alone.data()) != nullptr) {
    return open(name, request.path);
  }
  Handle dataset(GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers, nullptr, nullptr));
  take_failure();
  if (dataset && spare_bytes(dataset.get()).value_or(0) != 0) dataset.reset();
  return dataset;
}

Items subdatasets_of(GDALDatasetH dataset) {
  Items names;
  CSLConstList list = GDALGetMetadata(dataset, "SUBDATASETS");
  while (const char* name =
             CSLFetchNameValue(list, fmt::format("SUBDATASET_{}_NAME", names.size() + 1).c_str())) {
    names.emplace_back(name);
  }
  return names;
}

// NETCDF:"dem.nc":height is chosen as height, and GTIFF_DIR:2:stack.tif as 2.
std::string part_name(const Items& subdatasets, size_t index) {
  const std::string& name = subdatasets[index];
  const std::string last = name.substr(name.rfind(':') + 1);
  const size_t start = last.find_first_not_of('/');
  const bool names_file = last.starts_with("/./") || start == std::string::npos;
  return names_file || parse_integer(last) ? std::to_string(index + 1) : last.substr(start);
}

Selection select_subdataset(const Items& subdatasets, const RasterRequest& request) {
  Items parts;
  for (size_t index = 0; index < subdatasets.size(); ++index) {
    parts.push_back(part_name(subdatasets, index));
    if (request.part == parts.back() || request.part == std::to_string(index + 1) ||
        (request.part.empty() && subdatasets.size() == 1)) {
      return {{subdatasets[index]}};
    }
  }
  const size_t count = parts.size();
  parts.resize(std::min<size_t>(count, 20));
  reject("{0} has {1} rasters ({2}{3}); choose one, as in '{0}:{4}'", request.path, count,
         fmt::join(parts, ", "), count > parts.size() ? ", ..." : "", parts[0]);
}

// ImageJ and tifffile can store a stack behind a single page, and describe it there.
void require_all_pages(GDALDatasetH dataset, const std::string& path) {
  const char* item = GDALGetMetadataItem(dataset, "TIFFTAG_IMAGEDESCRIPTION", nullptr);
  const std::string text = item != nullptr ? item : "";
  int64_t images = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  if (text.starts_with("ImageJ=")) {
    std::sscanf(text.c_str() + std::min(text.find("\nimages="), text.size()), " images=%" SCNd64,
                &images);
  } else {
    std::sscanf(text.c_str(), "{\"shape\": [%" SCNd64 ", %" SCNd64 ", %" SCNd64, &images, &rows,
                &columns);
    if (rows != GDALGetRasterYSize(dataset) || columns != GDALGetRasterXSize(dataset)) return;
  }
  if (images <= GDALGetRasterCount(dataset)) return;
  reject(
      "{0} describes a stack of {1} images, but has one page; save it with a page for each or as "
      ".npy, or read that one page as '{0}:1'",
      path, images);
}

// GDAL turns a NetCDF variable upside down even if it finds no coordinates to say which way is up.
// That is right only for the files that GDAL wrote so.
bool is_turned_for_nothing(GDALDatasetH dataset) {
  std::array<double, 6> transform{};
  return driver_of(dataset) == "netCDF" && GDALGetRasterCount(dataset) > 0 &&
         GDALGetGeoTransform(dataset, transform.data()) != CE_None &&
         GDALGetMetadataItem(dataset, "NC_GLOBAL#GDAL", nullptr) == nullptr;
}

}  // namespace

std::string driver_of(GDALDatasetH dataset) {
  return GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
}

void require_sound(const std::string& path) {
  const std::string failure = take_failure();
  if (failure.empty()) return;
  reject("{} is damaged or truncated, or needs a file that is not on this disk; GDAL says: {}",
         path, failure);
}

Handle open(const std::string& name, const std::string& path) {
  const auto attempt = [&] {
    return Handle(GDALOpenEx(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, nullptr, nullptr,
                             nullptr));
  };
  Handle dataset = attempt();
  if (dataset && is_turned_for_nothing(dataset.get())) {
    const CPLConfigOptionSetter as_stored("GDAL_NETCDF_BOTTOMUP", "NO", false);
    dataset = attempt();
  }
  require_sound(path);
  if (!dataset) reject("{} is damaged or truncated", path);
  return dataset;
}

Selection select(const RasterRequest& request) {
  const std::string name = plain_name(request.path);
  const CPLStringList drivers = top_level_drivers();
  const Handle dataset =
      request.is_text
          ? open_text(name, request, drivers.List())
          : Handle(GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers.List(), nullptr, nullptr));
  const Items subdatasets = dataset ? subdatasets_of(dataset.get()) : Items();
  require_sound(request.path);
  if (!dataset) return {};
  std::set<std::string> seen{fs::path(name).lexically_normal()};
  survey(dataset.get(), request, seen);
  take_failure();  // Not every file of a dataset is a raster.

  const int bands = GDALGetRasterCount(dataset.get());
  if (driver_of(dataset.get()) == "GTiff" && request.part.empty()) {
    if (subdatasets.size() < 2) require_all_pages(dataset.get(), request.path);
    return {subdatasets.size() > 1 ? subdatasets : Items{name}};
  }
  if (subdatasets.size() > (bands > 0 ? 1 : 0)) return select_subdataset(subdatasets, request);
  if (request.part.empty()) return {{name}};
  const int64_t band = parse_integer(request.part).value_or(0);
  if (band < 1 || band > bands) {
    reject("{} has no band {}; its bands are 1 to {}", request.path, request.part, bands);
  }
  return {{name}, static_cast<int>(band)};
}

}  // namespace computectl::gdal
