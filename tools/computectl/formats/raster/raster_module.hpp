// What computectl asks of GDAL. That takes long to load and may be absent, so the code that links
// it (raster/) is a module of its own, loaded when a file first needs it.
#pragma once

#include <functional>

#include "formats/base/missing.hpp"
#include "formats/raster/metadata.hpp"

namespace computectl {

// As it is stored. `metadata.nodata` is the marker that the file declares.
struct Raster {
  Array array;
  Validity valid;                // Empty if GDAL has no mask for it.
  std::vector<Packing> packing;  // For each band of each page.
  Metadata metadata;
  int64_t all_rows = 0;  // If this is only a strip, those of the whole.
};

struct RasterRequest {
  std::string path;      // Of a local file, as the user gave it.
  std::string part;      // The number or name of one page, variable or band; empty for all.
  bool is_text = false;  // Then it is a raster only if its own header says so, or its exact size.
  std::function<void(const std::string&)> on_file;  // Is told of each file before it is read.
  // Of a single grid that has more than `whole_bytes`, only a strip is read, from `first_row` on.
  int64_t whole_bytes = INT64_MAX, strip_bytes = 0, first_row = 0;
};

struct GeotiffBytes {
  std::string tiff;
  Sidecars sidecars;
};

struct RasterModule {
  // Nothing if the file is in no format of GDAL's.
  std::optional<Raster> (*read)(const RasterRequest& request);
  // All but the cells of a grid in text, from its header as read_text_grid gives it.
  Raster (*describe_text_grid)(const RasterRequest& request, const std::string& header);

  // `options` are GDAL's creation options, as NAME=VALUE. `path` is for messages.
  void (*require_options)(const Items& options);
  GeotiffBytes (*geotiff)(const Array& array, const Metadata& metadata, const Items& options,
                          const std::string& path);
  // The same for a mapped grid, a strip at a time. It leaves the TIFF as x.tif in `folder`.
  Sidecars (*geotiff_in_strips)(const Array& mapped, const Metadata& metadata, const Items& options,
                                const std::string& path, int64_t strip_bytes,
                                const std::string& folder);
  Sidecars (*ascii_sidecars)(const Metadata& metadata, const std::string& path);

  // Each is WKT, or the text of a .prj file.
  bool (*same_crs)(const std::string& a, const std::string& b);
};

// Null if it does not load.
const RasterModule* find_raster_module();
// Why it does not, and what to install.
const std::string& why_no_gdal();
// Refuses with that reason. `path` is the raster that needs it.
const RasterModule& raster_module(const std::string& path);

}  // namespace computectl

// The module's one exported symbol. It starts GDAL, so it is called once.
extern "C" [[gnu::visibility("default")]] const computectl::RasterModule* computectl_raster();
