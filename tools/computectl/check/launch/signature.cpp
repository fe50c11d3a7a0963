#include "check/launch/signature.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "check/launch/build.hpp"
#include "check/launch/elements.hpp"
#include "check/launch/members.hpp"
#include "check/launch/recorded.hpp"
#include "common/errors.hpp"
#include "formats/base/cells.hpp"

namespace computectl::check {
namespace {

std::string declaration_of(const libcompute::ParameterInfo& parameter) {
  const char* constness = parameter.is_const != 0 ? "const " : "";
  switch (parameter.kind) {
    case COMPUTE_PARAMETER_GLOBAL:
      return fmt::format("__global {}{}* {}", constness, parameter.type, parameter.name);
    case COMPUTE_PARAMETER_CONSTANT:
      return fmt::format("__constant {}* {}", parameter.type, parameter.name);
    case COMPUTE_PARAMETER_LOCAL:
      return fmt::format("__local {}* {}", parameter.type, parameter.name);
    default: return fmt::format("{} {}", parameter.type, parameter.name);
  }
}

// Why the argument's role does not suit the parameter; empty if it does.
std::string role_mismatch(const Json& parameter, const Argument& argument) {
  const compute_dtype dtype = parameter["dtype"];
  const char* type = compute_dtype_name(dtype != 0 ? dtype : COMPUTE_UINT8);
  switch (parameter["kind"].get<int32_t>()) {
    case COMPUTE_PARAMETER_OPAQUE:
      return "--arg cannot give images, samplers, pipes, or arrays that hold pointers; for images, "
             "record the program, and pass --launch";
    case COMPUTE_PARAMETER_LOCAL: return argument.role == Role::local ? "" : "it takes local:BYTES";
    case COMPUTE_PARAMETER_VALUE:
      return argument.role == Role::value ? "" : fmt::format("it takes a value, as {}:1", type);
    default:
      if (!argument.is_buffer() && argument.role != Role::alias) {
        return fmt::format("it takes an array, as in:FILE or out:{}[SHAPE]", type);
      }
      return parameter["const"].get<bool>() && argument.is_output()
                 ? "the kernel cannot write to it, so it takes in:"
                 : "";
  }
}

// An int32 will do for a uint, and the reverse, as long as no value changes its meaning.
bool passes_for(const Argument& argument, compute_dtype wanted) {
  const Array& array = argument.array;
  if (lane_dtype(array.dtype()) == wanted) return true;
  const int64_t size = compute_dtype_size(wanted);
  if (!is_integer(wanted) || !is_integer(array.dtype()) ||
      compute_dtype_size(array.dtype()) != size) {
    return false;
  }
  for (int64_t top = size - 1; argument.has_values() && top < array.bytes(); top += size) {
    if (array.memory()[top] >= std::byte{0x80}) return false;
  }
  return true;
}

std::string type_mismatch(const Json& parameter, const Type& type, const Argument& argument) {
  if (argument.role == Role::local || argument.role == Role::alias || type.bytes == 0) return "";
  const int64_t bytes = argument.array.bytes();
  if (type.dtype != 0 && !passes_for(argument, type.dtype)) {
    if (parameter["type"].get<std::string>().find("half") != std::string::npos)
      return "it takes the bits of its halves as uint16; in NumPy, save a float16 array's "
             ".view('uint16')";
    return fmt::format("it takes {}, not {}", compute_dtype_name(type.dtype),
                       compute_dtype_name(argument.array.dtype()));
  }
  if (argument.is_symbol             ? bytes <= type.bytes
      : argument.role == Role::value ? bytes == type.bytes
                                     : bytes % type.bytes == 0)
    return "";
  return fmt::format("it has {} bytes, and each {} takes {}{}", bytes,
                     parameter["type"].get<std::string>(), type.bytes,
                     type.lanes == 3 && !parameter["padding"].empty()
                         ? ", since a vector of three has room for four"
                         : "");
}

void bind_argument(const Json& parameter, Argument& argument) {
  const Type type{parameter["dtype"], parameter["lanes"], parameter["bytes"]};
  if (argument.role == Role::value && type.lanes == 3 && argument.array.count() == 3 &&
      !parameter["padding"].empty()) {
    const Array padded = zeros_like(Array(argument.array.dtype(), {4}));
    std::ranges::copy(argument.array.memory(), padded.memory().begin());
    argument.array = padded;
  }
  std::string mismatch = role_mismatch(parameter, argument);
  if (mismatch.empty()) mismatch = type_mismatch(parameter, type, argument);
  if (argument.is_recorded) mismatch = "";  // The program's own launch had them so.
  if (argument.is_null()) {
    const int32_t kind = parameter["kind"];
    const bool points = kind == COMPUTE_PARAMETER_GLOBAL || kind == COMPUTE_PARAMETER_CONSTANT;
    mismatch = points ? "" : "it is no pointer to a buffer";
  }
  if (!mismatch.empty()) {
    reject(
        "{} {} does not suit {}`{}`: {}", argument.is_symbol ? "--symbol" : "--arg", argument.spec,
        argument.is_symbol ? "" : fmt::format("parameter {}, ", parameter["parameter"].get<int>()),
        parameter["declaration"].get<std::string>(), mismatch);
  }
  argument.name = parameter["name"];
  argument.passed_as = parameter["passed_as"];
  argument.parameter = parameter["parameter"];
  argument.offset = parameter["offset"];
  argument.item_bytes = std::max<int64_t>(type.bytes, 1);

  for (const Json& member : parameter["members"])
    argument.members.push_back(
        {member[0], member[1], member[2], member.size() > 3 ? member[3].get<compute_dtype>() : 0});
  if (argument.is_output()) argument.padding = parameter["padding"].get<Shape>();
  if (argument.is_recorded) give_type(argument, type, parameter["type"]);
  argument.record = type.dtype == 0 && type.bytes > compute_dtype_size(argument.array.dtype());
}

void bind_symbol(const Json& variables, Argument& argument) {
  std::vector<std::string> names;
  for (const Json& variable : variables) {
    if (names.emplace_back(variable["name"]) == argument.name)
      return bind_argument(variable, argument);
  }
  reject("--symbol {}: the kernel uses no __constant__ or __device__ variable of that name{}{}",
         argument.name, names.empty() ? "" : "; it has ", fmt::join(names, ", "));
}

}  // namespace

Json describe_kernel(const libcompute::Device& device, const Launch& launch, Phrase code) {
  const libcompute::Kernel kernel = build_kernel(device, launch, {});
  const std::vector<libcompute::ParameterInfo> described = kernel.parameters();
  std::vector<std::string> names;
  names.reserve(described.size());
  for (const auto& parameter : described) {
    names.emplace_back(parameter.kind == COMPUTE_PARAMETER_OPAQUE ? "void" : parameter.type);
  }
  std::map<std::string, Type> types = resolve_types(device, launch, names);
  Json parameters = Json::array();
  Shape sizes;
  for (size_t index = 0; index < names.size(); ++index) {
    const Type& type = types[names[index]];
    Json members = Json::array();
    if (type.dtype == 0 && described[index].kind == COMPUTE_PARAMETER_GLOBAL &&
        described[index].is_const == 0) {
      for (const Member& member : members_of(device, launch, code, names[index]))
        members.push_back(Json::array({member.name, member.offset, member.bytes, member.floats}));
    }
    Shape padding(type.lanes == 3 ? type.bytes / 4 : 0);
    std::iota(padding.begin(), padding.end(), type.bytes / 4 * 3);
    const bool is_value = described[index].kind == COMPUTE_PARAMETER_VALUE;
    sizes.push_back(is_value ? type.bytes : sizeof(void*));
    const std::string declaration = declaration_of(described[index]);
    parameters.push_back(
        {{"name", std::string(described[index].name)},
         {"passed_as",
          is_value ? names[index] : declaration.substr(0, declaration.find(' ')) + " void*"},
         {"parameter", index},
         {"offset", 0},
         {"padding", padding},
         {"declaration", declaration},
         {"type", names[index]},
         {"kind", described[index].kind},
         {"const", described[index].is_const != 0},
         {"dtype", type.dtype},
         {"lanes", type.lanes},
         {"bytes", type.bytes},
         {"members", members}});
  }
  const libcompute::KernelInfo info = kernel.info();
  return {{"parameters", parameters},
          {"parameter_bytes", sizes},
          {"required_group", Shape(info.required_group, info.required_group + 3)},
          {"max_group_size", info.max_group_size},
          {"log", build_log_of(kernel, launch)}};
}

void bind_arguments(const Json& signature, Launch& launch) {
  const size_t given = std::ranges::count(launch.arguments, false, &Argument::is_symbol);
  const bool by_member = signature.contains("by_member") && signature["by_member"].size() == given;
  const Json& parameters = signature[by_member ? "by_member" : "parameters"];
  if (given != parameters.size()) {
    std::string list;
    for (size_t index = 0; index < parameters.size(); ++index) {
      list += fmt::format("\n  {}  {:<40}{}", index,
                          parameters[index]["declaration"].get<std::string>(),
                          index < given ? "--arg " + launch.arguments[index].spec : "(missing)");
    }
    reject("{} has {} and was given {}: {}{}", launch.kernel,
           counted(parameters.size(), "parameter"), given,
           given < parameters.size()
               ? fmt::format("there is no --arg for `{}`",
                             parameters[given]["name"].get<std::string>())
               : fmt::format("--arg {} is one too many", launch.arguments[parameters.size()].spec),
           list);
  }
  for (size_t index = 0; Argument & argument : launch.arguments) {
    argument.is_symbol ? bind_symbol(signature["variables"], argument)
                       : bind_argument(parameters[index++], argument);
  }
  for (Argument& argument : launch.arguments) {
    if (argument.is_recorded && argument.is_buffer()) give_shape(argument, launch.global);
  }
  launch.parameter_bytes = signature["parameter_bytes"].get<Shape>();
  // The size of a struct that the driver could not be asked about.
  for (const Argument& argument : launch.arguments) {
    if (!argument.is_symbol && launch.parameter_bytes[argument.parameter] == 0)
      launch.parameter_bytes[argument.parameter] = argument.array.bytes();
  }
}

void require_fit(const libcompute::DeviceInfo& device, const libcompute::Kernel& kernel,
                 const Launch& launch) {
  const libcompute::KernelInfo info = kernel.info();
  const Shape limits(info.max_group_shape, info.max_group_shape + launch.local.size());
  // Not the kernel's own limit: NVIDIA's driver states one that is lower than what it launches.
  // ROCm's limit is only a default, which reqd_work_group_size raises.
  const int64_t most = info.required_group[0] > 0
                           ? std::max(device.max_group_size, info.max_group_size)
                           : device.max_group_size;
  if (product_of(launch.local) > most ||
      !std::ranges::equal(launch.local, limits, std::less_equal<>())) {
    reject("the local size is {}; on {} a group holds at most {} work-items, within {}",
           sizes_text(launch.local), device.name, most, sizes_text(limits));
  }
  int64_t local_bytes = info.local_memory_bytes;
  const std::vector<libcompute::ParameterInfo> parameters = kernel.parameters();
  if (parameters.size() != launch.arguments.size()) {
    reject("on {} the kernel has {}", device.name, counted(parameters.size(), "parameter"));
  }
  for (size_t index = 0; index < parameters.size(); ++index) {
    const int64_t bytes = launch.arguments[index].array.bytes();
    if (parameters[index].kind == COMPUTE_PARAMETER_LOCAL) local_bytes += bytes;
    if (parameters[index].kind == COMPUTE_PARAMETER_CONSTANT && bytes > info.max_constant_bytes) {
      reject("`{}` has {} bytes, and {} allows a __constant argument {}",
             declaration_of(parameters[index]), bytes, device.name, info.max_constant_bytes);
    }
  }
  if (local_bytes > device.local_memory_bytes) {
    reject("the kernel needs {} bytes of local memory, and {} has {}", local_bytes, device.name,
           device.local_memory_bytes);
  }
}

Shape fitting_group(const Shape& global, int64_t limit) {
  Shape group(global.size());
  // The first axis comes last, and takes what the others leave.
  for (size_t axis = global.size(); axis-- > 0;) {
    int64_t size = std::lround(std::pow(limit, 1.0 / static_cast<double>(axis + 1)));
    while (global[axis] % size != 0) --size;
    group[axis] = size;
    limit /= size;
  }
  return group;
}

}  // namespace computectl::check
