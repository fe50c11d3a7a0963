#include "formats/text/text_grid.hpp"

#include <map>
#include <set>

#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/limits.hpp"
#include "formats/base/numbers.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_cells.hpp"

namespace computectl {
namespace {

const std::set<std::string> esri_keys{"ncols",     "nrows",     "xllcorner", "yllcorner",
                                      "xllcenter", "yllcenter", "cellsize",  "nodata_value"};
const std::set<std::string> grass_keys{"north", "south", "east", "west"};
// A table's title could have these too, so they do not show that a file is a grid.
const std::set<std::string> further_keys{"dx", "dy", "rows", "cols", "null", "type", "multiplier"};

std::string key_in(std::string_view word) {
  std::string key = lower_case(word);
  if (key.ends_with("centre")) key.replace(key.size() - 2, 2, "er");
  std::string joined = key;
  std::erase_if(joined, [](char c) { return c == '_' || c == '-'; });
  return joined == "nodata" || joined == "nodatavalue" ? "nodata_value" : key;
}

bool is_key(const std::string& key) {
  return esri_keys.contains(key) || grass_keys.contains(key) || further_keys.contains(key);
}

bool is_comment(std::string_view line) { return trimmed(line).find_first_of("#%!/;") == 0; }

// Names and values in turn, from "ncols 3", "north: 4.5", "nrows = 3" or a spreadsheet's
// "ncols,3,,".
Cells header_words(std::string_view line) {
  Cells words;
  for (size_t at = line.find_first_not_of("#%!/; \t\""); at != npos;) {
    const bool is_name = words.size() % 2 == 0;
    const size_t end = line.find_first_of(is_name ? " \t:=,;\"" : " \t;\"", at);
    const std::string_view word = line.substr(at, end - at);
    if (word.starts_with('#')) break;
    words.push_back(word.substr(0, word.find_last_not_of(',') + 1));
    at = line.find_first_not_of(" \t:=,;\"", end);
  }
  return words;
}

bool starts_with_entry(const Cells& words) { return words.size() >= 2 && is_key(key_in(words[0])); }

bool is_surfer(const Line& first) { return trimmed(first.text).starts_with("DSAA"); }

// GRASS's 50:30:15N or 10W, or NaN.
double degrees_in(std::string_view text) {
  if (text.find_last_of("NSEW") != text.size() - 1) return NAN;
  double unit = text.back() == 'S' || text.back() == 'W' ? -1 : 1;
  double degrees = 0;
  for (const std::string_view part : split_cells(text.substr(0, text.size() - 1), ':')) {
    degrees += parse_real(part).value_or(NAN) / unit;
    unit *= 60;
  }
  return degrees;
}

class GridReader {
 public:
  GridReader(std::string_view text, const std::string& name)
      : name_(name), lines_(lines_of(text)) {}

  TextGrid read() {
    const bool surfer = is_surfer(lines_[0]);
    surfer ? take_surfer_header() : take_header();
    const std::string header = surfer         ? surfer_header()
                               : has("north") ? grass_header()
                                              : esri_header();
    if (!entries_.empty()) {
      const auto& [key, entry] = *entries_.begin();
      reject("{}, line {}: {} does not go with the rest of the header", name_, entry.number, key);
    }
    require_within_limits(shape_, sizeof(double), name_);
    Array cells = read_cells();
    if (surfer) turn_over(cells);
    return {cells, validity(cells, surfer), nodata_, multiplier_, header + "0\n"};
  }

 private:
  // numpy.savetxt writes a header as comments, which count where no other line has their key.
  void take_header() {
    std::map<std::string, Line> commented;
    for (; first_row_ < lines_.size(); ++first_row_) {
      const Line& line = lines_[first_row_];
      const Cells words = header_words(line.text);
      if (is_comment(line.text)) {
        if (starts_with_entry(words) && words.size() == 2)
          commented[key_in(words[0])] = {line.number, words[1]};
      } else if (!words.empty() && !take_entries(line, words)) {
        break;
      }
    }
    if (entries_.empty()) entries_ = commented;
  }

