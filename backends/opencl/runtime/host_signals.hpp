// The LLVM in a driver takes over most signals when it starts: it swallows SIGUSR1, and the first
// of several others. This gives them back to the host program.
#pragma once

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <cstring>

namespace libcompute::opencl {

// Undoes what LLVM installs during its lifetime. Other changes stay: another thread's, and PoCL's
// own handler of SIGFPE, which the core takes care of.
class HostSignals {
 public:
  HostSignals() {
    for (int signal = 1; signal < count; ++signal) sigaction(signal, nullptr, &before_[signal]);
  }
  HostSignals(const HostSignals&) = delete;
  HostSignals& operator=(const HostSignals&) = delete;
  ~HostSignals() {
    for (int signal = 1; signal < count; ++signal) {
      Action now{};
      sigaction(signal, nullptr, &now);
      if (now.sa_handler != before_[signal].sa_handler && is_llvms(now)) {
        sigaction(signal, &before_[signal], nullptr);
      }
    }
  }

 private:
  using Action = struct sigaction;
  static constexpr int count = 32;  // The real-time signals follow.

  static bool is_llvms(const Action& action) {
    Dl_info place{};
    return dladdr(reinterpret_cast<void*>(action.sa_handler), &place) != 0 &&
           place.dli_fname != nullptr && std::strstr(place.dli_fname, "libLLVM") != nullptr;
  }

  std::array<Action, count> before_{};
};

}  // namespace libcompute::opencl
