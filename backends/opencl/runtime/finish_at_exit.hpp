// Waits for a queue's work before the queue goes, and before the process does. Work that is still
// running during exit meets a driver that is shutting down: PoCL crashes in LLVM's freed statics.
#pragma once

#include <CL/cl.h>

#include <memory>

namespace libcompute::opencl {

class FinishAtExit {
 public:
  // An application's own queue may be waiting for its events, so exit leaves that one alone.
  FinishAtExit(cl_command_queue queue, bool is_ours);
  FinishAtExit(const FinishAtExit&) = delete;
  FinishAtExit& operator=(const FinishAtExit&) = delete;
  ~FinishAtExit();

  // Has the calling thread wait for this queue when it ends, or calls exit.
  void note_thread() const;

  class Handle;

 private:
  std::shared_ptr<Handle> handle_;
  bool is_ours_;
};

}  // namespace libcompute::opencl
