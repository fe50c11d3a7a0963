#include "opencl/runtime/discovery.hpp"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <boost/compute/platform.hpp>
#include <map>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/runtime/host_signals.hpp"
#include "opencl/tuning/profiles.hpp"

namespace libcompute::opencl {
namespace {

namespace bc = boost::compute;

using ListPlatforms = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);

// Boost.Compute's own listings drop error codes, and cannot ask a driver directly.
template <class Id, class List>
std::vector<Id> list_all(const List& list, cl_int none_found) {
  cl_uint count = 0;
  cl_int code = list(0, nullptr, &count);
  if (code == none_found) return {};
  std::vector<Id> ids(count);
  if (code == CL_SUCCESS && count > 0) code = list(count, ids.data(), nullptr);
  if (code != CL_SUCCESS) throw bc::opencl_error(code);
  return ids;
}

std::vector<cl_platform_id> platforms_from(ListPlatforms list) {
  return list_all<cl_platform_id>(list, CL_PLATFORM_NOT_FOUND_KHR);
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  const auto list = [&](cl_uint room, cl_device_id* ids, cl_uint* count) {
    return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, ids, count);
  };
  return list_all<cl_device_id>(list, CL_DEVICE_NOT_FOUND);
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

// ROCm tells it through an extension, and rusticl through a query of OpenCL 3.0.
int wave_of(const bc::device& device) {
  if (device.supports_extension("cl_amd_device_attribute_query")) {
    return static_cast<int>(device.get_info<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
  }
  constexpr cl_device_info preferred_group_multiple = 0x1067;
  size_t multiple = 0;
  clGetDeviceInfo(device.id(), preferred_group_multiple, sizeof multiple, &multiple, nullptr);
  return static_cast<int>(multiple);
}

template <class Value>
std::optional<Value> offered(const bc::device& device, const char* extension, cl_device_info name) {
  Value value{};
  if (!device.supports_extension(extension) ||
      clGetDeviceInfo(device.id(), name, sizeof value, &value, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return value;
}

std::string uuid_text(const bc::device& device) {
  const auto bytes = offered<std::array<uint8_t, 16>>(device, "cl_khr_device_uuid", 0x106a);
  std::string text;
  for (size_t at = 0; bytes && at < bytes->size(); ++at)
    text += fmt::format("{}{:02x}", at >= 4 && at <= 10 && at % 2 == 0 ? "-" : "", (*bytes)[at]);
  return text;
}

std::string pci_address_of(const bc::device& device) {
  // The domain, the bus, the device and the function.
  auto place = offered<std::array<cl_uint, 4>>(device, "cl_khr_pci_bus_info", 0x410f);
  if (const auto amd =
          offered<std::array<uint8_t, 24>>(device, "cl_amd_device_attribute_query", 0x4037);
      amd && !place)
    place = {0, (*amd)[21], (*amd)[22], (*amd)[23]};
  return place ? fmt::format("{:04x}:{:02x}:{:02x}.{:x}", (*place)[0], (*place)[1], (*place)[2],
                             (*place)[3])
               : "";
}

Tuning tuning_for(const Profile& profile, const Identity& identity) {
  for (const Variant& variant : profile.variants) {
    if (variant.suits(identity)) return variant.tuning;
  }
  return profile.tuning;
}

Hardware inspect(const bc::device& device, const bc::platform& platform, const Identity& identity,
                 const Profile& profile) {
  compute_device_info info{
      .size = sizeof info,
      .kind = identity.kind,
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
  set_text(info.uuid, uuid_text(device));
  set_text(info.pci_address, pci_address_of(device));
  info.lanes_per_unit = profile.lanes_per_unit(identity);
  set_text(info.model, device.name());
  set_text(info.platform, platform.name());
  set_text(info.driver, device.driver_version());
  const auto single = device.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  info.lacks_denormals = (single & CL_FP_DENORM) == 0 ? 1 : 0;
  return {device.id(),
          &profile,
          tuning_for(profile, identity),
          profile.quirks != nullptr ? profile.quirks(identity) : Quirks{},
          info,
          (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          fmt::format("{}\n{}\n{}\n{}\n{}", platform.name(), platform.version(), device.name(),
                      device.version(), device.driver_version())};
}

class Machine {
 public:
  Machine() {
    const HostSignals kept;
    add([&] {
      auto registered = platforms_from(clGetPlatformIDs);
      lacks_drivers = registered.empty();
      return registered;
    });
    for (const Profile* profile : registered_profiles()) {
      for (const std::string& driver : profile->unregistered_drivers()) {
        if (std::ranges::count(all, profile, &Hardware::profile) == 0) {
          add([&] { return platforms_of_driver(driver.c_str()); });
        }
      }
    }
    std::stable_partition(all.begin(), all.end(), [](const Hardware& h) {
      return h.info.platform == h.profile->preferred_platform;
    });
    // One driver's devices at one address are the parts of a divided card.
    for (auto later = all.begin(); later != all.end(); ++later) {
      const std::string_view address = later->info.pci_address;
      later->info.is_duplicate =
          !address.empty() && std::any_of(all.begin(), later, [&](const Hardware& earlier) {
            return earlier.info.pci_address == address &&
                   std::string_view(earlier.info.platform) != later->info.platform;
          });
    }
  }

  std::vector<Hardware> all;
  bool lacks_drivers = false;
  // What kept devices from a profile, or with a null key from any of them.
  std::map<const Profile*, std::string> obstacles;

 private:
  // One broken driver or device must not hide the others.
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const bc::opencl_error& error) {
      obstacles[nullptr] += fmt::format("a driver failed to list its devices ({}); ", error.what());
    }
  }

  template <class Platforms>
  void add(const Platforms& platforms) {
    attempt([&] {
      for (cl_platform_id platform : platforms()) {
        if (!seen_.insert(platform).second) continue;
        attempt([&] {
          for (cl_device_id id : devices_of(platform)) {
            attempt([&] { add_device(bc::device(id), bc::platform(platform)); });
          }
        });
      }
    });
  }

  void add_device(const bc::device& device, const bc::platform& platform) {
    const std::string name = platform.name();
    const Identity identity{kind_of(device, name), device.get_info<cl_uint>(CL_DEVICE_VENDOR_ID),
                            name, wave_of(device)};
    const Profile* profile = claimant(identity);
    if (profile == nullptr) return;
    // Mesa's Clover lists AMD GPUs beside ROCm or rusticl, and builds none of our kernels.
    const auto language = device.get_info<std::string>(CL_DEVICE_OPENCL_C_VERSION);
    if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) {
      obstacles[profile] += fmt::format("{} offers {} with only {}, and 1.2 is needed; ", name,
                                        device.name(), language.substr(0, 12));
      return;
    }
    all.push_back(inspect(device, platform, identity, *profile));
  }

  std::set<cl_platform_id> seen_;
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
  std::string note;
  for (const auto& [concerned, obstacle] : machine().obstacles) {
    if (concerned == nullptr || concerned == &profile) note += obstacle;
  }
  if (note.empty()) {
    note = machine().lacks_drivers ? "the OpenCL loader found no driver; "
                                   : "no installed OpenCL driver offers one; ";
  }
  return note + profile.advice;
}

}  // namespace libcompute::opencl
