// AMD GPUs. The schedule keeps to ROCm's published limits, and has not been tuned on hardware.
#include "opencl/profile.hpp"

using namespace libcompute::opencl;

namespace {

constexpr uint32_t pci_vendor = 0x1002;

constexpr Profile profile{
    .name = "amd",
    .claims =
        [](const Identity& d) { return d.kind == COMPUTE_KIND_GPU && d.vendor_id == pci_vendor; },
    .tuning = {.max_group = 256,
               .local_kib = 64,
               .launch_log2 = 21,
               .field_lanes = 2,
               .field_group = 256,
               .stencil_group = 256},
    .advice = "install the OpenCL runtime of ROCm, and get access to /dev/kfd (the render group)"};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
