// Every device that no other plugin claims, simulators too, within OpenCL's guaranteed limits.
#include "opencl/profile.hpp"

using namespace libcompute::opencl;

namespace {

constexpr Profile profile{.name = "generic", .claims = nullptr, .tuning = {}};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
