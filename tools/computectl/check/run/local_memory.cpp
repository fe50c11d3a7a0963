#include "check/run/local_memory.hpp"

#include <array>

namespace computectl::check {
namespace {

// Each thread of a CPU device has local memory of its own, and a quick thread could take all the
// groups. So there each group waits for the others to start, though never for long.
constexpr const char* fill_source = R"(
__kernel void fill_local(volatile __local uint* words, uint count, uint pattern, uint patience,
                         volatile __global int* counts) {
  if (get_local_id(0) == 0) {
    if (words[0] == pattern) atomic_inc(&counts[1]);
    atomic_inc(&counts[0]);
    while (patience-- > 0 && counts[0] < (int)get_num_groups(0)) {}
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) words[i] = pattern;
})";

}  // namespace

LocalMemory::LocalMemory(const libcompute::Device& device)
    : info_(device.info()),
      kernel_(device, fill_source, "fill_local"),
      counts_(device, 2 * sizeof(int32_t)) {
  // A driver may compile at the first launch, which must not count towards a run's deadline.
  fill(0);
}

int32_t LocalMemory::visit(uint8_t byte) const {
  const bool cpu = info_.kind == COMPUTE_KIND_CPU;
  // A GPU's compute unit holds several groups at once, each in another part of its memory.
  const int64_t groups = info_.compute_units * (cpu ? 1 : 16);
  const int64_t group = cpu ? 1 : std::min<int64_t>(kernel_.info().max_group_size, 64);
  // Drivers keep a few bytes for themselves.
  const auto words = static_cast<uint32_t>((info_.local_memory_bytes - 256) / 4);
  std::array<int32_t, 2> counts{};
  counts_.write(counts);
  kernel_.launch({groups * group}, {group}, libcompute::LocalMemory{4 * int64_t{words}}, words,
                 byte * 0x01010101U, cpu ? 1U << 27 : 0U, counts_);
  counts_.read(counts);
  return counts[1];
}

bool LocalMemory::lasts() const {
  constexpr uint8_t unlikely = 0xa7;
  fill(unlikely);
  return visit(unlikely) > 0;
}

}  // namespace computectl::check
