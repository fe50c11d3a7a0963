// The extension: views of arrays, and the options that all workloads share.
#include <algorithm>
#include <cstring>

#include "objects.hpp"

namespace libcompute::python {
namespace {

// The buffer protocol counts strides in bytes, as the library does. DLPack counts them in
// elements, and so cannot describe a field of a packed record.
View host_view(compute_dtype dtype, nb::handle array) {
  nb::object memory = nb::steal(PyMemoryView_FromObject(array.ptr()));
  if (!memory.is_valid()) throw nb::python_error();
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(memory.ptr());
  View view = strided_view(dtype, {buffer.shape, buffer.shape + buffer.ndim},
                           {buffer.strides, buffer.strides + buffer.ndim});
  view.raw.data = buffer.buf;
  view.memory = std::move(memory);
  return view;
}

View buffer_view(const Buffer& buffer, compute_dtype dtype, const std::vector<int64_t>& shape,
                 const std::vector<int64_t>& strides, int64_t offset) {
  View view = strided_view(dtype, shape, strides);
  view.raw.offset = offset;
  view.buffer = buffer.handle;
  return view;
}

Call make_call(const Device& device, const std::string& mode,
               const std::optional<std::string>& precision, bool verify, bool check_values,
               int64_t memory_limit, const std::string& profile) {
  Call call{device, profile};
  call.raw.mode = choice("mode", mode,
                         {{"reproducible", COMPUTE_MODE_REPRODUCIBLE},
                          {"fast", COMPUTE_MODE_FAST},
                          {"library", COMPUTE_MODE_LIBRARY}});
  if (precision) {
    call.raw.precision =
        choice("precision", *precision,
               {{"single", COMPUTE_PRECISION_SINGLE}, {"double", COMPUTE_PRECISION_DOUBLE}});
  }
  call.raw.verify = verify ? 1 : 0;
  call.raw.check_values = check_values ? 1 : 0;
  call.raw.memory_limit = memory_limit;
  return call;
}

}  // namespace

View strided_view(compute_dtype dtype, const std::vector<int64_t>& shape,
                  const std::vector<int64_t>& strides) {
  if (shape.size() > COMPUTE_MAX_RANK || strides.size() != shape.size())
    reject("an array has " + std::to_string(shape.size()) + " dimensions; the most is 8");
  View view;
  view.raw = {.dtype = dtype, .rank = static_cast<int32_t>(shape.size()), .order = COMPUTE_STRIDED};
  std::ranges::copy(shape, view.raw.shape);
  std::ranges::copy(strides, view.raw.strides);
  return view;
}

int32_t choice(const char* keyword, const std::string& word,
               std::initializer_list<std::pair<const char*, int32_t>> choices) {
  std::string words;
  for (const auto& [name, value] : choices) {
    if (word == name) return value;
    words.append(words.empty() ? "'" : ", '").append(name).append("'");
  }
  reject(std::string(keyword) + " is '" + word + "'; it must be one of " + words);
}

void reject(const std::string& message) { raise_status(COMPUTE_INVALID_ARGUMENT, message); }

nb::object text(const char* letters) {
  return nb::steal(PyUnicode_DecodeUTF8(letters, std::strlen(letters), "replace"));
}

}  // namespace libcompute::python

NB_MODULE(_native, module) {
  using namespace libcompute::python;
  // Objects may outlive the interpreter in daemon threads, which is no fault.
  nb::set_leak_warnings(false);
  module.attr("version") = compute_version();
  module.attr("numerics_revision") = compute_numerics_revision();
  module.attr("max_rank") = COMPUTE_MAX_RANK;

  nb::class_<View>(module, "View").def_static("host", host_view).def_static("on", buffer_view);
  nb::dict dtypes;
  for (compute_dtype dtype = COMPUTE_FLOAT32; compute_dtype_size(dtype) != 0; ++dtype)
    dtypes[compute_dtype_name(dtype)] = dtype;
  module.attr("dtypes") = dtypes;
  bind_devices(module);
  bind_dlpack(module);
  nb::class_<Call>(module, "Call")
      .def_static("make", make_call, nb::arg("device"), nb::arg("mode"),
                  nb::arg("precision").none(), nb::arg("verify"), nb::arg("check_values"),
                  nb::arg("memory_limit"), nb::arg("profile"));
  bind_jobs(module);
  bind_selftest(module);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(close_gate));
}
