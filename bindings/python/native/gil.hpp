// The way from Python into the library and back: the GIL, Ctrl-C, errors, fork and exit.
#pragma once

#include <libcompute/compute.h>
#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <string>

namespace libcompute::python {

namespace nb = nanobind;

[[noreturn]] void raise_status(compute_status status, const std::string& message);

// Runs `body` without the GIL. Raises what a callback raised, else the exception for its status.
// During it, on_progress reports to `progress`, unless that is None.
void call_library(const std::function<compute_status()>& body, nb::handle progress = nb::none());

// For a callback from the library: runs pending signal handlers and then `body`, with the GIL.
// Gives non-zero, to cancel, if either raised.
int32_t call_python(const std::function<void()>& body) noexcept;

int32_t on_progress(void* user, double done) noexcept;

// Cancels other threads' work and waits for it, before Python and the drivers are taken down.
void close_gate();

void release_safely(const std::function<void()>& release) noexcept;

// Owns the handle that `make` creates through its argument.
template <class Handle, class Make>
std::shared_ptr<Handle> own(void (*release)(Handle*), const Make& make) {
  Handle* handle = nullptr;
  call_library([&] { return make(&handle); });
  return {handle, [release](Handle* last) { release_safely([&] { release(last); }); }};
}

}  // namespace libcompute::python
