// The C functions for the library itself, its plugins and its devices.
#include "api/boundary.hpp"
#include "base/driver_variables.hpp"
#include "devices/device.hpp"
#include "devices/plugins.hpp"
#include "devices/registry.hpp"

using namespace libcompute;
using namespace libcompute::core;

const char* compute_last_error() { return last_error().c_str(); }
const char* compute_version() { return LIBCOMPUTE_VERSION; }
int32_t compute_numerics_revision() { return numerics_revision; }
int64_t compute_dtype_size(compute_dtype dtype) { return element_bytes(dtype); }
const char* compute_dtype_name(compute_dtype dtype) { return dtype_name(dtype); }
const char* compute_flaw_name(int32_t flaw) { return flaw_name(flaw); }

const char* compute_driver_variable(int64_t index) {
  return index >= 0 && index < std::ssize(driver_variables) ? driver_variables[index] : nullptr;
}

compute_status compute_device_count(int64_t* count) {
  return guarded([&] { required(count, "count") = std::ssize(list_devices()); });
}

compute_status compute_device_describe(int64_t index, compute_device_info* info) {
  return guarded([&] {
    const auto devices = list_devices();
    write_sized(entry_of(devices, index), info, "info");
  });
}

compute_status compute_device_open(const char* name, compute_device** device) {
  return guarded([&] {
    required(device, "device") = nullptr;
    *device = new compute_device(open_devices(name != nullptr ? name : "auto"));
  });
}

void compute_device_release(compute_device* device) { delete device; }

compute_status compute_device_get_info(compute_device* device, compute_device_info* info) {
  return guarded([&] {
    const Devices& devices = required(device, "device").devices;
    compute_device_info first = devices.front()->info();
    set_text(first.name, names_of(devices));
    write_sized(first, info, "info");
  });
}

compute_status compute_device_finish(compute_device* device) {
  return guarded([&] {
    for (const auto& each : required(device, "device").devices) each->finish();
  });
}

int64_t compute_release_kept_memory() { return cache::clear(); }

compute_status compute_device_probe(compute_device* device, int32_t* flaws) {
  return guarded([&] {
    required(flaws, "flaws") = 0;
    for (const auto& each : required(device, "device").devices) *flaws |= each->flaws();
  });
}

compute_status compute_plugin_count(int64_t* count) {
  return guarded([&] { required(count, "count") = std::ssize(plugins()); });
}

compute_status compute_plugin_describe(int64_t index, compute_plugin_info* info) {
  return guarded([&] {
    Plugin& plugin = entry_of(plugins(), index);
    write_sized({.path = plugin.path().c_str(),
                 .name = plugin.name().c_str(),
                 .note = plugin.note().c_str(),
                 .device_count = plugin.loaded() ? std::ssize(plugin.devices()) : -1},
                info, "info");
  });
}

const char* compute_kind_name(int32_t kind) {
  switch (kind) {
    case COMPUTE_KIND_GPU: return "gpu";
    case COMPUTE_KIND_CPU: return "cpu";
    case COMPUTE_KIND_SIMULATOR: return "simulator";
    case COMPUTE_KIND_REFERENCE: return "reference";
    default: return "accelerator";
  }
}
