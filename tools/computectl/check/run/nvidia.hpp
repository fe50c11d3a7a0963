// NVIDIA's driver and its run-time compiler, NVRTC. Both are found at run time, if at all.
#pragma once

#include <map>

#include "check/launch/build.hpp"

namespace computectl::check {

void* driver_function(const char* name);
void require_success(const char* function, int code);

// Calls a function of the driver, and throws an Error if it fails.
template <class... Arguments>
void call_driver(const char* function, Arguments... arguments) {
  require_success(function,
                  reinterpret_cast<int (*)(Arguments...)>(driver_function(function))(arguments...));
}

// As device_json gives them, in CUDA's order. None without a driver.
Json nvidia_devices();

struct NvidiaProgram {
  std::string binary;
  // The binary's own names for the kernel and for each --symbol.
  std::map<std::string, std::string> names;
};

NvidiaProgram compile_for_gpu(const Launch& launch, int ordinal, Build build);

}  // namespace computectl::check
