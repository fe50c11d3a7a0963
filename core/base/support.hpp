// Small helpers that the core and the backends share.
#pragma once

#include <libcompute/compute.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace libcompute {

constexpr int64_t divide_up(int64_t count, int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t count, int64_t multiple) {
  return divide_up(count, multiple) * multiple;
}

constexpr int64_t element_bytes(compute_dtype dtype) {
  switch (dtype) {
    case COMPUTE_INT8:
    case COMPUTE_UINT8: return 1;
    case COMPUTE_INT16:
    case COMPUTE_UINT16: return 2;
    case COMPUTE_FLOAT32:
    case COMPUTE_INT32:
    case COMPUTE_UINT32: return 4;
    case COMPUTE_FLOAT64:
    case COMPUTE_COMPLEX64:
    case COMPUTE_INT64:
    case COMPUTE_UINT64: return 8;
    case COMPUTE_COMPLEX128: return 16;
    default: return 0;
  }
}

constexpr bool is_complex(compute_dtype dtype) {
  return dtype == COMPUTE_COMPLEX64 || dtype == COMPUTE_COMPLEX128;
}

constexpr bool is_real_float(compute_dtype dtype) {
  return dtype == COMPUTE_FLOAT32 || dtype == COMPUTE_FLOAT64;
}

constexpr bool is_double(compute_dtype dtype) {
  return dtype == COMPUTE_FLOAT64 || dtype == COMPUTE_COMPLEX128;
}

// Copies as much as fits, with a terminator.
inline void set_text(std::span<char> field, std::string_view text) {
  field[text.copy(field.data(), field.size() - 1)] = '\0';
}

// The non-empty parts between separators.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// Empty if the variable is not set.
inline std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace libcompute
