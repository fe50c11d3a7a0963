#include <array>
#include <bit>
#include <cmath>

#include "base/random.hpp"
#include "devices/device.hpp"
#include "kernel_sources.hpp"

namespace libcompute::core {
namespace {

// probe_arithmetic.cl reads and writes one of these per work-item.
using Row = std::array<float, 8>;
constexpr int64_t rows = 1024;

int32_t flaws_in(const Row& in, const Row& out) {
  const auto differ = [](float got, float expected) {
    return std::bit_cast<uint32_t>(got) != std::bit_cast<uint32_t>(expected);
  };
  const float a = in[0];
  const float tiny = in[3];
  int32_t flaws = 0;
  if (differ(out[0], std::fma(a, a, in[2]))) flaws |= COMPUTE_FLAW_UNFUSED_FMA;
  if (out[1] != 0 || out[2] != 0 || out[3] != 0) flaws |= COMPUTE_FLAW_CONTRACTION;
  if (differ(out[4], in[4] / in[5]) || differ(out[5], in[6] / in[7])) {
    flaws |= COMPUTE_FLAW_INEXACT_DIVISION;
  }
  // In bits, since the host itself may be set to flush denormals. They are small multiples of the
  // least one, so a factor near 1 leaves them as they are.
  const auto units = std::bit_cast<uint32_t>(tiny);
  if (differ(out[6], tiny) || differ(out[7], std::bit_cast<float>(3 * units))) {
    flaws |= COMPUTE_FLAW_FLUSHED_DENORMALS;
  }
  return flaws;
}

}  // namespace

int32_t probe_arithmetic(const std::shared_ptr<Device>& device) {
  Random random(1);
  const auto any = [&] { return static_cast<float>(random.uniform(0.5, 1000)); };
  std::vector<Row> in(rows);
  for (Row& row : in) {
    const auto tiny = std::bit_cast<float>(static_cast<uint32_t>(1 + random.bits() % 1000));
    row = {1 + 0x1p-12F, 1 + 0x1p-12F, -1 - 0x1p-11F, tiny, any(), any(), 1, any()};
  }
  std::vector<Row> out(rows, Row{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN});
  constexpr int64_t bytes = rows * sizeof(Row);
  Buffer in_buffer(device, bytes);
  Buffer out_buffer(device, bytes);
  in_buffer.write(0, in.data(), bytes);
  out_buffer.write(0, out.data(), bytes);
  SourceKernel(device, kernel_source("common") + kernel_source("probe_arithmetic"),
               "probe_arithmetic", "-w -DREAL_BITS=32")
      .launch({rows}, {16}, {{&in_buffer}, {&out_buffer}});
  out_buffer.read(0, out.data(), bytes);

  int32_t flaws = 0;
  for (int64_t i = 0; i < rows; ++i) flaws |= flaws_in(in[i], out[i]);
  return flaws;
}

const char* flaw_name(int32_t flaw) {
  switch (flaw) {
    case COMPUTE_FLAW_UNFUSED_FMA: return "fma is not fused";
    case COMPUTE_FLAW_CONTRACTION: return "multiplies and adds are fused against the pragma";
    case COMPUTE_FLAW_INEXACT_DIVISION: return "division is not correctly rounded";
    case COMPUTE_FLAW_FLUSHED_DENORMALS: return "denormals are flushed to zero";
    default: return "unknown";
  }
}

}  // namespace libcompute::core
