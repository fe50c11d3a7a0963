// Where in an array the wrong elements lie, which often says what went wrong.
#pragma once

#include "base/layout.hpp"

namespace libcompute::core {

struct Pattern {
  std::string kind;  // As compute_comparison::pattern.
  std::string text;
};

// `marks` has an entry for each position of the dense `layout`, and at least one is set.
Pattern find_pattern(const std::vector<bool>& marks, const Layout& layout);

}  // namespace libcompute::core
