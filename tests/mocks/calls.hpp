// What a test can set and see of the preloaded calls.cpp, through its function mock_calls.
#pragma once

#include <cstdint>

// For one thread at a time.
struct MockCalls {
  int64_t calls_left = -1;  // Then one call does nothing, and returns `code`.
  int32_t code = 0;
  const char* only = "";  // Only functions whose names contain this are counted.

  const char* failed = nullptr;  // That call's function.
  bool failed_library = false;   // Whether clFFT or CLBlast made it.
  int64_t references = 0;        // To OpenCL objects, that libcompute's own calls hold.
};
