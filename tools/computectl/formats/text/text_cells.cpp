#include "formats/text/text_cells.hpp"

#include "common/errors.hpp"
#include "formats/base/text.hpp"

namespace computectl {

void TextCells::reject_cell(std::string_view text, int64_t line, int64_t column,
                            std::string_view advice) const {
  reject("{}, line {}, column {}: {}{}", name_, line, column, why_not_a_number(text), advice);
}

bool TextCells::try_add(std::string_view text, int64_t line, int64_t column) {
  const std::optional<TextNumber> number = parse_text_number(text);
  if (!number) return false;
  note_mark(*number, text, line, column);
  const double real = number->value.real();
  all_integers_ = all_integers_ && number->integer;
  fits_int32_ = fits_int32_ && real >= INT32_MIN && real <= INT32_MAX;
  if (all_integers_ && std::abs(real) >= 0x1p53) too_long_.emplace_back(count(), *number->integer);
  if (number->is_complex || !imaginaries_.empty()) {
    imaginaries_.resize(reals_.size());
    imaginaries_.push_back(number->value.imag());
  }
  reals_.push_back(real);
  return true;
}

void TextCells::note_mark(const TextNumber& number, std::string_view text, int64_t line,
                          int64_t column) {
  if (number.mark == 0) {
    has_unmarked_ = true;
    return;
  }
  const auto place = [&] {
    return fmt::format("line {}, column {}: {}", line, column, excerpt(text));
  };
  if (declared_ != 0 && number.mark != declared_) {
    reject("{}, {} goes against the line decimal={}; save the table without thousands separators",
           name_, place(), declared_);
  }
  if (mark_ == 0) {
    mark_ = number.mark;
    first_marked_ = place();
  }
  if (number.mark != mark_) {
    reject(
        "{}, {} has a '{}' where {} has a '{}'; use one decimal mark and no thousands separators",
        name_, place(), number.mark, first_marked_, mark_);
  }
  mark_is_clear_ = mark_is_clear_ || !number.may_be_grouped;
}

void TextCells::require_clear_mark(char separator) const {
  if (mark_ == 0 || mark_is_clear_ || declared_ != 0) return;
  // Semicolons are the separator of the countries whose decimal mark is the comma.
  const bool usual = separator == ';' ? mark_ == ',' && !has_unmarked_ : mark_ == '.';
  if (usual) return;
  reject(
      "{0}, {1} is ambiguous: the '{2}' may mark decimals or thousands; for decimals, add a first "
      "line decimal={2} and otherwise save the table without thousands separators",
      name_, first_marked_, mark_);
}

Array TextCells::array(const Shape& shape) const {
  const auto filled = [&]<class T>(T, const auto& cell) {
    Array array(libcompute::dtype_of<T>(), shape);
    const std::span<T> cells = array.values<T>();
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<T>(cell(i));
    return array;
  };
  const auto real = [this](size_t i) { return reals_[i]; };
  if (!imaginaries_.empty()) {
    return filled(std::complex<double>{},
                  [this](size_t i) { return std::complex(reals_[i], imaginaries_[i]); });
  }
  if (all_integers_ && fits_int32_) return filled(int32_t{}, real);
  if (!all_integers_ || too_long_.empty()) return filled(double{}, real);
  auto next = too_long_.begin();
  return filled(int64_t{}, [&](size_t i) {
    const bool is_long = next != too_long_.end() && next->first == i;
    return is_long ? (next++)->second : static_cast<int64_t>(reals_[i]);
  });
}

}  // namespace computectl
