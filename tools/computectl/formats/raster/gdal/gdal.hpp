// The raster module's parts, and what they share.
#pragma once

#include <cpl_string.h>
#include <gdal.h>

#include "formats/raster/raster_module.hpp"

namespace computectl::gdal {

struct Close {
  void operator()(GDALDatasetH dataset) const { GDALClose(dataset); }
};
using Handle = std::unique_ptr<void, Close>;

// Before GDAL 3.7, GDT_Byte stands for both 8-bit types, which a tag tells apart.
GDALDataType band_type(compute_dtype dtype);

CPLStringList list_of(const Items& items);
Items items_in(CSLConstList list);

// GDAL reports many failures only to its error handler, and carries on with zeros. These give and
// forget the first that it reported, or nothing.
std::string take_failure();
std::string take_warning();

// A folder in GDAL's memory, which lasts as long as this does.
class MemoryFolder {
 public:
  MemoryFolder() = default;
  MemoryFolder(const MemoryFolder&) = delete;
  MemoryFolder& operator=(const MemoryFolder&) = delete;
  ~MemoryFolder() { VSIRmdirRecursive(root); }

  static std::string path(const std::string& name) { return root + ("/" + name); }
  static void write(const std::string& name, const std::string& bytes);
  // Contents by name.
  static std::map<std::string, std::string> take_all();

 private:
  static constexpr const char* root = "/vsimem/computectl";
};

// open.cpp. Refuses a file if GDAL has reported a failure since the last look.
void require_sound(const std::string& path);
// The datasets that make up the array, one for each page, and which of their bands to read: 0 for
// all. There are no pages if GDAL does not know the format.
struct Selection {
  std::vector<std::string> pages;
  int band = 0;
};
Selection select(const RasterRequest& request);
Handle open(const std::string& name, const std::string& path);
std::string driver_of(GDALDatasetH dataset);

// truncation.cpp
bool is_truncated(GDALDatasetH dataset);
// For a format whose cells lie in a file as they are: how many bytes that has beyond the last one.
std::optional<int64_t> spare_bytes(GDALDatasetH dataset);

// describe.cpp
Place place_of(GDALDatasetH dataset);
Page page_of(GDALDatasetH dataset, const std::vector<GDALRasterBandH>& bands);
bool same_crs(const std::string& a, const std::string& b);
// Empty if ESRI's dialect has no words for it.
std::string esri_wkt(const std::string& crs);

// read.cpp
// The rows of a strip of about so many bytes. They are whole blocks if those fit, or if `must_be`.
int64_t strip_rows(GDALRasterBandH band, int64_t bytes, bool must_be);
std::optional<Raster> read(const RasterRequest& request);
Raster describe_text_grid(const RasterRequest& request, const std::string& header);

// write.cpp
void require_options(const Items& options);
GeotiffBytes geotiff(const Array& array, const Metadata& metadata, const Items& options,
                     const std::string& path);
Sidecars geotiff_in_strips(const Array& mapped, const Metadata& metadata, const Items& options,
                           const std::string& path, int64_t strip_bytes, const std::string& folder);
Sidecars ascii_sidecars(const Metadata& metadata, const std::string& path);

}  // namespace computectl::gdal
