// `computectl check` on kernels without bugs.
#include "support/check.hpp"

using namespace tests;

TEST_CASE("correct kernels get no finding") { run_check_cases(false, have_oclgrind()); }
