// `computectl check` on kernels without bugs.
#include "support/check.hpp"

using namespace tests;

TEST_CASE("correct kernels get no finding") { run_check_cases(false, Aid::watcher); }

TEST_CASE("a GPU clears them with no CPU device to help" * doctest::skip(!testing_a_gpu())) {
  run_check_cases(false, Aid::none);
}
