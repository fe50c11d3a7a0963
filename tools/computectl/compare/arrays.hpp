// The comparison of two arrays, and of two files with what they say about their cells.
#pragma once

#include "compare/findings.hpp"
#include "formats/dataset.hpp"

namespace computectl {

Finding compare_arrays(const std::string& name, const Array& a, const Array& b,
                       const libcompute::CompareOptions& options);

// A cell's place and its being missing are part of its value. Missing cells are overwritten.
Findings compare_files(const Dataset& a, const Dataset& b,
                       const libcompute::CompareOptions& options);

}  // namespace computectl
