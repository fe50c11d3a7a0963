// An in-order queue with its memory and kernels. Boost.Compute owns the handles; it stays out of
// this header because it takes seconds to compile.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "opencl/runtime/discovery.hpp"

namespace boost::compute {
class buffer;
class command_queue;
class kernel;
class program;
}  // namespace boost::compute

namespace libcompute::opencl {

class Context;
class FinishAtExit;
class OpenClQueue;
class Staging;

class Memory {
 public:
  Memory() = default;
  explicit Memory(const boost::compute::buffer& buffer);
  // `bytes` count towards `held` for as long as the memory lasts.
  Memory(const boost::compute::buffer& buffer, int64_t bytes,
         const std::shared_ptr<std::atomic<int64_t>>& held);
  // Memory that is not OpenCL's, whose address kernels take in a handle's place.
  Memory(std::shared_ptr<void> owner, void* address)
      : owner_(std::move(owner)), handle_(static_cast<cl_mem>(address)) {}
  [[nodiscard]] cl_mem get() const { return handle_; }
  [[nodiscard]] Memory part(int64_t offset, int64_t bytes) const;

 private:
  std::shared_ptr<boost::compute::buffer> buffer_;
  std::shared_ptr<void> owner_;
  cl_mem handle_ = nullptr;
};

// A kernel argument of the type `real`.
struct Real {
  double value;
  bool is_double;
};

// Not for use from two threads at once, since its arguments are state.
class Kernel {
 public:
  // What a kind of queue launches.
  struct Built {
    virtual ~Built() = default;
    virtual void set_bytes(int index, const void* value, size_t bytes) = 0;
  };

  Kernel() = default;
  explicit Kernel(std::shared_ptr<Built> built) : built_(std::move(built)) {}
  [[nodiscard]] Built& built() const { return *built_; }
  // Fails with COMPUTE_UNSUPPORTED for a kernel of a queue that is not OpenCL's.
  [[nodiscard]] const boost::compute::kernel& get() const;

  // A null `value` asks for local memory.
  void set_bytes(int index, const void* value, size_t bytes) {
    built_->set_bytes(index, value, bytes);
  }

  // Each argument's C++ type must have the size of its parameter.
  template <class... Arguments>
  void set_all(const Arguments&... arguments) {
    int index = 0;
    (set(index++, arguments), ...);
  }

  template <class T>
  void set(int index, const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    set_bytes(index, &value,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression): cl_mem is a pointer.
  }
  void set(int index, const Memory& memory) { set(index, memory.get()); }
  void set(int index, const Real& real) {
    real.is_double ? set(index, real.value) : set(index, static_cast<float>(real.value));
  }

 private:
  std::shared_ptr<Built> built_;
};

// The programs that a device keeps loaded. Expressions can make any number of them.
inline constexpr size_t most_programs = 512;

class Queue {
 public:
  explicit Queue(const Hardware& hardware) : hardware_(hardware) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] virtual void* native() const = 0;
  // Fails with COMPUTE_UNSUPPORTED if it is none.
  [[nodiscard]] OpenClQueue& opencl();

  [[nodiscard]] virtual Memory allocate(int64_t bytes) const = 0;
  // Returns when `data` may be reused.
  virtual void write(const Memory& memory, int64_t offset, const void* data, int64_t bytes) = 0;
  virtual void read(const Memory& memory, int64_t offset, void* data, int64_t bytes) = 0;
  virtual void copy(const Memory& from, int64_t from_offset, const Memory& to, int64_t to_offset,
                    int64_t bytes) = 0;
  virtual void finish() = 0;

  // Adds correctly rounded division to `options`, where the device offers it and they do not ask
  // for a plain build.
  [[nodiscard]] Kernel build(const std::string& source, const std::string& name,
                             std::string options) const;
  // On OpenCL, an empty `local` leaves the group size to the driver.
  virtual void launch(const Kernel& kernel, std::span<const size_t> global,
                      std::span<const size_t> local) = 0;

 private:
  [[nodiscard]] virtual Kernel make_kernel(const std::string& source, const std::string& name,
                                           const std::string& options) const = 0;

  const Hardware& hardware_;
};

class OpenClQueue final : public Queue {
 public:
  // With `adopted`, an application's queue on that hardware.
  explicit OpenClQueue(const Hardware& hardware, cl_command_queue adopted = nullptr);
  ~OpenClQueue() override;

  [[nodiscard]] void* native() const override { return get(); }
  [[nodiscard]] cl_command_queue get() const;
  [[nodiscard]] cl_context context() const;

  [[nodiscard]] Memory allocate(int64_t bytes) const override;
  // Memory that is the host's own. Fails with COMPUTE_UNSUPPORTED where it would be a copy.
  [[nodiscard]] Memory wrap(void* data, int64_t bytes, bool writable) const;
  void write(const Memory& memory, int64_t offset, const void* data, int64_t bytes) override;
  void read(const Memory& memory, int64_t offset, void* data, int64_t bytes) override;
  void copy(const Memory& from, int64_t from_offset, const Memory& to, int64_t to_offset,
            int64_t bytes) override;
  void finish() override;
  void launch(const Kernel& kernel, std::span<const size_t> global,
              std::span<const size_t> local) override;

  // Fails unless `code`, which `what` returned, is CL_SUCCESS. A driver may put off an allocation
  // until the buffer's first use, so a lack of memory comes with the size of all the buffers.
  void check(cl_int code, std::string_view what) const;

  // Keeps a library's process-wide state alive for as long as this queue is.
  void retain(std::shared_ptr<void> state);

 private:
  [[nodiscard]] Kernel make_kernel(const std::string& source, const std::string& name,
                                   const std::string& options) const override;

  std::shared_ptr<Context> context_;
  std::unique_ptr<boost::compute::command_queue> queue_;
  std::unique_ptr<Staging> staging_;  // Null where transfers cross no bus.
  std::shared_ptr<std::atomic<int64_t>> held_ = std::make_shared<std::atomic<int64_t>>(0);
  std::mutex mutex_;
  std::set<std::shared_ptr<void>> retained_;
  std::unique_ptr<FinishAtExit>
      finish_at_exit_;  // Last, so that the work ends before the rest goes.
};

// Rethrows the exception in flight, as a Failure of `what` if it came from OpenCL.
[[noreturn]] void rethrow_as_failure(std::string_view what);
// The same for a status that `what` returned.
[[noreturn]] void fail_with_code(cl_int code, std::string_view what);

// Checks on an application's own queue and buffers, before they are used as ours.
// The index of the queue's device, or of the one that it is a part of, among the profile's.
// COMPUTE_NO_DEVICE if it is not there.
int64_t index_of_queue(const Profile& profile, cl_command_queue queue);

Memory adopt_memory(const OpenClQueue& queue, cl_mem memory, compute_native_memory& info);

}  // namespace libcompute::opencl
