#include "opencl/context.hpp"

#include "base/driver_variables.hpp"
#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/binary_cache.hpp"

namespace libcompute::opencl {
namespace {

namespace bc = boost::compute;

std::string compiler_environment() {
  std::string text;
  for (const char* name : driver_variables) text += environment(name) + '\n';
  return text;
}

// The text of included files is not in the key, so such a program is never reused.
bool includes_files(const std::string& source, const std::string& options) {
  return source.find("include") != std::string::npos ||
         options.find("include") != std::string::npos;
}

}  // namespace

Context& Context::of(const Hardware& hardware) {
  static auto* const mutex = new std::mutex;
  static auto* const contexts = new std::map<const Hardware*, Context*>;
  const std::lock_guard lock(*mutex);
  Context*& context = (*contexts)[&hardware];
  if (context == nullptr) context = new Context(hardware);
  return *context;
}

Context::Context(const Hardware& hardware)
    : hardware_(hardware), context_(bc::device(hardware.id)) {}

bc::program Context::compile(const std::string& source, const std::string& options) const {
  bc::program program = bc::program::create_with_source(source, context_);
  try {
    program.build(options);
  } catch (const bc::opencl_error& error) {
    const cl_int code = error.error_code();
    if (code == CL_OUT_OF_HOST_MEMORY) throw;
    fail(code == CL_INVALID_BUILD_OPTIONS ? COMPUTE_INVALID_ARGUMENT : COMPUTE_BUILD_FAILED,
         "a kernel failed to build ({}) with the options '{}':\n{}", error.what(), options,
         program.build_log());
  }
  return program;
}

bc::program Context::load(const std::vector<unsigned char>& binary,
                          const std::string& options) const {
  bc::program program = bc::program::create_with_binary(binary, context_);
  program.build(options);
  return program;
}

bc::program Context::load_or_compile(const std::string& source, const std::string& options) const {
  const CacheEntry entry(
      fmt::format("{}\n{}{}\n{}", hardware_.identity, compiler_environment(), options, source));
  if (!entry.enabled()) return compile(source, options);
  if (const auto binary = entry.load(); !binary.empty()) {
    try {
      return load(binary, options);
    } catch (const bc::opencl_error&) {
      // The driver no longer takes this binary, so it is replaced below.
    }
  }
  bc::program program = compile(source, options);
  if (program.get_info<size_t>(CL_PROGRAM_BINARY_SIZES) > 0) entry.store(program.binary());
  return program;
}

bc::program Context::program(const std::string& source, const std::string& options) {
  const std::lock_guard lock(mutex_);
  constexpr std::string_view reload = COMPUTE_RELOAD_BINARY;
  if (options.starts_with(reload)) {
    const std::string rest = options.substr(reload.size());
    return load(compile(source, rest).binary(), rest);
  }
  constexpr std::string_view plain = COMPUTE_PLAIN_BUILD;
  if (options.starts_with(plain)) {
    return compile(source, "-cl-kernel-arg-info" + options.substr(plain.size()));
  }
  if (includes_files(source, options)) return compile(source, options);
  bc::program& program = programs_[options + '\n' + source];
  if (program.get() == nullptr) program = load_or_compile(source, options);
  return program;
}

}  // namespace libcompute::opencl
