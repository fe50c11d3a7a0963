#include "engine/job.hpp"

#include <fmt/format.h>

namespace libcompute::core {
namespace {

std::string value_text(const Array& dense, int64_t position) {
  const std::complex<double> value = dense.value_at(position);
  return is_complex(dense.dtype()) ? fmt::format("{}{:+}i", value.real(), value.imag())
                                   : fmt::format("{}", value.real());
}

std::string in_brackets(const std::string& label) {
  return label.empty() ? "" : " (" + label + ")";
}

}  // namespace

Argument Argument::of(std::string name, const Array& array) {
  return {std::move(name), "", array.layout(), array.data(), 0, array};
}

std::string Argument::title() const { return name + in_brackets(label); }

Array Argument::host() const {
  if (layout.count() == 0) return {layout, data};
  if (data == nullptr) reject("{} has no data; it must be an array in host memory", title());
  if (!whole) return {layout, data + offset};
  const Array all(*whole, data + offset);
  const Box box = Box::at(origin, layout.shape);
  return box.lies_within(whole->shape) ? view_of(all, box) : gathered(all, box, wraps);
}

Argument Argument::window(const Box& box, bool wrapping) const {
  Argument part = *this;
  part.layout.shape = box.shape();
  part.origin = box.begin;
  part.whole = layout;
  part.wraps = wrapping;
  return part;
}

std::string Argument::index_text(const Layout& dense, int64_t position) const {
  if (origin.empty()) return dense.index_text(position);
  Shape index = dense.index_of(position);
  for (size_t axis = 0; axis < index.size(); ++axis) {
    index[axis] += origin[axis];
    if (wraps)
      index[axis] = (index[axis] % whole->shape[axis] + whole->shape[axis]) % whole->shape[axis];
  }
  return fmt::format("[{}]", fmt::join(index, ", "));
}

void Argument::reject_shape(std::string_view need) const {
  reject("{} has shape {}; {}", title(), shape_text(layout.shape), need);
}

void Argument::reject_value(const Array& dense, int64_t position, std::string_view need) const {
  const std::string where = name + index_text(dense.layout(), position);
  const std::string value = value_text(dense, position);
  if (data != nullptr && is_double(layout.dtype) && !is_double(dense.dtype())) {
    const Array wide = host().as(Layout::dense(layout.dtype, layout.shape, dense.layout().order()));
    const std::string original = value_text(wide, position);
    if (original != value && std::isfinite(std::abs(wide.value_at(position)))) {
      reject("{} is {}{}, which becomes {} in single precision; {}", where, original,
             in_brackets(label), value, need);
    }
  }
  reject("{} is {}{}; {}", where, value, in_brackets(label), need);
}

void Argument::require_real() const {
  if (is_complex(layout.dtype)) {
    reject("{} has type {}; it must be real", title(), dtype_name(layout.dtype));
  }
}

void Argument::require_finite(const Array& dense) const {
  if (const auto position = first_non_finite(dense)) {
    reject_value(dense, *position, "every value must be finite");
  }
}

void Job::bind_output(Argument out) {
  const Layout& dense = output.dense;
  if (out.layout.shape != dense.shape) {
    out.reject_shape("the result has shape " + shape_text(dense.shape));
  }
  if (out.layout.dtype != dense.dtype) {
    reject("{} has type {}; the result has type {}", out.title(), dtype_name(out.layout.dtype),
           dtype_name(dense.dtype));
  }
  if (out.layout.overlaps_itself()) reject("{} has strides that overlap its elements", out.title());
  output.given = std::move(out);
}

void Job::add_input(Argument argument, Dtype dtype, Order order) {
  Layout dense = Layout::dense(dtype, argument.layout.shape, order);
  inputs.push_back({std::move(argument), std::move(dense)});
}

void Job::set_output(Dtype dtype, const Shape& shape, Order natural, Order dense) {
  output.given = {"out", "", Layout::dense(dtype, shape, natural)};
  output.dense = Layout::dense(dtype, shape, dense);
}

void Job::reject_non_finite(const Array& out, int64_t position, bool extreme) const {
  const std::string found = fmt::format(
      "out{} is {}", output.given.index_text(out.layout(), position), value_text(out, position));
  if (!extreme) {
    fail(COMPUTE_CHECK_FAILED,
         "{}, which these inputs cannot give: the device computed wrongly. Run the self-test on it",
         found);
  }
  reject("{}: the inputs take the work beyond the range of {}; rescale them{}", found,
         dtype_name(out.dtype()), is_double(out.dtype()) ? "" : " or use double precision");
}

std::vector<Array> host_inputs(const Job& job) {
  std::vector<Array> arrays;
  arrays.reserve(job.inputs.size());
  for (const Operand& input : job.inputs) arrays.push_back(input.given.host().as(input.dense));
  return arrays;
}

}  // namespace libcompute::core
