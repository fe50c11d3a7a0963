#include "opencl/runtime/queue.hpp"

#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>

#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/runtime/context.hpp"
#include "opencl/runtime/finish_at_exit.hpp"
#include "opencl/runtime/staging.hpp"

namespace libcompute::opencl {
namespace {

namespace bc = boost::compute;

bool is_out_of_memory(cl_int code) {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
}

struct OpenClKernel final : Kernel::Built {
  // Intel's runtime answers no query about a program that only a kernel holds.
  bc::program program;
  bc::kernel kernel;

  OpenClKernel(const bc::program& built, const std::string& name)
      : program(built), kernel(built, name) {}

  void set_bytes(int index, const void* value, size_t bytes) override {
    try {
      kernel.set_arg(index, bytes, value);
    } catch (const bc::opencl_error& error) {
      const cl_int code = error.error_code();
      if (code < CL_INVALID_ARG_SIZE || code > CL_INVALID_VALUE) throw;
      reject("argument {} of the kernel {}, which takes {}, was refused: {}", index, kernel.name(),
             kernel.arity(), error.what());
    }
  }
};

}  // namespace

Memory::Memory(const bc::buffer& buffer)
    : buffer_(std::make_shared<bc::buffer>(buffer)), handle_(buffer.get()) {}

Memory::Memory(const bc::buffer& buffer, int64_t bytes,
               const std::shared_ptr<std::atomic<int64_t>>& held)
    : handle_(buffer.get()) {
  auto* const copy = new bc::buffer(buffer);
  *held += bytes;
  buffer_.reset(copy, [=](const bc::buffer* own) {
    *held -= bytes;
    delete own;
  });
}

Memory Memory::part(int64_t offset, int64_t bytes) const {
  if (!buffer_) return {owner_, reinterpret_cast<std::byte*>(handle_) + offset};
  return Memory(buffer_->create_subbuffer(0, offset, bytes));
}

const bc::kernel& Kernel::get() const {
  const auto* own = dynamic_cast<const OpenClKernel*>(built_.get());
  if (own == nullptr) fail(COMPUTE_UNSUPPORTED, "the kernel is not on an OpenCL queue");
  return own->kernel;
}

OpenClQueue& Queue::opencl() {
  auto* own = dynamic_cast<OpenClQueue*>(this);
  if (own == nullptr)
    fail(COMPUTE_UNSUPPORTED, "library mode needs an OpenCL queue, and not a CUDA stream");
  return *own;
}

OpenClQueue::OpenClQueue(const Hardware& hardware, cl_command_queue adopted) : Queue(hardware) {
  if (adopted != nullptr) {
    queue_ = std::make_unique<bc::command_queue>(adopted);
    context_ = std::make_shared<Context>(hardware, queue_->get_context(), queue_->get_device());
  } else {
    context_ = Context::of(hardware);
    queue_ = std::make_unique<bc::command_queue>(context_->get(), bc::device(hardware.id));
  }
  finish_at_exit_ = std::make_unique<FinishAtExit>(get(), adopted == nullptr);
  if (hardware.info.shares_host_memory == 0 && hardware.info.kind != COMPUTE_KIND_SIMULATOR) {
    staging_ = std::make_unique<Staging>(*this);
  }
}

OpenClQueue::~OpenClQueue() = default;

cl_command_queue OpenClQueue::get() const { return queue_->get(); }

cl_context OpenClQueue::context() const { return context_->get().get(); }

Memory OpenClQueue::allocate(int64_t bytes) const {
  if (bytes > hardware().info.max_buffer_bytes) {
    fail(COMPUTE_OUT_OF_MEMORY,
         "out of memory: a buffer of {} bytes is over the device's limit of {}", bytes,
         hardware().info.max_buffer_bytes);
  }
  try {
    return Memory(bc::buffer(context_->get(), bytes), bytes, held_);
  } catch (const bc::opencl_error& error) {
    fail_with_code(error.error_code(), fmt::format("allocating {} bytes", bytes));
  }
}

// An integrated GPU shares memory too, but its driver pins or shadows what it is given.
Memory OpenClQueue::wrap(void* data, int64_t bytes, bool writable) const {
  const compute_device_info& info = hardware().info;
  if (info.kind != COMPUTE_KIND_CPU || info.shares_host_memory == 0) {
    fail(COMPUTE_UNSUPPORTED, "the device does not work in host memory");
  }
  try {
    const cl_mem_flags access = writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    return Memory(bc::buffer(context_->get(), bytes, access | CL_MEM_USE_HOST_PTR, data), bytes,
                  held_);
  } catch (const bc::opencl_error& error) {
    fail(COMPUTE_UNSUPPORTED, "the driver refused {} bytes of host memory: {}", bytes,
         error.what());
  }
}

void OpenClQueue::write(const Memory& memory, int64_t offset, const void* data, int64_t bytes) {
  if (staging_ && staging_->write(memory.get(), offset, data, bytes)) return;
  check(
      clEnqueueWriteBuffer(get(), memory.get(), CL_TRUE, offset, bytes, data, 0, nullptr, nullptr),
      "writing to a buffer");
}

void OpenClQueue::read(const Memory& memory, int64_t offset, void* data, int64_t bytes) {
  if (staging_ && staging_->read(memory.get(), offset, data, bytes)) return;
  check(clEnqueueReadBuffer(get(), memory.get(), CL_TRUE, offset, bytes, data, 0, nullptr, nullptr),
        "reading a buffer");
}

void OpenClQueue::copy(const Memory& from, int64_t from_offset, const Memory& to, int64_t to_offset,
                       int64_t bytes) {
  check(clEnqueueCopyBuffer(get(), from.get(), to.get(), from_offset, to_offset, bytes, 0, nullptr,
                            nullptr),
        "copying between buffers");
}

// Boost.Compute's finish drops the status, which is where a failed kernel shows.
void OpenClQueue::finish() { check(clFinish(get()), "queued work"); }

Kernel Queue::build(const std::string& source, const std::string& name, std::string options) const {
  if (!options.starts_with(COMPUTE_PLAIN_BUILD)) {
    options += hardware().exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                         : " -DLIBCOMPUTE_OWN_DIVISION";
  }
  return make_kernel(source, name, options);
}

Kernel OpenClQueue::make_kernel(const std::string& source, const std::string& name,
                                const std::string& options) const {
  const bc::program program = context_->program(source, options);
  try {
    return Kernel(std::make_shared<OpenClKernel>(program, name));
  } catch (const bc::opencl_error& error) {
    if (error.error_code() != CL_INVALID_KERNEL_NAME) throw;
    std::string names;
    if (program.get_info<size_t>(CL_PROGRAM_NUM_KERNELS) > 0) {
      for (const std::string& other :
           split(program.get_info<std::string>(CL_PROGRAM_KERNEL_NAMES), ';')) {
        names += (names.empty() ? "" : ", ") + other;
      }
    }
    reject("the program has no kernel named '{}'; it has {}", name, names.empty() ? "none" : names);
  }
}

// Boost.Compute's launch makes an event, which adds microseconds to each one.
void OpenClQueue::launch(const Kernel& kernel, std::span<const size_t> global,
                         std::span<const size_t> local) {
  finish_at_exit_->note_thread();
  const cl_int code =
      clEnqueueNDRangeKernel(get(), kernel.get().get(), global.size(), nullptr, global.data(),
                             local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
  if (code != CL_SUCCESS) check(code, "launching " + kernel.get().name());
}

void OpenClQueue::check(cl_int code, std::string_view what) const {
  if (code == CL_SUCCESS) return;
  if (!is_out_of_memory(code)) fail_with_code(code, what);
  fail_with_code(code, fmt::format("{}, with {} bytes in buffers on a device of {},", what,
                                   held_->load(), hardware().info.memory_bytes));
}

void OpenClQueue::retain(std::shared_ptr<void> state) {
  const std::lock_guard lock(mutex_);
  retained_.insert(std::move(state));
}

void fail_with_code(cl_int code, std::string_view what) {
  fail(is_out_of_memory(code) ? COMPUTE_OUT_OF_MEMORY : COMPUTE_DEVICE_ERROR,
       "{}{} failed: {} ({})", is_out_of_memory(code) ? "out of memory: " : "", what,
       bc::opencl_error::to_string(code), code);
}

void rethrow_as_failure(std::string_view what) {
  try {
    throw;
  } catch (const bc::opencl_error& error) {
    fail_with_code(error.error_code(), what);
  }
}

}  // namespace libcompute::opencl
