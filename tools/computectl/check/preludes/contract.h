// What passes between a kernel that is built for the CPU and the watcher that runs it.
#pragma once

// What an access does. An atomic one also writes.
enum : unsigned {
  access_writes = 1,
  access_volatile = 2,
  access_atomic = 4,
  access_compares = 8,  // An atomic that looks again at the value: a swap, a minimum or a maximum.
};

// What the compiler's own checks can see.
enum : int {
  odd_index,
  odd_alignment,
  odd_overflow,
  odd_shift,
  odd_conversion,
  odd_bool,
  odd_private
};

// As OpenCL's flags.
enum : int { fence_local = 1, fence_global = 2 };

// In place of a mask: whichever lanes get there together.
constexpr unsigned long converged_lanes = 1UL << 32;

// A `site` is a return address in the kernel's code.
struct WatcherCalls {
  // Accesses from the first address on, for so many bytes, are of no interest.
  unsigned long ignored, ignored_bytes;
  bool sees_gaps;  // Except those between private arrays.
  void (*access)(unsigned long address, unsigned long bytes, unsigned kind, const void* site);
  void (*odd)(int what, long value, const char* type, const void* site);
  // Gives the sum of the group's votes.
  int (*barrier)(int fences, int vote, const void* site);
  // Waits for the lanes of a warp, and gives those that came.
  unsigned (*meet)(unsigned long mask, unsigned long value, const void* site);
  // What a lane brought to the last meeting.
  unsigned long (*lane_value)(int lane, const void* site);
  void (*fence)();
  void (*stop)(const char* deed, const void* site);
};

constexpr long most_dynamic_bytes = 1 << 18;
