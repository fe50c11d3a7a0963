#include "commands/commands.hpp"
#include "commands/report.hpp"

namespace computectl {
namespace {

void print_table(const Json& devices, const std::string& chosen) {
  fmt::print("{:<11} {:<11} {:>9}  {:<7}  {}\n", "DEVICE", "KIND", "MEMORY", "FLOAT64", "MODEL");
  for (const Json& device : devices) {
    const auto text = [&](const char* key) { return device[key].get<std::string>(); };
    const double gibibytes = device["memory_bytes"].get<double>() / (1 << 30);
    fmt::print("{:<11} {:<11} {:>9}  {:<7}  {} ({} {}){}\n", text("name"), text("kind"),
               gibibytes > 0 ? fmt::format("{:.1f} GiB", gibibytes) : "-",
               device["float64"].get<bool>() ? "yes" : "no", text("model"), text("platform"),
               text("driver"), text("name") == chosen ? "  <- auto" : "");
  }
}

}  // namespace

ExitStatus run_devices(const Common& common) {
  Json devices = Json::array();
  for (const auto& info : libcompute::devices()) devices.push_back(device_json(info));

  std::string chosen;
  std::string trouble;
  try {
    chosen = libcompute::Device("auto").info().name;
  } catch (const libcompute::Error& error) {
    trouble = error.what();
  }

  Json plugins = Json::array();
  for (const auto& plugin : libcompute::plugins()) {
    const bool loaded = plugin.device_count >= 0;
    plugins.push_back(
        {{"name", plugin.name}, {"path", plugin.path}, {"loaded", loaded}, {"note", plugin.note}});
    if (!loaded && trouble.empty()) {
      fmt::print(stderr, "{} was rejected: {}\n", plugin.path, plugin.note);
    }
  }

  if (common.json) {
    print_json({{"devices", devices},
                {"auto", chosen.empty() ? Json() : Json(chosen)},
                {"plugins", plugins}});
  } else {
    print_table(devices, chosen);
  }
  if (!trouble.empty()) throw libcompute::Error(COMPUTE_NO_DEVICE, trouble);
  return exit_ok;
}

}  // namespace computectl
