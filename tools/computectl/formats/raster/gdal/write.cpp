// GDAL writes to memory, and OutputGroup to the disk, so that a raster too appears whole or not at
// all.
#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/raster/gdal/gdal.hpp"

namespace computectl::gdal {
namespace {

void check(CPLErr status, const std::string& path) {
  const std::string failure = take_failure();
  if (status != CE_None || !failure.empty())
    reject("cannot write {}; GDAL says: {}", path, failure);
}

CPLErr set_nodata(GDALRasterBandH band, double nodata) {
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64: return GDALSetRasterNoDataValueAsInt64(band, static_cast<int64_t>(nodata));
    case GDT_UInt64: return GDALSetRasterNoDataValueAsUInt64(band, static_cast<uint64_t>(nodata));
    default: return GDALSetRasterNoDataValue(band, nodata);
  }
}

void set_place(GDALDatasetH dataset, Place place, const std::string& path) {
  if (!place.area_or_point.empty()) {
    GDALSetMetadataItem(dataset, GDALMD_AREA_OR_POINT, place.area_or_point.c_str(), nullptr);
  }
  if (place.transform) check(GDALSetGeoTransform(dataset, place.transform->data()), path);
  std::string unnamed;
  std::vector<GDAL_GCP> points;
  for (const ControlPoint& p : place.control_points) {
    points.push_back({unnamed.data(), unnamed.data(), p.column, p.row, p.x, p.y, p.z});
  }
  if (!points.empty()) {
    check(GDALSetGCPs(dataset, static_cast<int>(points.size()), points.data(), place.crs.c_str()),
          path);
  } else if (!place.crs.empty()) {
    check(GDALSetProjection(dataset, place.crs.c_str()), path);
  }
}

void set_items(GDALMajorObjectH object, const Items& items) {
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) continue;
    GDALSetMetadataItem(object, item.substr(0, equals).c_str(), item.c_str() + equals + 1, nullptr);
  }
}

void set_page(GDALDatasetH dataset, const Page& page, int64_t first_band = 0) {
  set_items(dataset, page.items);
  for (int n = 0; n < GDALGetRasterCount(dataset); ++n) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, n + 1);
    const Band& own = page.bands[(first_band + n) % page.bands.size()];
    if (!own.unit.empty()) GDALSetRasterUnitType(band, own.unit.c_str());
    if (!own.description.empty()) GDALSetDescription(band, own.description.c_str());
    set_items(band, own.items);
  }
}

// Deflate is the lossless method that every reader has; many lack the predictor for floats. Three
// or four bands of bytes would otherwise be colours, and the fourth a mask.
CPLStringList creation_options(compute_dtype dtype, const Items& given) {
  CPLStringList options = list_of(given);
  const auto by_default = [&](const char* name, const char* value) {
    if (options.FetchNameValue(name) == nullptr) options.SetNameValue(name, value);
  };
  if (options.FetchNameValue("COMPRESS") == nullptr) {
    by_default("COMPRESS", "DEFLATE");
    by_default("ZLEVEL", "1");
    const bool whole_bytes = options.FetchNameValue("NBITS") == nullptr;
    if (is_integer(dtype) && compute_dtype_size(dtype) < 8 && whole_bytes)
      by_default("PREDICTOR", "2");
  }
  by_default("NUM_THREADS", "ALL_CPUS");
  by_default("BIGTIFF", "IF_SAFER");
  by_default("INTERLEAVE", "BAND");
  by_default("PHOTOMETRIC", "MINISBLACK");
  if (dtype == COMPUTE_INT8 && band_type(dtype) == GDT_Byte) by_default("PIXELTYPE", "SIGNEDBYTE");
  return options;
}

// The files in memory beside the raster `name`, which is x and an extension.
Sidecars sidecars_among(std::map<std::string, std::string> files, const std::string& name) {
  files.erase(name);
  Sidecars sidecars;
  for (auto& [file, bytes] : files) {
    sidecars[file.starts_with(name) ? fmt::format("*{}", file.substr(name.size()))
                                    : file.substr(1)] = std::move(bytes);
  }
  return sidecars;
}

}  // namespace

