#include "base/array.hpp"

#include <sys/mman.h>
#include <xxhash.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/threads.hpp"

namespace libcompute::core {
namespace {

using CopyRun = void (*)(const std::byte*, int64_t, std::byte*, int64_t, int64_t);

template <class From, class To>
void copy_run(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t count) {
  if (std::is_same_v<From, To> && from_stride == sizeof(To) && to_stride == sizeof(To)) {
    std::memcpy(to, from, count * sizeof(To));
    return;
  }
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

// Touching fresh memory in small pages takes longer than most work on it.
void* allocate(int64_t bytes) {
  constexpr int64_t huge_page = int64_t{1} << 21;
  if (bytes < 2 * huge_page) return std::malloc(bytes + 1);
  void* memory = std::aligned_alloc(huge_page, round_up(bytes, huge_page));
  if (memory != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 8, uint64_t, uint32_t>;

// The position of the first real whose bits, less the sign, carry into the sign when `addend` is
// added. In that form a test vectorises on any processor.
template <class Real>
std::optional<int64_t> first_carrying(const Array& array, BitsOf<Real> addend) {
  using Bits = BitsOf<Real>;
  constexpr Bits magnitude = ~Bits{0} >> 1;
  constexpr int64_t size = sizeof(Real);
  const auto values = array.values<const Real>();
  const auto sum = [&](int64_t i) { return (std::bit_cast<Bits>(values[i]) & magnitude) + addend; };
  std::atomic<int64_t> first = std::ssize(values);
  for_each_piece(array.layout().bytes(), [&](int64_t begin, int64_t end) {
    int64_t at = begin / size;
    int64_t known = first;
    if (at > known) return;
    Bits any = 0;
    for (int64_t i = at; i < end / size; ++i) any |= sum(i);
    if (any <= magnitude) return;
    while (at < end / size - 1 && sum(at) <= magnitude) ++at;
    while (at < known && !first.compare_exchange_weak(known, at)) {
    }
  });
  return first < std::ssize(values) ? std::optional(first.load()) : std::nullopt;
}

}  // namespace

Array::Array(Layout layout)
    : layout_(std::move(layout)), owner_(allocate(layout_.bytes()), std::free) {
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

bool Array::is_aligned() const {
  const int64_t alignment = element_bytes(dtype()) / (is_complex(dtype()) ? 2 : 1);
  return reinterpret_cast<uintptr_t>(data_) % alignment == 0;
}

Array Array::as(const Layout& dense) const {
  if (layout_.matches(dense) && is_aligned()) {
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
  const Layout& layout = to.layout();
  if (from.layout().matches(layout) && layout.lowest() == 0 && layout.highest() == layout.bytes()) {
    return for_each_piece(layout.bytes(), [&](int64_t begin, int64_t end) {
      std::memcpy(to.data() + begin, from.data() + begin, end - begin);
    });
  }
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

bool may_overlap(const Array& a, const Array& b) {
  const std::less<> before;
  return a.count() > 0 && b.count() > 0 &&
         before(a.data() + a.layout().lowest(), b.data() + b.layout().highest()) &&
         before(b.data() + b.layout().lowest(), a.data() + a.layout().highest());
}

bool share_memory(const Array& a, const Array& b) {
  if (!may_overlap(a, b)) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;  // Strides and last indices, the widest first.
  for (int axis = 0; axis < b.layout().rank(); ++axis) {
    const int64_t last = b.layout().shape[axis] - 1;
    if (last > 0) axes.emplace_back(std::abs(b.layout().strides[axis]), last);
  }
  std::ranges::sort(axes, std::greater());
  const int64_t a_size = element_bytes(a.dtype());
  const int64_t b_size = element_bytes(b.dtype());
  const std::byte* const lowest = b.data() + b.layout().lowest();
  const Layout& layout = a.layout();
  Shape index(layout.rank());
  for (int64_t left = a.count(); left > 0; --left) {
    // Back from this element's last byte to the nearest start of one of b's.
    int64_t gap = a.data() + layout.offset_of(index) + a_size - 1 - lowest;
    if (gap >= 0) {
      for (const auto& [stride, last] : axes) gap -= std::min(gap / stride, last) * stride;
      if (gap < a_size + b_size - 1) return true;
    }
    for (int axis = 0; axis < layout.rank() && ++index[axis] == layout.shape[axis]; ++axis) {
      index[axis] = 0;
    }
  }
  return false;
}

std::optional<int64_t> first_non_finite(const Array& array) {
  const bool complex = is_complex(array.dtype());
  if (!complex && !is_real_float(array.dtype())) return std::nullopt;
  const auto found = visit_real(array.dtype(), [&]<class Real>(Real) {
    // The smallest normal number's bits are one step of the exponent, which is then all ones.
    return first_carrying<Real>(array,
                                std::bit_cast<BitsOf<Real>>(std::numeric_limits<Real>::min()));
  });
  return found && complex ? *found / 2 : found;
}

std::optional<int64_t> first_zero(const Array& array) {
  return visit_real(array.dtype(), [&]<class Real>(Real) {
    return first_carrying<Real>(array, ~BitsOf<Real>{0});
  });
}

std::string digest(const Array& array) {
  const Array dense = array.as(array.dtype());
  return fmt::format("{:016x}", XXH3_64bits(dense.data(), dense.layout().bytes()));
}

}  // namespace libcompute::core