  // False for the first row of cells.
  bool take_entries(const Line& line, const Cells& words) {
    const bool is_null_entry = key_in(words[0]) == "null" && line.text.find(':') != npos;
    if (parse_text_number(words[0]) || (is_missing(words[0]) && !is_null_entry)) return false;
    for (size_t at = 0; at < words.size(); at += 2) {
      const std::string key = key_in(words[at]);
      if (!is_key(key)) {
        reject("{}, line {}: {} is no part of a grid's header; if it is a remark, start it with #",
               name_, line.number, excerpt(words[at]));
      }
      if (at + 1 == words.size()) reject("{}, line {}: {} has no value", name_, line.number, key);
      if (!entries_.emplace(key, Line{line.number, words[at + 1]}).second) {
        reject("{}, line {}: the header has {} twice", name_, line.number, key);
      }
      if (key == "nodata_value" || key == "null") missing_word_ = lower_case(words[at + 1]);
    }
    const char after = *(words[0].data() + words[0].size());
    if (after == ',' || after == ';') separator_ = after;
    return true;
  }

  void take_surfer_header() {
    for (const auto& pair : {std::array{"cols", "rows"}, std::array{"west", "east"},
                             std::array{"south", "north"}, std::array{"least", "greatest"}}) {
      const Cells words =
          ++first_row_ < lines_.size() ? split_cells(lines_[first_row_].text, ' ') : Cells();
      if (words.size() != 2)
        reject("{} has a damaged header: it lacks {} and {}", name_, pair[0], pair[1]);
      for (const size_t n : {0, 1}) entries_[pair[n]] = {lines_[first_row_].number, words[n]};
    }
    ++first_row_;
  }

  [[nodiscard]] bool has(const std::string& key) const { return entries_.contains(key); }

  // Takes the entry, so that those that remain are the unused ones.
  double number(const std::string& key, bool positive = false) {
    if (!has(key)) reject("{} has a damaged header: it lacks {}", name_, key);
    const Line entry = entries_.extract(key).mapped();
    const auto number = parse_text_number(entry.text);
    const double value = number && !number->is_complex ? number->value.real()
                         : grass_keys.contains(key)    ? degrees_in(entry.text)
                                                       : NAN;
    if (!std::isfinite(value) || (positive && value <= 0)) {
      reject("{}, line {}: {} is {}; it must be a {}number", name_, entry.number, key,
             excerpt(entry.text), positive ? "positive " : "");
    }
    return value;
  }

  void take_shape(const char* rows, const char* columns) {
    for (const char* key : {rows, columns}) {
      const double count = number(key, true);
      if (count != std::floor(count) || count > INT32_MAX) {
        reject("{} has a damaged header: {} is {}", name_, key, count);
      }
      shape_.push_back(static_cast<int64_t>(count));
    }
  }

  void take_marker(const char* key) {
    const auto number = has(key) ? parse_text_number(entries_[key].text) : std::nullopt;
    if (number) nodata_ = number->value.real();
    // A word that starts as a number does is a damaged one, unless it is Windows' 1.#INF.
    if (has(key) && !number && starts_like_number(missing_word_) &&
        missing_word_.find(".#") == npos)
      this->number(key);
    entries_.erase(key);
  }

  std::string esri_header() {
    take_shape("nrows", "ncols");
    take_marker("nodata_value");
    const bool square = has("cellsize") || !has("dx");
    const double width = number(square ? "cellsize" : "dx", true);
    const double height = square ? width : number("dy", true);
    const char* anchor = has("xllcenter") && has("yllcenter") ? "center" : "corner";
    const auto start = [&](const std::string& axis, double size) {
      return has(axis + anchor) || !has(axis + "center") ? number(axis + anchor)
                                                         : number(axis + "center") - size / 2;
    };
    const double x = start("xll", width);
    return fmt::format("ncols {0}\nnrows {1}\nxll{2} {3}\nyll{2} {4}\ndx {5}\ndy {6}\n", shape_[1],
                       shape_[0], anchor, x, start("yll", height), width, height);
  }

  std::array<double, 2> bounds(const char* low, const char* high) {
    const std::array ends{number(low), number(high)};
    if (ends[0] >= ends[1]) reject("{} has a damaged header: {} is not above {}", name_, high, low);
    return ends;
  }

  std::string grass_header() {
    take_shape("rows", "cols");
    take_marker("null");
    entries_.erase("type");  // The digits decide.
    if (has("multiplier")) multiplier_ = number("multiplier");
    const auto [south, north] = bounds("south", "north");
    const auto [west, east] = bounds("west", "east");
    return fmt::format("north: {}\nsouth: {}\neast: {}\nwest: {}\nrows: {}\ncols: {}\n", north,
                       south, east, west, shape_[0], shape_[1]);
  }

