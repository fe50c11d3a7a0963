#include "formats/base/limits.hpp"

#include <unistd.h>

#include "common/errors.hpp"

namespace computectl {

void require_within_limits(const Shape& shape, int64_t item_bytes, const std::string& name) {
  int64_t count = 1;
  // Empty axes are left out, since loops over the other axes would still run.
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(count, std::max<int64_t>(extent, 1), &count) ||
        count > max_elements) {
      reject("{} claims the shape {}, which is too large; the limit is {} elements", name,
             shape_text(shape), max_elements);
    }
  }
  const bool empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
  const int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (empty || memory <= 0 || count * item_bytes <= memory) return;
  reject("{} claims the shape {}, which needs {} MiB; this host has {} MiB, so cut it into parts",
         name, shape_text(shape), count * item_bytes >> 20, memory >> 20);
}

}  // namespace computectl
