// An array in host memory, owned or borrowed, and copies between layouts and types.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <span>

#include "base/layout.hpp"

namespace libcompute::core {

// Copies share their elements.
class Array {
 public:
  Array() = default;
  // Allocates uninitialised elements for a dense layout.
  explicit Array(Layout layout);
  // Borrows.
  Array(Layout layout, std::byte* data) : layout_(std::move(layout)), data_(data) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Dtype dtype() const { return layout_.dtype; }
  [[nodiscard]] int64_t count() const { return layout_.count(); }
  [[nodiscard]] std::byte* data() const { return data_; }

  [[nodiscard]] bool is_aligned() const;

  // A dense array's memory.
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(layout_.bytes()) / sizeof(T)};
  }
  [[nodiscard]] std::complex<double> value_at(int64_t position) const;

  // This array if it is aligned and already laid out so, else a converted copy.
  [[nodiscard]] Array as(const Layout& dense) const;
  // The same, in C order.
  [[nodiscard]] Array as(Dtype dtype) const { return as(Layout::dense(dtype, layout_.shape)); }

 private:
  Layout layout_;
  std::byte* data_ = nullptr;
  std::shared_ptr<void> owner_;
};

// Copies between arrays of one shape that do not overlap. The types are equal, or `to` is floating.
void copy(const Array& from, const Array& to);

// Whether the ranges of memory that they span intersect.
bool may_overlap(const Array& a, const Array& b);
// Whether any two elements do, which those of interleaved arrays do not. `b` must not overlap
// itself.
bool share_memory(const Array& a, const Array& b);

// The position of the first NaN or infinity in a dense array.
std::optional<int64_t> first_non_finite(const Array& array);
// The same for a zero of either sign, in a real one.
std::optional<int64_t> first_zero(const Array& array);

// 16 hexadecimal digits that stand for the elements in C order.
std::string digest(const Array& array);

}  // namespace libcompute::core
