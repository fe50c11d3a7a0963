#include "burn/reference.hpp"

#include <bit>
#include <cmath>

namespace computectl {
namespace {

uint32_t next_draw(uint32_t& state) { return state = state * 2891336453U + 1013904223U; }

float single_from(uint32_t bits) {
  return std::bit_cast<float>((bits & 0x807fffffU) | 0x3f800000U);
}

double double_from(uint32_t high, uint32_t low) {
  return std::bit_cast<double>(uint64_t{(high & 0x800fffffU) | 0x3ff00000U} << 32 | low);
}

}  // namespace

std::vector<uint64_t> burn_folds(const BurnShape& shape, uint32_t seed) {
  constexpr uint32_t group = BurnShape::group;
  std::vector<uint64_t> folds(4 * group);
  std::vector<uint32_t> board(shape.steps * group);
  std::vector<uint32_t> rows(shape.side);
  std::vector<uint32_t> columns(shape.side);
  const auto wide = [&](uint32_t n) {
    return double_from(rows[n % shape.side], columns[n % shape.side]);
  };
  for (uint32_t item = 0; item < group; ++item) {
    uint32_t state = seed ^ item * 2654435761U;
    next_draw(state);
    for (uint32_t step = 0; step < shape.steps; ++step) {
      for (uint32_t n = 0; n < shape.side; ++n) {
        rows[n] = next_draw(state);
        columns[n] = next_draw(state);
      }
      board[step * group + item] = rows[0] ^ columns[1] ^ rows[2] ^ columns[3];
      for (uint32_t n = 0; n < shape.side; ++n) {
        for (uint32_t m = 0; m < shape.side; ++m)
          folds[item] ^= std::bit_cast<uint32_t>(
              std::fma(single_from(rows[n]), single_from(columns[m]), single_from(rows[m])));
        for (uint32_t m = 1; m <= shape.wide_side; ++m)
          folds[group + item] ^= std::bit_cast<uint64_t>(std::fma(wide(n), wide(n + m), wide(m)));
        folds[2 * group + item] ^= uint64_t{rows[n]} * columns[n] >> 32;
      }
    }
  }
  for (uint32_t at = 0; at < shape.steps * group; ++at) {
    const uint32_t step = at / group;
    for (uint32_t n = 0; n < shape.side; ++n)
      folds[3 * group + at % group] ^= board[step * group + (at + 13 * n + step) % group];
  }
  return folds;
}

}  // namespace computectl
