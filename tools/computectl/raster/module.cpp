#include <gdal_frmts.h>

#include "raster/gdal.hpp"

namespace computectl {
namespace {

class GdalModule final : public RasterModule {
 public:
  // With no other driver registered, neither a file nor one beside it can be a virtual raster or a
  // web service that leads GDAL elsewhere.
  GdalModule() {
    CPLSetErrorHandler(CPLQuietErrorHandler);
    GDALRegister_GTiff();
    GDALRegister_AAIGrid();
  }

  [[nodiscard]] Raster read_geotiff(const std::string& path) const override {
    return gdal::read_geotiff(path);
  }
  [[nodiscard]] RasterHeader read_ascii_header(const std::string& path) const override {
    return gdal::read_ascii_header(path);
  }
  [[nodiscard]] GeotiffBytes geotiff(const libcompute::Array& array, const Metadata& metadata,
                                     const std::string& path) const override {
    return gdal::geotiff(array, metadata, path);
  }
  [[nodiscard]] std::string prj(const std::string& crs, const std::string& path) const override {
    return gdal::prj(crs, path);
  }
};

}  // namespace

GDALDataType gdal::band_type(compute_dtype dtype) {
  switch (dtype) {
    case COMPUTE_FLOAT32: return GDT_Float32;
    case COMPUTE_FLOAT64: return GDT_Float64;
    case COMPUTE_COMPLEX64: return GDT_CFloat32;
    case COMPUTE_COMPLEX128: return GDT_CFloat64;
    case COMPUTE_INT16: return GDT_Int16;
    case COMPUTE_UINT16: return GDT_UInt16;
    case COMPUTE_INT32: return GDT_Int32;
    case COMPUTE_UINT32: return GDT_UInt32;
    case COMPUTE_INT64: return GDT_Int64;
    case COMPUTE_UINT64: return GDT_UInt64;
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 7, 0)
    case COMPUTE_INT8: return GDT_Int8;
#endif
    default: return GDT_Byte;
  }
}

}  // namespace computectl

const computectl::RasterModule* computectl_raster() {
  static const computectl::GdalModule module;
  return &module;
}