  std::string surfer_header() {
    take_shape("rows", "cols");
    nodata_ = 1.70141e38;
    const auto [south, north] = bounds("south", "north");
    const auto [west, east] = bounds("west", "east");
    const double least = number("least");
    return fmt::format("DSAA\n{} {}\n{} {}\n{} {}\n{} {}\n", shape_[1], shape_[0], west, east,
                       south, north, least, number("greatest"));
  }

  [[nodiscard]] bool is_missing(std::string_view word) const {
    if (word.empty() || is_digit(word.back())) return false;
    const std::string lower = lower_case(word);
    return lower == "*" || lower == "null" || lower == "na" || lower == missing_word_;
  }

  // Rows may wrap anywhere, so only the total can be checked. No grid has thousands separators.
  [[nodiscard]] Array read_cells() const {
    TextCells cells(name_, 0);
    if (nodata_ && !as_cell(*nodata_, COMPUTE_INT32)) cells.make_real();
    for (const Line& line : std::span(lines_).subspan(first_row_)) {
      if (trimmed(line.text).starts_with("# ")) continue;
      Cells words = split_cells(line.text, separator_);
      while (!words.empty() && words.back().empty()) words.pop_back();
      int64_t column = 0;
      for (const std::string_view word : words) {
        if (!cells.try_add(is_missing(word) ? "nan" : word, line.number, ++column))
          cells.reject_cell(word, line.number, column);
      }
    }
    if (cells.count() != shape_[0] * shape_[1]) {
      reject("{} has {} cells, and its header says {} rows of {}; it is truncated or damaged",
             name_, cells.count(), shape_[0], shape_[1]);
    }
    Array array = cells.array(shape_);
    if (is_complex(array.dtype())) reject("{} has a complex cell; a grid must be real", name_);
    return array;
  }

  // Surfer's rows go from south to north.
  void turn_over(const Array& cells) const {
    const std::span<std::byte> all = cells.memory();
    const int64_t row = cells.bytes() / shape_[0];
    for (int64_t top = 0, bottom = cells.bytes() - row; top < bottom; top += row, bottom -= row) {
      std::ranges::swap_ranges(all.subspan(top, row), all.subspan(bottom, row));
    }
  }

  // Programs that hold a grid as float32 print its marker with other digits in the header than in
  // the cells, most of all when it is float32's extreme. Surfer's blanks are all from its marker
  // up.
  [[nodiscard]] Validity validity(const Array& cells, bool surfer) const {
    Validity valid = validity_of(cells, nodata_);
    if (!nodata_ || cells.dtype() != COMPUTE_FLOAT64) return valid;
    const auto is_extreme = [](double size) { return size >= 3.39e38 && size < 3.4029e38; };
    const std::span<double> values = cells.values<double>();
    for (size_t i = 0; i < values.size(); ++i) {
      if (passes_for(values[i], *nodata_) || (surfer && values[i] > *nodata_) ||
          (is_extreme(std::abs(*nodata_)) && is_extreme(*nodata_ < 0 ? -values[i] : values[i]))) {
        valid[i] = 0;
      }
    }
    return valid;
  }

  const std::string& name_;
  std::vector<Line> lines_;
  size_t first_row_ = 0;
  std::map<std::string, Line> entries_;  // Each key's line and value.
  char separator_ = ' ';
  std::string missing_word_;
  Shape shape_;
  std::optional<double> nodata_;
  double multiplier_ = 1;
};

}  // namespace

bool has_grid_header(std::string_view text) {
  const std::vector<Line> lines = lines_of(text.substr(0, 1 << 16));
  if (!lines.empty() && is_surfer(lines[0])) return true;
  int commented = 0;
  for (const Line& line : lines) {
    const Cells words = header_words(line.text);
    if (!starts_with_entry(words) || !starts_like_number(words[1])) continue;
    const std::string key = key_in(words[0]);
    if (esri_keys.contains(key) || (grass_keys.contains(key) && line.text.find(':') != npos)) {
      // Comments that give only the size are a table's.
      if (!is_comment(line.text) || ++commented == 4) return true;
    }
  }
  return false;
}

TextGrid read_text_grid(std::string_view text, const std::string& name) {
  return GridReader(text, name).read();
}

}  // namespace computectl
