#include "workloads/convolve/exact.hpp"

#include <bit>
#include <cmath>

#include "base/box.hpp"
#include "base/double_double.hpp"
#include "base/threads.hpp"
#include "workloads/convolve/modular.hpp"

namespace libcompute::core {
namespace {

// Overlap-save, in blocks that are large enough to share among threads.
Size transform_size(const Size& outputs, const Size& taps) {
  const int64_t least = outputs[0] > 1 ? 64 : outputs[1] > 1 ? 512 : 1 << 18;
  return size_by([&](int n) {
    const int64_t wanted = std::min(outputs[n] + taps[n] - 1, std::max(3 * taps[n], least));
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(wanted)));
  });
}

Size block_side(const Size& outputs, const Size& taps) {
  const Size size = transform_size(outputs, taps);
  return size_by([&](int n) { return size[n] - taps[n] + 1; });
}

Size size_of(const Array& array) {
  return size_by([&](int n) { return array.layout().shape[n]; });
}

// Reals as odd digits times 2^(lowest + shift).
class Integers {
 public:
  explicit Integers(const Array& array) : size_(size_of(array)) {
    const Array wide = array.as(COMPUTE_FLOAT64);
    int highest = INT16_MIN;
    for (const double value : wide.values<const double>()) {
      int exponent = 0;
      const auto digits = static_cast<int64_t>(std::frexp(value, &exponent) * 0x1p53);
      const int zeros = std::countr_zero(static_cast<uint64_t>(digits)) % 64;
      digits_.push_back(digits >> zeros);
      exponents_.push_back(static_cast<int16_t>(exponent - 53 + zeros));
      if (digits == 0) continue;
      lowest = std::min<int>(lowest, exponents_.back());
      highest = std::max(highest, exponent);
    }
    bits = std::max(highest - lowest, 0);
  }

  // Padded with zeros to `size`.
  [[nodiscard]] std::vector<uint64_t> modulo(const Prime& prime, const Size& size) const {
    std::vector<uint64_t> powers{prime.residue(1)};
    while (std::ssize(powers) < bits) powers.push_back(prime.sum(powers.back(), powers.back()));
    std::vector<uint64_t> residues(cells_in(size));
    for (int64_t line = 0, from = 0; line < size_[0] * size_[1]; ++line) {
      uint64_t* row = &residues[position_in(size, {line / size_[1], line % size_[1], 0})];
      for (int64_t x = 0; x < size_[2]; ++x, ++from) {
        if (digits_[from] != 0)
          row[x] = prime.product(prime.residue(digits_[from]), powers[exponents_[from] - lowest]);
      }
    }
    return residues;
  }

  int lowest = INT16_MAX;
  int bits = 0;  // Of the largest.

 private:
  Size size_;
  std::vector<int64_t> digits_;
  std::vector<int16_t> exponents_;
};

// From residues to the real that they stand for, by way of its digits in the mixed radix of the
// primes (Garner, 1959). The digits have either sign, so the leading ones are all that counts.
class Remainders {
 public:
  explicit Remainders(std::span<const Prime> primes) : primes_(primes) {
    DoubleDouble weight{1};
    for (const Prime& prime : primes) {
      // In units of 2^62 for each earlier prime, which keeps it near 1.
      weights_.push_back(weight.hi);
      weight = weight * exact_sum(static_cast<double>(prime.value() - 1) * 0x1p-62, 0x1p-62);
      std::vector<uint64_t>& inverses = inverses_.emplace_back();
      for (const Prime& earlier : primes.first(weights_.size() - 1)) {
        inverses.push_back(prime.inverse(prime.residue(static_cast<int64_t>(earlier.value()))));
      }
    }
  }

  // Times 2^exponent. `digits` is scratch, with one place for each prime.
  template <class Residue>
  [[nodiscard]] double value(const Residue& residue_for, int exponent,
                             std::span<int64_t> digits) const {
    int top = 0;
    for (size_t n = 0; n < primes_.size(); ++n) {
      const Prime& prime = primes_[n];
      uint64_t rest = residue_for(n);
      for (size_t k = 0; k < n; ++k) {
        rest = prime.product(prime.difference(rest, prime.residue(digits[k])), inverses_[n][k]);
      }
      digits[n] = prime.nearest_to_zero(rest);
      if (digits[n] != 0) top = static_cast<int>(n);
    }
    auto leading = static_cast<double>(digits[top]);
    if (top > 0)
      leading +=
          static_cast<double>(digits[top - 1]) / static_cast<double>(primes_[top - 1].value());
    return std::ldexp(leading * weights_[top], 62 * top + exponent);
  }

