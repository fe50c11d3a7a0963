#include "check/source/cuda.hpp"

#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <sstream>

#include "check/source/declarations.hpp"
#include "check/source/resources.hpp"
#include "common/errors.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

// These are taken to be empty even where a toolkit has them, since cuda.cuh takes their place.
// Without the last two, `assert` stays as it is.
constexpr std::string_view replaced_headers =
    "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h "
    "device_atomic_functions.h sm_20_atomic_functions.h sm_30_intrinsics.h builtin_types.h "
    "vector_types.h vector_functions.h math_functions.h math_constants.h host_defines.h "
    "driver_types.h crt/host_defines.h cuda_bf16.h cooperative_groups.h "
    "cooperative_groups/reduce.h cooperative_groups/scan.h cuda_profiler_api.h curand_kernel.h "
    "mma.h assert.h cassert";

struct Refusal {
  const char* words;
  const char* feature;
};

constexpr std::array refusals{
    Refusal{"tex1D tex1Dfetch tex1DL* tex2D tex2DL* tex2Dgather tex3D tex3DL* texCubemap* "
            "cudaTextureObject_t",
            "textures"},
    Refusal{"surf1D* surf2D* surf3D* surfCubemap* cudaSurfaceObject_t", "surfaces"},
    Refusal{"asm __asm __asm__", "inline PTX"},
    Refusal{"wmma", "tensor cores"},
    Refusal{"__nv_bfloat16* nv_bfloat16* __half2 half2", "half2 or bfloat16"},
    Refusal{"curand_init curandState*", "cuRAND"},
    Refusal{"cub thrust", "CUB or Thrust"},
    Refusal{"malloc new", "memory that the kernel allocates"},
    Refusal{"memcpy_async __pipeline_*", "asynchronous copies"},
    Refusal{"block_tile_memory", "tiles that are larger than a warp"},
    Refusal{"this_cluster", "clusters of blocks"}};

void refuse_unsupported(Phrase code) {
  const auto refuse = [](const Token& token, std::string_view word, const char* feature) {
    reject("{}:{}: check cannot run {}, and the kernel uses `{}`", token.file, token.line, feature,
           word);
  };
  for (const auto& [words, feature] : refusals) {
    if (const Token* token = first_of(code, words)) refuse(*token, *token, feature);
  }
  for (size_t at = 3; at < code.size(); ++at) {
    if (code[at - 2] == "<" && code[at - 1] == "<" && code[at] == "<" && code[at - 3] != "operator")
      refuse(code[at], "<<<", "launches from the device");
  }
}

// Those that the file names and the machine lacks get empty stand-ins.
std::vector<std::string> supply_headers(const Compiler& compiler, const Source& source,
                                        const std::string& scratch,
                                        std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-M", "-MG"});
  const Printed rule = preprocess(compiler, source, scratch, flags);
  std::filesystem::create_directories(scratch + "/missing/a/b/c/d");
  std::vector<std::string> missing;
  std::istringstream names(rule.succeeded ? rule.text.substr(rule.text.find(':') + 1) : "");
  for (std::string name, last; names >> name; last = name) {
    // A backslash continues the line, or a name that has a space.
    if (name.ends_with('\\') || (last.size() > 1 && last.ends_with('\\')) ||
        name.starts_with('/') || std::filesystem::exists(name))
      continue;
    // Deep enough that a name may begin with "../".
    const auto path =
        (std::filesystem::path(scratch) / "missing/a/b/c/d" / name).lexically_normal();
    if (!path.string().starts_with(scratch + "/missing/")) continue;
    write_file(path, "");
    missing.push_back(name);
  }
  return missing;
}

std::string preprocessed(const Compiler& compiler, const Source& source, const std::string& scratch,
                         std::vector<std::string>& missing) {
  for (const std::string& name : parts_of(replaced_headers, ' '))
    write_file(fmt::format("{}/replaced/{}", scratch, name), "");
  for (const char* name : {"cuComplex.h", "cufft.h", "cufftXt.h", "cublas.h", "cublas_v2.h"})
    write_file(fmt::format("{}/replaced/{}", scratch, name), resource("cuda_types.cuh"));
  write_file(scratch + "/replaced/cuda_fp16.h", "typedef __half half;\n");
  write_file(scratch + "/cuda_macros.cuh", resource("cuda_macros.cuh"));
  std::vector<std::string> flags{"-x",
                                 "c++",
                                 standard_of(source),
                                 "-I" + scratch + "/replaced",
                                 "-idirafter",
                                 scratch + "/missing/a/b/c/d",
                                 "-include",
                                 scratch + "/cuda_macros.cuh"};
  std::vector<std::string> expanding = flags;
  expanding.emplace_back("-E");
  Printed printed = preprocess(compiler, source, scratch, expanding);
  if (!printed.succeeded) {
    missing = supply_headers(compiler, source, scratch, flags);
    printed = preprocess(compiler, source, scratch, expanding);
  }
  if (!printed.succeeded) reject("the kernel does not build:\n{}", printed.text);
  return printed.text;
}

