#include "check/watch/library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <regex>

#include "check/source/cuda.hpp"
#include "check/source/resources.hpp"
#include "common/errors.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

namespace fs = std::filesystem;

// The compiler's own data stays together.
constexpr const char* layout = R"(SECTIONS {{
  .data.together : {{ *(.data*..L* .rodata*..L* .data*.Lubsan* .rodata.str* .rodata.cst*) }}
  .data.apart : SUBALIGN({0}) {{ computectl_constants = .; *(.rodata.*) computectl_variables = .; *(.data .data.*) }}
}} INSERT BEFORE .data;
SECTIONS {{
  .bss.apart : SUBALIGN({0}) {{ computectl_zeros = .; *(.bss .bss.*) . += {0}; computectl_end = .; }}
}} INSERT BEFORE .bss;
)";

std::string cuda_text(const Launch& launch, const std::string& code) {
  const Tokens tokens = tokens_in(code);
  std::string text;
  // Each header takes time, so it is read only for a kernel that may need it.
  for (const auto& [words, header] : {std::pair("std", "algorithm"),
                                      {"array", "array"},
                                      {"numeric_limits", "limits"},
                                      {"complex", "complex"}}) {
    if (first_of(tokens, "std") != nullptr && first_of(tokens, words) != nullptr)
      text += fmt::format("#include <{}>\n", header);
  }
  return fmt::format(
      "{}#include \"cuda.cuh\"\n#include \"cuda_math.cuh\"\n#include \"cuda_groups.cuh\"\n{}"
      "#line 1 \"--kernel\"\nextern \"C\" {{ auto computectl_kernel = {}; }}\n"
      "extern \"C\" void computectl_entry(void** values) {{ computectl::call(computectl_kernel, "
      "values); }}\n",
      text, code, address_of_kernel(launch.kernel));
}

// The line that has opencl.cl define a built-in function, in case `name` is one.
std::string request_for(const std::string& name) {
  static const std::regex conversion(
      "convert_(u?char|u?short|u?int|u?long|float|double)(2|3|4|8|16)?(_sat)?(?:_rt([eznp]))?");
  static const std::regex transfer("(vload|vstore)(a?)(_half)?(2|3|4|8|16)?(_rt[eznp])?");
  std::smatch part;
  if (std::regex_match(name, part, conversion)) {
    const char* rounding = part[4] == "e"   ? "rint"
                           : part[4] == "n" ? "floor"
                           : part[4] == "p" ? "ceil"
                                            : "trunc";
    return fmt::format("CK_CONVERT({}, {}, {}, {}, {}, __builtin_{})\n", name, part.str(1),
                       part.str(2), part[2].matched ? part.str(2) : "1", part[3].matched ? 1 : 0,
                       rounding);
  }
  if (!std::regex_match(name, part, transfer) || !(part[3].matched || part[4].matched)) return "";
  const std::string count = part[4].matched ? part.str(4) : "1";
  return fmt::format("CK_{}{}({}, {}, {}, {})\n", part.str(1), part.str(3), name, part.str(4),
                     count, part[2] == "a" && count == "3" ? "4" : count);
}

std::string opencl_text(const Launch& launch, const std::string& code) {
  const Tokens tokens = tokens_in(code);
  std::set<std::string> called;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is_name() && tokens[at + 1] == "(") called.emplace(tokens[at]);
  }
  std::string uses;
  std::string requests;
  for (const std::string& name : called) {
    uses += fmt::format("#define USES_{} ~,\n", name);
    requests += request_for(name);
  }
  std::string values;
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    values += fmt::format("{}*({}*)computectl_values[{}]", index > 0 ? ", " : "",
                          launch.arguments[index].passed_as, index);
  }
  return fmt::format(
      "{}#include \"opencl.cl\"\n{}{}\nvoid computectl_entry(ulong* computectl_values) {{ {}({}); "
      "}}\n",
      uses, requests, code, launch.kernel, values);
}

