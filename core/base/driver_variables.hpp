#pragma once

#include <array>

namespace libcompute {

// Environment variables by which drivers and libraries change the code that they generate.
inline constexpr std::array driver_variables{
    "AMD_OCL_BUILD_OPTIONS",  "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_GPU_FORCE_SINGLE_FP_DENORM",
    "GPU_ENABLE_WAVE32_MODE", "POCL_EXTRA_BUILD_FLAGS",       "POCL_WORK_GROUP_METHOD",
    "RUSTICL_FEATURES",       "OCLGRIND_BUILD_OPTIONS",       "CLBLAST_BUILD_OPTIONS"};

}  // namespace libcompute
