#include "check/run/nvidia.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "check/source/cuda.hpp"
#include "check/source/resources.hpp"

namespace computectl::check {
namespace {

enum Attribute {
  block_threads = 1,
  multiprocessors = 16,
  major = 75,
  minor = 76,
  shared_bytes = 97
};

int attribute_of(int ordinal, Attribute attribute) {
  int value = 0;
  call_driver("cuDeviceGetAttribute", &value, attribute, ordinal);
  return value;
}

std::string toolkit_folder() {
  const char* home = std::getenv("CUDA_HOME");
  return home != nullptr ? home : "/usr/local/cuda";
}

void* nvrtc_function(const char* name) {
  static void* const library = []() -> void* {
    for (const std::string& folder : {std::string(), toolkit_folder() + "/lib64/"}) {
      for (const char* version : {"", ".13", ".12", ".11.2"}) {
        if (void* found = dlopen((folder + "libnvrtc.so" + version).c_str(), RTLD_NOW))
          return found;
      }
    }
    return nullptr;
  }();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw libcompute::Error(COMPUTE_NO_DEVICE,
                            "NVRTC, the CUDA toolkit's libnvrtc.so, was not found");
  return function;
}

template <class... Arguments>
bool call_nvrtc(const char* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(nvrtc_function(function))(arguments...) == 0;
}

std::string fetched(const char* size_function, const char* function, void* program) {
  size_t size = 0;
  call_nvrtc(size_function, program, &size);
  std::string bytes(size, '\0');
  call_nvrtc(function, program, bytes.data());
  return bytes;
}

// The toolkit's headers are read only for a kernel that needs them, since they may be absent.
std::string gpu_text(const Launch& launch) {
  const std::string code = read_file(launch.scratch + "/for_gpu");
  const Tokens tokens = tokens_in(code);
  std::string text;
  if (first_of(tokens, "__half*") != nullptr) text += "#include <cuda_fp16.h>\n";
  if (first_of(tokens,
               "this_thread_block this_grid coalesced_threads thread_block* thread_group") !=
      nullptr) {
    for (const char* header : {"", "/reduce", "/scan"})
      text += fmt::format("#include <cooperative_groups{}.h>\n", header);
  }
  // One by one, since its mathematics would clash with CUDA's after `using namespace std`.
  std::set<std::string_view> standard;
  for (size_t at = 2; at < tokens.size(); ++at) {
    if ((tokens[at - 2] == "std" && tokens[at - 1] == "::") || tokens[at] == "numeric_limits")
      standard.insert(tokens[at]);
  }
  for (const char* header :
       {"cmath", "cstdint", "limits", "type_traits", "utility", "array", "complex"})
    text += standard.empty() ? "" : fmt::format("#include <cuda/std/{}>\n", header);
  for (const std::string_view name : standard)
    text += fmt::format("namespace std {{ using cuda::std::{}; }}\n", name);
  return text.append(resource("nvrtc.cuh")) + code;
}

}  // namespace

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw libcompute::Error(COMPUTE_NO_DEVICE, "there is no CUDA driver");
  return function;
}

void require_success(const char* function, int code) {
  if (code == 0) return;
  const char* text = nullptr;
  reinterpret_cast<int (*)(int, const char**)>(driver_function("cuGetErrorString"))(code, &text);
  constexpr int out_of_memory = 2;
  throw libcompute::Error(
      code == out_of_memory ? COMPUTE_OUT_OF_MEMORY : COMPUTE_DEVICE_ERROR,
      fmt::format("{}: {}", function, text != nullptr ? text : "unknown error"));
}

Json nvidia_devices() try {
  int count = 0;
  int version = 0;
  call_driver("cuInit", 0U);
  call_driver("cuDeviceGetCount", &count);
  call_driver("cuDriverGetVersion", &version);
  Json devices = Json::array();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    libcompute::DeviceInfo info{};
    size_t bytes = 0;
    call_driver("cuDeviceGetName", info.model, int{sizeof info.model}, ordinal);
    call_driver("cuDeviceTotalMem_v2", &bytes, ordinal);
    info.kind = COMPUTE_KIND_GPU;
    info.has_float64 = 1;
    info.compute_units = attribute_of(ordinal, multiprocessors);
    info.memory_bytes = info.max_buffer_bytes = static_cast<int64_t>(bytes);
    info.local_memory_bytes = attribute_of(ordinal, shared_bytes);
    info.max_group_size = attribute_of(ordinal, block_threads);
    devices.push_back(device_json(info));
    devices.back().update({{"name", fmt::format("nvidia:{}", ordinal)},
                           {"platform", "CUDA"},
                           {"driver", fmt::format("{}.{}", version / 1000, version % 1000 / 10)}});
  }
  return devices;
} catch (const libcompute::Error&) {
  return Json::array();
}

NvidiaProgram compile_for_gpu(const Launch& launch, int ordinal, Build build) {
  const std::string text = gpu_text(launch);
  void* program = nullptr;
  call_nvrtc("nvrtcCreateProgram", &program, text.c_str(), "prelude", 0, nullptr, nullptr);
  NvidiaProgram compiled{.names = {{launch.kernel, ""}}};
  for (const Argument& argument : launch.arguments) {
    if (argument.is_symbol) compiled.names[argument.name];
  }
  for (const auto& entry : compiled.names)
    call_nvrtc("nvrtcAddNameExpression", program, address_of_kernel(entry.first).c_str());

  std::vector<std::string> options = launch.source.flags;
  std::erase_if(options, [](const std::string& flag) {
    return Token{flag}.is_one_of("-std* --std* -O* -arch* --expt*");
  });
  options.insert(
      options.end(),
      {standard_of(launch.source), "-w", "--device-as-default-execution-space",
       fmt::format("-arch=sm_{}{}", attribute_of(ordinal, major), attribute_of(ordinal, minor)),
       "-I" + toolkit_folder() + "/include", "-I" + toolkit_folder() + "/include/cccl",
       "-I/usr/include"});
  if (build.unoptimised) options.emplace_back("-G");
  if (build.uncontracted) options.emplace_back("--fmad=false");
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);
  if (!call_nvrtc("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data()))
    throw libcompute::Error(COMPUTE_BUILD_FAILED,
                            fetched("nvrtcGetProgramLogSize", "nvrtcGetProgramLog", program));
  compiled.binary = fetched("nvrtcGetCUBINSize", "nvrtcGetCUBIN", program);
  for (auto& [given, own] : compiled.names) {
    const char* lowered = "";
    call_nvrtc("nvrtcGetLoweredName", program, address_of_kernel(given).c_str(), &lowered);
    own = lowered;
  }
  call_nvrtc("nvrtcDestroyProgram", &program);
  return compiled;
}

}  // namespace computectl::check
