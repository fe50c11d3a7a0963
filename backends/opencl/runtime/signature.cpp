#include "opencl/runtime/signature.hpp"

#include <boost/compute/command_queue.hpp>

#include "base/error.hpp"
#include "base/support.hpp"

namespace libcompute::opencl {

namespace bc = boost::compute;

Signature::Signature(const Kernel& kernel, const OpenClQueue& queue) {
  const bc::kernel& built = kernel.get();
  const bc::device device = bc::command_queue(queue.get()).get_device();
  log_ = built.get_program().get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device);
  info_.parameter_count = static_cast<int64_t>(built.arity());
  info_.max_group_size = built.get_work_group_info<size_t>(device, CL_KERNEL_WORK_GROUP_SIZE);
  info_.local_memory_bytes = built.get_work_group_info<cl_ulong>(device, CL_KERNEL_LOCAL_MEM_SIZE);
  info_.max_constant_bytes = device.get_info<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  const auto required =
      built.get_work_group_info<std::array<size_t, 3>>(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  std::copy(required.begin(), required.end(), info_.required_group);
  const auto limits = device.get_info<std::vector<size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  std::copy_n(limits.begin(), std::min<size_t>(limits.size(), 3), info_.max_group_shape);
}

compute_kernel_info Signature::info() const {
  compute_kernel_info info = info_;
  info.build_log = log_.c_str();
  return info;
}

compute_parameter_info describe_parameter(const Kernel& kernel, int64_t index) try {
  const bc::kernel& built = kernel.get();
  const auto type = built.get_arg_info<std::string>(index, CL_KERNEL_ARG_TYPE_NAME);
  const auto space = built.get_arg_info<cl_uint>(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto access = built.get_arg_info<cl_uint>(index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto qualifiers = built.get_arg_info<cl_bitfield>(index, CL_KERNEL_ARG_TYPE_QUALIFIER);

  compute_parameter_info info{};
  set_text(info.name, built.get_arg_info<std::string>(index, CL_KERNEL_ARG_NAME));
  set_text(info.type, type.substr(0, type.find_last_not_of(std::string_view("* \0", 3)) + 1));
  switch (space) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: info.kind = COMPUTE_PARAMETER_GLOBAL; break;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: info.kind = COMPUTE_PARAMETER_CONSTANT; break;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: info.kind = COMPUTE_PARAMETER_LOCAL; break;
    default: info.kind = COMPUTE_PARAMETER_VALUE;
  }
  // Only images and pipes have an access qualifier, but some drivers give pointers one too.
  const bool is_pointer = type.find('*') != std::string::npos;
  if ((access != CL_KERNEL_ARG_ACCESS_NONE && !is_pointer &&
       info.kind != COMPUTE_PARAMETER_VALUE) ||
      type == "sampler_t") {
    info.kind = COMPUTE_PARAMETER_OPAQUE;
  }
  info.is_const =
      info.kind == COMPUTE_PARAMETER_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  return info;
} catch (const bc::opencl_error& error) {
  if (error.error_code() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
  fail(COMPUTE_UNSUPPORTED, "the driver kept no description of the kernel's parameters");
}

}  // namespace libcompute::opencl
