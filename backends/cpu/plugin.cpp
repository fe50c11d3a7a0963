// CPU OpenCL devices: the fallback and the cross-check. Work-items are few, wide and long.
#include "opencl/profile.hpp"

using namespace libcompute::opencl;

namespace {

constexpr Profile profile{.name = "cpu",
                          .claims = [](const Identity& d) { return d.kind == COMPUTE_KIND_CPU; },
                          .tuning = {.local_kib = 256,
                                     .launch_log2 = 22,
                                     .run = 16384,
                                     .field_lanes = 32,
                                     .field_group = 1,
                                     .field_unroll = 1,
                                     .stencil_bytes = 32,
                                     .stencil_rows = 32,
                                     .scale_bytes = 32,
                                     .direct_bytes = 32,
                                     .direct_group = 32,
                                     .fft_values = 0,
                                     .fft_pass_log2 = 20,
                                     .whole_kib = 128,
                                     .whole_group = 1},
                          .advice = "install PoCL (the package pocl-opencl-icd)"};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
