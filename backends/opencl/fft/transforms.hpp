// The passes of a convolution by FFT. A GPU shares each transform among a group of work-items, and
// a CPU gives each work-item several whole ones. Both do the same arithmetic.
#pragma once

#include "opencl/fft/tiling.hpp"

namespace libcompute::opencl {

struct TiledGrid {
  cl_mem cells = nullptr;
  Tiling tiling;
};

// The first `rows` rows, an even number, of some planes of consecutive tiles.
struct Slab {
  int64_t first_tile;
  int64_t tiles;
  int32_t first_plane;
  int32_t planes;
  int32_t rows;
};

// The kernels' spectra. A pass writes them, times `prepare`, if that is not 0.
struct Filter {
  Memory spectra;
  Memory gains;
  int64_t per_kernel = 0;  // Tiles in a row, or 0 for all.
  double prepare = 0;
};

// As in rows.cl.
enum class Packing : int64_t { row_pairs, complex_rows, halves };

inline Packing packing_of(const compute_convolve_work& work) {
  if (work.in_halves != 0) return Packing::halves;
  return work.is_complex != 0 ? Packing::complex_rows : Packing::row_pairs;
}

// The last axis as its transforms see it, which in halves has half its length.
class RowAxis : public compute_convolve_axis {
 public:
  explicit RowAxis(const compute_convolve_work& work)
      : compute_convolve_axis(work.axes[work.rank - 1]) {
    if (work.in_halves == 0) return;
    length /= 2;
    for (int64_t n = 0; n < length; ++n)
      own_roots.insert(own_roots.end(), roots + 4 * n, roots + 4 * n + 2);
    roots = own_roots.data();
  }
  RowAxis(const RowAxis&) = delete;
  RowAxis& operator=(const RowAxis&) = delete;

  std::vector<double> own_roots;
};

inline int64_t spectrum_columns(const compute_convolve_work& work) {
  const int64_t length = work.axes[work.rank - 1].length;
  return work.is_complex != 0 ? length : length / 2 + 1;
}

class Transforms {
 public:
  virtual ~Transforms() = default;

  [[nodiscard]] virtual int64_t tile_bytes() const = 0;
  [[nodiscard]] virtual int64_t filter_bytes(int64_t kernels) const = 0;

  // Every axis but the first goes forward, that one is filtered, and the others come back.
  virtual void to_spectra(const Runner& runner, const Slab& slab, const TiledGrid& grid,
                          const Memory& spectra) = 0;
  virtual void filter(const Runner& runner, int64_t first_tile, int64_t tiles, int32_t cells_in,
                      int32_t cells_out, const Memory& spectra, const Filter& filter) = 0;
  virtual void to_rows(const Runner& runner, const Slab& slab, const Memory& spectra,
                       const TiledGrid& out, const Filter& filter) = 0;

  // In one dimension, the only pass.
  virtual void filter_lines(const Runner& runner, int64_t first, int64_t count,
                            const TiledGrid& grid, const TiledGrid& out, const Filter& filter) = 0;
};

std::unique_ptr<Transforms> transforms_in_groups(Planner& planner,
                                                 const compute_convolve_work& work);
std::unique_ptr<Transforms> transforms_in_lanes(Planner& planner,
                                                const compute_convolve_work& work);

}  // namespace libcompute::opencl
