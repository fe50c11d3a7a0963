// In a worker: the launch on one device, between guard bands, to be run again and again.
#pragma once

#include <cmath>
#include <map>

#include "check/launch/build.hpp"
#include "check/run/local_memory.hpp"
#include "process/worker.hpp"

namespace computectl::check {

// Memory whose contents a kernel has no right to depend on.
enum class Region { outputs, guards, guard_before, guard_after, local };

// One run. All regions hold zeros, as fresh memory often does, except the one that is poisoned.
struct Trial {
  std::string title = "the first run";
  Build build;
  Shape global, local;  // Empty for the launch's own.
  Region region = Region::outputs;
  uint8_t poison = 0;          // Each of the region's bytes.
  std::optional<size_t> only;  // The one argument whose region is poisoned.
};

// Writes to a guard band.
struct Damage {
  size_t argument;
  bool before;
  int64_t reach;   // The bytes from the array's edge to the far side of the furthest write.
  bool band_ends;  // That is the band's own end, so there may be more.
};

struct Outcome {
  Contents contents;
  std::vector<Damage> damage;
};

// Tells the supervisor what is about to happen, and how long it may take.
void announce_build(const Emit& emit, double deadline);

class GuardedLaunch {
 public:
  GuardedLaunch(libcompute::Device device, const Launch& launch, double deadline, Emit emit);

  // Builds it on first use, and refuses a launch that the device does not allow.
  const libcompute::Kernel& kernel(Build build);
  // Whether `kernel` succeeds.
  bool builds(Build build);
  Outcome run(const Trial& trial);
  [[nodiscard]] bool on_cpu() const { return device_.info().kind == COMPUTE_KIND_CPU; }
  // The seconds that the kernel took in the quickest whole run so far.
  [[nodiscard]] double quickest() const { return quickest_; }
  [[nodiscard]] double deadline() const { return deadline_; }
  // Whether poison in local memory lasts until the next launch on this device.
  bool keeps_local_memory();

 private:
  struct Guarded {
    int64_t band;
    libcompute::Buffer whole;
    libcompute::Buffer part;
  };

  void load(size_t index, const Trial& trial);
  void unload(size_t index, const Trial& trial, Outcome& outcome);

  libcompute::Device device_;
  const Launch& launch_;
  double deadline_;
  double quickest_ = HUGE_VAL;
  Emit emit_;
  std::map<size_t, Guarded> buffers_;
  std::map<Build, libcompute::Kernel> kernels_;
  std::optional<LocalMemory> local_memory_;
};

// What a launch takes for `argument`. `buffer` is null unless it is one.
compute_argument passed(const Argument& argument, const libcompute::Buffer* buffer);
// Zeroes the bytes that hold nothing.
void clear_padding(const Argument& argument, const Array& array);

}  // namespace computectl::check
