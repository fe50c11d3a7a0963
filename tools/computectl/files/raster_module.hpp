// What computectl asks of GDAL. That takes long to load and may be absent, so the code that links
// it (raster/) is a module of its own, loaded when a raster is first named.
#pragma once

#include "files/metadata.hpp"

namespace computectl {

struct Raster {
  libcompute::Array array;
  Metadata metadata;
};

struct RasterHeader {
  libcompute::Shape shape;
  Metadata metadata;
};

struct GeotiffBytes {
  std::string tiff;
  std::string aux_xml;  // Holds a coordinate system that GeoTIFF cannot. Usually empty.
};

// Paths are those of local files, as the user gave them.
class RasterModule {
 public:
  virtual ~RasterModule() = default;

  [[nodiscard]] virtual Raster read_geotiff(const std::string& path) const = 0;
  [[nodiscard]] virtual RasterHeader read_ascii_header(const std::string& path) const = 0;

  // `path` is for messages.
  [[nodiscard]] virtual GeotiffBytes geotiff(const libcompute::Array& array,
                                             const Metadata& metadata,
                                             const std::string& path) const = 0;
  [[nodiscard]] virtual std::string prj(const std::string& crs, const std::string& path) const = 0;
};

// Says what to install if the module does not load. `path` is the raster that needs it.
const RasterModule& raster_module(const std::string& path);

}  // namespace computectl

// The module's one exported symbol.
extern "C" [[gnu::visibility("default")]] const computectl::RasterModule* computectl_raster();
