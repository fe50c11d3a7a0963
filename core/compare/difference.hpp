// Comparison of two outputs, bit for bit or within an error bound.
#pragma once

#include <limits>

#include "base/array.hpp"

namespace libcompute::core {

struct Tolerance {
  // Bounds on |error|: none for the same bits, one for all elements, or one for each. Under a
  // bound, any NaN matches any other.
  std::vector<double> elements;
  // A bound on the L2 norm of the error.
  double norm = std::numeric_limits<double>::infinity();

  // Only on the norm, as a share of that of `values`.
  static Tolerance relative_to(const Array& values, double share);

  [[nodiscard]] bool exact() const { return elements.empty(); }
  [[nodiscard]] Tolerance times(double factor) const;
  // The bound between two results that each keep this one.
  [[nodiscard]] Tolerance doubled() const { return times(2); }
};

struct Difference {
  int64_t outside = 0;      // Elements beyond their bound.
  std::vector<bool> marks;  // Which they are, by position, if there are any.
  int64_t worst = -1;       // The position of the one furthest beyond.
  bool norm_exceeded = false;
  double error_norm = 0;
  double relative_error = 0;  // error_norm over the norm of the expected values.

  [[nodiscard]] bool within() const { return outside == 0 && !norm_exceeded; }
};

// Both arrays are dense, with one layout. `errors`, if given, receives each |got - expected|.
Difference compare(const Array& got, const Array& expected, const Tolerance& tolerance,
                   std::span<double> errors = {});

// An element in decimal and, if it is floating, in hexadecimal.
std::string exact_text(const Array& array, int64_t position);

// Words for a difference that is not within its tolerance. `worst_index` is as "[3, 4]".
std::string explain(const Difference& difference, const Array& got, const Array& expected,
                    const std::string& worst_index);

// Where in an array the wrong elements lie, which often says what went wrong.
struct Pattern {
  std::string kind;  // As compute_comparison::pattern.
  std::string text;
};

// `marks` has an entry for each position of the dense `layout`, and at least one is set.
Pattern find_pattern(const std::vector<bool>& marks, const Layout& layout);

}  // namespace libcompute::core
