// GDAL writes to memory, and OutputGroup to the disk, so that a raster too appears whole or not at
// all.
#include <cpl_conv.h>
#include <cpl_vsi.h>
#include <ogr_srs_api.h>

#include "errors.hpp"
#include "files/cells.hpp"
#include "raster/gdal.hpp"

namespace computectl::gdal {
namespace {

void check(bool succeeded, const std::string& path) {
  if (!succeeded) reject("cannot write {}; GDAL says: {}", path, CPLGetLastErrorMsg());
}

// Empty if there is no such file.
std::string take_from_memory(const std::string& name) {
  vsi_l_offset size = 0;
  const std::unique_ptr<GByte, decltype(&VSIFree)> bytes(
      VSIGetMemFileBuffer(name.c_str(), &size, TRUE), VSIFree);
  return bytes ? std::string(reinterpret_cast<const char*>(bytes.get()), size) : "";
}

CPLErr set_nodata(GDALRasterBandH band, double nodata) {
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64: return GDALSetRasterNoDataValueAsInt64(band, static_cast<int64_t>(nodata));
    case GDT_UInt64: return GDALSetRasterNoDataValueAsUInt64(band, static_cast<uint64_t>(nodata));
    default: return GDALSetRasterNoDataValue(band, nodata);
  }
}

void set_georeferencing(GDALDatasetH dataset, Georeferencing place, const std::string& path) {
  if (!place.area_or_point.empty()) {
    GDALSetMetadataItem(dataset, GDALMD_AREA_OR_POINT, place.area_or_point.c_str(), nullptr);
  }
  if (place.transform)
    check(GDALSetGeoTransform(dataset, place.transform->data()) == CE_None, path);
  if (!place.crs.empty()) check(GDALSetProjection(dataset, place.crs.c_str()) == CE_None, path);
}

}  // namespace

GeotiffBytes geotiff(const libcompute::Array& array, const Metadata& metadata,
                     const std::string& path) {
  const std::string name = "/vsimem/computectl.tif";
  const auto rows = static_cast<int>(array.shape()[0]);
  const auto columns = static_cast<int>(array.shape()[1]);
  const GDALDataType type = band_type(array.dtype());
  const bool tagged = array.dtype() == COMPUTE_INT8 && type == GDT_Byte;
  const std::array<const char*, 2> options{tagged ? "PIXELTYPE=SIGNEDBYTE" : nullptr};
  CPLErrorReset();
  Handle dataset(GDALCreate(GDALGetDriverByName("GTiff"), name.c_str(), columns, rows, 1, type,
                            options.data()),
                 GDALClose);
  check(dataset != nullptr, path);
  set_georeferencing(dataset.get(), metadata.georeferencing, path);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  if (metadata.nodata) check(set_nodata(band, *metadata.nodata) == CE_None, path);

  const libcompute::Shape steps = steps_of(array);
  const int64_t item = compute_dtype_size(array.dtype());
  check(GDALRasterIOEx(band, GF_Write, 0, 0, columns, rows, array.memory().data(), columns, rows,
                       type, steps[1] * item, steps[0] * item, nullptr) == CE_None,
        path);
  CPLErrorReset();
  dataset.reset();
  check(CPLGetLastErrorType() < CE_Failure, path);
  return {take_from_memory(name), take_from_memory(name + ".aux.xml")};
}

std::string prj(const std::string& crs, const std::string& path) {
  const std::unique_ptr<void, decltype(&OSRRelease)> reference(OSRNewSpatialReference(crs.c_str()),
                                                               OSRRelease);
  const std::array<const char*, 2> options{"FORMAT=WKT1_ESRI"};
  char* wkt = nullptr;
  const bool exported =
      reference && OSRExportToWktEx(reference.get(), &wkt, options.data()) == OGRERR_NONE;
  std::string text = exported ? wkt : "";
  CPLFree(wkt);
  if (!exported)
    reject("cannot write {}: a .prj file cannot hold its coordinate system; use .tif", path);
  return text;
}

}  // namespace computectl::gdal
