// The likely causes of findings, worked out from where they lie and the launch's numbers.
#pragma once

#include "check/launch/elements.hpp"

namespace computectl::check {

// A cause is empty where the evidence singles out none.

// `reach` is how many bytes beyond the buffer the accesses go, or 0 if that is not known.
// `culprit` is the id of the first work-item to stray, if that is known.
std::string stray_cause(const Launch& launch, size_t index, bool before, int64_t reach,
                        const Shape& culprit = {});

// Accesses outside local memory, or one of the kernel's own arrays.
struct ArrayStray {
  std::string name;
  int64_t bytes, item_bytes;
  bool is_local, before, stores_past_end;
};
std::string array_stray_cause(const Launch& launch, const ArrayStray& stray, int64_t group_size);

// What the length of the array's rows might be, in items, ending with its whole size.
Shape row_lengths(const Launch& launch, const Argument& argument);

std::string unwritten_cause(const Launch& launch, size_t index, const Marks& unwritten,
                            const Contents& contents);
// Why the kernel evidently means to leave those elements alone. Empty if nothing says so.
std::string unwritten_excuse(const Launch& launch, size_t index, const Marks& unwritten,
                             const Contents& contents);

inline constexpr const char* missing_barrier_cause =
    "a barrier is missing. Put barrier(CLK_LOCAL_MEM_FENCE) between a write to local memory and "
    "another work-item's read of it, and again before it is overwritten, as in a loop.";
inline constexpr const char* group_race_cause =
    "the work-items of one work-group share memory in no fixed order. Where they take turns, a "
    "barrier is missing. Where they update one element together, they need an atomic operation.";
inline constexpr const char* unawaited_copy_cause =
    "an asynchronous copy overlaps other uses of its destination. Put a barrier before it starts, "
    "and call wait_group_events before using its data.";
inline constexpr const char* lockstep_cause =
    "the kernel counts on the threads of a warp running in lockstep, which they need not. Put "
    "__syncwarp() between each write and another thread's read of it, and between a read and the "
    "write that replaces the value. Or exchange the values with __shfl_down_sync.";
inline constexpr const char* divergence_cause =
    "not all work-items of a work-group reach the same barrier, as after an early return or inside "
    "an if. Let all of them pass it, and guard only the loads and stores.";
inline constexpr const char* absent_lane_cause =
    "the mask names a thread that never makes this call. Let the whole warp make it, or take the "
    "mask from __ballot_sync before the branch.";
inline constexpr const char* absent_source_cause =
    "a shuffle reads from a thread that has left, or lies beyond the block, and that "
    "value is undefined. Let the whole warp take part, with a neutral value beyond the data.";
inline constexpr const char* stale_local_cause =
    "local memory is read before it is written, and it does not start as zeros. Set all of it, in "
    "work-items beyond the data too, and then wait at a barrier.";
inline constexpr const char* unset_variable_cause =
    "a variable, or an element of an array in the kernel, is used before it has been set. "
    "Variables do not start as zeros.";
inline constexpr const char* misaligned_cause =
    "a pointer is cast to a wider type at an address that is no multiple of its size, which is "
    "fatal on most GPUs. Load the elements one by one there.";
inline constexpr const char* endless_loop_cause =
    "a loop never ends, as with an unsigned counter tested with >= 0, a step of 0, or a float "
    "tested with !=. If the launch is only slow, raise --deadline.";
inline constexpr const char* endless_wait_cause =
    "a loop never ends. If it waits for another work-group, that one need not have started: use "
    "two launches. If the launch is only slow, raise --deadline.";

}  // namespace computectl::check
