#include "formats/raster/raster_module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "common/errors.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

struct Loaded {
  const RasterModule* module = nullptr;
  std::string problem;
};

Loaded load() {
  // The build tree, an install and the tarball all have this layout.
  const fs::path module = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                          "lib/libcompute/computectl-raster.so";
  if (!fs::exists(module)) {
    return {nullptr,
            "this computectl was built without GDAL; install libgdal-dev and build again, or use "
            ".npy or .csv files"};
  }
  void* handle = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "computectl_raster");
  if (entry != nullptr) return {reinterpret_cast<decltype(&computectl_raster)>(entry)()};
  return {nullptr, fmt::format("GDAL does not load ({}); install libgdal-dev, build again if its "
                               "version differs, or use .npy or .csv files",
                               dlerror())};
}

const Loaded& loaded() {
  static const Loaded once = load();
  return once;
}

}  // namespace

const RasterModule* find_raster_module() { return loaded().module; }

const std::string& why_no_gdal() { return loaded().problem; }

const RasterModule& raster_module(const std::string& path) {
  if (find_raster_module() == nullptr) reject("{} is a raster, and {}", path, why_no_gdal());
  return *find_raster_module();
}

}  // namespace computectl
