#pragma once

#include <functional>
#include <string>

#include "array.hpp"

namespace libcompute {
namespace detail {

// Owns the handle that `make` creates through its argument.
template <class Handle, class Make>
std::shared_ptr<Handle> own(void (*release)(Handle*), const Make& make) {
  Handle* handle = nullptr;
  check(make(&handle));
  return {handle, release};
}

// Marks the constructors that take such a `make`.
struct Adopted {};

template <class Info>
std::vector<Info> list(compute_status (*count)(int64_t*),
                       compute_status (*describe)(int64_t, Info*)) {
  int64_t size = 0;
  check(count(&size));
  std::vector<Info> all(size, sized<Info>());
  for (int64_t index = 0; index < size; ++index) check(describe(index, &all[index]));
  return all;
}

}  // namespace detail

using DeviceInfo = compute_device_info;
using PluginInfo = compute_plugin_info;
using KernelInfo = compute_kernel_info;
using ParameterInfo = compute_parameter_info;

inline std::vector<DeviceInfo> devices() {
  return detail::list(compute_device_count, compute_device_describe);
}

inline std::vector<PluginInfo> plugins() {
  return detail::list(compute_plugin_count, compute_plugin_describe);
}

// Copies of a Device, Buffer, Kernel or Plan share one handle.
class Device {
 public:
  explicit Device(const std::string& name = "auto")
      : handle_(detail::own(compute_device_release, [&](compute_device** device) {
          return compute_device_open(name.c_str(), device);
        })) {}

  template <class Make>
  Device(detail::Adopted /*tag*/, const Make& make)
      : handle_(detail::own(compute_device_release, make)) {}

  [[nodiscard]] DeviceInfo info() const {
    auto info = detail::sized<DeviceInfo>();
    detail::check(compute_device_get_info(get(), &info));
    return info;
  }

  // The sum of the COMPUTE_FLAW_ values that the arithmetic probes find.
  [[nodiscard]] int32_t flaws() const {
    int32_t found = 0;
    detail::check(compute_device_probe(get(), &found));
    return found;
  }

  void finish() const { detail::check(compute_device_finish(get())); }
  [[nodiscard]] compute_device* get() const { return handle_.get(); }

 private:
  std::shared_ptr<compute_device> handle_;
};

class Buffer {
 public:
  Buffer(const Device& device, int64_t bytes)
      : handle_(detail::own(compute_buffer_release, [&](compute_buffer** buffer) {
          return compute_buffer_create(device.get(), bytes, buffer);
        })) {}

  // A buffer that holds a copy of `values`.
  template <Contiguous Values>
  Buffer(const Device& device, const Values& values) : Buffer(device, bytes_of(values)) {
    write(values);
  }

  // A range of `whole`, from a multiple of COMPUTE_PART_ALIGNMENT on, that shares its memory.
  Buffer(const Buffer& whole, int64_t offset, int64_t bytes)
      : handle_(detail::own(compute_buffer_release, [&](compute_buffer** part) {
          return compute_buffer_create_part(whole.get(), offset, bytes, part);
        })) {}

  template <class Make>
  Buffer(detail::Adopted /*tag*/, const Make& make)
      : handle_(detail::own(compute_buffer_release, make)) {}

  // Offsets count bytes.
  template <Contiguous Values>
  void write(const Values& values, int64_t offset = 0) const {
    detail::check(compute_buffer_write(get(), offset, std::data(values), bytes_of(values)));
  }

  template <Contiguous Values>
  void read(Values&& values, int64_t offset = 0) const {
    detail::check(compute_buffer_read(get(), offset, std::data(values), bytes_of(values)));
  }

  void copy_to(const Buffer& to, int64_t bytes, int64_t offset = 0, int64_t to_offset = 0) const {
    detail::check(compute_buffer_copy(get(), offset, to.get(), to_offset, bytes));
  }

  [[nodiscard]] compute_buffer* get() const { return handle_.get(); }

 private:
  template <class Values>
  static int64_t bytes_of(const Values& values) {
    return static_cast<int64_t>(std::span(values).size_bytes());
  }

  std::shared_ptr<compute_buffer> handle_;
};

// A kernel argument that asks for local memory.
struct LocalMemory {
  int64_t bytes;
};

class Kernel {
 public:
  Kernel(const Device& device, const std::string& source, const std::string& name,
         const std::string& options = "")
      : handle_(detail::own(compute_kernel_release, [&](compute_kernel** kernel) {
          return compute_kernel_build(device.get(), source.c_str(), name.c_str(), options.c_str(),
                                      kernel);
        })) {}

  // Arguments are Buffers, LocalMemory and plain values. `local` may be empty.
  template <class... Arguments>
  void launch(const Shape& global, const Shape& local, const Arguments&... arguments) const {
    launch_with(global, local, {argument(arguments)...});
  }

  // For arguments that are known only at run time.
  void launch_with(const Shape& global, const Shape& local,
                   const std::vector<compute_argument>& raw) const {
    if (!local.empty() && local.size() != global.size()) {
      throw Error(COMPUTE_INVALID_ARGUMENT, "the local and global sizes differ in rank");
    }
    detail::check(compute_kernel_launch(get(), static_cast<int32_t>(global.size()), global.data(),
                                        local.empty() ? nullptr : local.data(), raw.data(),
                                        std::ssize(raw)));
  }

  [[nodiscard]] KernelInfo info() const {
    auto info = detail::sized<KernelInfo>();
    detail::check(compute_kernel_get_info(get(), &info));
    return info;
  }

  // The options of the build should start with COMPUTE_PLAIN_BUILD.
  [[nodiscard]] std::vector<ParameterInfo> parameters() const {
    std::vector<ParameterInfo> all(info().parameter_count, detail::sized<ParameterInfo>());
    for (int64_t index = 0; index < std::ssize(all); ++index) {
      detail::check(compute_kernel_describe_parameter(get(), index, &all[index]));
    }
    return all;
  }

  [[nodiscard]] compute_kernel* get() const { return handle_.get(); }

 private:
  static compute_argument argument(const Buffer& buffer) { return {buffer.get(), nullptr, 0}; }
  static compute_argument argument(const LocalMemory& local) {
    return {nullptr, nullptr, local.bytes};
  }
  template <class T>
  static compute_argument argument(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    return {nullptr, &value, sizeof value};
  }

  std::shared_ptr<compute_kernel> handle_;
};

}  // namespace libcompute
