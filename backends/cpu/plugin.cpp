// CPU OpenCL devices: the fallback and the cross-check. Work-items are few, wide and long.
#include "opencl/tuning/profile.hpp"

using namespace libcompute::opencl;

namespace {

// Mesa's llvmpipe makes vectors of work-items, as a GPU does. It also spells out each fma in
// integer operations, so a field in vector lanes takes gigabytes and many minutes to compile.
constexpr std::array variants{Variant{"cpu-mesa",
                                      [](const Identity& d) { return d.platform == "rusticl"; },
                                      {.field_lanes = 1, .field_unroll = 1, .direct_rows = 2}}};

Quirks quirks_of(const Identity& device) {
  return {// Mesa inlines every call, and those fmas too, before it drops any dead code.
          .prune_radices = device.platform == "rusticl",
          // Intel's compiler 2026.2 crashes on the chains of min in a window 32 cells wide.
          .min_by_comparison = device.platform.starts_with("Intel")};
}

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
                                     .stencil_steps = 8,
                                     .stencil_table_log2 = 19,
                                     .scale_bytes = 32,
                                     .evaluate_bytes = 64,
                                     .evaluate_group = 1,
                                     .evaluate_sum_steps = 1,
                                     .evaluate_sum_group = 1,
                                     .direct_bytes = 32,
                                     .direct_group = 32,
                                     .fft_values = 0,
                                     .fft_pass_log2 = 20,
                                     .whole_kib = 128,
                                     .whole_group = 1},
                          .variants = variants,
                          .quirks = quirks_of,
                          // Results are checked against PoCL, whatever else is installed.
                          .preferred_platform = "Portable Computing Language",
                          .advice = "install PoCL (the package pocl-opencl-icd)"};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
