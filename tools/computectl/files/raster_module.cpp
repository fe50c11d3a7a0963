#include "files/raster_module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "errors.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

const RasterModule* load(const std::string& path) {
  // The build tree, an install and the tarball all have this layout.
  const fs::path module = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                          "lib/libcompute/computectl-raster.so";
  if (!fs::exists(module)) {
    reject(
        "{} is a raster, and this computectl was built without GDAL; install libgdal-dev and build "
        "again, or use .npy or .csv files",
        path);
  }
  void* handle = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "computectl_raster");
  if (entry == nullptr) {
    reject(
        "{} is a raster, and GDAL does not load ({}); install libgdal-dev, build again if its "
        "version differs, or use .npy or .csv files",
        path, dlerror());
  }
  return reinterpret_cast<decltype(&computectl_raster)>(entry)();
}

}  // namespace

const RasterModule& raster_module(const std::string& path) {
  static const RasterModule* const module = load(path);
  return *module;
}

}  // namespace computectl
