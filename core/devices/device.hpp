// An open device, and its buffers, prepared work and kernels.
#pragma once

#include <libcompute/plugin.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "base/layout.hpp"
#include "job/settings.hpp"

namespace libcompute::core {

class Buffer;
class Job;

// Where an operand lies in its buffer.
struct Placement {
  Layout layout;
  int64_t offset = 0;
};

// A job that is ready to run.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual void run(std::span<Buffer* const> operands, Progress progress) = 0;
  // As the plugin's plan_replace, which it must have.
  virtual void replace(Buffer& /*kernel*/, bool /*conjugate*/) {}
  // The device memory that it holds.
  [[nodiscard]] virtual int64_t scratch_bytes() const { return 0; }
};

class Device;

// A job that is no single work of a plugin's, and puts its own together.
class Composite {
 public:
  virtual ~Composite() = default;
  [[nodiscard]] virtual std::unique_ptr<Executable> compose(const std::shared_ptr<const Job>& self,
                                                            Device& device,
                                                            std::span<const Placement> operands,
                                                            const Settings& settings) const = 0;
};

// One queue of a plugin's device. What is made from a device keeps it alive.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device(const compute_plugin& plugin, int64_t index, const compute_device_info& info);
  // Takes over a queue that the plugin has adopted from this native API.
  Device(const compute_plugin& plugin, const compute_device_info& info, compute_plugin_queue* queue,
         int64_t native_api)
      : plugin_(plugin), info_(info), queue_(queue), native_api_(native_api) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device();

  [[nodiscard]] const compute_device_info& info() const { return info_; }
  [[nodiscard]] std::string_view name() const { return info_.name; }
  [[nodiscard]] bool is_reference() const { return info_.kind == COMPUTE_KIND_REFERENCE; }
  [[nodiscard]] int64_t native_api() const { return native_api_; }
  [[nodiscard]] bool builds_opencl_c() const {
    return plugin_.kernel_build != nullptr &&
           (plugin_.source_language == nullptr ||
            std::string_view(plugin_.source_language) == "OpenCL C");
  }

  // This device, for 0, or a further queue on it, which is opened once.
  std::shared_ptr<Device> sibling(int64_t index);

  void finish() const;
  // The sum of the COMPUTE_FLAW_ values that the probes find; they run once.
  int32_t flaws();
  // `settings.memory_limit` is what is left for scratch memory.
  virtual std::unique_ptr<Executable> prepare(const std::shared_ptr<const Job>& job,
                                              std::span<const Placement> operands,
                                              const Settings& settings);

  [[nodiscard]] const compute_plugin& plugin() const { return plugin_; }
  [[nodiscard]] compute_plugin_queue* queue() const { return queue_; }
  // Turns a slot's status into an exception that names this device.
  void check(compute_status status) const;

 private:
  const compute_plugin& plugin_;
  compute_device_info info_;
  compute_plugin_queue* queue_ = nullptr;
  int64_t native_api_ = plugin_.native_api;
  std::mutex probe_mutex_;
  std::optional<int32_t> flaws_;
  std::mutex sibling_mutex_;
  std::vector<std::shared_ptr<Device>> siblings_;
};

using Devices = std::vector<std::shared_ptr<Device>>;

// An application's handle, of the device's `native_api`.
struct Native {
  void* handle;
  int64_t bytes = 0;  // Where the handle does not know them.
};

class Buffer {
 public:
  // Whether its memory may be an earlier buffer's, and may become a later one's.
  enum class Reuse { no, yes };

  Buffer(std::shared_ptr<Device> device, int64_t bytes, Reuse reuse = Reuse::no);
  // A part of `whole`, which shares its memory and keeps that alive.
  Buffer(const Buffer& whole, int64_t offset, int64_t bytes);
  Buffer(std::shared_ptr<Device> device, Native memory);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  // A buffer that is the host's `data`, as the plugin's `wrap` takes it. Null if it would be a
  // copy.
  static std::unique_ptr<Buffer> wrap(const std::shared_ptr<Device>& device, std::byte* data,
                                      int64_t bytes, bool writable);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  [[nodiscard]] compute_plugin_memory* memory() const { return memory_.get(); }
  [[nodiscard]] bool read_only() const { return read_only_; }
  // Gives the native handle to the application, which may use it after this buffer has gone.
  void* share();
  // How many bytes after this buffer `other` starts, if they are ranges of the same memory.
  [[nodiscard]] std::optional<int64_t> distance_to(const Buffer& other) const;

  void write(int64_t offset, const void* data, int64_t bytes);
  void read(int64_t offset, void* data, int64_t bytes);
  void copy_to(int64_t offset, Buffer& to, int64_t to_offset, int64_t bytes);

 private:
  Buffer(std::shared_ptr<Device> device, int64_t bytes, compute_plugin_memory* wrapped)
      : device_(std::move(device)), bytes_(bytes), memory_(owned(wrapped)), wraps_(true) {}
  [[nodiscard]] std::shared_ptr<compute_plugin_memory> owned(compute_plugin_memory* memory) const {
    return {memory, device_->plugin().release};
  }
  [[nodiscard]] const void* storage() const;
  void check_range(int64_t offset, int64_t bytes) const;

  std::shared_ptr<Device> device_;
  int64_t bytes_ = 0;
  std::shared_ptr<compute_plugin_memory> whole_;  // Null unless this is a part.
  std::shared_ptr<compute_plugin_memory> memory_;
  const void* storage_ = nullptr;  // Identifies the memory that this is a range of, if not its own.
  int64_t start_ = 0;              // In that.
  bool read_only_ = false;
  bool wraps_ = false;
  mutable std::atomic<bool> is_reusable_ = false;
};

// As compute_argument.
struct KernelArgument {
  Buffer* buffer = nullptr;
  const void* value = nullptr;
  int64_t bytes = 0;
};

// A kernel built from OpenCL C source.
class SourceKernel {
 public:
  SourceKernel(std::shared_ptr<Device> device, const std::string& source, const std::string& name,
               const std::string& options = "");
  SourceKernel(const SourceKernel&) = delete;
  SourceKernel& operator=(const SourceKernel&) = delete;
  ~SourceKernel();

  [[nodiscard]] compute_kernel_info info();
  [[nodiscard]] compute_parameter_info parameter(int64_t index);
  // An empty `local` leaves the group size to the driver.
  void launch(const Shape& global, const Shape& local,
              const std::vector<KernelArgument>& arguments);

 private:
  void check_arguments(const std::vector<KernelArgument>& arguments) const;

  std::shared_ptr<Device> device_;
  std::string name_;
  compute_plugin_kernel* kernel_ = nullptr;
  // As far as the plugin tells them.
  std::optional<int64_t> parameter_count_;
  std::vector<compute_parameter_info> parameters_;
  std::mutex mutex_;
};

// Tests the arithmetic on real values, and gives the sum of the COMPUTE_FLAW_ values found.
int32_t probe_arithmetic(const std::shared_ptr<Device>& device);
const char* flaw_name(int32_t flaw);

}  // namespace libcompute::core