void require_options(const Items& options) {
  for (const std::string& option : options) {
    take_warning();
    if (option.find('=') == std::string::npos) {
      reject("--co is '{}'; it must be NAME=VALUE, as in COMPRESS=LZW", option);
    }
    if (GDALValidateCreationOptions(GDALGetDriverByName("GTiff"), list_of({option}).List()) == 0) {
      reject("--co is '{}'; GDAL says: {}", option, take_warning());
    }
  }
}

GeotiffBytes geotiff(const Array& array, const Metadata& metadata, const Items& options,
                     const std::string& path) {
  // As pages, bands, rows and columns.
  Shape shape = array.shape();
  Shape steps = steps_of(array);
  const bool only_pages = shape.size() == 3 && metadata.pages.size() > 1;
  for (const int added = only_pages ? 1 : 0; shape.size() < 4;) {
    shape.insert(shape.begin() + added, 1);
    steps.insert(steps.begin() + added, 0);
  }
  const auto bands = static_cast<int>(shape[1]);
  const auto rows = static_cast<int>(shape[2]);
  const auto columns = static_cast<int>(shape[3]);
  const int64_t item = compute_dtype_size(array.dtype());
  const GDALDataType type = band_type(array.dtype());

  const MemoryFolder folder;
  CPLStringList all_options = creation_options(array.dtype(), options);
  // GDAL judges the size by the first page alone.
  if (shape[0] > 1 && array.bytes() > INT32_MAX) all_options.SetNameValue("BIGTIFF", "YES");
  take_failure();
  for (int64_t page = 0; page < shape[0]; ++page) {
    if (page == 1) all_options.SetNameValue("APPEND_SUBDATASET", "YES");
    take_warning();
    Handle dataset(GDALCreate(GDALGetDriverByName("GTiff"), MemoryFolder::path("x.tif").c_str(),
                              columns, rows, bands, type, all_options.List()));
    check(dataset ? CE_None : CE_Failure, path);
    if (const std::string warning = take_warning(); !options.empty() && !warning.empty()) {
      reject("cannot write {} with these --co options; GDAL says: {}", path, warning);
    }
    if (!metadata.pages.empty())
      set_page(dataset.get(), metadata.pages[shape[0] == std::ssize(metadata.pages) ? page : 0],
               page * bands);
    set_place(dataset.get(), metadata.place, path);
    for (int n = 1; n <= bands && metadata.nodata; ++n) {
      check(set_nodata(GDALGetRasterBand(dataset.get(), n), *metadata.nodata), path);
    }
    check(
        GDALDatasetRasterIOEx(dataset.get(), GF_Write, 0, 0, columns, rows,
                              &array.memory()[page * steps[0] * item], columns, rows, type, bands,
                              nullptr, steps[3] * item, steps[2] * item, steps[1] * item, nullptr),
        path);
    dataset.reset();
    check(CE_None, path);
  }
  std::map<std::string, std::string> files = MemoryFolder::take_all();
  std::string tiff = std::move(files["x.tif"]);
  return {std::move(tiff), sidecars_among(std::move(files), "x.tif")};
}

// GDAL writes the metadata as the sidecar of a grid of one cell.
Sidecars ascii_sidecars(const Metadata& metadata, const std::string& path) {
  const MemoryFolder folder;
  take_failure();
  MemoryFolder::write("x.asc", "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n");
  set_page(open(MemoryFolder::path("x.asc"), path).get(), metadata.pages[0]);
  Sidecars sidecars = sidecars_among(MemoryFolder::take_all(), "x.asc");
  if (!metadata.place.crs.empty() && (sidecars[".prj"] = esri_wkt(metadata.place.crs)).empty()) {
    reject("cannot write {}: a .prj file cannot hold its coordinate system; use .tif", path);
  }
  return sidecars;
}

}  // namespace computectl::gdal