// `name` is as ns::sum<float, 256>, or for one of several overloads as sum(float*, int).
void require_kernel(Phrase file, Phrase name, const std::string& given) {
  const Token* list = first_of(name, "(");
  const auto is_plain = [&](const Token& token) {
    if (list != nullptr && name.back() == ")" && (&token == list || &token == &name.back()))
      return true;
    return token.is_name() || is_digit(token[0]) || token.is_one_of(":: < > , * -");
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain) || given.find_first_of("/\n\r#") != npos)
    reject("--kernel is {}; write a name such as sum, or sum<float>", excerpt(given));
  const Token* open = first_of(name, "< (");
  const Token& last = open == nullptr || open == name.data() ? name.back() : open[-1];
  std::set<std::string_view> names;
  for (const Declaration& kernel : functions_with(file, "__global__")) {
    names.insert(kernel.names.back());
    if (kernel.names.back() == last && open == nullptr && kernel.tokens[0] == "template")
      reject("{0} is a template; give its arguments, as in --kernel '{0}<float>' or '{0}<256>'",
             given);
  }
  if (!names.contains(last)) {
    reject("the file has no kernel named '{}'; it has {}", std::string_view(last),
           names.empty() ? "no __global__ function" : fmt::format("{}", fmt::join(names, ", ")));
  }
}

// `statement` declares something with __shared__.
void append_shared(const Declaration& statement, CudaCode& code, Tokens& tokens) {
  const Phrase given = statement.tokens;
  const auto add = [&](std::string_view text) {
    tokens.push_back({text, given[0].file, given[0].line});
  };
  const Token& name = statement.names.back();
  const bool is_dynamic = first_of(given, "extern") != nullptr;
  add(is_dynamic ? "typedef" : "static");
  for (size_t at = 0; at < given.size(); ++at) {
    // Each variable gets pages of its own.
    if (given[at].is_one_of("alignas __align__") && statement.body == 0) {
      at = closing_bracket(given, at + 1);
    } else if (!given[at].is_one_of("extern static __shared__ __device__")) {
      tokens.push_back(given[at]);
      tokens.back().spaced |= at == 0 || given[at - 1].is_one_of("__shared__ )");
      if (!is_dynamic || given[at].data() != name.data()) continue;
      add("_computectl");
      tokens.back().spaced = false;
    }
  }
  if (!is_dynamic) return code.shared.insert(statement.names.begin(), statement.names.end());
  code.dynamic.emplace(name);
  for (const std::string_view text :
       std::array<std::string_view, 8>{"static __attribute__((used)) auto&", name, "= (", name,
                                       "_computectl", "&)", "computectl_shared", ";"}) {
    add(text);
    tokens.back().spaced = text != "_computectl";
  }
}

std::string for_cpu(Phrase code, CudaCode& found) {
  Tokens tokens;
  for (size_t at = 0, start = 0; at < code.size(); ++at) {
    const Declaration statement =
        code[at] == "__shared__" ? first_declaration(code.subspan(start)) : Declaration{};
    if (statement.names.empty()) {
      tokens.push_back(code[at]);
    } else {
      tokens.resize(tokens.size() - (at - start));
      append_shared(statement, found, tokens);
      at = start + statement.tokens.size() - 1;
    }
    if (code[at].is_one_of("; { } #*")) start = at + 1;
  }
  return text_of(tokens);
}

}  // namespace

std::string address_of_kernel(const std::string& kernel) {
  const size_t open = kernel.find('(');
  if (open == npos) return '&' + kernel;
  return fmt::format("static_cast<void (*){}>(&{})", kernel.substr(open), kernel.substr(0, open));
}

std::string standard_of(const Source& source) {
  for (const std::string& flag : source.flags) {
    if (flag.ends_with("-std=c++20")) return "-std=c++20";
  }
  return "-std=c++17";
}

CudaCode read_cuda(const Compiler& compiler, const Source& source, const std::string& kernel,
                   const std::string& scratch) {
  CudaCode code;
  const std::string text = preprocessed(compiler, source, scratch, code.missing);
  const Tokens file = tokens_in(text);
  const Tokens name = tokens_in(kernel);
  require_kernel(file, name, kernel);
  const Tokens reached = reached_from(file, name, true);
  refuse_unsupported(reached);
  code.traits = cuda_traits(reached);
  code.for_gpu = text_of(reached);
  code.for_cpu = for_cpu(reached, code);
  return code;
}

}  // namespace computectl::check
