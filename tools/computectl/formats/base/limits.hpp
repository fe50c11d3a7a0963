// What any reader accepts at most. docs/files.md states the same figures.
#pragma once

#include "formats/base/cells.hpp"

namespace computectl {

constexpr int64_t max_header_bytes = 1 << 16;
constexpr int64_t max_elements = int64_t{1} << 34;
// Text and pipes are held in memory before they are parsed.
constexpr int64_t max_buffered_bytes = int64_t{1} << 33;

// Refuses, before anything is allocated, an array beyond the limit or this host's memory.
void require_within_limits(const Shape& shape, int64_t item_bytes, const std::string& name);

}  // namespace computectl
