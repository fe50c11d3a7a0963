// A result's file, in the format that its extension names.
#pragma once

#include "files/metadata.hpp"
#include "files/output_file.hpp"

namespace computectl {

class DatasetOutput {
 public:
  // Refuses an unknown extension, a path that cannot be written, and a raster without GDAL.
  explicit DatasetOutput(const std::string& path);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] const OutputFile& file() const { return file_; }
  // Whether it can be written in pieces.
  [[nodiscard]] bool can_stream() const { return format_ == Format::npy && file_.is_regular(); }

  // Refuses what the format cannot hold. `write` does so too, but only after the work.
  void require_fits(const libcompute::Shape& shape, bool complex, const Metadata& metadata) const;

  // Only rasters keep the metadata.
  void write(const libcompute::Array& array, const Metadata& metadata = {}) const;
  void add_to(OutputGroup& group, const libcompute::Array& array, Metadata metadata) const;

 private:
  enum class Format { npy, csv, geotiff, ascii_grid };

  static Format format_of(const std::string& path);
  [[nodiscard]] std::string prj_path() const;
  void add_raster(OutputGroup& group, const libcompute::Array& array,
                  const Metadata& metadata) const;

  Format format_;
  OutputFile file_;
};

}  // namespace computectl
