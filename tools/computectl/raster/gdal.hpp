// The raster module's parts, and what they share.
#pragma once

#include <gdal.h>

#include "files/raster_module.hpp"

namespace computectl::gdal {

using Handle = std::unique_ptr<void, decltype(&GDALClose)>;

// Before GDAL 3.7, GDT_Byte stands for both 8-bit types, which a tag tells apart.
GDALDataType band_type(compute_dtype dtype);

Raster read_geotiff(const std::string& path);
RasterHeader read_ascii_header(const std::string& path);

GeotiffBytes geotiff(const libcompute::Array& array, const Metadata& metadata,
                     const std::string& path);
std::string prj(const std::string& crs, const std::string& path);

}  // namespace computectl::gdal
