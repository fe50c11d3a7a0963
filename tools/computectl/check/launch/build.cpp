#include "check/launch/build.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <regex>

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
void computectl_barrier(cl_mem_fence_flags fences) {{
  barrier(fences);
  computectl_lag();
}}
#undef barrier
#undef work_group_barrier
#define barrier(fences) computectl_barrier(fences)
#define work_group_barrier(fences) computectl_barrier(fences)
)";

// With a call of computectl_lag first in the kernel, unless a macro or another file hides that.
std::string lagging(const Launch& launch) {
  std::string text = launch.source.text;
  const Tokens tokens = tokens_in(launch.source.text);
  for (size_t at = tokens.size(); at-- > 0;) {
    const size_t body =
        tokens[at] == launch.kernel ? closing_bracket(tokens, at + 1) + 1 : tokens.size();
    if (body < tokens.size() && tokens[body] == "{")
      text.insert(tokens[body].data() + 1 - launch.source.text.data(), "computectl_lag();");
  }
  return text;
}

std::string program_text(const Launch& launch, Build build) {
  std::string prelude = warnings;
  if (build.uncontracted) prelude += "#pragma OPENCL FP_CONTRACT OFF\n";
  if (build.reversed) prelude += reversal;
  if (build.whole_size) prelude += fmt::format(whole_size, launch.global[0]);
  if (build.lag == Lag::none) return prelude + launch.source.text;
  return prelude + fmt::format(lag, build.lag == Lag::last_items ? "id" : "size - 1 - id") +
         lagging(launch);
}

// Drivers disagree about folders with spaces, so each goes by the name of an open descriptor.
std::string alias_of(const std::string& folder) {
  static std::map<std::string, int> descriptors;
  if (!descriptors.contains(folder)) descriptors[folder] = open(folder.c_str(), O_PATH);
  return fmt::format("/proc/self/fd/{}/", descriptors[folder]);
}

// Gives a compiler's log the files' own names. NVIDIA's also ignores #line, and counts the lines of
// the whole `text`.
std::string with_own_lines(std::string log, const Source& source, const std::string& text) {
  for (const std::string& folder : source.folders) {
    const std::string alias = alias_of(folder);
    const std::string own =
        folder == "." ? "" : (std::filesystem::path(folder) / "").lexically_normal().string();
    for (size_t at = log.find(alias); at != std::string::npos;
         at = log.find(alias, at + own.size()))
      log.replace(at, alias.size(), own);
  }
  const int64_t before = std::count(text.begin(), text.begin() + text.find("#line 1 "), '\n') + 1;
  std::string mended;
  for (std::smatch place; std::regex_search(log, place, std::regex("<kernel>:(\\d+)"));
       log = place.suffix())
    mended +=
        fmt::format("{}{}:{}", place.prefix().str(), source.name, std::stol(place[1]) - before);
  return mended + log;
}

}  // namespace

libcompute::Kernel build_kernel(const libcompute::Device& device, const Launch& launch,
                                Build build) {
  const std::string text = program_text(launch, build);
  // Some drivers keep a cached program after an included file has changed. PoCL knows one by its
  // tokens alone, and would repeat the warnings of a copy that has its code on other lines.
  std::string options = fmt::format("{} -DCOMPUTECTL_SOURCE={:x} {}", COMPUTE_PLAIN_BUILD,
                                    std::hash<std::string>()(launch.source.text + launch.version),
                                    fmt::join(launch.source.flags, " "));
  for (const std::string& folder : launch.source.folders) options += " -I" + alias_of(folder);
  try {
    return {device, text, launch.kernel, options + (build.unoptimised ? " -cl-opt-disable" : "")};
  } catch (const libcompute::Error& error) {
    throw libcompute::Error(error.status(), with_own_lines(error.what(), launch.source, text));
  }
}

std::string build_log_of(const libcompute::Kernel& kernel, const Launch& launch) {
  return with_own_lines(kernel.info().build_log, launch.source, program_text(launch, {}));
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
