// What the parts of the extension share. _native.pyi describes the module as Python sees it.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "gil.hpp"

namespace libcompute::python {

struct Device {
  std::shared_ptr<compute_device> handle;
};

struct Buffer {
  std::shared_ptr<compute_buffer> handle;
};

struct View {
  compute_array raw{};
  nb::object memory;  // Keeps the elements alive: a host array's memoryview, or a DLPack capsule.
  std::shared_ptr<compute_buffer> buffer;  // Null on the host.
};

// The options that all workloads share.
struct Call {
  Device device;
  std::string profile;
  compute_call raw{.size = sizeof raw};
};

// The value of an option that takes one of a few words.
int32_t choice(const char* keyword, const std::string& word,
               std::initializer_list<std::pair<const char*, int32_t>> choices);

[[noreturn]] void reject(const std::string& message);

// Drivers' strings need not be UTF-8.
nb::object text(const char* letters);

View strided_view(compute_dtype dtype, const std::vector<int64_t>& shape,
                  const std::vector<int64_t>& strides);

nb::tuple flaw_names(int32_t flaws);

void bind_dlpack(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_selftest(nb::module_& module);
void bind_jobs(nb::module_& module);

}  // namespace libcompute::python
