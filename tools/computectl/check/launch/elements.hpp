// Sets of an array's elements, and the words for where they lie.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

class Marks {
 public:
  // Marks each position in memory for which `test` holds.
  template <class Test>
  Marks(const Array& like, const Test& test) : flags_(COMPUTE_UINT8, like.shape(), like.order()) {
    for (int64_t position = 0; uint8_t & flag : flags_.values<uint8_t>()) {
      flag = test(position++) ? 1 : 0;
      count_ += flag;
    }
  }

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] bool has(int64_t position) const { return flags_.values<uint8_t>()[position] != 0; }
  // As compute_comparison::pattern. This and the next need a mark.
  [[nodiscard]] std::string pattern() const;
  // "476 of the 1500 elements of out were never written: the tail, [1024:1500]". `happened` is in a
  // tense that suits one element and many, or has both forms as "was/were never written".
  [[nodiscard]] std::string describe(const std::string& name, const std::string& happened) const;

 private:
  Array flags_;
  int64_t count_ = 0;
};

bool same_bits(const Array& a, const Array& b);
Marks differing(const Array& a, const Array& b);
// The same sentence for the elements that a comparison does not accept.
std::string describe_outside(const libcompute::Comparison& comparison, const std::string& name,
                             const std::string& happened);

// The type of a complex number's parts, or else the type itself.
compute_dtype lane_dtype(compute_dtype dtype);
// Each element's absolute value, in memory order.
std::vector<double> magnitudes(const Array& array);
// The value of an array that is one integer.
std::optional<int64_t> single_integer(const Array& array);

// "1 byte", "2 bytes".
std::string counted(int64_t count, std::string_view noun);

}  // namespace computectl::check
