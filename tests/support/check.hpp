// Running `computectl check`, and the launches of fixtures/kernels/cases.txt.
#pragma once

#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace tests {

// The command up to its own options, for a file of fixtures/kernels.
inline const std::string check_fixture = "check '" FIXTURES_FOLDER "/kernels/'";

// " --device NAME", for LIBCOMPUTE_TEST_DEVICE or else cpu:0.
std::string on_test_device();
bool testing_a_gpu();

// With single spaces for all white space, so that wrapped lines can be searched.
std::string unwrapped(const std::string& text);
// The `kind` of each of a report's findings or notes, with spaces between.
std::string kinds_in(const nlohmann::json& list);

// What the device under test has beside it. Each of the first three includes the one before.
enum class Aid { none, rehearsal, watcher, cuda };

// Runs the launches that should have findings, or those that should have none.
void run_check_cases(bool buggy, Aid aid);
// Runs those that `names` lists as CUDA, with more variables in the environment.
void run_cuda_cases(const std::vector<std::string>& names, const std::string& environment);

}  // namespace tests
