// Any input that a command can be given. docs/files.md describes the formats.
#pragma once

#include "formats/raster/metadata.hpp"
#include "formats/text/table.hpp"

namespace computectl {

struct Dataset {
  std::string label;  // Where it came from, for messages.
  Array array;
  Metadata metadata;
  bool was_float16 = false;
  bool is_table = false;
  // Whether the file's missing cells are those with its marker, and not those that a mask hides.
  bool has_own_marker = false;
  std::vector<Packing> packing;  // By band, if the cells were unpacked.
  int64_t strip_bytes = 0;  // If not 0, the array is a spool's, to be worked on in such strips.

  [[nodiscard]] libcompute::View view() const { return array.labelled(label.c_str()); }

  // Applies --nodata, which is a stored number as the file's own marker is. Says so on stderr if
  // cells with the file's own marker turn into numbers.
  void replace_marker(double nodata);
  // Makes the missing cells NaN. Integers become float64 if there are any, or `may_gain_some`.
  void drop_marker(bool may_gain_some = false);
};

// A raster of one grid that has more than `whole_bytes` goes to a spool, in strips.
struct Windows {
  int64_t whole_bytes = INT64_MAX;
  int64_t strip_bytes = 0;

  // For a command with this --memory-limit, or 0 for none.
  static Windows under(int64_t limit);
};

// `spec` is a path, FILE:PART for one page, variable or band of a raster or one column of a table,
// or FILE:TYPE[SHAPE] for raw binary. The content decides the format.
Dataset read_dataset(const std::string& spec, Want want = Want::grid, Windows windows = {});

// The same for work that has no notion of a missing cell: a nodata cell is refused.
Dataset read_complete_dataset(const std::string& spec, Want want = Want::grid);

// Refuses a raster of the grid's shape that lies elsewhere on the map.
void require_same_place(const Dataset& mask, const Dataset& grid);

// Refuses URLs and GDAL's virtual paths.
void require_local(const std::string& path);

// In lower case, with its dot.
std::string extension_of(const std::string& path);

}  // namespace computectl
