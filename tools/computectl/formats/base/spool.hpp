// Arrays that may be larger than memory. They lie in files, and are worked on in strips of rows.
#pragma once

#include <functional>

#include "formats/base/cells.hpp"
#include "formats/base/temporary.hpp"

namespace computectl {

// Takes a mapped array's pages out of this process's memory. They come back when they are used.
void release_pages(const Array& mapped);

// A temporary file without a name, which holds one array after `start` spare bytes.
class Spool final : public PieceWriter {
 public:
  explicit Spool(const libcompute::View& like, int64_t start = 0);
  ~Spool() override;

  void write_at(int64_t position, std::span<const std::byte> bytes) override;
  void finish() override {}
  // It is mapped, may be written to, and outlasts the spool.
  [[nodiscard]] const Array& array() const { return array_; }

 private:
  int descriptor_;
  Array array_;
};

// Calls `visit` with each strip of about so many bytes of a mapped grid, and its first row. The
// strips of a grid in Fortran order are of columns.
void for_strips(const Array& mapped, int64_t bytes,
                const std::function<void(const Array& strip, int64_t first)>& visit);

}  // namespace computectl
