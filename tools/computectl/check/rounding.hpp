// Which differences between two results rounding can explain.
#pragma once

#include "check/launch.hpp"

namespace computectl::check {

// Compares two contents of one argument. Floats agree if the first half of their digits do, taking
// an element that is smaller than the array's median, and may have cancelled, at the median's size.
libcompute::Comparison compare_rounded(const Launch& launch, size_t index, const Array& a,
                                       const Array& b);

// "by 2e-07 of its norm".
std::string size_of_difference(const libcompute::Comparison& comparison);
// "[3, 4] is 1.5 and 2.5", with `between` for "and".
std::string worst_element(const libcompute::Comparison& comparison, const std::string& between);

// Whether both hold the same elements, in whatever order.
bool is_permutation(const Array& a, const Array& b);

// Moves each floating input by about what a built-in function may be off.
void nudge_inputs(Launch& launch);

}  // namespace computectl::check
