// The kernel, built for the CPU with a call at each access, and loaded into this process.
#pragma once

#include "check/launch/build.hpp"
#include "check/preludes/contract.h"
#include "check/watch/debug_info.hpp"

namespace computectl::check {

// Each of its variables starts at a multiple of this, so that a stray index lands in a gap.
inline constexpr int64_t variable_spacing = 1 << 17;

class Library {
 public:
  // Throws an Error with the compiler's complaint. It stays loaded until the process ends.
  Library(const Launch& launch, Build build);

  template <class T>
  [[nodiscard]] T* symbol(const char* name) const {
    return reinterpret_cast<T*>(find(name));
  }
  [[nodiscard]] std::vector<DebugInfo::Named> parameters() const;
  // An offset counts from `base`.
  [[nodiscard]] std::vector<DebugInfo::Named> variables() const;

  [[nodiscard]] bool is_constant(const DebugInfo::Named& variable) const {
    return base + variable.offset < symbol<std::byte>("computectl_variables");
  }

  std::string path;
  std::string log;
  DebugInfo types;
  std::byte* base = nullptr;
  std::byte* end = nullptr;

 private:
  [[nodiscard]] void* find(const char* name) const;

  void* handle_;
  std::byte* kernel_ = nullptr;
};

// Whether the compiler can fill the variables that a kernel does not set.
bool fills_variables(const Compiler& compiler);

}  // namespace computectl::check
