#include <cpl_conv.h>
#include <ogr_srs_api.h>

#include <filesystem>

#include "errors.hpp"
#include "files/limits.hpp"
#include "raster/gdal.hpp"

namespace computectl::gdal {
namespace {

std::string item(GDALMajorObjectH object, const char* key, const char* domain) {
  const char* value = GDALGetMetadataItem(object, key, domain);
  return value == nullptr ? "" : value;
}

Handle open(const std::string& path, const char* driver, const char* option) {
  // GDAL gives meanings to prefixes such as /vsizip/ and GTIFF_DIR:, but none to this one.
  const std::string local = "/." + std::filesystem::absolute(path).string();
  const std::array<const char*, 2> drivers{driver};
  const std::array<const char*, 2> options{option};
  CPLErrorReset();
  Handle dataset(GDALOpenEx(local.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, drivers.data(),
                            options.data(), nullptr),
                 GDALClose);
  if (!dataset && EQUAL(driver, "AAIGrid")) {
    reject(
        "{} has a damaged header; from line 1 on, it needs ncols, nrows, xllcorner, yllcorner and "
        "cellsize, and then the cells (GDAL says: {})",
        path, CPLGetLastErrorMsg());
  }
  if (!dataset) reject("{} is damaged or truncated; GDAL says: {}", path, CPLGetLastErrorMsg());
  if (!item(dataset.get(), "OVERVIEW_FILE", "OVERVIEWS").empty()) {
    reject("{} names another file for its overviews; copy it with gdal_translate -nomd", path);
  }
  if (const int bands = GDALGetRasterCount(dataset.get()); bands != 1) {
    reject("{} has {} bands; pick one with gdal_translate -b 1", path, bands);
  }
  return dataset;
}

std::optional<double> nodata_of(GDALRasterBandH band, const std::string& path) {
  int present = 0;
  long double exact = 0;
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64: exact = GDALGetRasterNoDataValueAsInt64(band, &present); break;
    case GDT_UInt64: exact = GDALGetRasterNoDataValueAsUInt64(band, &present); break;
    default: exact = GDALGetRasterNoDataValue(band, &present);
  }
  if (present == 0) return std::nullopt;
  const auto nodata = static_cast<double>(exact);
  if (nodata == exact || std::isnan(nodata)) return nodata;
  reject("{} has a nodata value that float64 cannot hold; change it with gdalwarp -dstnodata",
         path);
}

// GDAL makes this one up for a GeoTIFF that names none. Written out, it would gain a unit, metres.
bool is_placeholder(OGRSpatialReferenceH crs) {
  char* unit = nullptr;
  OSRGetLinearUnits(crs, &unit);
  return OSRIsLocal(crs) != 0 && EQUAL(unit, "unknown") && EQUAL(OSRGetName(crs), "unnamed");
}

Georeferencing georeferencing_of(GDALDatasetH dataset, const std::string& path) {
  Georeferencing place{.area_or_point = item(dataset, GDALMD_AREA_OR_POINT, nullptr)};
  std::array<double, 6> transform{};
  if (GDALGetGeoTransform(dataset, transform.data()) == CE_None) {
    place.transform = transform;
  } else if (GDALGetGCPCount(dataset) > 0) {
    reject("{} is placed by control points; put it on a regular grid with gdalwarp", path);
  }
  if (OGRSpatialReferenceH crs = GDALGetSpatialRef(dataset);
      crs != nullptr && !is_placeholder(crs)) {
    const std::array<const char*, 2> options{"FORMAT=WKT2_2019"};
    char* wkt = nullptr;
    if (OSRExportToWktEx(crs, &wkt, options.data()) == OGRERR_NONE) place.crs = wkt;
    CPLFree(wkt);
  }
  return place;
}

RasterHeader header_of(GDALDatasetH dataset, const std::string& path) {
  return {{GDALGetRasterYSize(dataset), GDALGetRasterXSize(dataset)},
          {nodata_of(GDALGetRasterBand(dataset, 1), path), georeferencing_of(dataset, path)}};
}

compute_dtype dtype_of(GDALRasterBandH band, const std::string& path) {
  const GDALDataType type = GDALGetRasterDataType(band);
  if (type == GDT_Byte) {
    const bool is_signed = item(band, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE";
    return is_signed ? COMPUTE_INT8 : COMPUTE_UINT8;
  }
  for (compute_dtype dtype = 1; compute_dtype_size(dtype) > 0; ++dtype) {
    if (band_type(dtype) == type) return dtype;
  }
  reject("{} has the type {}; convert it with gdal_translate -ot", path, GDALGetDataTypeName(type));
}

// Refuses a band whose stored numbers are not the whole truth about its cells.
void require_plain(GDALRasterBandH band, const std::string& path) {
  const double scale = GDALGetRasterScale(band, nullptr);
  const double offset = GDALGetRasterOffset(band, nullptr);
  if (scale != 1 || offset != 0) {
    reject(
        "{} is packed with scale {} and offset {}; unpack it with gdal_translate -unscale -ot "
        "Float64",
        path, scale, offset);
  }
  if ((GDALGetMaskFlags(band) & (GMF_ALL_VALID | GMF_NODATA)) == 0) {
    reject("{} marks missing cells with a mask; turn it into a value with gdalwarp -dstnodata",
           path);
  }
}

}  // namespace

Raster read_geotiff(const std::string& path) {
  const Handle dataset = open(path, "GTiff", nullptr);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const RasterHeader header = header_of(dataset.get(), path);
  const compute_dtype dtype = dtype_of(band, path);
  require_within_limits(header.shape, compute_dtype_size(dtype), path);
  // GDAL allocates a whole tile, however small the grid.
  int tile_columns = 0;
  int tile_rows = 0;
  GDALGetBlockSize(band, &tile_columns, &tile_rows);
  require_within_limits({tile_rows, tile_columns}, compute_dtype_size(dtype), "a tile of " + path);
  require_plain(band, path);

  const libcompute::Array array(dtype, header.shape);
  const auto rows = static_cast<int>(header.shape[0]);
  const auto columns = static_cast<int>(header.shape[1]);
  if (GDALRasterIO(band, GF_Read, 0, 0, columns, rows, array.memory().data(), columns, rows,
                   band_type(dtype), 0, 0) != CE_None) {
    reject("{} is damaged or truncated; GDAL says: {}", path, CPLGetLastErrorMsg());
  }
  return {array, header.metadata};
}

RasterHeader read_ascii_header(const std::string& path) {
  // As float32, GDAL would round the nodata value.
  return header_of(open(path, "AAIGrid", "DATATYPE=Float64").get(), path);
}

}  // namespace computectl::gdal
