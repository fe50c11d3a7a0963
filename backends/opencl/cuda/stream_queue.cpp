#include "opencl/cuda/stream_queue.hpp"

#include <cstring>
#include <map>

#include "base/error.hpp"
#include "opencl/cuda/driver.hpp"
#include "opencl/runtime/context.hpp"

namespace libcompute::opencl {
namespace {

using Handle = CudaDriver::Handle;

CudaDriver::Address address_of(const Memory& memory, int64_t offset) {
  return reinterpret_cast<uintptr_t>(memory.get()) + offset;
}

// Makes a context current for one call, and gives the thread its own back.
class Current {
 public:
  explicit Current(Handle context) : code_(CudaDriver::get().push_context(context)) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (Handle popped = nullptr; code_ == 0) CudaDriver::get().pop_context(&popped);
  }

 private:
  int code_;  // If that failed, so will the call.
};

// OpenCL's launches pass their offsets and counts of groups in registers that CUDA's leave unset.
std::string for_cuda(std::string ptx) {
  constexpr std::string_view stem = "%envreg";
  for (size_t at = 0; (at = ptx.find(stem, at)) != std::string::npos;) {
    size_t digits = 0;
    const int number = std::stoi(ptx.substr(at + stem.size(), 2), &digits);
    if (number > 8)
      fail(COMPUTE_UNSUPPORTED, "the kernel needs an OpenCL launch (%envreg{})", number);
    ptx.replace(at, stem.size() + digits,
                number < 6 ? "0" : fmt::format("%nctaid.{}", "xyz"[number - 6]));
  }
  return ptx;
}

// One GPU's primary context, and the programs that are loaded in it.
class Primary {
 public:
  // Never destroyed, as OpenCL's contexts are not.
  static Primary& of(int32_t ordinal) {
    static std::mutex mutex;
    static auto* const all = new std::map<int32_t, Primary>;
    const std::lock_guard lock(mutex);
    return all->try_emplace(ordinal, ordinal).first->second;
  }

  explicit Primary(int32_t ordinal) {
    int device = 0;
    cuda.check(cuda.device_at(&device, ordinal), "finding CUDA's device");
    cuda.check(cuda.retain_primary_context(&context, device), "opening CUDA's context");
  }

  std::shared_ptr<void> module(const Hardware& hardware, const std::string& source,
                               const std::string& options) {
    const std::lock_guard lock(mutex_);
    if (modules_.size() > most_programs) modules_.clear();
    std::shared_ptr<void>& module = modules_[options + '\n' + source];
    if (module) return module;
    const std::vector<unsigned char> binary = Context::binary(hardware, source, options);
    const Current current(context);
    Handle loaded = nullptr;
    cuda.check(cuda.load_module(&loaded, for_cuda({binary.begin(), binary.end()}).c_str()),
               "loading a program");
    module.reset(loaded, [this](Handle last) {
      const Current unloading(context);
      cuda.unload_module(last);
    });
    return module;
  }

  const CudaDriver& cuda = CudaDriver::get();
  Handle context = nullptr;

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<void>> modules_;
};

struct StreamKernel final : Kernel::Built {
  std::shared_ptr<void> module;
  Handle function = nullptr;
  std::vector<std::vector<std::byte>> arguments;
  std::vector<void*> places;

  void set_bytes(int index, const void* value, size_t bytes) override {
    arguments.resize(std::max<size_t>(arguments.size(), index + 1));
    places.resize(arguments.size());
    arguments[index].resize(bytes);
    places[index] = std::memcpy(arguments[index].data(), value, bytes);
  }
};

class StreamQueue final : public Queue {
 public:
  StreamQueue(const Hardware& hardware, int32_t ordinal, Handle stream)
      : Queue(hardware), primary_(Primary::of(ordinal)), stream_(stream) {}

  [[nodiscard]] void* native() const override { return stream_; }

