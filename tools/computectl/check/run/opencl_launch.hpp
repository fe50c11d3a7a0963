// The launch on an OpenCL device.
#pragma once

#include "check/run/guarded_launch.hpp"
#include "check/run/local_memory.hpp"

namespace computectl::check {

class OpenClLaunch final : public GuardedLaunch {
 public:
  OpenClLaunch(libcompute::Device device, const Launch& launch, double deadline, Emit emit);

  const libcompute::Kernel& kernel(Build build);
  [[nodiscard]] bool on_cpu() const override { return device_.info().kind == COMPUTE_KIND_CPU; }
  // Whether poison in local memory lasts until the next launch on this device.
  bool keeps_local_memory();

 private:
  struct Guarded {
    libcompute::Buffer parent;
    libcompute::Buffer array;
  };

  void prepare(Build build) override { kernel(build); }
  void write(size_t index, int64_t offset, std::span<const std::byte> bytes) override {
    buffers_.at(index).parent.write(bytes, band_of(index) + offset);
  }
  void read(size_t index, int64_t offset, std::span<std::byte> bytes) override {
    buffers_.at(index).parent.read(bytes, band_of(index) + offset);
  }
  void execute(const Trial& trial) override;

  libcompute::Device device_;
  std::map<size_t, Guarded> buffers_;
  std::map<Build, libcompute::Kernel> kernels_;
  std::optional<LocalMemory> local_memory_;
};

}  // namespace computectl::check
