// The launch on an NVIDIA GPU, through CUDA's driver. The worker's end frees all that it takes.
#pragma once

#include "check/run/guarded_launch.hpp"
#include "check/run/nvidia.hpp"

namespace computectl::check {

class CudaLaunch final : public GuardedLaunch {
 public:
  CudaLaunch(int ordinal, const Launch& launch, double deadline, Emit emit);

  [[nodiscard]] bool on_cpu() const override { return false; }

 private:
  void prepare(Build build) override;
  void write(size_t index, int64_t offset, std::span<const std::byte> bytes) override {
    call_driver("cuMemcpyHtoD_v2", starts_.at(index) + offset, bytes.data(), bytes.size());
  }
  void read(size_t index, int64_t offset, std::span<std::byte> bytes) override {
    call_driver("cuMemcpyDtoH_v2", bytes.data(), starts_.at(index) + offset, bytes.size());
  }
  void execute(const Trial& trial) override;

  int ordinal_;
  std::map<size_t, uint64_t> starts_;
  std::map<Build, NvidiaProgram> programs_;
};

}  // namespace computectl::check
