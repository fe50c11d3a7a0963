// .npy files that are never in memory as a whole: inputs are mapped, and outputs written in pieces.
#pragma once

#include "formats/base/cells.hpp"
#include "formats/base/output_file.hpp"

namespace computectl {

// Read-only. Nothing unless this is a regular, non-empty .npy file whose elements need no
// conversion, and has at least `least_bytes`.
std::optional<Array> map_npy(const std::string& path, int64_t least_bytes);

// Gives a mapped array's pages back to the system. They are read again when they are next used.
void release_pages(const Array& mapped);

// The size of the file for an array of this layout.
int64_t npy_bytes(const Array& whole);
void write_npy_piece(PieceWriter& file, const libcompute::Piece& piece);
void write_npy_header(PieceWriter& file, const Array& whole);

}  // namespace computectl
