// An OpenCL driver with no platform. With MOCK_DRIVER_CRASHES set, it aborts when it is asked.
#include <cstdlib>
#include <string_view>

namespace {

int list_platforms(unsigned /*room*/, void** /*platforms*/, unsigned* count) {
  if (std::getenv("MOCK_DRIVER_CRASHES") != nullptr) std::abort();
  if (count != nullptr) *count = 0;
  constexpr int platform_not_found = -1001;
  return platform_not_found;
}

int platform_info() { return -1; }

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): named by OpenCL.
extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(
    const char* name) {
  if (name == std::string_view("clIcdGetPlatformIDsKHR"))
    return reinterpret_cast<void*>(list_platforms);
  return name == std::string_view("clGetPlatformInfo") ? reinterpret_cast<void*>(platform_info)
                                                       : nullptr;
}
