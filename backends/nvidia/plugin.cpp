// NVIDIA GPUs. The schedule was tuned on an H100.
#include "opencl/tuning/profile.hpp"

using namespace libcompute::opencl;

namespace {

constexpr uint32_t pci_vendor = 0x10de;

constexpr Profile profile{
    .name = "nvidia",
    .claims =
        [](const Identity& d) { return d.kind == COMPUTE_KIND_GPU && d.vendor_id == pci_vendor; },
    .tuning = {.max_group = 1024,
               .local_kib = 48,
               .launch_log2 = 22,
               .field_lanes = 4,
               .field_unroll = 8,
               .fft_block = 4},
    .advice = "install the NVIDIA driver with its OpenCL library, libnvidia-opencl.so.1",
    // Containers often have this library without the nvidia.icd file that names it.
    .unregistered_drivers = [] { return std::vector<std::string>{"libnvidia-opencl.so.1"}; },
    .accurate_native_math = true,
    .inline_ptx = true,
    .lanes_per_unit = [](const Identity&) { return 128; }};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
