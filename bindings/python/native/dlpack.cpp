// DLPack capsules of CUDA memory, in both directions.
#include <libcompute/cuda.h>

#include <array>

#include "objects.hpp"

namespace libcompute::python {
namespace {

// DLPack's DLManagedTensor.
struct Tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t type_code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // In elements. Null is C order.
  uint64_t byte_offset;
  void* context;
  void (*deleter)(Tensor*);
};

constexpr const char* capsule_name = "dltensor";
constexpr int32_t cuda_memory = 2;
constexpr uint8_t truth_code = 6;
// By compute_dtype.
constexpr std::array<uint8_t, 13> type_codes{0, 2, 2, 5, 5, 0, 1, 0, 1, 0, 1, 0, 1};

compute_dtype dtype_of(const Tensor& tensor) {
  if (tensor.type_code == truth_code) return COMPUTE_UINT8;
  for (compute_dtype dtype = COMPUTE_FLOAT32; dtype <= COMPUTE_UINT64; ++dtype) {
    if (type_codes.at(dtype) == tensor.type_code && 8 * compute_dtype_size(dtype) == tensor.bits &&
        tensor.lanes == 1)
      return dtype;
  }
  reject("an array on the GPU has a " + std::to_string(tensor.bits) +
         "-bit type that libcompute lacks; convert it to float32 first");
}

// The capsule stays unused, so it frees the tensor when the view has gone. Gives the view, then its
// buffer, type, shape, strides and offset.
nb::tuple import_tensor(const Device& device, nb::handle capsule) {
  const auto* tensor = static_cast<Tensor*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (tensor == nullptr) throw nb::python_error();
  const compute_dtype dtype = dtype_of(*tensor);
  const std::vector<int64_t> shape(tensor->shape, tensor->shape + tensor->rank);
  std::vector<int64_t> strides(shape.size());
  int64_t count = 1;
  int64_t lowest = 0;
  int64_t highest = compute_dtype_size(dtype);
  for (int axis = tensor->rank - 1; axis >= 0; count *= shape[axis--]) {
    strides[axis] =
        (tensor->strides != nullptr ? tensor->strides[axis] : count) * compute_dtype_size(dtype);
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * std::max<int64_t>(shape[axis] - 1, 0);
  }
  View view = strided_view(dtype, shape, strides);
  auto* const first = static_cast<std::byte*>(tensor->data) + tensor->byte_offset;
  view.raw.offset = count == 0 ? 0
                               : static_cast<int64_t>(reinterpret_cast<uintptr_t>(first + lowest) %
                                                      COMPUTE_CUDA_ALIGNMENT) -
                                     lowest;
  view.buffer = own(compute_buffer_release, [&](compute_buffer** made) {
    return compute_cuda_adopt_memory(device.handle.get(),
                                     count == 0 ? nullptr : first - view.raw.offset,
                                     count == 0 ? 0 : view.raw.offset + highest, made);
  });
  view.memory = nb::borrow(capsule);
  return nb::make_tuple(view, Buffer{view.buffer}, dtype, shape, strides, view.raw.offset);
}

struct Exported {
  Tensor tensor;
  std::vector<int64_t> shape, strides;
  nb::object owner;
};

// A consumer may call this from any thread, and after Python has ended.
void release_export(Tensor* tensor) {
  if (!nb::is_alive()) return;
  const nb::gil_scoped_acquire acquired;
  delete static_cast<Exported*>(tensor->context);
}

// `owner` keeps the view's memory alive.
nb::object export_tensor(const View& view, int32_t ordinal, bool is_truth, nb::handle owner) {
  void* pointer = nullptr;
  call_library([&] { return compute_cuda_get_pointer(view.buffer.get(), &pointer); });
  const compute_array& raw = view.raw;
  const int64_t size = compute_dtype_size(raw.dtype);
  auto made = std::make_unique<Exported>(
      Exported{{}, {raw.shape, raw.shape + raw.rank}, {}, nb::borrow(owner)});
  for (int axis = 0; axis < raw.rank; ++axis) made->strides.push_back(raw.strides[axis] / size);
  made->tensor = {pointer,
                  cuda_memory,
                  ordinal,
                  raw.rank,
                  is_truth ? truth_code : type_codes.at(raw.dtype),
                  static_cast<uint8_t>(8 * size),
                  1,
                  made->shape.data(),
                  made->strides.data(),
                  0,
                  made.get(),
                  release_export};
  // A consumer renames the capsule, and then owns the tensor.
  const auto drop = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, capsule_name) != 0)
      release_export(static_cast<Tensor*>(PyCapsule_GetPointer(capsule, capsule_name)));
  };
  return nb::steal(PyCapsule_New(&made.release()->tensor, capsule_name, drop));
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("import_tensor", import_tensor);
  module.def("export_tensor", export_tensor);
}

}  // namespace libcompute::python
