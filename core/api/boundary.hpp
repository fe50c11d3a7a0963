// What every C function does with its arguments: handles, sized structs, arrays and errors.
#pragma once

#include <cfenv>
#include <cstring>
#include <functional>

#include "devices/cache.hpp"
#include "engine/plan.hpp"
#include "job/request.hpp"

// NOLINTBEGIN(readability-identifier-naming): named by the C interface.
struct compute_device {
  libcompute::core::Devices devices;

  explicit compute_device(libcompute::core::Devices all) : devices(std::move(all)) {
    for (const auto& device : devices) libcompute::core::cache::open(*device);
  }
  compute_device(const compute_device&) = delete;
  compute_device& operator=(const compute_device&) = delete;
  ~compute_device() {
    for (const auto& device : devices) libcompute::core::cache::close(*device);
  }
};
struct compute_buffer : libcompute::core::Buffer {
  using Buffer::Buffer;
};
struct compute_plan : libcompute::core::Plan {
  compute_plan(std::shared_ptr<libcompute::core::Device> device,
               const std::shared_ptr<const libcompute::core::Job>& job,
               const libcompute::core::Settings& settings, libcompute::core::Request asked)
      : Plan(std::move(device), job, settings),
        request(std::move(asked)),
        precision(settings.precision) {}

  // For replacing an option. Its arrays are no longer there to read.
  const libcompute::core::Request request;
  const int32_t precision;
};
struct compute_kernel : libcompute::core::SourceKernel {
  using SourceKernel::SourceKernel;
};
// NOLINTEND(readability-identifier-naming)

namespace libcompute::core {

std::string& last_error();

// A host program's rounding mode or flushing of denormals would change our constants, and its traps
// would halt on missing cells. Threads that a driver starts inherit the default too.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

template <class Body>
compute_status guarded(Body&& body) noexcept {
  const DefaultArithmetic arithmetic;
  return status_of(last_error(), std::forward<Body>(body));
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) reject("{} is null", name);
  return *pointer;
}

template <class List>
auto& entry_of(List& list, int64_t index) {
  if (index < 0 || index >= std::ssize(list)) {
    reject("index is {}, and the list has {} entries", index, list.size());
  }
  return list[index];
}

// The `size` member of a caller's struct, refused if it was never set.
size_t size_of_struct(const void* given, std::string_view name);
void read_struct(const void* given, void* own, size_t own_size, std::string_view name);

// A shorter struct, from an older caller, gets defaults. A longer one may not use its extra part.
template <class T>
T read_sized(const T* given, std::string_view name) {
  T own{};
  if (given != nullptr) read_struct(given, &own, sizeof own, name);
  return own;
}

// Writes as much as the caller's struct holds.
template <class T>
void write_sized(T value, T* destination, std::string_view name) {
  value.size = size_of_struct(destination, name);
  std::memcpy(destination, &value, std::min(value.size, sizeof value));
}

void require_in_enum(int32_t value, int32_t last, std::string_view name);

Argument read_array(const compute_array* array, std::string name);

Settings settings_of(const compute_call& call);
Devices devices_of(const compute_call& call);
// With commas.
std::string names_of(const Devices& devices);
// Refuses several.
std::shared_ptr<Device> only_device(const Devices& devices);
std::shared_ptr<Device> only_device(const compute_device* device);

// The three entry points of all workloads, given the function that reads their arguments.
using ReadRequest = std::function<Request()>;
compute_status describe_output(const compute_call* call, const ReadRequest& read, const char* name,
                               compute_array* out);
compute_status run_call(const compute_call* call, const ReadRequest& read, compute_report* report);
compute_status make_plan(const compute_call* call, const ReadRequest& read, compute_plan** plan);

}  // namespace libcompute::core
