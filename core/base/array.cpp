#include "base/array.hpp"

#include <xxhash.h>

#include <cmath>
#include <cstring>
#include <numeric>

namespace libcompute::core {
namespace {

using CopyRun = void (*)(const std::byte*, int64_t, std::byte*, int64_t, int64_t);

template <class From, class To>
void copy_run(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, from + i * from_stride, sizeof value);
    To converted;
    if constexpr (is_complex_type<To> && !is_complex_type<From>) {
      converted = static_cast<typename To::value_type>(value);
    } else {
      converted = static_cast<To>(value);
    }
    std::memcpy(to + i * to_stride, &converted, sizeof converted);
  }
}

CopyRun copy_run_for(Dtype from, Dtype to) {
  return visit_dtype(from, [&]<class From>(From) -> CopyRun {
    if (to == from) return copy_run<From, From>;
    if (to == COMPUTE_COMPLEX64) return copy_run<From, std::complex<float>>;
    if (to == COMPUTE_COMPLEX128) return copy_run<From, std::complex<double>>;
    if constexpr (!is_complex_type<From>) {
      if (to == COMPUTE_FLOAT32) return copy_run<From, float>;
      if (to == COMPUTE_FLOAT64) return copy_run<From, double>;
    }
    fail(COMPUTE_INTERNAL_ERROR, "no conversion from {} to {}", dtype_name(from), dtype_name(to));
  });
}

struct Axis {
  int64_t extent;
  int64_t from_stride;
  int64_t to_stride;
};

void copy_axes(std::span<const Axis> axes, CopyRun run, const std::byte* from, std::byte* to) {
  const Axis& axis = axes.back();
  if (axes.size() == 1) return run(from, axis.from_stride, to, axis.to_stride, axis.extent);
  for (int64_t i = 0; i < axis.extent; ++i) {
    copy_axes(axes.first(axes.size() - 1), run, from + i * axis.from_stride,
              to + i * axis.to_stride);
  }
}

}  // namespace

Array::Array(Layout layout)
    : layout_(std::move(layout)), owner_(std::malloc(layout_.bytes() + 1), std::free) {
  if (!owner_) {
    fail(COMPUTE_OUT_OF_MEMORY, "out of host memory: an array of {} bytes", layout_.bytes());
  }
  data_ = static_cast<std::byte*>(owner_.get());
}

std::complex<double> Array::value_at(int64_t position) const {
  return visit_dtype(dtype(), [&]<class T>(T) {
    const T value = reinterpret_cast<const T*>(data_)[position];
    if constexpr (is_complex_type<T>) {
      return std::complex<double>(value);
    } else {
      return std::complex<double>(static_cast<double>(value));
    }
  });
}

Array Array::as(const Layout& dense) const {
  const int64_t alignment = element_bytes(dtype()) / (is_complex(dtype()) ? 2 : 1);
  if (layout_.matches(dense) && reinterpret_cast<uintptr_t>(data_) % alignment == 0) {
    Array same = *this;
    same.layout_ = dense;
    return same;
  }
  Array converted(dense);
  copy(*this, converted);
  return converted;
}

void copy(const Array& from, const Array& to) {
  if (to.count() == 0) return;
  std::vector<Axis> axes;
  for (int n = 0; n < to.layout().rank(); ++n) {
    const int64_t extent = to.layout().shape[n];
    if (extent > 1) axes.push_back({extent, from.layout().strides[n], to.layout().strides[n]});
  }
  if (axes.empty()) axes.push_back({1, 0, 0});
  std::sort(axes.begin(), axes.end(), [](const Axis& a, const Axis& b) {
    return std::abs(a.to_stride) < std::abs(b.to_stride);
  });

  // A transposing copy goes in bands, so that the source's cache lines are used before they leave.
  const Axis inner = axes.front();
  const int64_t band = std::abs(inner.from_stride) > 64 ? 32 : inner.extent;
  const CopyRun run = copy_run_for(from.dtype(), to.dtype());
  for (int64_t begin = 0; begin < inner.extent; begin += band) {
    axes.front().extent = std::min(band, inner.extent - begin);
    copy_axes(axes, run, from.data() + begin * inner.from_stride,
              to.data() + begin * inner.to_stride);
  }
}

std::optional<int64_t> first_non_finite(const Array& array) {
  const bool complex = is_complex(array.dtype());
  if (!complex && !is_real_float(array.dtype())) return std::nullopt;
  return visit_real(array.dtype(), [&]<class Real>(Real) -> std::optional<int64_t> {
    const auto values = array.values<const Real>();
    const auto found =
        std::find_if(values.begin(), values.end(), [](Real x) { return !std::isfinite(x); });
    if (found == values.end()) return std::nullopt;
    return (found - values.begin()) / (complex ? 2 : 1);
  });
}

std::string digest(const Array& array) {
  const Array dense = array.as(array.dtype());
  return fmt::format("{:016x}", XXH3_64bits(dense.data(), dense.layout().bytes()));
}

}  // namespace libcompute::core
