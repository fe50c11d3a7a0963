// Gathers the numbers of a text file into an array of the type that loses none of their digits.
#pragma once

#include "formats/base/cells.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {

class TextCells {
 public:
  // `mark` is the decimal mark that the file declares, or 0.
  TextCells(std::string name, char mark) : name_(std::move(name)), declared_(mark) {}

  // False for what is not a number. Refuses a decimal mark other than that of the earlier cells.
  [[nodiscard]] bool try_add(std::string_view text, int64_t line, int64_t column);
  // Says why, and then gives the `advice`.
  [[noreturn]] void reject_cell(std::string_view text, int64_t line, int64_t column,
                                std::string_view advice = "") const;
  // Rules out the integer types.
  void make_real() { all_integers_ = false; }

  [[nodiscard]] int64_t count() const { return std::ssize(reals_); }

  // Refuses a table in which every mark could as well part thousands. `separator` tells which
  // marks its writer is likely to have used for that.
  void require_clear_mark(char separator) const;

  // complex128 if a cell is complex; int32 if all are integers that fit; int64 if all are integers
  // and float64 would round one; else float64. The shape must hold count() elements.
  [[nodiscard]] Array array(const Shape& shape) const;

 private:
  void note_mark(const TextNumber& number, std::string_view text, int64_t line, int64_t column);

  std::string name_;
  char declared_;
  char mark_ = 0;
  std::string first_marked_;  // Its place and text.
  bool mark_is_clear_ = false;
  bool has_unmarked_ = false;

  std::vector<double> reals_;
  std::vector<double> imaginaries_;                   // Empty until a cell is complex.
  std::vector<std::pair<size_t, int64_t>> too_long_;  // Integers that float64 may round, by index.
  bool all_integers_ = true;
  bool fits_int32_ = true;
};

}  // namespace computectl
