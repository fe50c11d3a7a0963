#include "opencl/work.hpp"

#include "kernel_sources.hpp"
#include "opencl/tuning/profiles.hpp"

namespace libcompute::opencl {

const char* type_name(compute_dtype dtype) {
  static constexpr std::array names{"float", "double", "float2", "double2", "char", "uchar",
                                    "short", "ushort", "int",    "uint",    "long", "ulong"};
  return names.at(dtype - COMPUTE_FLOAT32);
}

Planner::Planner(Queue& queue, const compute_work& work) : queue_(queue), work_(work) {
  require_known(&work, sizeof work);
  tuning_ = resolve_tuning(queue.hardware().tuning, work.profile);
}

void Planner::require_known(const void* sized, size_t known) {
  if (compute_is_known(sized, known) == 0)
    fail(COMPUTE_UNSUPPORTED, "this backend was built for another version of libcompute");
}

int64_t Planner::group_size(int64_t wanted) const {
  return std::min({wanted, int64_t{tuning_.max_group}, queue_.hardware().info.max_group_size});
}

int64_t Planner::local_bytes() const {
  return std::min(int64_t{tuning_.local_kib} * 1024, queue_.hardware().info.local_memory_bytes);
}

int64_t Planner::launch_cells() const {
  const int64_t units = std::max(queue_.hardware().info.compute_units, 1);
  return std::min(units << tuning_.launch_log2, int64_t{1} << 30);
}

Kernel Planner::build(const Program& program, const std::string& name) const {
  const Hardware& hardware = queue_.hardware();
  if (program.is_double && hardware.info.has_float64 == 0) {
    fail(COMPUTE_NO_DEVICE, "this device has no float64 arithmetic; ask for single precision");
  }
  std::string source = kernel_source("common") + program.written;
  for (const std::string_view file : program.files) source += kernel_source(file);
  std::string options = fmt::format("-cl-std=CL1.2 -w -DREAL_BITS={}", program.is_double ? 64 : 32);
  if (hardware.quirks.unroll_only_whole) options += " -DUNROLL_ONLY_WHOLE";
  if (hardware.quirks.min_by_comparison) options += " -DMIN_BY_COMPARISON";
  if (hardware.quirks.prune_radices) options += " -DPRUNE_RADICES";
  for (const Define& define : program.defines) {
    options += fmt::format(" -D{}={}", define.name, define.value);
  }
  return queue_.build(source, name, options);
}

LinearKernel Planner::build_linear(Program program, const std::string& name, int64_t group) const {
  program.defines.emplace_back("GROUP", group_size(group));
  return {build(program, name), group_size(group)};
}

Memory Planner::scratch(int64_t bytes) {
  scratch_bytes_ += bytes;
  if (scratch_bytes_ > work_.scratch_limit) {
    fail(COMPUTE_OUT_OF_MEMORY,
         "the work needs at least {} bytes beside its arrays; the memory limit leaves {}",
         scratch_bytes_, work_.scratch_limit);
  }
  return queue_.allocate(std::max<int64_t>(bytes, 1));
}

Memory Planner::upload(const void* data, int64_t bytes) {
  Memory memory = scratch(bytes);
  queue_.write(memory, 0, data, bytes);
  return memory;
}

void Runner::reached(int64_t done, int64_t total) const {
  if (progress_ == nullptr) return;
  const double share = start_ + share_ * static_cast<double>(done) / static_cast<double>(total);
  if (share < 1) queue_.finish();
  if (progress_(user_, share) != 0) {
    fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
  }
}

}  // namespace libcompute::opencl
