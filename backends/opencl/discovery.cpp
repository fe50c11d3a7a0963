#include "opencl/discovery.hpp"

#include <dlfcn.h>

#include <boost/compute/platform.hpp>

#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/profiles.hpp"

namespace libcompute::opencl {
namespace {

namespace bc = boost::compute;

using ListPlatforms = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);

// Boost.Compute's own listing drops error codes and cannot ask a driver directly.
std::vector<cl_platform_id> platforms_from(ListPlatforms list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  if (list(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

// Does what the loader would have done with an .icd file. The loader then dispatches to these
// objects like any others, as long as no context is made with CL_CONTEXT_PLATFORM.
std::vector<cl_platform_id> platforms_of_driver(const char* library) {
  void* driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (driver == nullptr) return {};
  const auto address_of =
      reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  void* list = address_of != nullptr ? address_of("clIcdGetPlatformIDsKHR") : nullptr;
  if (list == nullptr) return {};
  return platforms_from(reinterpret_cast<ListPlatforms>(list));
}

int32_t kind_of(const bc::device& device, const std::string& platform) {
  // Oclgrind claims to be a GPU, a CPU and an accelerator at once.
  const bool gpu = (device.type() & CL_DEVICE_TYPE_GPU) != 0;
  const bool cpu = (device.type() & CL_DEVICE_TYPE_CPU) != 0;
  if ((gpu && cpu) || platform.find("Oclgrind") != std::string::npos ||
      platform.find("Emulation") != std::string::npos) {
    return COMPUTE_KIND_SIMULATOR;
  }
  return gpu ? COMPUTE_KIND_GPU : cpu ? COMPUTE_KIND_CPU : COMPUTE_KIND_ACCELERATOR;
}

const Profile* claimant(const Identity& identity) {
  const Profile* fallback = nullptr;
  for (const Profile* profile : registered_profiles()) {
    if (profile->claims == nullptr) {
      fallback = profile;
    } else if (profile->claims(identity)) {
      return profile;
    }
  }
  return fallback;
}

Hardware inspect(const bc::device& device, const bc::platform& platform) {
  compute_device_info info{
      .size = sizeof info,
      .kind = kind_of(device, platform.name()),
      .has_float64 = device.supports_extension("cl_khr_fp64") ? 1 : 0,
      .compute_units = static_cast<int32_t>(device.compute_units()),
      .clock_mhz = static_cast<int32_t>(device.clock_frequency()),
      .memory_bytes = static_cast<int64_t>(device.global_memory_size()),
      .max_buffer_bytes = static_cast<int64_t>(device.max_memory_alloc_size()),
      .local_memory_bytes = static_cast<int64_t>(device.local_memory_size()),
      .max_group_size = static_cast<int64_t>(
          std::min(device.max_work_group_size(),
                   device.get_info<std::vector<size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0))),
      .shares_host_memory = device.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0 ? 1 : 0};
  set_text(info.model, device.name());
  set_text(info.platform, platform.name());
  set_text(info.driver, device.driver_version());
  const auto single = device.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  return {device.id(), claimant({info.kind, device.get_info<cl_uint>(CL_DEVICE_VENDOR_ID)}), info,
          (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          fmt::format("{}\n{}\n{}\n{}\n{}", platform.name(), platform.version(), device.name(),
                      device.version(), device.driver_version())};
}

class Machine {
 public:
  Machine() {
    const auto registered = platforms_from(clGetPlatformIDs);
    has_drivers = !registered.empty();
    add(registered);
    for (const Profile* profile : registered_profiles()) {
      const auto is_own = [&](const Hardware& h) { return h.profile == profile; };
      if (profile->unregistered_driver != nullptr && std::none_of(all.begin(), all.end(), is_own)) {
        add(platforms_of_driver(profile->unregistered_driver));
      }
    }
    // PoCL is the CPU device that results are checked against, whatever else is installed.
    std::stable_partition(all.begin(), all.end(), [](const Hardware& h) {
      return std::string_view(h.info.platform) == "Portable Computing Language" &&
             h.info.kind == COMPUTE_KIND_CPU;
    });
  }

  std::vector<Hardware> all;
  bool has_drivers = false;
  std::string failures;

 private:
  // One broken driver must not hide the others' devices.
  void add(const std::vector<cl_platform_id>& platforms) {
    for (cl_platform_id id : platforms) {
      try {
        const bc::platform platform(id);
        for (const bc::device& device : platform.devices())
          all.push_back(inspect(device, platform));
      } catch (const bc::opencl_error& error) {
        failures += fmt::format("a driver failed to list its devices ({}); ", error.what());
      }
    }
  }
};

const Machine& machine() {
  static const auto* const instance = new Machine;
  return *instance;
}

}  // namespace

std::vector<const Hardware*> hardware_of(const Profile& profile) {
  std::vector<const Hardware*> own;
  for (const Hardware& hardware : machine().all) {
    if (hardware.profile == &profile) own.push_back(&hardware);
  }
  return own;
}

std::string absence_note(const Profile& profile) {
  if (profile.advice == nullptr) return "";
  return fmt::format("{}{}; {}", machine().failures,
                     machine().has_drivers ? "no installed OpenCL driver offers one"
                                           : "the OpenCL loader found no driver",
                     profile.advice);
}

}  // namespace libcompute::opencl
