#include "check/launch/build.hpp"

#include <fmt/core.h>

#include "check/source/source.hpp"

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

// Each eighth of a group is later than the one before by more than a read of global memory takes.
// The fence only keeps the compiler from dropping the loop, or moving accesses across it.
constexpr const char* lag = R"(
void computectl_lag(void) {{
  const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const uint id = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                  get_local_id(0);
  for (uint left = 8 * ({}) / size * 64; left > 0; --left) mem_fence(CLK_LOCAL_MEM_FENCE);
}}
)";

// With a call of computectl_lag after each barrier, and first in the kernel unless a macro hides
// it.
std::string lagging(const Launch& launch) {
  const std::string code = without_comments(launch.source, true);
  const Tokens tokens = tokens_in(code);
  const auto place = [&](size_t at) { return tokens[at].data() - code.data(); };
  std::map<ptrdiff_t, std::string, std::greater<>> insertions;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool barrier = tokens[at] == "barrier" || tokens[at] == "work_group_barrier";
    if (!barrier && tokens[at] != launch.kernel) continue;
    const size_t close = closing_bracket(tokens, at + 1);
    if (close + 1 >= tokens.size()) continue;
    if (barrier) {
      insertions[place(at)] += "(";
      insertions[place(close) + 1] += ", computectl_lag())";
    } else if (tokens[close + 1] == "{") {
      insertions[place(close + 1) + 1] += "computectl_lag();";
    }
  }
  std::string source = launch.source;
  for (const auto& [at, text] : insertions) source.insert(at, text);
  return source;
}

std::string text_of(const Launch& launch, Build build) {
  std::string prelude = warnings;
  if (build.uncontracted) prelude += "#pragma OPENCL FP_CONTRACT OFF\n";
  if (build.reversed) prelude += reversal;
  if (build.whole_size) prelude += fmt::format(whole_size, launch.global[0]);
  if (build.lag == Lag::none) return prelude + launch.source;
  return prelude + fmt::format(lag, build.lag == Lag::last_items ? "id" : "size - 1 - id") +
         lagging(launch);
}

}  // namespace

libcompute::Kernel build_kernel(const libcompute::Device& device, const Launch& launch,
                                Build build) {
  const std::string text = text_of(launch, build);
  // PoCL knows a cached program by its tokens alone, and would repeat the warnings of a copy that
  // has another name, or its code on other lines.
  const size_t version = std::hash<std::string>()(launch.source);
  try {
    return {device, text, launch.kernel,
            fmt::format("{} -DCOMPUTECTL_SOURCE={:x}{}{}", COMPUTE_PLAIN_BUILD, version,
                        launch.options, build.unoptimised ? " -cl-opt-disable" : "")};
  } catch (const libcompute::Error& error) {
    throw libcompute::Error(error.status(), with_own_lines(error.what(), text));
  }
}

std::string build_log_of(const libcompute::Kernel& kernel, const Launch& launch) {
  return with_own_lines(kernel.info().build_log, text_of(launch, {}));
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
