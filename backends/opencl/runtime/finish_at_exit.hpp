// Waits for a queue's work before the queue goes, and before the process does. Work that is still
// running during exit meets a driver that is shutting down: PoCL crashes in LLVM's freed statics.
#pragma once

#include <CL/cl.h>

#include <memory>

namespace libcompute::opencl {

class Drain {
 public:
  // An application's own queue may be waiting for its events, so exit leaves that one alone.
  Drain(cl_command_queue queue, bool is_ours);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain();

  // Has the calling thread wait for this queue when it ends, or calls exit.
  void note_thread() const;

  class Handle;

 private:
  std::shared_ptr<Handle> handle_;
  bool is_ours_;
};

}  // namespace libcompute::opencl
