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

// Why a recorded launch's result may differ in its last bits here.
std::string recorded_rounding(Supervisor& supervisor);

// Against an unoptimised build, every other device, and the record if the launch is from one.
void judge_portability(Supervisor& supervisor, const Contents& contents);

}  // namespace computectl::check
