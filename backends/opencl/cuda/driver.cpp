#include "opencl/cuda/driver.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace libcompute::opencl {
namespace {

CudaDriver load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) fail(COMPUTE_NO_DEVICE, "the CUDA driver does not load: {}", dlerror());
  const auto find = [&]<class Function>(Function*& slot, const char* name) {
    slot = reinterpret_cast<Function*>(dlsym(library, name));
    if (slot == nullptr) fail(COMPUTE_NO_DEVICE, "the CUDA driver lacks {}; update it", name);
  };
  CudaDriver cuda{};
  find(cuda.init, "cuInit");
  find(cuda.error_text, "cuGetErrorString");
  find(cuda.device_at, "cuDeviceGet");
  find(cuda.uuid_of, "cuDeviceGetUuid_v2");
  find(cuda.retain_primary_context, "cuDevicePrimaryCtxRetain");
  find(cuda.push_context, "cuCtxPushCurrent_v2");
  find(cuda.pop_context, "cuCtxPopCurrent_v2");
  find(cuda.allocate, "cuMemAlloc_v2");
  find(cuda.free, "cuMemFree_v2");
  find(cuda.write, "cuMemcpyHtoDAsync_v2");
  find(cuda.read, "cuMemcpyDtoHAsync_v2");
  find(cuda.copy, "cuMemcpyDtoDAsync_v2");
  find(cuda.finish, "cuStreamSynchronize");
  find(cuda.load_module, "cuModuleLoadData");
  find(cuda.unload_module, "cuModuleUnload");
  find(cuda.function_of, "cuModuleGetFunction");
  find(cuda.launch, "cuLaunchKernel");
  cuda.check(cuda.init(0), "starting the CUDA driver");
  return cuda;
}

}  // namespace

const CudaDriver& CudaDriver::get() {
  static const CudaDriver driver = load_driver();
  return driver;
}

void CudaDriver::check(int code, std::string_view what) const {
  constexpr int out_of_memory = 2;
  constexpr int no_device = 100;
  constexpr int invalid_device = 101;
  if (code == 0) return;
  const char* text = nullptr;
  error_text(code, &text);
  fail(code == out_of_memory                         ? COMPUTE_OUT_OF_MEMORY
       : code == no_device || code == invalid_device ? COMPUTE_NO_DEVICE
                                                     : COMPUTE_DEVICE_ERROR,
       "{} failed: {} (CUDA error {})", what, text != nullptr ? text : "unknown", code);
}

}  // namespace libcompute::opencl
