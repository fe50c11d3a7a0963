// What a kernel uses, which decides the changes that its output must not depend on.
#pragma once

#include <set>

#include "check/source/tokens.hpp"

namespace computectl::check {

struct Traits {
  bool sees_groups = false;  // Its result may rightly depend on the size of a group.
  bool sees_lanes = false;   // Sub-groups, collectives or assembly: items cannot be renumbered.
  bool local_memory = false;
  bool barriers = false;
  bool atomics = false;
  bool open_loops = false;       // Loops that are not sure to end by themselves.
  bool may_wait = false;         // For another work-item, which had then better be running.
  bool built_ins = false;        // Functions such as sin, which each device rounds its own way.
  bool rough_built_ins = false;  // Those that trade digits for speed.
  bool casts_pointers = false;

  bool names_infinity = false;
  bool names_nan = false;
  bool prints = false;
  std::set<int64_t> copy_lines;         // Those that start an asynchronous copy.
  std::set<std::string> inexact_calls;  // OpenCL's built-ins that need not be correctly rounded.
  std::set<std::string> tested;         // The words in its conditions and clamps.
};

// `code` is preprocessed, and is what the kernel reaches.
Traits opencl_traits(Phrase code);
Traits cuda_traits(Phrase code);

}  // namespace computectl::check
