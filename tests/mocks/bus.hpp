// What a test can set and see of the preloaded bus.cpp, through its function mock_bus.
#pragma once

#include <atomic>

struct MockBus {
  static constexpr int plenty = 1 << 20;
  std::atomic<int> pins_left = plenty;    // Then the driver pins no more memory.
  std::atomic<int> chunks_left = plenty;  // Then one staged chunk fails.
};
