// What the OpenCL loader calls.
#include <cstring>

#include "capture/layer/layer.hpp"

namespace computectl::capture {
const cl_icd_dispatch* next = nullptr;
const Spool* spool = nullptr;
}  // namespace computectl::capture

#define LAYER_API extern "C" __attribute__((visibility("default")))

// NOLINTBEGIN(readability-identifier-naming): named by OpenCL.
LAYER_API cl_int clGetLayerInfo(cl_uint name, size_t room, void* value, size_t* size) {
  constexpr cl_uint api_version = 0x4240;
  constexpr cl_uint version = 100;
  if (name != api_version || (value != nullptr && room < sizeof version)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size != nullptr) *size = sizeof version;
  return CL_SUCCESS;
}

LAYER_API cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* own_count,
                             const cl_icd_dispatch** own) try {
  using namespace computectl::capture;
  constexpr cl_uint known = sizeof(cl_icd_dispatch) / sizeof(void*);
  const char* folder = std::getenv(spool_variable);
  if (folder == nullptr || count < known) return CL_INVALID_VALUE;
  if (spool == nullptr) spool = new Spool(folder);
  next = target;
  auto* const table = new cl_icd_dispatch(*target);
  hook_programs(*table);
  hook_buffers(*table);
  hook_launches(*table);
  *own_count = known;
  *own = table;
  return CL_SUCCESS;
} catch (const std::exception&) {
  return CL_INVALID_VALUE;
}

// Newer loaders pass over a layer that lacks these two.
LAYER_API cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target,
                                           cl_uint* own_count, const cl_icd_dispatch** own,
                                           const void* /*properties*/) {
  return clInitLayer(count, target, own_count, own);
}
LAYER_API cl_int clDeinitLayer() { return CL_SUCCESS; }
// NOLINTEND(readability-identifier-naming)
