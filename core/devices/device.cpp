#include "devices/device.hpp"

#include "devices/cache.hpp"
#include "devices/registry.hpp"
#include "job/job.hpp"

namespace libcompute::core {
namespace {

class PluginPlan final : public Executable {
 public:
  PluginPlan(std::shared_ptr<Device> device, const compute_work& work)
      : device_(std::move(device)) {
    device_->check(device_->plugin().plan_create(device_->queue(), &work, &plan_));
  }
  PluginPlan(const PluginPlan&) = delete;
  PluginPlan& operator=(const PluginPlan&) = delete;
  ~PluginPlan() override { device_->plugin().plan_release(plan_); }

  void run(std::span<Buffer* const> operands, Progress progress) override {
    memories_.clear();
    for (const Buffer* buffer : operands) memories_.push_back(buffer->memory());
    device_->check(
        device_->plugin().plan_run(plan_, memories_.data(), progress.callback, progress.user));
  }

  void replace(Buffer& kernel, bool conjugate) override {
    device_->check(device_->plugin().plan_replace(plan_, kernel.memory(), conjugate ? 1 : 0));
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    const auto ask = device_->plugin().plan_scratch_bytes;
    return ask != nullptr ? ask(plan_) : 0;
  }

 private:
  std::shared_ptr<Device> device_;
  compute_plugin_plan* plan_ = nullptr;
  std::vector<compute_plugin_memory*> memories_;
};

}  // namespace

Device::Device(const compute_plugin& plugin, int64_t index, const compute_device_info& info)
    : plugin_(plugin), info_(info) {
  check(plugin_.open(index, &queue_));
}

Device::~Device() { plugin_.close(queue_); }

void Device::check(compute_status status) const {
  if (status == COMPUTE_OK) return;
  const char* message = plugin_.last_error();
  fail(status, "{}: {}", name(), message != nullptr ? message : "the plugin gave no reason");
}

std::shared_ptr<Device> Device::sibling(int64_t index) {
  if (index == 0) return shared_from_this();
  const std::lock_guard lock(sibling_mutex_);
  while (std::ssize(siblings_) < index) siblings_.push_back(open_device(name()));
  return siblings_[index - 1];
}

void Device::finish() const { check(plugin_.finish(queue_)); }

int32_t Device::flaws() {
  const std::lock_guard lock(probe_mutex_);
  if (!flaws_) flaws_ = builds_opencl_c() ? probe_arithmetic(shared_from_this()) : 0;
  return *flaws_;
}

std::unique_ptr<Executable> Device::prepare(const std::shared_ptr<const Job>& job,
                                            std::span<const Placement> operands,
                                            const Settings& settings) {
  if (const auto* composite = dynamic_cast<const Composite*>(job.get()))
    return composite->compose(job, *this, operands, settings);
  std::vector<compute_array> views;
  for (const Placement& operand : operands) views.push_back(operand.layout.to_c(operand.offset));
  const std::shared_ptr<const void> descriptor = job->descriptor(settings.mode);
  const compute_work work{.size = sizeof(compute_work),
                          .workload = job->workload(),
                          .mode = settings.mode,
                          .descriptor = descriptor.get(),
                          .operands = views.data(),
                          .operand_count = std::ssize(views),
                          .scratch_limit = settings.memory_limit,
                          .profile = settings.profile.c_str()};
  return std::make_unique<PluginPlan>(shared_from_this(), work);
}

// The queue is in order, so work that is still queued ends before the memory's next use begins.
Buffer::Buffer(std::shared_ptr<Device> device, int64_t bytes, Reuse reuse)
    : device_(std::move(device)), bytes_(bytes), is_reusable_(reuse == Reuse::yes) {
  if (bytes < 0) reject("a buffer cannot have {} bytes", bytes);
  if (is_reusable_)
    memory_ = std::static_pointer_cast<compute_plugin_memory>(
        cache::take(*device_, std::to_string(bytes)));
  if (memory_) return;
  // OpenCL has no empty buffers.
  compute_plugin_memory* made = nullptr;
  device_->check(device_->plugin().allocate(device_->queue(), std::max<int64_t>(bytes, 1), &made));
  memory_ = owned(made);
}

Buffer::Buffer(const Buffer& whole, int64_t offset, int64_t bytes)
    : device_(whole.device_),
      bytes_(bytes),
      whole_(whole.memory_),
      storage_(whole.storage()),
      start_(offset),
      read_only_(whole.read_only_) {
  if (whole.storage_ != nullptr) reject("whole is itself a part of a buffer");
  whole.is_reusable_ = false;
  whole.check_range(offset, bytes);
  if (bytes == 0) reject("a part cannot be empty");
  if (offset % COMPUTE_PART_ALIGNMENT != 0) {
    reject("offset is {}; a part must start at a multiple of {}", offset, COMPUTE_PART_ALIGNMENT);
  }
  const auto slot = device_->plugin().part;
  if (slot == nullptr) fail(COMPUTE_UNSUPPORTED, "{} makes no parts of buffers", device_->name());
  compute_plugin_memory* made = nullptr;
  device_->check(slot(whole.memory(), offset, bytes, &made));
  memory_ = owned(made);
}

Buffer::Buffer(std::shared_ptr<Device> device, Native memory) : device_(std::move(device)) {
  compute_native_memory info{.size = sizeof info, .bytes = memory.bytes};
  compute_plugin_memory* made = nullptr;
  device_->check(device_->plugin().adopt_memory(device_->queue(), memory.handle, &info, &made));
  memory_ = owned(made);
  bytes_ = info.bytes;
  if (info.whole != memory.handle) storage_ = info.whole;
  start_ = info.start;
  read_only_ = info.read_only != 0;
}

Buffer::~Buffer() {
  // After an error, queued work may still be using memory that the caller is about to get back.
  if (wraps_) device_->plugin().finish(device_->queue());
  // After a failure, the driver may never have allocated it.
  if (is_reusable_ && std::uncaught_exceptions() == 0)
    cache::keep(device_, std::to_string(bytes_), bytes_, std::move(memory_));
}

void* Buffer::share() {
  is_reusable_ = false;
  return device_->plugin().native_memory(memory());
}

std::unique_ptr<Buffer> Buffer::wrap(const std::shared_ptr<Device>& device, std::byte* data,
                                     int64_t bytes, bool writable) {
  const auto slot = device->plugin().wrap;
  if (slot == nullptr) return nullptr;
  compute_plugin_memory* memory = nullptr;
  const compute_status status = slot(device->queue(), data, bytes, writable ? 1 : 0, &memory);
  if (status == COMPUTE_UNSUPPORTED) return nullptr;
  device->check(status);
  return std::unique_ptr<Buffer>(new Buffer(device, bytes, memory));
}

// By the native handle where there is one, since an application can adopt one twice.
const void* Buffer::storage() const {
  if (storage_ != nullptr) return storage_;
  const compute_plugin& plugin = device_->plugin();
  return plugin.native_api != COMPUTE_NATIVE_NONE ? plugin.native_memory(memory()) : memory();
}

std::optional<int64_t> Buffer::distance_to(const Buffer& other) const {
  if (device_->native_api() == COMPUTE_NATIVE_CUDA) {
    const auto address = [](const Buffer& buffer) {
      return reinterpret_cast<intptr_t>(buffer.device_->plugin().native_memory(buffer.memory()));
    };
    return address(other) - address(*this);
  }
  return storage() == other.storage() ? std::optional(other.start_ - start_) : std::nullopt;
}

void Buffer::check_range(int64_t offset, int64_t bytes) const {
  if (offset < 0 || bytes < 0 || bytes > bytes_ - offset) {
    reject("{} bytes at offset {} do not fit in a buffer of {}", bytes, offset, bytes_);
  }
}

void Buffer::write(int64_t offset, const void* data, int64_t bytes) {
  check_range(offset, bytes);
  if (bytes == 0) return;
  if (data == nullptr) reject("data is null");
  device_->check(device_->plugin().write(device_->queue(), memory(), offset, data, bytes));
}

void Buffer::read(int64_t offset, void* data, int64_t bytes) {
  check_range(offset, bytes);
  if (bytes == 0) return;
  if (data == nullptr) reject("data is null");
  device_->check(device_->plugin().read(device_->queue(), memory(), offset, data, bytes));
}

void Buffer::copy_to(int64_t offset, Buffer& to, int64_t to_offset, int64_t bytes) {
  if (to.device_ != device_) reject("the two buffers belong to different device handles");
  check_range(offset, bytes);
  to.check_range(to_offset, bytes);
  if (bytes == 0) return;
  const std::optional<int64_t> apart = distance_to(to);
  if (apart && std::abs(*apart + to_offset - offset) < bytes) {
    reject("the two ranges overlap");
  }
  device_->check(
      device_->plugin().copy(device_->queue(), memory(), offset, to.memory(), to_offset, bytes));
}

SourceKernel::SourceKernel(std::shared_ptr<Device> device, const std::string& source,
                           const std::string& name, const std::string& options)
    : device_(std::move(device)), name_(name) {
  if (!device_->builds_opencl_c()) {
    fail(COMPUTE_UNSUPPORTED, "{} does not build kernels from OpenCL C source", device_->name());
  }
  device_->check(device_->plugin().kernel_build(device_->queue(), source.c_str(), name.c_str(),
                                                options.c_str(), &kernel_));
  try {
    parameter_count_ = info().parameter_count;
    // No other build keeps its parameters' descriptions.
    if (!options.starts_with(COMPUTE_PLAIN_BUILD)) return;
    for (int64_t n = 0; n < *parameter_count_; ++n) parameters_.push_back(parameter(n));
  } catch (const Failure& failure) {
    // Neither a plugin nor a driver need describe a kernel.
    if (failure.status() == COMPUTE_UNSUPPORTED) return;
    device_->plugin().kernel_release(kernel_);
    throw;
  }
}

SourceKernel::~SourceKernel() { device_->plugin().kernel_release(kernel_); }

compute_kernel_info SourceKernel::info() {
  const auto slot = device_->plugin().kernel_describe;
  if (slot == nullptr) fail(COMPUTE_UNSUPPORTED, "{} does not describe kernels", device_->name());
  compute_kernel_info info{.size = sizeof info, .build_log = ""};
  const std::lock_guard lock(mutex_);
  device_->check(slot(kernel_, &info));
  return info;
}

compute_parameter_info SourceKernel::parameter(int64_t index) {
  if (const int64_t count = info().parameter_count; index < 0 || index >= count) {
    reject("index is {}, and the kernel has {} parameters", index, count);
  }
  const auto slot = device_->plugin().kernel_parameter;
  if (slot == nullptr) fail(COMPUTE_UNSUPPORTED, "{} does not name parameters", device_->name());
  compute_parameter_info described{.size = sizeof described};
  const std::lock_guard lock(mutex_);
  device_->check(slot(kernel_, index, &described));
  return described;
}

// A driver keeps an argument from the last launch, and cannot tell a value from a buffer's handle.
void SourceKernel::check_arguments(const std::vector<KernelArgument>& arguments) const {
  if (parameter_count_ && std::ssize(arguments) != *parameter_count_) {
    reject("the kernel {} takes {} argument{}, not {}", name_, *parameter_count_,
           *parameter_count_ == 1 ? "" : "s", arguments.size());
  }
  for (size_t n = 0; n < parameters_.size(); ++n) {
    const int32_t kind = parameters_[n].kind;
    if (kind == COMPUTE_PARAMETER_OPAQUE) continue;
    const auto wanted = [&]() -> std::string_view {
      if (kind == COMPUTE_PARAMETER_VALUE) return "a value";
      return kind == COMPUTE_PARAMETER_LOCAL ? "local memory" : "a buffer";
    }();
    const auto given = [&]() -> std::string_view {
      if (arguments[n].buffer != nullptr ||
          (arguments[n].value == nullptr && arguments[n].bytes == 0))
        return "a buffer";
      return arguments[n].value != nullptr ? "a value" : "local memory";
    }();
    if (given != wanted) {
      reject("argument {} of the kernel {}, `{}`, must be {}, not {}", n, name_,
             std::string_view(parameters_[n].name), wanted, given);
    }
  }
}

void SourceKernel::launch(const Shape& global, const Shape& local,
                          const std::vector<KernelArgument>& arguments) {
  for (size_t axis = 0; axis < global.size(); ++axis) {
    const int64_t group = local.empty() ? 1 : local[axis];
    if (global[axis] < 1 || group < 1 || global[axis] % group != 0) {
      reject("the global size {} must be a positive multiple of the local size {}", global[axis],
             group);
    }
  }
  check_arguments(arguments);
  std::vector<compute_plugin_argument> passed;
  for (const auto& [buffer, value, bytes] : arguments) {
    if (buffer != nullptr && &buffer->device() != device_.get()) {
      reject("argument {} is a buffer of another device handle", passed.size());
    }
    if (buffer == nullptr && value == nullptr && bytes == 0 && !parameters_.empty()) {
      static constexpr uint64_t null = 0;
      passed.push_back({nullptr, &null, sizeof null});
      continue;
    }
    if (buffer == nullptr && bytes < 1) reject("argument {} has no buffer or size", passed.size());
    passed.push_back({buffer != nullptr ? buffer->memory() : nullptr, value, bytes});
  }
  const std::lock_guard lock(mutex_);
  device_->check(device_->plugin().kernel_launch(
      kernel_, static_cast<int32_t>(global.size()), global.data(),
      local.empty() ? nullptr : local.data(), passed.data(), std::ssize(passed)));
}

}  // namespace libcompute::core
