// How a flow refuses a grid of directions, wherever it is found out.
#pragma once

#include "base/error.hpp"

namespace libcompute {

// `cell` counts in rows of `columns`.
[[noreturn]] inline void reject_code(int64_t cell, int64_t columns) {
  reject(
      "grid[{}, {}] is no direction in these codes; name the codes that it has, and mark missing "
      "cells with 255 or nodata",
      cell / columns, cell % columns);
}

[[noreturn]] inline void reject_cycle(int64_t cell, int64_t columns) {
  reject(
      "the directions run in a cycle through grid[{}, {}], so water there never leaves; check that "
      "the codes are the right ones",
      cell / columns, cell % columns);
}

[[noreturn]] inline void reject_dry_point(int64_t cell, int64_t columns) {
  reject("a pour point is at [{}, {}], which is a missing cell", cell / columns, cell % columns);
}

}  // namespace libcompute
