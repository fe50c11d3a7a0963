// Element types: their names, their C++ types, and how a workload's precision follows from them.
#pragma once

#include <complex>
#include <initializer_list>

#include "base/error.hpp"
#include "base/support.hpp"

namespace libcompute::core {

using Dtype = compute_dtype;

const char* dtype_name(Dtype dtype);

constexpr bool is_integer(Dtype dtype) { return !is_complex(dtype) && !is_real_float(dtype); }

constexpr Dtype complex_of(Dtype real) {
  return is_double(real) ? COMPUTE_COMPLEX128 : COMPUTE_COMPLEX64;
}

// The double-precision type of the same kind.
constexpr Dtype widest_like(Dtype dtype) {
  return is_complex(dtype) ? COMPUTE_COMPLEX128 : COMPUTE_FLOAT64;
}

// Half the distance from 1 to the next number, and the smallest normal number.
constexpr double unit_roundoff(Dtype dtype) { return is_double(dtype) ? 0x1p-53 : 0x1p-24; }
constexpr double smallest_normal(Dtype dtype) { return is_double(dtype) ? 0x1p-1022 : 0x1p-126; }

constexpr int32_t precision_of(Dtype dtype) {
  return is_double(dtype) ? COMPUTE_PRECISION_DOUBLE : COMPUTE_PRECISION_SINGLE;
}

// The real type to compute in: the one asked for, else the one NumPy would promote the inputs to.
Dtype compute_type(int32_t precision, std::initializer_list<Dtype> inputs);

// Calls `visitor` with a zero of the C++ type.
template <class Visitor>
decltype(auto) visit_dtype(Dtype dtype, Visitor&& visitor) {
  switch (dtype) {
    case COMPUTE_FLOAT32: return visitor(float{});
    case COMPUTE_FLOAT64: return visitor(double{});
    case COMPUTE_COMPLEX64: return visitor(std::complex<float>{});
    case COMPUTE_COMPLEX128: return visitor(std::complex<double>{});
    case COMPUTE_INT8: return visitor(int8_t{});
    case COMPUTE_UINT8: return visitor(uint8_t{});
    case COMPUTE_INT16: return visitor(int16_t{});
    case COMPUTE_UINT16: return visitor(uint16_t{});
    case COMPUTE_INT32: return visitor(int32_t{});
    case COMPUTE_UINT32: return visitor(uint32_t{});
    case COMPUTE_INT64: return visitor(int64_t{});
    case COMPUTE_UINT64: return visitor(uint64_t{});
    default: fail(COMPUTE_INTERNAL_ERROR, "unknown element type {}", dtype);
  }
}

// As visit_dtype, with the real type of a floating one.
template <class Visitor>
decltype(auto) visit_real(Dtype dtype, Visitor&& visitor) {
  return is_double(dtype) ? visitor(double{}) : visitor(float{});
}

// The same with the type itself, real or complex.
template <class Visitor>
decltype(auto) visit_floating(Dtype dtype, Visitor&& visitor) {
  return visit_real(dtype, [&]<class Real>(Real zero) {
    return is_complex(dtype) ? visitor(std::complex(zero)) : visitor(zero);
  });
}

template <class T>
using RealOf = decltype(std::real(T{}));

template <class T>
inline constexpr bool is_complex_type = false;
template <class T>
inline constexpr bool is_complex_type<std::complex<T>> = true;

// Real or complex as T is, in the precision of `Real`.
template <class T, class Real>
using Like = std::conditional_t<is_complex_type<T>, std::complex<Real>, Real>;

// A number in type T, without its imaginary part if T has none.
template <class T>
T number_as(std::complex<double> number) {
  if constexpr (is_complex_type<T>) {
    return T(number);
  } else {
    return static_cast<T>(number.real());
  }
}

}  // namespace libcompute::core
