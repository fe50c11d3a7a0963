// Finding and loading plugins.
#pragma once

#include <libcompute/plugin.h>

#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace libcompute::core {

// A plugin file, loaded or rejected.
class Plugin {
 public:
  Plugin(std::string path, const std::deque<Plugin>& earlier);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool loaded() const { return !name_.empty(); }
  [[nodiscard]] const std::string& name() const { return name_; }
  // Slots beyond the plugin's own table are null.
  [[nodiscard]] const compute_plugin& table() const { return table_; }

  // These two enumerate the plugin's devices, the first time.
  const std::vector<compute_device_info>& devices();
  // Why it was rejected or has no device.
  const std::string& note();

 private:
  void load(const std::deque<Plugin>& earlier);
  void enumerate();

  std::string path_;
  std::string name_;
  std::string note_;
  compute_plugin table_{};
  std::once_flag enumerated_;
  std::vector<compute_device_info> devices_;
};

// The folders searched, in order.
std::vector<std::string> plugin_folders();

// All plugin files, loaded on first use and kept until the process ends.
std::deque<Plugin>& plugins();

}  // namespace libcompute::core
