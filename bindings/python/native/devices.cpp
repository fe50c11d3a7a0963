// Devices and their buffers.
#include <libcompute/cuda.h>
#include <libcompute/opencl.h>

#include "objects.hpp"

namespace libcompute::python {
namespace {

template <class Describe>
nb::dict device_fields(const Describe& describe) {
  compute_device_info info{.size = sizeof info};
  call_library([&] { return describe(&info); });
  nb::dict fields;
  fields["name"] = text(info.name);
  fields["model"] = text(info.model);
  fields["platform"] = text(info.platform);
  fields["driver"] = text(info.driver);
  fields["kind"] = compute_kind_name(info.kind);
  fields["has_float64"] = info.has_float64 != 0;
  fields["compute_units"] = info.compute_units;
  fields["clock_mhz"] = info.clock_mhz;
  fields["memory_bytes"] = info.memory_bytes;
  fields["max_buffer_bytes"] = info.max_buffer_bytes;
  fields["shares_host_memory"] = info.shares_host_memory != 0;
  return fields;
}

nb::list list_devices() {
  int64_t count = 0;
  call_library([&] { return compute_device_count(&count); });
  nb::list all;
  for (int64_t index = 0; index < count; ++index) {
    all.append(device_fields([&](auto* info) { return compute_device_describe(index, info); }));
  }
  return all;
}

Device open_device(const std::string& name) {
  return {own(compute_device_release,
              [&](compute_device** made) { return compute_device_open(name.c_str(), made); })};
}

// Other libraries give their handles as integers.
template <class Handle>
Handle* handle_at(uintptr_t address) {
  return reinterpret_cast<Handle*>(address);  // NOLINT(performance-no-int-to-ptr)
}

Device adopt_stream(int32_t ordinal, uintptr_t stream) {
  return {own(compute_device_release, [&](compute_device** made) {
    return compute_cuda_adopt_stream(ordinal, handle_at<CUstream_st>(stream), made);
  })};
}

Device adopt_queue(uintptr_t queue) {
  return {own(compute_device_release, [&](compute_device** made) {
    return compute_opencl_adopt_queue(handle_at<_cl_command_queue>(queue), made);
  })};
}

Buffer adopt_memory(const Device& device, uintptr_t memory) {
  return {own(compute_buffer_release, [&](compute_buffer** made) {
    return compute_opencl_adopt_buffer(device.handle.get(), handle_at<_cl_mem>(memory), made);
  })};
}

nb::tuple probe_device(const Device& device) {
  int32_t flaws = 0;
  call_library([&] { return compute_device_probe(device.handle.get(), &flaws); });
  return flaw_names(flaws);
}

int64_t release_kept_memory() {
  int64_t bytes = 0;
  call_library([&] { return bytes = compute_release_kept_memory(), COMPUTE_OK; });
  return bytes;
}

void copy_buffer(const Buffer& from, const Buffer& to, int64_t bytes) {
  call_library(
      [&] { return compute_buffer_copy(from.handle.get(), 0, to.handle.get(), 0, bytes); });
}

nb::dict describe_device(const Device& device) {
  return device_fields(
      [&](auto* info) { return compute_device_get_info(device.handle.get(), info); });
}

void finish_device(const Device& device) {
  call_library([&] { return compute_device_finish(device.handle.get()); });
}

Buffer allocate_buffer(const Device& device, int64_t bytes) {
  return {own(compute_buffer_release, [&](compute_buffer** made) {
    return compute_buffer_create(device.handle.get(), bytes, made);
  })};
}

// The view is of a dense host array, in the buffer's order.
template <auto copy>
void transfer(const Buffer& buffer, const View& view) {
  const int64_t bytes = PyMemoryView_GET_BUFFER(view.memory.ptr())->len;
  call_library([&] { return copy(buffer.handle.get(), 0, view.raw.data, bytes); });
}

}  // namespace

nb::tuple flaw_names(int32_t flaws) {
  nb::list names;
  for (int32_t flaw = 1; flaw > 0 && flaw <= flaws; flaw <<= 1) {
    if ((flaws & flaw) != 0) names.append(compute_flaw_name(flaw));
  }
  return nb::tuple(names);
}

void bind_devices(nb::module_& module) {
  module.def("release_kept_memory", release_kept_memory);
  module.def("devices", list_devices);
  nb::class_<Device>(module, "Device")
      .def_static("open", open_device)
      .def_static("adopt_stream", adopt_stream)
      .def_static("adopt_queue", adopt_queue)
      .def("flaws", probe_device)
      .def("info", describe_device)
      .def("finish", finish_device);
  nb::class_<Buffer>(module, "Buffer")
      .def_static("allocate", allocate_buffer)
      .def_static("adopt", adopt_memory)
      .def("copy_to", copy_buffer)
      .def("write", transfer<compute_buffer_write>)
      .def("read", transfer<compute_buffer_read>);
}

}  // namespace libcompute::python