 private:
  std::span<const Prime> primes_;
  std::vector<double> weights_;
  std::vector<std::vector<uint64_t>> inverses_;
};

// Modulo one prime, in C order.
std::vector<uint64_t> valid_outputs(const Integers& grid, const Integers& kernel,
                                    const Prime& prime, const Size& taps, const Size& outputs) {
  const Size size = transform_size(outputs, taps);
  std::vector<uint64_t> all = grid.modulo(prime, size);
  convolve_cyclically(prime, all, kernel.modulo(prime, size), size);
  std::vector<uint64_t> kept;
  kept.reserve(cells_in(outputs));
  for (int64_t line = 0; line < outputs[0] * outputs[1]; ++line) {
    const Size first{line / outputs[1] + taps[0] - 1, line % outputs[1] + taps[1] - 1, taps[2] - 1};
    std::copy_n(&all[position_in(size, first)], outputs[2], std::back_inserter(kept));
  }
  return kept;
}

}  // namespace

double exact_effort(const Size& outputs, const Size& taps) {
  return static_cast<double>(cells_in(Block{{}, outputs}.counts(block_side(outputs, taps)))) *
         static_cast<double>(cells_in(transform_size(outputs, taps)));
}

namespace {

// Each part of the result is every second output of a real convolution of the interleaved parts.
void convolve_parts(const Array& grid, const Array& kernel, const Array& out,
                    const std::function<void()>& poll) {
  const Dtype real = is_double(out.dtype()) ? COMPUTE_FLOAT64 : COMPUTE_FLOAT32;
  const auto doubled = [](Dtype dtype, const Array& array, int64_t less) {
    Shape shape = array.layout().shape;
    shape[2] = 2 * shape[2] - less;
    return Layout::dense(dtype, shape);
  };
  const Array taps(doubled(COMPUTE_FLOAT64, kernel, 0));
  const Array sums(doubled(real, out, 1));
  Layout every_second{real, out.layout().shape, sums.layout().strides};
  every_second.strides[2] *= 2;
  for (const int part : {0, 1}) {
    std::ranges::transform(kernel.values<const std::complex<double>>(),
                           taps.values<std::complex<double>>().begin(),
                           [&](std::complex<double> tap) {
                             return part == 0 ? std::complex(-tap.imag(), tap.real()) : tap;
                           });
    convolve_exactly({doubled(real, grid, 0), grid.data()}, taps, sums, poll);
    copy({every_second, sums.data()}, {{real, out.layout().shape, out.layout().strides},
                                       out.data() + part * element_bytes(real)});
  }
}

}  // namespace

void convolve_exactly(const Array& grid, const Array& kernel, const Array& out,
                      const std::function<void()>& poll) {
  if (is_complex(out.dtype())) return convolve_parts(grid, kernel, out, poll);
  const Size taps = size_of(kernel);
  const Integers whole_taps(kernel);
  const Block whole{{}, size_of(out)};
  const Size side = block_side(whole.size, taps);
  for (int64_t position = 0; position < cells_in(whole.counts(side)); ++position) {
    const Block block = whole.part(side, position);
    const Box box =
        Box::at({block.first.begin(), block.first.end()}, {block.size.begin(), block.size.end()});
    Box read = box;
    for (int n = 0; n < 3; ++n) read.end[n] += taps[n] - 1;
    const Integers cells(view_of(grid, read));
    // With a bit for the sign. Each prime is above 2^61.
    const int bits =
        cells.bits + whole_taps.bits + std::bit_width(static_cast<uint64_t>(cells_in(taps))) + 1;
    const std::vector<Prime> primes = Prime::largest(divide_up(bits, 61));
    std::vector<std::vector<uint64_t>> residues(primes.size());
    in_parallel(std::ssize(primes), 4 * piece_bytes, poll, [&](int64_t n) {
      residues[n] = valid_outputs(cells, whole_taps, primes[n], taps, block.size);
    });

    const Remainders remainders(primes);
    const Array sums(Layout::dense(COMPUTE_FLOAT64, box.shape()));
    constexpr int64_t run = 1 << 14;
    in_parallel(divide_up(sums.count(), run), 4 * piece_bytes, poll, [&](int64_t n) {
      std::vector<int64_t> digits(primes.size());
      const std::span<double> values = sums.values<double>();
      for (int64_t at = n * run; at < std::min((n + 1) * run, std::ssize(values)); ++at) {
        values[at] = remainders.value([&](size_t prime) { return residues[prime][at]; },
                                      cells.lowest + whole_taps.lowest, digits);
      }
    });
    copy(sums, view_of(out, box));
  }
}

}  // namespace libcompute::core
