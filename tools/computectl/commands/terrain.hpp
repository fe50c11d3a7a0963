// Square float32 elevation grids for the benchmarks. `side` is a power of two.
#pragma once

#include <libcompute/compute.hpp>

namespace computectl {

// Midpoint displacement with a Hurst exponent of 0.7, which gives pits of every size.
libcompute::Array fractal_terrain(int64_t side);

// One channel, a cell wide, that winds from the edge to the centre over a bed full of pits.
libcompute::Array spiral_terrain(int64_t side);

}  // namespace computectl