  // CUDA's free waits for the work that is queued.
  [[nodiscard]] Memory allocate(int64_t bytes) const override {
    CudaDriver::Address address = 0;
    run(fmt::format("allocating {} bytes", bytes), cuda_.allocate, &address, bytes);
    const auto release = [&primary = primary_](void* last) {
      const Current current(primary.context);
      primary.cuda.free(reinterpret_cast<uintptr_t>(last));
    };
    void* pointer = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    return {std::shared_ptr<void>(pointer, release), pointer};
  }

  // From pinned memory, CUDA would return before it has read the data.
  void write(const Memory& memory, int64_t offset, const void* data, int64_t bytes) override {
    constexpr int64_t most_copied = 1 << 16;
    const auto* first = static_cast<const std::byte*>(data);
    const std::vector<std::byte> own(first, first + (bytes <= most_copied ? bytes : 0));
    run("writing to a buffer", cuda_.write, address_of(memory, offset),
        own.empty() ? data : own.data(), bytes, stream_);
    if (own.empty()) finish();
  }

  void read(const Memory& memory, int64_t offset, void* data, int64_t bytes) override {
    run("reading a buffer", cuda_.read, data, address_of(memory, offset), bytes, stream_);
    finish();
  }

  void copy(const Memory& from, int64_t from_offset, const Memory& to, int64_t to_offset,
            int64_t bytes) override {
    run("copying between buffers", cuda_.copy, address_of(to, to_offset),
        address_of(from, from_offset), bytes, stream_);
  }

  void finish() override { run("queued work", cuda_.finish, stream_); }

  void launch(const Kernel& kernel, std::span<const size_t> global,
              std::span<const size_t> local) override {
    auto& built = static_cast<StreamKernel&>(kernel.built());
    std::array<unsigned, 3> groups{1, 1, 1};
    std::array<unsigned, 3> group{1, 1, 1};
    for (size_t axis = 0; axis < global.size(); ++axis)
      groups[axis] = global[axis] / (group[axis] = local[axis]);
    run("launching a kernel", cuda_.launch, built.function, groups[0], groups[1], groups[2],
        group[0], group[1], group[2], 0, stream_, built.places.data(), nullptr);
  }

 private:
  [[nodiscard]] Kernel make_kernel(const std::string& source, const std::string& name,
                                   const std::string& options) const override {
    const auto built = std::make_shared<StreamKernel>();
    built->module = primary_.module(hardware(), source, options);
    run("finding a kernel", cuda_.function_of, &built->function, built->module.get(), name.c_str());
    return Kernel(built);
  }

  template <class Function, class... Arguments>
  void run(std::string_view what, Function function, Arguments... arguments) const {
    const Current current(primary_.context);
    cuda_.check(function(arguments...), what);
  }

  Primary& primary_;
  const CudaDriver& cuda_ = primary_.cuda;
  Handle stream_;
};

}  // namespace

int64_t index_of_cuda_device(const Profile& profile, int32_t ordinal) {
  constexpr cl_device_info uuid_name = 0x106A;  // Of cl_khr_device_uuid.
  const CudaDriver& cuda = CudaDriver::get();
  int device = 0;
  std::array<unsigned char, 16> wanted{};
  cuda.check(cuda.device_at(&device, ordinal), "finding CUDA's device");
  cuda.check(cuda.uuid_of(&wanted, device), "identifying CUDA's device");
  const std::vector<const Hardware*> own = hardware_of(profile);
  for (int64_t index = 0; index < std::ssize(own); ++index) {
    std::array<unsigned char, 16> uuid{};
    if (clGetDeviceInfo(own[index]->id, uuid_name, uuid.size(), uuid.data(), nullptr) ==
            CL_SUCCESS &&
        uuid == wanted)
      return index;
  }
  fail(COMPUTE_NO_DEVICE,
       "OpenCL has no such GPU, and must compile the kernels; `computectl doctor` says why");
}

std::unique_ptr<Queue> queue_on_stream(const Hardware& hardware, int32_t ordinal, void* stream) {
  return std::make_unique<StreamQueue>(hardware, ordinal, stream);
}

}  // namespace libcompute::opencl
