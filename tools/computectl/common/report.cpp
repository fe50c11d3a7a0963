#include "common/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace computectl {

void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

Json device_json(const libcompute::DeviceInfo& info) {
  const auto text = [](const char* field) { return std::string(field); };
  return {{"name", text(info.name)},
          {"kind", compute_kind_name(info.kind)},
          {"model", text(info.model)},
          {"platform", text(info.platform)},
          {"driver", text(info.driver)},
          {"float64", info.has_float64 != 0},
          {"compute_units", info.compute_units},
          {"memory_bytes", info.memory_bytes},
          {"max_buffer_bytes", info.max_buffer_bytes},
          {"local_memory_bytes", info.local_memory_bytes},
          {"max_group_size", info.max_group_size},
          {"uuid", text(info.uuid)},
          {"pci_address", text(info.pci_address)},
          {"duplicate", info.is_duplicate != 0}};
}

std::string device_title(const Json& device) {
  const auto text = [&](const char* key) { return device[key].get<std::string>(); };
  return fmt::format("{} ({}; {} {})", text("name"), text("model"), text("platform"),
                     text("driver"));
}

Json driver_environment() {
  Json variables = Json::object();
  for (int64_t index = 0; const char* name = compute_driver_variable(index); ++index) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  }
  return variables;
}

void StatusLine::show(const std::string& text) noexcept {
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r\033[K%.79s", text.c_str());
}

const char* mode_name(libcompute::Mode mode) {
  return mode == libcompute::Mode::reproducible ? "reproducible"
         : mode == libcompute::Mode::fast       ? "fast"
                                                : "library";
}

std::vector<std::string> flaw_names(int32_t flaws) {
  std::vector<std::string> names;
  for (int32_t flaw = 1; flaw <= flaws; flaw *= 2) {
    if ((flaws & flaw) != 0) names.emplace_back(compute_flaw_name(flaw));
  }
  return names;
}

libcompute::Device open_device(const std::string& name) {
  libcompute::Device device(name);
  if (name == "auto") {
    const libcompute::DeviceInfo info = device.info();
    fmt::print(stderr, "{}sing {}\n", info.kind == COMPUTE_KIND_GPU ? "U" : "No GPU was found; u",
               device_title(device_json(info)));
  }
  return device;
}

}  // namespace computectl
