// Large transfers between ordinary host memory and a device with memory of its own.
//
// A driver moves ordinary memory through pinned memory on one core, at a fraction of the bus's
// speed. Here several threads copy to or from a ring of pinned slots while the bus moves others.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace libcompute::opencl {

class Queue;

class Staging {
 public:
  explicit Staging(const Queue& owner);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // These block. They do nothing and give false if the transfer is too small to gain, or if the
  // driver pins no memory.
  bool write(cl_mem memory, int64_t offset, const void* data, int64_t bytes);
  bool read(cl_mem memory, int64_t offset, void* data, int64_t bytes);

 private:
  struct Slot {
    cl_mem memory = nullptr;
    std::byte* data = nullptr;
    cl_event transfer = nullptr;
  };
  class Transfer;

  bool pin(int64_t bytes);

  const Queue& owner_;
  cl_command_queue queue_;
  std::mutex mutex_;
  std::array<Slot, 6> slots_;
  bool refused_ = false;
};

}  // namespace libcompute::opencl
