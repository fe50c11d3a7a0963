#include "devices/plugins.hpp"

#include <dlfcn.h>

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/support.hpp"
#include "devices/division.hpp"

namespace libcompute::core {
namespace {

namespace fs = std::filesystem;

std::string locate_own_folder() noexcept {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&plugin_folders), &self) == 0) return "";
  std::error_code error;
  const fs::path library = fs::canonical(self.dli_fname, error);
  return error ? "" : (library.parent_path() / "libcompute").string();
}

// Found at load time: the loader's path may be relative to a directory that the program leaves.
const std::string own_folder = locate_own_folder();

std::vector<fs::path> plugin_files(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("compute-backend-") && name.ends_with(".so")) files.push_back(entry);
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool has_required_slots(const compute_plugin& t) {
  const auto all = [](auto... slot) { return ((slot != nullptr) && ...); };
  return all(t.name, t.last_error, t.enumerate, t.describe, t.open, t.close, t.finish, t.allocate,
             t.release, t.write, t.read, t.copy, t.plan_create, t.plan_run, t.plan_release) &&
         (t.kernel_build == nullptr || all(t.kernel_launch, t.kernel_release)) &&
         (t.native_api == COMPUTE_NATIVE_NONE ||
          all(t.adopt_queue, t.adopt_memory, t.native_queue, t.native_memory));
}

}  // namespace

Plugin::Plugin(std::string path, const std::deque<Plugin>& earlier) : path_(std::move(path)) {
  status_of(note_, [&] { load(earlier); });
}

void Plugin::load(const std::deque<Plugin>& earlier) {
  if (!fs::path(path_).is_absolute()) {
    reject("LIBCOMPUTE_PLUGIN_PATH takes absolute folders only");
  }
  void* library = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) reject("it does not load: {}", dlerror());
  const auto entry =
      reinterpret_cast<decltype(&compute_plugin_entry)>(dlsym(library, "compute_plugin_entry"));
  if (entry == nullptr) reject("it is not a plugin: it lacks compute_plugin_entry");
  const compute_plugin* table = entry();
  if (table == nullptr) reject("its compute_plugin_entry returned no table");
  if (table->version != COMPUTE_PLUGIN_VERSION) {
    reject("it has plugin version {}, and this library needs {}", table->version,
           COMPUTE_PLUGIN_VERSION);
  }
  std::memcpy(&table_, table, std::min<size_t>(table->size, sizeof table_));
  if (!has_required_slots(table_)) reject("its table lacks a required slot");

  const std::string name = table_.name;
  if (name.empty() || name.size() > 32 || name == "auto" || name == "all" || name == "reference" ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    reject("'{}' cannot name a backend", name);
  }
  for (const Plugin& other : earlier) {
    if (other.name() == name) reject("{} already provides '{}'", other.path(), name);
  }
  name_ = name;
}

void Plugin::enumerate() {
  const auto check = [&](compute_status status) {
    if (status == COMPUTE_OK) return;
    const char* message = table_.last_error();
    throw Failure(status, message != nullptr ? message : "");
  };
  const HostDivisionTrap kept;
  int64_t count = 0;
  check(table_.enumerate(&count));
  for (int64_t index = 0; index < count; ++index) {
    compute_device_info info{.size = sizeof info};
    check(table_.describe(index, &info));
    set_text(info.name, fmt::format("{}:{}", name_, index));
    devices_.push_back(info);
  }
}

const std::vector<compute_device_info>& Plugin::devices() {
  if (loaded()) std::call_once(enumerated_, [&] { status_of(note_, [&] { enumerate(); }); });
  return devices_;
}

const std::string& Plugin::note() {
  devices();
  return note_;
}

std::vector<std::string> plugin_folders() {
  std::vector<std::string> folders = split(environment("LIBCOMPUTE_PLUGIN_PATH"), ':');
  if (!own_folder.empty()) folders.push_back(own_folder);
  return folders;
}

std::deque<Plugin>& plugins() {
  // Never destroyed, so that handles stay usable in other static destructors.
  static auto* const all = [] {
    auto* found = new std::deque<Plugin>;
    for (const std::string& folder : plugin_folders()) {
      for (const fs::path& file : plugin_files(folder)) found->emplace_back(file, *found);
    }
    return found;
  }();
  return *all;
}

}  // namespace libcompute::core