// For C++ the thread sanitizer makes the calls. It makes none for OpenCL's longer vectors, so there
// the address sanitizer does, which cannot tell what is volatile.
std::string instrumentation(const Launch& launch, Build build) {
  const Compiler& compiler = launch.compiler;
  std::string flags =
      "-fsanitize=alignment,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,"
      "shift-exponent,bool ";
  // g++ inlines only from -Og on. There it must not merge accesses, or make copies of a barrier.
  if (!compiler.is_clang)
    flags +=
        "-Og -fno-tree-fre -fno-thread-jumps -fno-tree-dominator-opts -fno-ipa-pure-const "
        "-fno-semantic-interposition ";
  if (build.optimised) flags = "-O2 -fno-strict-aliasing -Wuninitialized ";
  if (!compiler.is_clang) flags += "-fno-ipa-reference-addressable ";
  if (!launch.is_cuda) {
    flags +=
        "-x cl -O0 -fsanitize=kernel-address,array-bounds -mllvm -asan-opt=0 -mllvm -asan-stack=1 "
        "-mllvm -asan-force-dynamic-shadow "
        "-mllvm -asan-globals=0 -mllvm -asan-instrumentation-with-call-threshold=0";
    for (const std::string& flag : launch.source.flags) {
      if (Token{flag}.is_one_of("-cl-std=CL2* -cl-std=CL3* -cl-single-precision-constant"))
        flags += ' ' + flag;
    }
  } else {
    flags += fmt::format(
        "-x c++ {} -fno-exceptions -fno-rtti -fno-threadsafe-statics -U_FORTIFY_SOURCE "
        "-fsanitize=thread{}",
        standard_of(launch.source),
        compiler.is_clang ? ",array-bounds -Wno-c++11-narrowing -mllvm -tsan-distinguish-volatile "
                            "-mllvm -tsan-instrument-read-before-write"
        : compiler.version < 11 ? ",bounds -fpermissive"
                                : ",bounds -fpermissive --param=tsan-distinguish-volatile=1 "
                                  "--param=tsan-instrument-func-entry-exit=0");
  }
  if (!fills_variables(compiler) || build.optimised) return flags;
  if (build.poisoned_variables) return flags + " -ftrivial-auto-var-init=pattern";
  return flags + " -ftrivial-auto-var-init=zero" +
         (compiler.is_clang && compiler.version < 16
              ? " -enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"
              : "");
}

std::string run_compiler(const Launch& launch, const std::string& flags,
                         const std::vector<std::string>& operands) {
  std::vector<std::string> words = parts_of(flags, ' ');
  words.insert(words.begin(), launch.compiler.program);
  words.insert(words.end(), operands.begin(), operands.end());
  const Printed printed = run_program(words);
  if (!printed.succeeded) throw libcompute::Error(COMPUTE_BUILD_FAILED, printed.text);
  return printed.text;
}

// Gives the library's path. Workers that come later find it there.
std::string compiled(const Launch& launch, Build build) {
  const std::string folder = launch.scratch + "/cpu/";
  const std::string stem = folder + (build.optimised            ? "optimised"
                                     : build.poisoned_variables ? "poisoned"
                                                                : "plain");
  if (!fs::exists(folder + "hooks.o")) {
    for (const char* name :
         {"contract.h", "hooks.h", "cuda.cuh", "cuda_math.cuh", "cuda_groups.cuh", "opencl.cl"})
      write_file(folder + name, resource(name));
    const std::string code = read_file(launch.scratch + "/for_cpu");
    write_file(folder + "kernel", (launch.is_cuda ? cuda_text : opencl_text)(launch, code));
    write_file(folder + "layout", fmt::format(layout, variable_spacing));
    run_compiler(launch,
                 "-x c++ -std=c++17 -O2 -w -fPIC -fno-semantic-interposition -fno-exceptions -c",
                 {folder + "hooks.h", "-o", folder + "hooks.o"});
  }
  if (fs::exists(stem + ".so")) return stem + ".so";
  const std::string flags =
      "-gdwarf-4 -fPIC -fdata-sections -ffp-contract=off -fno-builtin-printf "
      "-fstack-clash-protection -c " +
      instrumentation(launch, build);
  // This keeps the names of the user's files as they were given.
  const std::string relative = fmt::format("-fdebug-prefix-map={}=.", fs::current_path().string());
  write_file(stem + ".log",
             run_compiler(launch, flags, {relative, folder + "kernel", "-o", stem + ".o"}));
  run_compiler(
      launch,
      "-shared -nostartfiles "
      "-Wl,-z,defs,-Bsymbolic,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=printf",
      {"-T", folder + "layout", stem + ".o", folder + "hooks.o", "-lm", "-o", stem + ".so"});
  return stem + ".so";
}

}  // namespace

bool fills_variables(const Compiler& compiler) {
  return compiler.is_clang || compiler.version >= 12;
}

Library::Library(const Launch& launch, Build build)
    : path(compiled(launch, build)),
      log(read_file(fs::path(path).replace_extension("log"))),
      types(path),
      handle_(dlopen(path.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) throw libcompute::Error(COMPUTE_DEVICE_ERROR, dlerror());
  Dl_info place{};
  dladdr(find("computectl_entry"), &place);
  base = static_cast<std::byte*>(place.dli_fbase);
  end = symbol<std::byte>("computectl_end");
  kernel_ = launch.is_cuda ? *symbol<std::byte*>("computectl_kernel")
                           : symbol<std::byte>(launch.kernel.c_str());
}

void* Library::find(const char* name) const { return dlsym(handle_, name); }

std::vector<DebugInfo::Named> Library::parameters() const {
  return types.parameters(kernel_ - base);
}

std::vector<DebugInfo::Named> Library::variables() const {
  std::vector<DebugInfo::Named> all = types.variables();
  std::erase_if(all, [&](const DebugInfo::Named& variable) {
    return base + variable.offset < symbol<std::byte>("computectl_constants") ||
           variable.offset % variable_spacing != 0 || variable.name.starts_with("computectl_");
  });
  return all;
}

}  // namespace computectl::check
