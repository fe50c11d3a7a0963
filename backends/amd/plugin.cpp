// AMD GPUs, through ROCm or Mesa's rusticl. The schedules were chosen by the machine code that they
// compile to (docs/portability.md), and have not been timed on hardware.
#include "amd/rocm_drivers.hpp"
#include "opencl/tuning/profile.hpp"

using namespace libcompute::opencl;

namespace {

constexpr uint32_t pci_vendor = 0x1002;
constexpr std::string_view rocm = "AMD Accelerated Parallel Processing";

// GCN and CDNA run waves of 64 items, one on each of a compute unit's four SIMDs. A group of 256
// gives each a wave, and a group may take all 64 KiB of the unit's local memory. That memory is
// what limits the waves of a transform, so it is split. More rows or more unrolling would spill
// registers.
constexpr Tuning wave64{.max_group = 256,
                        .local_kib = 64,
                        .launch_log2 = 21,
                        .field_lanes = 2,
                        .field_group = 256,
                        .field_double_unroll = 1,
                        .stencil_group = 256,
                        .direct_rows = 4,
                        .direct_group = 256,
                        .direct_known_rows = 32,
                        .fft_row_group = 128,
                        .fft_column_group = 128,
                        .fft_block = 4,
                        .fft_split = 1};

// RDNA runs waves of 32, so half the items make as many waves, and a pair of its compute units
// has 128 KiB of local memory.
constexpr Tuning wave32 = [] {
  Tuning tuning = wave64;
  tuning.field_group = tuning.stencil_group = tuning.direct_group = 128;
  tuning.fft_row_group = tuning.fft_column_group = 64;
  tuning.fft_split = 0;
  return tuning;
}();

constexpr std::array variants{
    Variant{"amd-rdna", [](const Identity& d) { return d.wave == 32; }, wave32}};

// LLVM 15 unrolls a helper's loop in part before inlining has told it the count. Arrays then stay
// in scratch memory: up to 496 bytes per item in the transforms and the rectangular stencil.
Quirks quirks_of(const Identity& /*device*/) { return {.unroll_only_whole = true}; }

constexpr Profile profile{
    .name = "amd",
    .claims =
        [](const Identity& d) { return d.kind == COMPUTE_KIND_GPU && d.vendor_id == pci_vendor; },
    .tuning = wave64,
    .variants = variants,
    .quirks = quirks_of,
    // Both drivers may offer one card, and only ROCm keeps denormals.
    .preferred_platform = rocm,
    .advice =
        "install the OpenCL runtime of ROCm and get access to /dev/kfd and /dev/dri (the render "
        "group), or "
        "install Mesa's rusticl and set RUSTICL_ENABLE=radeonsi",
    // ROCm's own folder is not on the library path, and containers often lack its .icd file.
    .unregistered_drivers = libcompute::rocm_drivers,
    // On RDNA, ROCm counts pairs of compute units.
    .lanes_per_unit =
        [](const Identity& d) { return d.wave == 32 && d.platform == rocm ? 128 : 64; }};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
