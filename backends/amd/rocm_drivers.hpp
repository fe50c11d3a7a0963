#pragma once

#include <glob.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace libcompute {

// Where ROCm's OpenCL driver may lie, the likeliest first.
inline std::vector<std::string> rocm_drivers() {
  std::vector<std::string> roots{"/opt/rocm"};
  if (const char* chosen = std::getenv("ROCM_PATH")) roots.insert(roots.begin(), chosen);
  glob_t versions{};
  glob("/opt/rocm-*", 0, nullptr, &versions);
  for (size_t n = versions.gl_pathc; n-- > 0;) roots.emplace_back(versions.gl_pathv[n]);
  globfree(&versions);
  std::vector<std::string> libraries{"libamdocl64.so"};
  for (const std::string& root : roots) {
    for (const char* place : {"/lib/opencl/libamdocl64.so", "/lib/libamdocl64.so"})
      libraries.push_back(root + place);
  }
  return libraries;
}

}  // namespace libcompute
