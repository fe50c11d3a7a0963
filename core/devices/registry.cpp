#include "devices/registry.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <tuple>

#include "devices/plugins.hpp"

namespace libcompute::core {
namespace {

std::string available_text() {
  std::vector<std::string> names;
  for (const compute_device_info& info : list_devices()) names.emplace_back(info.name);
  return fmt::format("Available: {}", fmt::join(names, ", "));
}

// One line for each plugin that was rejected or, if `with_advice`, found no device.
std::string plugin_notes(bool with_advice) {
  if (plugins().empty()) {
    return fmt::format("\n  no plugin was found in {}", fmt::join(plugin_folders(), " or "));
  }
  std::string notes;
  for (Plugin& plugin : plugins()) {
    if (!plugin.loaded()) {
      notes += fmt::format("\n  {} was rejected: {}", plugin.path(), plugin.note());
    } else if (with_advice && !plugin.note().empty()) {
      notes += fmt::format("\n  {}: {}", plugin.name(), plugin.note());
    }
  }
  return notes;
}

// GPUs before CPUs, a GPU with memory of its own first, then the larger; `cpu:0` among CPUs.
auto merit(const compute_device_info& info) {
  const bool gpu = info.kind == COMPUTE_KIND_GPU;
  return std::tuple(
      gpu, gpu && info.shares_host_memory == 0,
      gpu ? int64_t{info.compute_units} * std::max(info.lanes_per_unit, 8) * info.clock_mhz : 0,
      std::string_view(info.name) == "cpu:0");
}

// The best first.
std::vector<compute_device_info> eligible_devices() {
  std::vector<compute_device_info> all = list_devices();
  std::erase_if(all, [](const compute_device_info& info) {
    return (info.kind != COMPUTE_KIND_GPU && info.kind != COMPUTE_KIND_CPU) ||
           info.is_duplicate != 0;
  });
  if (all.empty()) {
    fail(COMPUTE_NO_DEVICE, "no OpenCL GPU or CPU device was found. {}{}", available_text(),
         plugin_notes(true));
  }
  std::ranges::stable_sort(all, std::greater<>(), merit);
  return all;
}

int64_t index_in(std::string_view name) {
  const size_t colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  int64_t index = -1;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + colon + 1, end, index).ptr != end || index < 0) {
    reject("'{}' is not a device name; write one as nvidia:0, cpu, reference or auto", name);
  }
  return index;
}

}  // namespace

std::vector<compute_device_info> list_devices() {
  std::vector<compute_device_info> all;
  for (Plugin& plugin : plugins()) {
    all.insert(all.end(), plugin.devices().begin(), plugin.devices().end());
  }
  all.push_back(reference_info());
  return all;
}

std::shared_ptr<Device> open_device(std::string_view name) {
  if (name == "auto") return open_device(eligible_devices().front().name);
  if (name == "reference") return open_reference();
  const std::string_view backend = name.substr(0, name.find(':'));
  const int64_t index = index_in(name);
  for (Plugin& plugin : plugins()) {
    if (!plugin.loaded() || plugin.name() != backend) continue;
    if (index < std::ssize(plugin.devices())) {
      return std::make_shared<Device>(plugin.table(), index, plugin.devices()[index]);
    }
    fail(COMPUTE_NO_DEVICE, "there is no device {}:{}{}. {}", backend, index,
         plugin.note().empty() ? "" : ": " + plugin.note(), available_text());
  }
  fail(COMPUTE_NO_DEVICE, "there is no device '{}': no backend has that name. {}{}", name,
       available_text(), plugin_notes(false));
}

Devices open_devices(std::string_view names) {
  Devices devices;
  if (names == "all") {
    for (const compute_device_info& info : eligible_devices())
      devices.push_back(open_device(info.name));
  } else if (const std::vector<std::string> words = split(names, ','); words.size() > 1) {
    for (const std::string& word : words) {
      if (word == "all") reject("'{}' has `all` among other names; give it alone", names);
      devices.push_back(open_device(word));
    }
  } else {
    devices.push_back(open_device(words.empty() ? names : words[0]));
  }
  return devices;
}

std::shared_ptr<Device> adopt_device(int64_t api, void* native, int32_t ordinal) {
  const bool is_cuda = api == COMPUTE_NATIVE_CUDA;
  std::string why = "no backend has the queue's device";
  for (Plugin& plugin : plugins()) {
    const compute_plugin& table = plugin.table();
    const bool can_adopt = is_cuda ? table.adopt_cuda_stream != nullptr : table.native_api == api;
    if (!plugin.loaded() || !can_adopt || plugin.devices().empty()) continue;
    int64_t index = 0;
    compute_plugin_queue* queue = nullptr;
    const compute_status status = is_cuda ? table.adopt_cuda_stream(ordinal, native, &index, &queue)
                                          : table.adopt_queue(native, &index, &queue);
    if (status == COMPUTE_OK)
      return std::make_shared<Device>(table, plugin.devices().at(index), queue, api);
    if (status != COMPUTE_NO_DEVICE) throw Failure(status, table.last_error());
    if (is_cuda) why = table.last_error();
  }
  fail(COMPUTE_NO_DEVICE, "{}. {}{}", why, available_text(), plugin_notes(false));
}

}  // namespace libcompute::core
