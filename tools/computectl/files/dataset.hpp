// Any input that a command can be given. docs/files.md describes the formats.
#pragma once

#include "files/metadata.hpp"
#include "files/table.hpp"

namespace computectl {

struct Dataset {
  std::string label;  // Where it came from, for messages.
  libcompute::Array array;
  Metadata metadata;
  bool was_float16 = false;

  [[nodiscard]] libcompute::View view() const { return array.labelled(label.c_str()); }

  // Applies --nodata. Says so on stderr if cells with the raster's own marker turn into numbers.
  void mark_missing(double nodata);
};

// `spec` is a path, or FILE:TYPE[SHAPE] for raw binary. The content decides the format.
Dataset read_dataset(const std::string& spec, Want want = Want::grid);

// The same for work that has no notion of a missing cell: a nodata cell is refused.
Dataset read_complete_dataset(const std::string& spec, Want want = Want::grid);

// Refuses URLs and GDAL's virtual paths.
void require_local(const std::string& path);

// In lower case, with its dot.
std::string extension_of(const std::string& path);

}  // namespace computectl
