#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "error.hpp"

namespace libcompute {

using Shape = std::vector<int64_t>;

enum class Order : int32_t { c = COMPUTE_C_ORDER, fortran = COMPUTE_FORTRAN_ORDER };

template <class T>
constexpr compute_dtype dtype_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, float>) {
    return COMPUTE_FLOAT32;
  } else if constexpr (std::is_same_v<U, double>) {
    return COMPUTE_FLOAT64;
  } else if constexpr (std::is_same_v<U, std::complex<float>>) {
    return COMPUTE_COMPLEX64;
  } else if constexpr (std::is_same_v<U, std::complex<double>>) {
    return COMPUTE_COMPLEX128;
  } else {
    static_assert(std::is_integral_v<U> && sizeof(U) <= 8, "libcompute has no such element type");
    const compute_dtype signed_type = sizeof(U) == 1   ? COMPUTE_INT8
                                      : sizeof(U) == 2 ? COMPUTE_INT16
                                      : sizeof(U) == 4 ? COMPUTE_INT32
                                                       : COMPUTE_INT64;
    return signed_type + (std::is_signed_v<U> ? 0 : 1);
  }
}

// A std::vector, std::array, std::span or the like.
template <class T>
concept Contiguous = requires(T& values) {
  std::span(values);
};

// An array that someone else owns, for reading.
class View {
 public:
  explicit View(const compute_array& raw) : raw_(raw) {}

  // Only a layout, for a plan.
  View(compute_dtype dtype, const Shape& shape, Order order = Order::c) {
    if (shape.size() > COMPUTE_MAX_RANK) {
      throw Error(COMPUTE_INVALID_ARGUMENT, "an array can have 8 dimensions at most");
    }
    raw_.dtype = dtype;
    raw_.rank = static_cast<int32_t>(shape.size());
    raw_.order = static_cast<int32_t>(order);
    std::copy(shape.begin(), shape.end(), raw_.shape);
  }

  template <Contiguous Values>
  View(const Values& values, const Shape& shape, Order order = Order::c)
      : View(dtype_of<std::remove_reference_t<decltype(*std::data(values))>>(), shape, order) {
    if (count() != std::ssize(values)) {
      throw Error(COMPUTE_INVALID_ARGUMENT, "the shape has " + std::to_string(count()) +
                                                " elements, and the container has " +
                                                std::to_string(std::size(values)));
    }
    raw_.data = const_cast<void*>(static_cast<const void*>(std::data(values)));
  }

  // One dimension.
  template <Contiguous Values>
  View(const Values& values) : View(values, {std::ssize(values)}) {}

  template <class T>
  static View scalar(const T& value) {
    return {std::span(&value, 1), {}};
  }

  // `strides` count bytes.
  template <class T>
  static View strided(const T* first, const Shape& shape, const Shape& strides) {
    View view(dtype_of<T>(), shape);
    if (strides.size() != shape.size()) {
      throw Error(COMPUTE_INVALID_ARGUMENT, "an array needs one stride for each dimension");
    }
    view.raw_.data = const_cast<T*>(first);
    view.raw_.order = COMPUTE_STRIDED;
    std::copy(strides.begin(), strides.end(), view.raw_.strides);
    return view;
  }

  // The label must outlive the call that takes the view.
  [[nodiscard]] View labelled(const char* label) const {
    View view = *this;
    view.raw_.label = label;
    return view;
  }

  [[nodiscard]] View at_offset(int64_t bytes) const {
    View view = *this;
    view.raw_.offset = bytes;
    return view;
  }

  [[nodiscard]] compute_dtype dtype() const { return raw_.dtype; }
  [[nodiscard]] Shape shape() const { return {raw_.shape, raw_.shape + raw_.rank}; }
  [[nodiscard]] int64_t count() const { return times_shape(1); }
  [[nodiscard]] int64_t bytes() const { return times_shape(compute_dtype_size(dtype())); }
  [[nodiscard]] const compute_array& raw() const { return raw_; }

 protected:
  compute_array raw_{};
  std::shared_ptr<void> storage_;  // An Array's, so that a view of a temporary one stays valid.

 private:
  [[nodiscard]] int64_t times_shape(int64_t product) const {
    for (const int64_t extent : std::span(raw_.shape, raw_.rank)) {
      if (extent < 0 || __builtin_mul_overflow(product, extent, &product)) {
        throw Error(COMPUTE_INVALID_ARGUMENT, "the shape is negative or too large to address");
      }
    }
    return product;
  }
};

// An array that someone else owns, for writing.
class MutableView : public View {
 public:
  explicit MutableView(const compute_array& raw) : View(raw) {}

  template <Contiguous Values>
  MutableView(Values&& values, const Shape& shape, Order order = Order::c)
      : View(values, shape, order) {
    static_assert(!std::is_const_v<std::remove_reference_t<decltype(*std::data(values))>>,
                  "an output cannot be const");
  }

  template <class T>
  static MutableView strided(T* first, const Shape& shape, const Shape& strides) {
    static_assert(!std::is_const_v<T>, "an output cannot be const");
    return MutableView(View::strided(first, shape, strides).raw());
  }
};

// The elements of a temporary Array, which last as long as this does.
template <class T>
class Elements {
 public:
  Elements(std::span<T> elements, std::shared_ptr<void> storage)
      : elements_(elements), storage_(std::move(storage)) {}

  [[nodiscard]] T* data() const { return elements_.data(); }
  [[nodiscard]] size_t size() const { return elements_.size(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](size_t index) const { return elements_[index]; }

 private:
  std::span<T> elements_;
  std::shared_ptr<void> storage_;
};

// A dense array that owns its elements, which start uninitialised. Copies share them.
class Array : public MutableView {
 public:
  Array(compute_dtype dtype, const Shape& shape, Order order = Order::c)
      : MutableView(View(dtype, shape, order).raw()) {
    storage_.reset(::operator new(bytes()), [](void* memory) { ::operator delete(memory); });
    raw_.data = storage_.get();
  }

  // Elements that `storage` keeps alive, such as a mapped file's. It may be null for a layout
  // alone.
  Array(const View& dense, std::shared_ptr<void> storage) : MutableView(dense.raw()) {
    storage_ = std::move(storage);
    raw_.data = storage_.get();
  }

  [[nodiscard]] Order order() const { return static_cast<Order>(raw_.order); }
  [[nodiscard]] std::span<std::byte> memory() const& {
    return {static_cast<std::byte*>(raw_.data), static_cast<size_t>(bytes())};
  }
  [[nodiscard]] Elements<std::byte> memory() const&& { return {memory(), storage_}; }

  // The elements, in memory order.
  template <class T>
  [[nodiscard]] std::span<T> values() const& {
    if (dtype_of<T>() != dtype()) {
      throw Error(COMPUTE_INVALID_ARGUMENT, std::string("the array holds ") +
                                                compute_dtype_name(dtype()) + ", not " +
                                                compute_dtype_name(dtype_of<T>()));
    }
    return {static_cast<T*>(raw_.data), static_cast<size_t>(count())};
  }
  template <class T>
  [[nodiscard]] Elements<T> values() const&& {
    return {values<T>(), storage_};
  }
};

}  // namespace libcompute
