#include "base/dtype.hpp"

#include <array>

namespace libcompute::core {

const char* dtype_name(Dtype dtype) {
  static constexpr std::array names{"unknown", "float32", "float64", "complex64", "complex128",
                                    "int8",    "uint8",   "int16",   "uint16",    "int32",
                                    "uint32",  "int64",   "uint64"};
  return names[element_bytes(dtype) > 0 ? dtype : 0];
}

Dtype compute_type(int32_t precision, std::initializer_list<Dtype> inputs) {
  if (precision == COMPUTE_PRECISION_SINGLE) return COMPUTE_FLOAT32;
  if (precision == COMPUTE_PRECISION_DOUBLE) return COMPUTE_FLOAT64;
  const auto is_single = [](Dtype t) { return t == COMPUTE_FLOAT32 || t == COMPUTE_COMPLEX64; };
  const auto fits_single = [&](Dtype t) { return is_single(t) || element_bytes(t) <= 2; };
  const bool single = std::any_of(inputs.begin(), inputs.end(), is_single) &&
                      std::all_of(inputs.begin(), inputs.end(), fits_single);
  return single ? COMPUTE_FLOAT32 : COMPUTE_FLOAT64;
}

}  // namespace libcompute::core
