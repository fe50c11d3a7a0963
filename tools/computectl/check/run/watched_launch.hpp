// The launch on the watcher, which runs CUDA and OpenCL C on the CPU.
#pragma once

#include "check/run/guarded_launch.hpp"
#include "check/watch/watcher.hpp"

namespace computectl::check {

// The device's name, where it runs CUDA.
inline const std::string cuda_cpu = "cpu";

// Thrown by a run that did not come to its end. `WatchedLaunch::last` then says why.
struct Stopped : libcompute::Error {
  explicit Stopped(const Stop& stop) : Error(COMPUTE_DEVICE_ERROR, "the kernel " + stop.deed) {}
};

class WatchedLaunch final : public GuardedLaunch {
 public:
  // With `watches`, the first run is watched. The others never are.
  WatchedLaunch(const Launch& launch, double deadline, Emit emit, bool watches);

  [[nodiscard]] bool on_cpu() const override { return true; }
  const Library& library(Build build);

  std::shared_ptr<Watcher> first, last;
  std::string last_title;

 private:
  struct Loaded {
    Library library;
    std::vector<std::vector<std::byte>> initial;  // What each of its variables holds at first.
  };

  void prepare(Build build) override { library(build); }
  void write(size_t index, int64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, start_of(index) + offset);
  }
  void read(size_t index, int64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(start_of(index) + offset, bytes.size(), bytes.begin());
  }
  void execute(const Trial& trial) override;

  Loaded& loaded(Build build);
  // Sets the library's variables as they are at the start of a launch.
  std::vector<Region> regions_of(Loaded& loaded);
  [[nodiscard]] std::byte* start_of(size_t index) const;

  bool watches_;
  double seconds_;
  std::map<size_t, Pages> buffers_;
  std::map<Build, Loaded> libraries_;
};

}  // namespace computectl::check
