// Every device that no other plugin claims, simulators too, within OpenCL's guaranteed limits.
#include "opencl/tuning/profile.hpp"

using namespace libcompute::opencl;

namespace {

Quirks quirks_of(const Identity& device) {
  // With vector lanes, Oclgrind 21.10 gives NaN for a target that coincides with a source.
  return {.scalar_field = device.platform == "Oclgrind"};
}

constexpr Profile profile{.name = "generic", .claims = nullptr, .tuning = {}, .quirks = quirks_of};

}  // namespace

const compute_plugin* compute_plugin_entry() { return plugin_for<profile>(); }
