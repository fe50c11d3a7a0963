// Sets what a kernel finds in local memory, by running one before it that leaves a pattern there.
// That reaches arrays declared inside the kernel too, and needs no change to its code.
#pragma once

#include <libcompute/compute.hpp>

namespace computectl::check {

class LocalMemory {
 public:
  explicit LocalMemory(const libcompute::Device& device);

  void fill(uint8_t byte) const { visit(byte); }
  // Whether a launch sees what the one before it left. A driver is free to clear it.
  [[nodiscard]] bool lasts() const;

 private:
  // Gives the number of groups that found the byte already there.
  int32_t visit(uint8_t byte) const;

  libcompute::DeviceInfo info_;
  libcompute::Kernel kernel_;
  libcompute::Buffer counts_;
};

}  // namespace computectl::check
