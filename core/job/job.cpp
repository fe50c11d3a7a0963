#include "job/job.hpp"

#include <fmt/ranges.h>

#include "base/edges.hpp"

namespace libcompute::core {
namespace {

std::string value_text(std::complex<double> value, Dtype dtype) {
  return is_complex(dtype) ? fmt::format("{}{:+}i", value.real(), value.imag())
                           : fmt::format("{}", value.real());
}

std::string value_text(const Array& dense, int64_t position) {
  return value_text(dense.value_at(position), dense.dtype());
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
  return box.lies_within(whole->shape) ? view_of(all, box) : gathered(all, box, edge);
}

Argument Argument::window(const Box& box, int32_t rule) const {
  Argument part = *this;
  part.layout.shape = box.shape();
  part.origin = box.begin;
  part.whole = layout;
  part.edge = rule;
  return part;
}

std::string Argument::index_text(const Layout& dense, int64_t position) const {
  if (origin.empty()) return dense.index_text(position);
  Shape index = dense.index_of(position);
  for (size_t axis = 0; axis < index.size(); ++axis) {
    index[axis] += origin[axis];
    if (edge != COMPUTE_EDGE_IGNORE) index[axis] = located(index[axis], whole->shape[axis], edge);
  }
  return fmt::format("[{}]", fmt::join(index, ", "));
}

void Argument::reject_shape(std::string_view need) const {
  reject("{} has shape {}; {}", title(), shape_text(layout.shape), need);
}

void Argument::reject_value(const Array& dense, int64_t position, std::string_view need) const {
  const std::string where = name + index_text(dense.layout(), position);
  const std::string value = value_text(dense, position);
  if (data != nullptr) {
    const Array wide = before_narrowing(dense);
    const std::string original = value_text(wide.value_at(position), dense.dtype());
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

bool is_lost_in_single(double value) {
  return std::abs(static_cast<float>(value) - value) > three_digits * std::abs(value);
}

// Row by row, since it may be a mapped file that is larger than memory.
bool Argument::has_value_kept_in_single() const {
  const Array array(whole.value_or(layout), data + offset);
  const Shape& shape = array.layout().shape;
  Box row = Box::of(shape);
  for (int64_t n = 0; n < (shape.size() > 1 ? shape[0] : 1); ++n) {
    if (shape.size() > 1) row.end[0] = (row.begin[0] = n) + 1;
    const Array dense = view_of(array, row).as(array.dtype());
    const auto is_kept = [](double x) { return x != 0 && !is_lost_in_single(x); };
    if (std::ranges::any_of(dense.values<const double>(), is_kept)) return true;
  }
  return false;
}

// A few such values are the tails of a bell, and no loss unless the gain is so extreme that they
// would be well within the range. The rest of a window's array decides too, so that a piece is
// refused just when the whole is.
void Argument::require_no_underflow(double gain) const {
  constexpr double largest_lost = 0x1p-150 / three_digits;
  const double least = smallest_normal(COMPUTE_FLOAT32);
  if (!is_double(layout.dtype) || data == nullptr || largest_lost * gain < least) return;
  const Array wide = host().as(layout.dtype);
  const auto values = wide.values<const double>();
  const auto loss = [](double x) {
    return std::abs(x) < largest_lost && is_lost_in_single(x) ? std::abs(x) : 0;
  };
  const auto worst = std::ranges::max_element(values, {}, loss);
  if (worst == values.end() || loss(*worst) * gain < least) return;
  if (loss(*worst) * gain < 0x1p-80 && has_value_kept_in_single()) return;
  const bool complex = is_complex(layout.dtype);
  reject_value(wide.as(complex ? COMPUTE_COMPLEX64 : COMPUTE_FLOAT32),
               (worst - values.begin()) / (complex ? 2 : 1),
               "rescale the inputs, or use double precision");
}

Array Argument::before_narrowing(const Array& dense) const {
  if (!is_double(layout.dtype) || is_double(dense.dtype())) return dense;
  return host().as(dense.layout().retyped(layout.dtype));
}

void DigitCount::add(const Array& out, int64_t at, std::optional<std::complex<double>> value) {
  ++checked;
  if (value && std::abs(out.value_at(at) - *value) <= three_digits * std::abs(*value)) return;
  if (lacking++ == 0) std::tie(position, right) = std::pair(at, value);
}

void Job::reject_digits(const DigitCount& digits, const Array& out, std::string_view advice) const {
  fail(COMPUTE_CHECK_FAILED,
       "verification failed: {} of {} sampled elements have fewer than three digits right; out{} "
       "is {}, {}. {}",
       digits.lacking, digits.checked, outputs[0].given.index_text(out.layout(), digits.position),
       value_text(out, digits.position),
       digits.right ? "and should be " + value_text(*digits.right, out.dtype())
                    : "which is below the rounding of its terms",
       advice);
}

const char* Job::cancellation_advice(Dtype dtype) {
  return is_double(dtype) ? "The terms cancel beyond what double precision holds"
                          : "The terms cancel, so use double precision";
}

void Job::bind_output(Argument out, size_t index) {
  const Layout& dense = outputs[index].dense;
  if (out.layout.shape != dense.shape) {
    out.reject_shape("the result has shape " + shape_text(dense.shape));
  }
  if (out.layout.dtype != dense.dtype) {
    reject("{} has type {}; the result has type {}", out.title(), dtype_name(out.layout.dtype),
           dtype_name(dense.dtype));
  }
  if (out.layout.overlaps_itself()) reject("{} has strides that overlap its elements", out.title());
  outputs[index].given = std::move(out);
  outputs[index].is_wanted = true;
}

void Job::add_input(Argument argument, Dtype dtype, Order order) {
  Layout dense = Layout::dense(dtype, argument.layout.shape, order);
  inputs.push_back({std::move(argument), std::move(dense)});
}

void Job::add_output(const char* name, Dtype dtype, const Shape& shape, Order natural,
                     Order dense) {
  outputs.push_back(
      {{name, "", Layout::dense(dtype, shape, natural)}, Layout::dense(dtype, shape, dense)});
}

void Job::reject_non_finite(const Array& out, int64_t position, bool extreme) const {
  const std::string found =
      fmt::format("out{} is {}", outputs[0].given.index_text(out.layout(), position),
                  value_text(out, position));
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
