#include "common/commands.hpp"
#include "process/worker.hpp"

namespace computectl {
namespace {

// The devices, the plugins, and what `auto` picks or why it picks nothing.
Json listing() {
  Json found{{"devices", Json::array()}, {"auto", nullptr}, {"plugins", Json::array()}};
  for (const auto& info : libcompute::devices()) found["devices"].push_back(device_json(info));
  for (const auto& plugin : libcompute::plugins()) {
    found["plugins"].push_back({{"name", plugin.name},
                                {"path", plugin.path},
                                {"loaded", plugin.device_count >= 0},
                                {"note", plugin.note}});
  }
  try {
    found["auto"] = std::string(libcompute::Device("auto").info().name);
  } catch (const libcompute::Error& error) {
    found["trouble"] = error.what();
  }
  return found;
}

void print_table(const Json& found) {
  fmt::print("{:<11} {:<11} {:>9}  {:<7}  {}\n", "DEVICE", "KIND", "MEMORY", "FLOAT64", "MODEL");
  for (const Json& device : found["devices"]) {
    const auto text = [&](const char* key) { return device[key].get<std::string>(); };
    const double gibibytes = device["memory_bytes"].get<double>() / (1 << 30);
    fmt::print("{:<11} {:<11} {:>9}  {:<7}  {} ({} {}){}\n", text("name"), text("kind"),
               gibibytes > 0 ? fmt::format("{:.1f} GiB", gibibytes) : "-",
               device["float64"].get<bool>() ? "yes" : "no", text("model"), text("platform"),
               text("driver"), device["name"] == found["auto"] ? "  <- auto" : "");
  }
}

}  // namespace

void list_devices_task(const Json& /*request*/, const Emit& emit) { emit(listing()); }

ExitStatus run_devices(const Common& common) {
  const Json found = listing();
  common.json ? print_json(found) : print_table(found);
  if (found.contains("trouble")) throw libcompute::Error(COMPUTE_NO_DEVICE, found["trouble"]);
  for (const Json& plugin : found["plugins"]) {
    if (plugin["loaded"].get<bool>()) continue;
    fmt::print(stderr, "{} was rejected: {}\n", plugin["path"].get<std::string>(),
               plugin["note"].get<std::string>());
  }
  return exit_ok;
}

}  // namespace computectl
