#include "opencl/runtime/context.hpp"

#include <span>

#include "base/driver_variables.hpp"
#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/runtime/binary_cache.hpp"
#include "opencl/runtime/host_signals.hpp"
#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {
namespace {

namespace bc = boost::compute;

std::string compiler_environment() {
  std::string text;
  for (const char* name : driver_variables) text += environment(name) + '\n';
  return text;
}

std::string key_of(const Hardware& hardware, const std::string& source,
                   const std::string& options) {
  return fmt::format("{}\n{}{}\n{}", hardware.identity, compiler_environment(), options, source);
}

// The text of included files is not in the key, so such a program is never reused.
bool includes_files(const std::string& source, const std::string& options) {
  return source.find("include") != std::string::npos ||
         options.find("include") != std::string::npos;
}

// A failure here must not hide the one that the log was to explain.
std::string log_of(const bc::program& program, cl_device_id device) try {
  return program.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, bc::device(device));
} catch (const bc::opencl_error&) {
  return "the driver gave no log";
}

}  // namespace

std::shared_ptr<Context> Context::of(const Hardware& hardware) {
  static auto* const mutex = new std::mutex;
  static auto* const contexts = new std::map<const Hardware*, std::shared_ptr<Context>>;
  const std::lock_guard lock(*mutex);
  std::shared_ptr<Context>& context = (*contexts)[&hardware];
  const HostSignals kept;
  const bc::device device(hardware.id);
  if (!context) context = std::make_shared<Context>(hardware, bc::context(device), device);
  return context;
}

Context::Context(const Hardware& hardware, bc::context context, const bc::device& device)
    : hardware_(hardware), context_(std::move(context)), device_(device.id()) {}

// Boost.Compute builds for all of a context's devices, and takes the log and binary of the first.
void Context::build(const bc::program& program, const std::string& options) const {
  const HostSignals kept;
  const cl_int code = clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr);
  if (code != CL_SUCCESS) throw bc::opencl_error(code);
}

std::vector<unsigned char> Context::binary_of(const bc::program& program) const {
  const auto sizes = program.get_info<std::vector<size_t>>(CL_PROGRAM_BINARY_SIZES);
  const auto devices = program.get_info<std::vector<cl_device_id>>(CL_PROGRAM_DEVICES);
  std::vector<std::vector<unsigned char>> binaries(sizes.begin(), sizes.end());
  std::vector<unsigned char*> places(binaries.size());
  std::ranges::transform(binaries, places.begin(), [](auto& binary) { return binary.data(); });
  const size_t own = devices.size() > 1 ? std::ranges::find(devices, device_) - devices.begin() : 0;
  if (own >= sizes.size() || sizes[own] == 0) return {};
  const cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, std::span(places).size_bytes(),
                                       places.data(), nullptr);
  if (code != CL_SUCCESS) throw bc::opencl_error(code);
  return binaries[own];
}

bc::program Context::compile(const std::string& source, const std::string& options) const {
  bc::program program = bc::program::create_with_source(source, context_);
  try {
    build(program, options);
  } catch (const bc::opencl_error& error) {
    const cl_int code = error.error_code();
    if (code == CL_OUT_OF_HOST_MEMORY) throw;
    // ROCm gives the second code.
    const bool bad_options =
        code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS;
    fail(bad_options ? COMPUTE_INVALID_ARGUMENT : COMPUTE_BUILD_FAILED,
         "a kernel failed to build ({}) with the options '{}':\n{}", error.what(), options,
         log_of(program, device_));
  }
  return program;
}

bc::program Context::load(const std::vector<unsigned char>& binary,
                          const std::string& options) const {
  const size_t size = binary.size();
  const unsigned char* data = binary.data();
  cl_int code = CL_SUCCESS;
  bc::program program(
      clCreateProgramWithBinary(context_, 1, &device_, &size, &data, nullptr, &code), false);
  if (code != CL_SUCCESS) throw bc::opencl_error(code);
  build(program, options);
  return program;
}

bc::program Context::load_or_compile(const std::string& source, const std::string& options) const {
  const CacheEntry entry(key_of(hardware_, source, options));
  if (!entry.enabled()) return compile(source, options);
  if (const auto binary = entry.load(); !binary.empty()) {
    try {
      return load(binary, options);
    } catch (const bc::opencl_error&) {
      // The driver no longer takes this binary, so it is replaced below.
    }
  }
  bc::program program = compile(source, options);
  try {
    if (const auto binary = binary_of(program); !binary.empty()) entry.store(binary);
  } catch (const bc::opencl_error&) {
    // The program is sound, and the next process compiles it again.
  }
  return program;
}

bc::program Context::program(const std::string& source, const std::string& options) {
  const std::lock_guard lock(mutex_);
  constexpr std::string_view reload = COMPUTE_RELOAD_BINARY;
  if (options.starts_with(reload)) {
    const std::string rest = options.substr(reload.size());
    return load(binary_of(compile(source, rest)), rest);
  }
  constexpr std::string_view plain = COMPUTE_PLAIN_BUILD;
  if (options.starts_with(plain)) {
    return compile(source, "-cl-kernel-arg-info" + options.substr(plain.size()));
  }
  if (includes_files(source, options)) return compile(source, options);
  if (programs_.size() > most_programs) programs_.clear();
  bc::program& program = programs_[options + '\n' + source];
  if (program.get() == nullptr) program = load_or_compile(source, options);
  return program;
}

std::vector<unsigned char> Context::binary(const Hardware& hardware, const std::string& source,
                                           const std::string& options) {
  if (auto stored = CacheEntry(key_of(hardware, source, options)).load(); !stored.empty())
    return stored;
  const std::shared_ptr<Context> context = of(hardware);
  return context->binary_of(context->program(source, options));
}

}  // namespace libcompute::opencl
