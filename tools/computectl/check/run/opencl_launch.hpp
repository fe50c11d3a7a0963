// The launch on an OpenCL device.
#pragma once

#include "check/run/guarded_launch.hpp"
#include "check/run/local_memory.hpp"
#include "check/run/opencl_objects.hpp"

namespace computectl::check {

class OpenClLaunch final : public GuardedLaunch {
 public:
  // What is built for one kernel on one device, which its other launches can use too.
  struct Built {
    std::map<Build, libcompute::Kernel> kernels;
    std::optional<LocalMemory> local_memory;
  };

  OpenClLaunch(libcompute::Device device, const Launch& launch, double deadline, Emit emit,
               std::shared_ptr<Built> built = std::make_shared<Built>());

  const libcompute::Kernel& kernel(Build build);
  [[nodiscard]] bool on_cpu() const override { return device_.info().kind == COMPUTE_KIND_CPU; }
  // Whether poison in local memory lasts until the next launch on this device.
  bool keeps_local_memory();

 private:
  void prepare(Build build) override { kernel(build); }
  void write(size_t index, int64_t offset, std::span<const std::byte> bytes) override;
  void read(size_t index, int64_t offset, std::span<std::byte> bytes) override;
  void execute(const Trial& trial) override;

  libcompute::Device device_;
  // By argument: buffers with their bands, what the kernel gets of those, and images or samplers.
  std::map<size_t, libcompute::Buffer> parents_, views_;
  std::map<size_t, Handle> handles_;
  std::shared_ptr<Built> built_;
};

}  // namespace computectl::check
