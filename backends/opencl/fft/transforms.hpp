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

// The kernel's spectrum. A pass writes it, times `prepare`, if that is not 0.
struct Filter {
  Memory spectrum;
  double prepare = 0;
};

class Transforms {
 public:
  virtual ~Transforms() = default;

  [[nodiscard]] virtual int64_t tile_bytes() const = 0;
  [[nodiscard]] virtual int64_t filter_bytes() const = 0;

  // Every axis but the first goes forward, that one is filtered, and the others come back.
  virtual void to_spectra(const Runner& runner, const Slab& slab, const TiledGrid& grid,
                          const Memory& spectra) = 0;
  virtual void filter(const Runner& runner, int64_t tiles, int32_t cells_in, int32_t cells_out,
                      const Memory& spectra, const Filter& filter) = 0;
  virtual void to_rows(const Runner& runner, const Slab& slab, const Memory& spectra,
                       const TiledGrid& out) = 0;

  // In one dimension, the only pass.
  virtual void filter_lines(const Runner& runner, int64_t first_pair, int64_t pairs,
                            const TiledGrid& grid, const TiledGrid& out, const Filter& filter) = 0;
};

std::unique_ptr<Transforms> transforms_in_groups(Planner& planner,
                                                 const compute_convolve_work& work);
std::unique_ptr<Transforms> transforms_in_lanes(Planner& planner,
                                                const compute_convolve_work& work);

}  // namespace libcompute::opencl
