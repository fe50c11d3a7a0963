// The full account of how two arrays differ.
#pragma once

#include "compare/difference.hpp"

namespace libcompute::core {

// Two arrays of one shape, brought to one type and layout.
class Comparison {
 public:
  Comparison(const Array& a, const Array& b);

  // Accepts |a - b| <= atol + rtol |b|, and elements at most `ulps` apart.
  [[nodiscard]] Tolerance tolerance(double rtol, double atol, int64_t ulps) const;
  // A bound for each element is in the order of `layout()`.
  [[nodiscard]] compute_comparison judge(const Tolerance& tolerance) const;
  [[nodiscard]] const Layout& layout() const { return a_.layout(); }
  // |a - b|, as float64.
  [[nodiscard]] const Array& distances() const { return distances_; }

 private:
  [[nodiscard]] uint64_t ulps_apart(int64_t position) const;

  bool same_type_;
  bool whole_numbers_;
  Array a_, b_;
  Array narrow_a_, narrow_b_;  // In the type whose ULPs count.
  Array distances_;
  Difference bits_;
};

}  // namespace libcompute::core
