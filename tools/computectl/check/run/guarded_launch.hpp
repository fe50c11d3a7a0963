// In a worker: the launch on one device, between guard bands, to be run again and again.
#pragma once

#include <cmath>
#include <map>

#include "check/launch/build.hpp"
#include "process/worker.hpp"

namespace computectl::check {

// Memory whose contents a kernel has no right to depend on.
enum class Area { outputs, guards, guard_before, guard_after, local, all };

// One run. All regions hold zeros, as fresh memory often does, except the one that is poisoned.
struct Trial {
  std::string title = "the first run";
  Build build;
  Shape global, local;  // Empty for the launch's own.
  Area region = Area::outputs;
  uint8_t poison = 0;          // Each of the region's bytes.
  std::optional<size_t> only;  // The one argument whose region is poisoned.

  // The byte for an area of the argument `index`.
  [[nodiscard]] uint8_t fill_of(Area area, size_t index = 0) const;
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

// Each kind of device derives from this.
class GuardedLaunch {
 public:
  GuardedLaunch(const Launch& launch, double deadline, Emit emit)
      : launch_(launch), deadline_(deadline), emit_(std::move(emit)) {}
  GuardedLaunch(const GuardedLaunch&) = delete;
  GuardedLaunch& operator=(const GuardedLaunch&) = delete;
  virtual ~GuardedLaunch() = default;

  // Whether the device has that build, and the launch suits it.
  bool builds(Build build);
  Outcome run(const Trial& trial);
  [[nodiscard]] virtual bool on_cpu() const = 0;
  // The seconds that the kernel took in the quickest whole run so far.
  [[nodiscard]] double quickest() const { return quickest_; }
  [[nodiscard]] double deadline() const { return deadline_; }

 protected:
  // Builds it on first use, and refuses a launch that the device does not allow.
  virtual void prepare(Build build) = 0;
  // An offset counts from the buffer's start, and is negative in the band before it.
  virtual void write(size_t index, int64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(size_t index, int64_t offset, std::span<std::byte> bytes) = 0;
  virtual void execute(const Trial& trial) = 0;

  // The bytes of each of a buffer's two bands.
  [[nodiscard]] int64_t band_of(size_t index) const;

  const Launch& launch_;
  double deadline_;
  Emit emit_;

 private:
  void load(size_t index, const Trial& trial);
  void unload(size_t index, const Trial& trial, Outcome& outcome);

  double quickest_ = HUGE_VAL;
};

}  // namespace computectl::check
