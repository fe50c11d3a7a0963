// Transfers between ordinary host memory and a device with memory of its own.
//
// A driver moves ordinary memory through pinned memory on one core, and waits for each write. Here
// a short write is copied to pinned memory and only queued. In a long transfer, several threads
// copy to or from a ring of pinned memory while the bus moves other chunks.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace libcompute::opencl {

class OpenClQueue;

class Staging {
 public:
  explicit Staging(const OpenClQueue& owner);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // These do nothing and give false if the driver pins no memory.
  bool write(cl_mem memory, int64_t offset, const void* data, int64_t bytes);
  bool read(cl_mem memory, int64_t offset, void* data, int64_t bytes);

 private:
  struct Slot {
    cl_mem memory = nullptr;
    std::byte* data = nullptr;
  };
  class Copiers;
  class Transfer;

  bool pin(Slot& slot, int64_t bytes);
  bool pin_ring(int64_t bytes);
  // A place for a short transfer that no queued one uses, or null.
  std::byte* short_place(int64_t bytes);
  void check(cl_int code) const;

  const OpenClQueue& owner_;
  cl_command_queue queue_;
  std::mutex mutex_;
  std::array<Slot, 6> ring_;
  std::unique_ptr<Copiers> copiers_;
  Slot short_;
  int64_t short_used_ = 0;  // By writes that may still be queued.
  bool refused_ = false;
};

}  // namespace libcompute::opencl
