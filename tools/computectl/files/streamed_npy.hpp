// .npy files that are never in memory as a whole: inputs are mapped, and outputs written in pieces.
#pragma once

#include <libcompute/compute.hpp>
#include <optional>

#include "files/output_file.hpp"

namespace computectl {

// Read-only. Nothing unless this is a regular, non-empty .npy file whose elements need no
// conversion, and has at least `least_bytes`.
std::optional<libcompute::Array> map_npy(const std::string& path, int64_t least_bytes);

// Gives a mapped array's pages back to the system. They are read again when they are next used.
void release_pages(const libcompute::Array& mapped);

// A file that OutputGroup::reserve made, perhaps in another process. Any number of processes may
// write pieces that do not overlap. It is no .npy file until one of them writes the header.
class StreamedNpy {
 public:
  StreamedNpy(OutputFile file, std::string temporary);
  StreamedNpy(const StreamedNpy&) = delete;
  StreamedNpy& operator=(const StreamedNpy&) = delete;
  // Without `close`, this removes the file.
  ~StreamedNpy();

  // Fails at once, and not at the end, if the disk is too small.
  void allocate(const libcompute::Array& whole) const;
  void write(const libcompute::Piece& piece) const;
  void write_header(const libcompute::Array& whole) const;
  // Has the pieces reach the file's server, so that another host sees them.
  void flush() const;
  void close();

 private:
  void write_at(int64_t position, std::span<const std::byte> bytes) const;

  OutputFile file_;
  std::string temporary_;
  int descriptor_;
};

}  // namespace computectl
