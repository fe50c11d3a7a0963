// .npy files that are never in memory as a whole: inputs are mapped, and outputs written in pieces.
#pragma once

#include "formats/base/output_file.hpp"
#include "formats/base/spool.hpp"

namespace computectl {

// Read-only. Nothing unless this is a regular, non-empty .npy file whose elements need no
// conversion, and has at least `least_bytes`.
std::optional<Array> map_npy(const std::string& path, int64_t least_bytes);

// The size of the file for an array of this layout.
int64_t npy_bytes(const Array& whole);
void write_npy_piece(PieceWriter& file, const libcompute::Piece& piece);
void write_npy_header(PieceWriter& file, const Array& whole);

// A spool that takes the pieces of such an array.
std::unique_ptr<Spool> npy_spool(const libcompute::View& whole);

}  // namespace computectl
