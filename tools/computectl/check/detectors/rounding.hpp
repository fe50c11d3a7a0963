// Which differences between two results rounding can explain.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

double epsilon_of(compute_dtype dtype);

// Compares two contents of one argument. Floats agree if the first half of their digits do, taking
// an element that is smaller than the array's median, and may have cancelled, at the median's size.
libcompute::Comparison compare_rounded(const Launch& launch, size_t index, const Array& a,
                                       const Array& b);

// The buffers that differ at all or, if `gross`, by more than rounding.
using Differences = std::map<size_t, libcompute::Comparison>;
Differences differences(const Launch& launch, const Contents& a, const Contents& b, bool gross);

// "by 2e-07 of its norm".
std::string size_of_difference(const libcompute::Comparison& comparison);
// "[3, 4] is 1.5 and 2.5", with `between` for "and".
std::string worst_element(const libcompute::Comparison& comparison, const std::string& between);

// Whether both hold the same elements, in whatever order.
bool is_permutation(const Array& a, const Array& b);

// Replaces each floating input by a copy whose values move by about what a built-in function may be
// off. With a `share`, half of them shrink by that, and so stay in their range.
void nudge_inputs(Launch& launch, std::optional<double> share = {});

// All but a nudge change only the random floats.
void vary_inputs(Launch& launch, Variation variation);

}  // namespace computectl::check
