// What a kernel uses, which decides the changes that its output must not depend on.
#pragma once

#include <set>
#include <string>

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
  bool rough_built_ins = false;  // The native_, half_ and fast_ ones.
  bool names_infinity = false;
  bool names_nan = false;
  bool prints = false;
  std::set<std::string> tested;  // The words in its conditions and clamps.
};

// The code of `kernel`, and of the functions and macros that it reaches on either side of any #if.
// That is all of the source if macros hide its structure.
std::string reached_code(const std::string& source, const std::string& kernel);

Traits traits_of(const std::string& code);

}  // namespace computectl::check
