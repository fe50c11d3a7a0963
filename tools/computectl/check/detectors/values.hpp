// Whether the values of a run that came to its end are right, and the same however it is made.
#pragma once

#include "check/run/supervisor.hpp"

namespace computectl::check {

struct Expectation {
  size_t index;
  std::string file;
  Array array;
};

// `spec` is INDEX=FILE, or NAME=FILE.
Expectation read_expectation(const std::string& spec, const Launch& launch);
// Without a `tolerance`, what rounding explains is accepted.
void judge_expectations(Supervisor& supervisor, const Contents& contents,
                        const std::vector<Expectation>& expectations,
                        const std::optional<libcompute::CompareOptions>& tolerance);

void judge_finiteness(Supervisor& supervisor, const Contents& contents);

// Against an unoptimised build, and against every other device.
void judge_portability(Supervisor& supervisor, const Contents& contents);

}  // namespace computectl::check
