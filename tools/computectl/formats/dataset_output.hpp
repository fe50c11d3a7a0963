// A result's file, in the format that its extension names.
#pragma once

#include "formats/base/output_file.hpp"
#include "formats/raster/metadata.hpp"

namespace computectl {

class DatasetOutput {
 public:
  // Refuses an unknown extension, a path that cannot be written, and a raster without GDAL.
  // `options` are GDAL's creation options, as NAME=VALUE, and only a GeoTIFF takes them.
  DatasetOutput(const std::string& path, OutputRole role, Items options = {});

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] const OutputFile& file() const { return file_; }
  // Whether it can be written in pieces.
  [[nodiscard]] bool can_stream() const { return format_ == Format::npy && file_.is_regular(); }
  [[nodiscard]] bool is_geotiff() const { return format_ == Format::geotiff; }
  // Only rasters keep the metadata, and so a marker for missing cells.
  [[nodiscard]] bool is_raster() const { return is_geotiff() || format_ == Format::ascii_grid; }

  // Refuses what the format cannot hold. `add_to` does so too, but only after the work.
  void require_fits(const Shape& shape, bool complex, const Metadata& metadata) const;

  // For a raster, this gives all the array's missing cells one marker that no other cell has.
  void add_to(OutputGroup& group, const Array& array, const Metadata& metadata) const;
  // The same for a spool's array. A .npy file or a GeoTIFF of one grid is written in strips.
  void add_spooled(OutputGroup& group, const Array& mapped, Metadata metadata,
                   int64_t strip_bytes) const;

 private:
  enum class Format { npy, csv, geotiff, ascii_grid };

  static Format format_of(const std::string& path);
  void add_raster(OutputGroup& group, Array array, Metadata metadata) const;

  Format format_;
  OutputFile file_;
  Items options_;
};

}  // namespace computectl
