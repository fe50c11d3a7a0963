// GDAL writes to memory or a scratch folder, and OutputGroup to the disk, so that a raster too
// appears whole or not at all.
#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/spool.hpp"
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
CPLStringList creation_options(compute_dtype dtype, const Items& given, bool is_rgb = false) {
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
  by_default("PHOTOMETRIC", is_rgb ? "RGB" : "MINISBLACK");
  if (dtype == COMPUTE_INT8 && band_type(dtype) == GDT_Byte) by_default("PIXELTYPE", "SIGNEDBYTE");
  return options;
}

// `shape` is of bands, rows and columns.
Handle create(const std::string& name, std::array<int, 3> shape, GDALDataType type,
              CPLStringList& options, bool has_given_options, const std::string& path) {
  take_warning();
  Handle dataset(GDALCreate(GDALGetDriverByName("GTiff"), name.c_str(), shape[2], shape[1],
                            shape[0], type, options.List()));
  check(dataset ? CE_None : CE_Failure, path);
  if (const std::string warning = take_warning(); has_given_options && !warning.empty())
    reject("cannot write {} with these --co options; GDAL says: {}", path, warning);
  return dataset;
}

void set_map(GDALDatasetH dataset, const Metadata& metadata, const std::string& path) {
  set_place(dataset, metadata.place, path);
  for (int n = 1; n <= GDALGetRasterCount(dataset) && metadata.nodata; ++n)
    check(set_nodata(GDALGetRasterBand(dataset, n), *metadata.nodata), path);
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
  const Page* const first = metadata.pages.empty() ? nullptr : metadata.pages.data();
  CPLStringList all_options =
      creation_options(array.dtype(), options,
                       first != nullptr && first->is_rgb && std::ssize(first->bands) == bands);
  // GDAL judges the size by the first page alone.
  if (shape[0] > 1 && array.bytes() > INT32_MAX) all_options.SetNameValue("BIGTIFF", "YES");
  take_failure();
  for (int64_t page = 0; page < shape[0]; ++page) {
    if (page == 1) all_options.SetNameValue("APPEND_SUBDATASET", "YES");
    Handle dataset = create(MemoryFolder::path("x.tif"), {bands, rows, columns}, type, all_options,
                            !options.empty(), path);
    if (!metadata.pages.empty())
      set_page(dataset.get(), metadata.pages[shape[0] == std::ssize(metadata.pages) ? page : 0],
               page * bands);
    set_map(dataset.get(), metadata, path);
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

Sidecars geotiff_in_strips(const Array& mapped, const Metadata& metadata, const Items& options,
                           const std::string& path, int64_t strip_bytes,
                           const std::string& folder) {
  const auto rows = static_cast<int>(mapped.shape()[0]);
  const auto columns = static_cast<int>(mapped.shape()[1]);
  const Shape steps = steps_of(mapped);
  const int64_t item = compute_dtype_size(mapped.dtype());
  const GDALDataType type = band_type(mapped.dtype());
  CPLStringList all_options = creation_options(mapped.dtype(), options);
  take_failure();
  Handle dataset =
      create(folder + "/x.tif", {1, rows, columns}, type, all_options, !options.empty(), path);
  if (!metadata.pages.empty()) set_page(dataset.get(), metadata.pages[0]);
  set_map(dataset.get(), metadata, path);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const auto step = static_cast<int>(strip_rows(band, strip_bytes, true));
  for (int first = 0, count = 0; first < rows; first += count) {
    count = std::min(step, rows - first);
    check(GDALRasterIOEx(band, GF_Write, 0, first, columns, count,
                         &mapped.memory()[first * steps[0] * item], columns, count, type,
                         steps[1] * item, steps[0] * item, nullptr),
          path);
    check(GDALFlushRasterCache(band), path);
    release_pages(mapped);
  }
  dataset.reset();
  check(CE_None, path);
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename() != "x.tif")
      files[entry.path().filename()] = InputFile(entry.path()).bytes();
  }
  return sidecars_among(std::move(files), "x.tif");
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
