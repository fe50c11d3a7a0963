#include "files/ascii_grid.hpp"

#include <array>

#include "errors.hpp"
#include "files/cells.hpp"
#include "files/table_layout.hpp"
#include "files/text_cells.hpp"

namespace computectl {
namespace {

bool is_key(std::string_view word) {
  constexpr std::array keys{"ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",
                            "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};
  return std::find(keys.begin(), keys.end(), lower_case(word)) != keys.end();
}

// Programs that hold a grid as float32 print its marker with other digits in the header than in the
// cells, most of all when it is float32's lowest value.
void unify_nodata(std::span<double> cells, double nodata) {
  const double narrow = as_cell(nodata, COMPUTE_FLOAT32).value_or(nodata);
  const auto is_extreme = [](double size) { return size > 3.4028e38 && size < 3.4029e38; };
  const bool extreme = is_extreme(std::abs(nodata));
  for (double& cell : cells) {
    if (cell == narrow || (extreme && is_extreme(nodata < 0 ? -cell : cell))) cell = nodata;
  }
}

}  // namespace

bool starts_like_ascii_grid(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const std::vector<Line> lines = lines_of(start);
  const auto has_key = [](const Line& line) {
    const Cells words = split_cells(line.text, ' ');
    return words.size() == 2 && is_key(words[0]) && !is_key(words[1]);
  };
  return !lines.empty() && has_key(lines[0]);
}

libcompute::Array read_ascii_cells(std::string bytes, const libcompute::Shape& shape,
                                   std::optional<double> nodata, const std::string& name) {
  const std::string text = decode_text(std::move(bytes), name);
  TextCells cells(name, 0);
  if (nodata && !as_cell(*nodata, COMPUTE_INT32)) cells.make_real();
  // The format lets rows wrap anywhere, so only the total can be checked.
  for (const Line& line : lines_of(text)) {
    const Cells words = split_cells(line.text, ' ');
    if (cells.count() == 0 && is_key(words[0])) {
      if (words.size() == 2 && parse_text_number(words[1])) continue;
      reject("{}, line {}: {} must be followed by one number", name, line.number, words[0]);
    }
    int64_t column = 0;
    for (const std::string_view word : words) cells.add(word, line.number, ++column);
  }
  if (cells.count() != shape[0] * shape[1]) {
    reject("{} has {} cells, and its header says {} rows of {}; it is truncated or damaged", name,
           cells.count(), shape[0], shape[1]);
  }
  cells.require_clear_mark(' ');
  libcompute::Array array = cells.array(shape);
  if (is_complex(array.dtype())) reject("{} has a complex cell; a grid must be real", name);
  if (nodata && array.dtype() == COMPUTE_FLOAT64) unify_nodata(array.values<double>(), *nodata);
  return array;
}

}  // namespace computectl
