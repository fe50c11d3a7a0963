#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>

#include "base/error.hpp"
#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

namespace bc = boost::compute;

int64_t index_of_queue(const Profile& profile, cl_command_queue queue) {
  const bc::command_queue given(queue);
  if ((given.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    reject("queue runs its commands out of order; make one without that property");
  }
  const std::vector<const Hardware*> own = hardware_of(profile);
  for (cl_device_id id = given.get_device().id(); id != nullptr;) {
    const auto found = std::ranges::find(own, id, &Hardware::id);
    if (found != own.end()) return found - own.begin();
    // NOLINTNEXTLINE(bugprone-sizeof-expression): cl_device_id is a pointer.
    if (clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof id, &id, nullptr) != CL_SUCCESS) break;
  }
  fail(COMPUTE_NO_DEVICE, "the queue is not on a device of {}", profile.name);
}

Memory adopt_memory(const OpenClQueue& queue, cl_mem memory, compute_native_memory& info) {
  const bc::buffer given(memory);
  if (given.get_memory_type() != CL_MEM_OBJECT_BUFFER) reject("memory is an image, not a buffer");
  if (given.get_context().get() != queue.context()) {
    reject("memory belongs to another OpenCL context than the device handle's queue");
  }
  const cl_mem_flags flags = given.get_memory_flags();
  if ((flags & CL_MEM_WRITE_ONLY) != 0) {
    reject("memory is CL_MEM_WRITE_ONLY, and kernels read outputs too; use CL_MEM_READ_WRITE");
  }
  // Kernels choose aligned loads from offsets alone, and such a device may use the pointer as is.
  if (queue.hardware().info.shares_host_memory != 0 &&
      reinterpret_cast<uintptr_t>(given.get_host_ptr()) % COMPUTE_WRAP_ALIGNMENT != 0) {
    reject(
        "memory uses a host pointer that is no multiple of {}; align it, or pass the array to a "
        "blocking call",
        COMPUTE_WRAP_ALIGNMENT);
  }
  auto* const whole = given.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
  info.bytes = static_cast<int64_t>(given.size());
  info.whole = whole != nullptr ? whole : memory;
  info.start = static_cast<int64_t>(given.get_info<size_t>(CL_MEM_OFFSET));
  info.read_only = (flags & CL_MEM_READ_ONLY) != 0 ? 1 : 0;
  return Memory(given);
}

}  // namespace libcompute::opencl
