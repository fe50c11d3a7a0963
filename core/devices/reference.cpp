#include <cstring>

#include "devices/registry.hpp"
#include "job/job.hpp"

namespace libcompute::core {
namespace {

std::byte* address(compute_plugin_memory* memory, int64_t offset) {
  return reinterpret_cast<std::byte*>(memory) + offset;
}

compute_status copy_bytes(void* to, const void* from, int64_t bytes) {
  std::memcpy(to, from, bytes);
  return COMPUTE_OK;
}

// Only the memory slots. Work goes to the job itself, not through its descriptor, so that the
// reference shares no arithmetic with the kernels.
constexpr compute_plugin host_memory{
    .version = COMPUTE_PLUGIN_VERSION,
    .size = sizeof(compute_plugin),
    .name = "reference",
    .last_error = [] { return "out of host memory"; },
    .open = [](int64_t, compute_plugin_queue**) -> compute_status { return COMPUTE_OK; },
    .close = [](compute_plugin_queue*) {},
    .finish = [](compute_plugin_queue*) -> compute_status { return COMPUTE_OK; },
    .allocate = [](compute_plugin_queue*, int64_t bytes,
                   compute_plugin_memory** memory) -> compute_status {
      *memory = static_cast<compute_plugin_memory*>(std::malloc(bytes));
      return *memory != nullptr ? COMPUTE_OK : COMPUTE_OUT_OF_MEMORY;
    },
    .release = [](compute_plugin_memory* memory) { std::free(memory); },
    .write = [](compute_plugin_queue*, compute_plugin_memory* memory, int64_t offset,
                const void* data,
                int64_t bytes) { return copy_bytes(address(memory, offset), data, bytes); },
    .read = [](compute_plugin_queue*, compute_plugin_memory* memory, int64_t offset, void* data,
               int64_t bytes) { return copy_bytes(data, address(memory, offset), bytes); },
    .copy =
        [](compute_plugin_queue*, compute_plugin_memory* from, int64_t from_offset,
           compute_plugin_memory* to, int64_t to_offset, int64_t bytes) {
          return copy_bytes(address(to, to_offset), address(from, from_offset), bytes);
        }};

class HostWork final : public Executable {
 public:
  HostWork(std::shared_ptr<const Job> job, std::span<const Placement> operands)
      : job_(std::move(job)), operands_(operands.begin(), operands.end()) {}

  void run(std::span<Buffer* const> buffers, Progress progress) override {
    const size_t inputs = job_->inputs.size();
    std::vector<Array> arrays;
    for (size_t i = 0; i < buffers.size(); ++i)
      arrays.emplace_back(operands_[i].layout, address(buffers[i]->memory(), operands_[i].offset));
    job_->reference(Inputs(arrays).first(inputs), arrays[inputs],
                    arrays.size() > inputs + 1 ? &arrays.back() : nullptr);
    if (progress.callback != nullptr && progress.callback(progress.user, 1) != 0) {
      fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
    }
  }

 private:
  std::shared_ptr<const Job> job_;
  std::vector<Placement> operands_;
};

class ReferenceDevice final : public Device {
 public:
  ReferenceDevice() : Device(host_memory, 0, reference_info()) {}

  std::unique_ptr<Executable> prepare(const std::shared_ptr<const Job>& job,
                                      std::span<const Placement> operands,
                                      const Settings& settings) override {
    if (settings.mode == COMPUTE_MODE_LIBRARY) {
      fail(COMPUTE_UNSUPPORTED, "library mode needs an OpenCL device, which `reference` is not");
    }
    return std::make_unique<HostWork>(job, operands);
  }
};

}  // namespace

compute_device_info reference_info() {
  return {.size = sizeof(compute_device_info),
          .name = "reference",
          .model = "host code in higher precision",
          .platform = "libcompute",
          .driver = LIBCOMPUTE_VERSION,
          .kind = COMPUTE_KIND_REFERENCE,
          .has_float64 = 1,
          .compute_units = 1,
          .shares_host_memory = 1};
}

std::shared_ptr<Device> open_reference() { return std::make_shared<ReferenceDevice>(); }

}  // namespace libcompute::core
