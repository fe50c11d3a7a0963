#include "check/build.hpp"

#include <fmt/core.h>

namespace computectl::check {
namespace {

// Nearly all OpenCL compilers are Clang, and others ignore these lines. The second warning would
// object to a local variable that one work-item sets for the rest.
constexpr const char* warnings = R"(#pragma clang diagnostic warning "-Wuninitialized"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
)";

constexpr const char* reversal = R"(
size_t computectl_local_id(uint axis) { return get_local_size(axis) - 1 - get_local_id(axis); }
size_t computectl_group_id(uint axis) { return get_num_groups(axis) - 1 - get_group_id(axis); }
size_t computectl_global_id(uint axis) { return get_global_size(axis) - 1 - get_global_id(axis); }
#undef get_local_id
#undef get_group_id
#undef get_global_id
#define get_local_id computectl_local_id
#define get_group_id computectl_group_id
#define get_global_id computectl_global_id
)";

constexpr const char* whole_size = R"(
size_t computectl_global_size(uint axis) {{ return axis == 0 ? {} : get_global_size(axis); }}
size_t computectl_num_groups(uint axis) {{
  return computectl_global_size(axis) / get_local_size(axis);
}}
#undef get_global_size
#undef get_num_groups
#define get_global_size computectl_global_size
#define get_num_groups computectl_num_groups
)";

}  // namespace

libcompute::Kernel build_kernel(const libcompute::Device& device, const Launch& launch,
                                Build build) {
  std::string prelude = warnings;
  if (build.uncontracted) prelude += "#pragma OPENCL FP_CONTRACT OFF\n";
  if (build.reversed) prelude += reversal;
  if (build.whole_size) prelude += fmt::format(whole_size, launch.global[0]);
  // PoCL knows a cached program by its tokens alone, and would repeat the warnings of a copy that
  // has another name, or its code on other lines.
  const size_t version = std::hash<std::string>()(launch.source);
  return {device, prelude + launch.source, launch.kernel,
          fmt::format("{} -DCOMPUTECTL_SOURCE={:x}{}{}", COMPUTE_PLAIN_BUILD, version,
                      launch.options, build.unoptimised ? " -cl-opt-disable" : "")};
}

std::vector<int32_t> ask_kernel(const libcompute::Device& device, const Launch& launch,
                                size_t count) {
  std::vector<int32_t> answers(count);
  try {
    const libcompute::Buffer buffer(device, answers);
    build_kernel(device, launch, {}).launch({1}, {1}, buffer);
    buffer.read(answers);
  } catch (const libcompute::Error& error) {
    if (error.status() != COMPUTE_BUILD_FAILED) throw;
    return {};
  }
  return answers;
}

}  // namespace computectl::check
