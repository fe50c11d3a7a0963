#include "devices/division.hpp"

#include <dlfcn.h>

#include <array>
#include <mutex>
#include <string_view>

namespace libcompute::core {
namespace {

std::mutex division_mutex;
struct sigaction drivers_action {};
struct sigaction hosts_action {};

std::string_view library_of(void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 && place.dli_fname != nullptr ? place.dli_fname : "";
}

// PoCL builds the kernel NAME as the library NAME/GROUP-SIZES/NAME.so.
bool is_kernel(void* code) {
  std::string_view path = library_of(code);
  std::array<std::string_view, 3> parts;
  for (std::string_view& part : parts) {
    const size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) return false;
    part = path.substr(slash + 1);
    path.remove_suffix(part.size() + 1);
  }
  return parts[0].starts_with(parts[2]) && parts[0].substr(parts[2].size()) == ".so" &&
         parts[1].find_first_of("0123456789") == 0;
}

// A division that is not a kernel's runs again, and then traps into the host's action.
void route_division(int number, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code > 0;
  if (is_fault && is_kernel(info->si_addr))
    return drivers_action.sa_sigaction(number, info, context);
  sigaction(SIGFPE, &hosts_action, nullptr);
  if (!is_fault) raise(number);
}

}  // namespace

HostDivisionTrap::HostDivisionTrap() { sigaction(SIGFPE, nullptr, &before_); }

HostDivisionTrap::~HostDivisionTrap() {
  const std::lock_guard lock(division_mutex);
  struct sigaction now {};
  sigaction(SIGFPE, nullptr, &now);
  const std::string_view library = library_of(reinterpret_cast<void*>(now.sa_sigaction));
  if (now.sa_sigaction == before_.sa_sigaction || library.find("libpocl") == std::string_view::npos)
    return;
  drivers_action = now;
  sigaction(SIGFPE, &before_, nullptr);
}

void let_kernels_divide_by_zero() {
  const std::lock_guard lock(division_mutex);
  if (drivers_action.sa_sigaction == nullptr) return;
  struct sigaction now {};
  sigaction(SIGFPE, nullptr, &now);
  if (now.sa_sigaction == route_division) return;
  hosts_action = now;
  struct sigaction routing = drivers_action;
  routing.sa_sigaction = route_division;
  routing.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGFPE, &routing, nullptr);
}

}  // namespace libcompute::core
