// Missing cells. In memory a cell is missing if it is NaN or equals its array's marker. Formats
// say it in other ways, and all of them pass through a Validity on the way in and out.
#pragma once

#include <cmath>

#include "formats/base/cells.hpp"

namespace computectl {

// For each cell in memory order, 0 if it is missing.
using Validity = std::vector<uint8_t>;

Validity validity_of(const Array& array, std::optional<double> marker);
inline bool has_missing(const Validity& valid) { return std::ranges::count(valid, 0) > 0; }

// Whether GDAL takes a cell for the marker, as it does within a few steps of float32.
template <class T>
bool passes_for(T cell, T marker) {
  if constexpr (std::is_integral_v<T>) {
    return cell == marker;
  } else {
    return cell == marker || std::abs(cell - marker) < std::abs(cell + marker) / (1 << 22);
  }
}

// Whether the type holds the marker, and no valid cell passes for it. Without `valid`, all are.
bool can_mark(const Array& array, double marker, const Validity& valid = {});

// Gives every missing cell this value, which the type must hold.
void set_missing(const Array& array, const Validity& valid, double value);

// Marks the missing cells with the first of `wanted` that can mark, and gives that marker. Failing
// those, integers get one of their extremes. The last resort is NaN, and for it integers become
// float64. `name` is for messages.
double mark_missing(Array& array, const Validity& valid, std::vector<double> wanted,
                    const std::string& name);

// A copy as float64 or complex128. Refuses a valid integer that would be rounded.
Array widened(const Array& array, const Validity& valid, const std::string& name);

}  // namespace computectl
