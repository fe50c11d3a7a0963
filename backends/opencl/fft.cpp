#include "opencl/fft.hpp"

namespace libcompute::opencl {
namespace {

// For each direction, and its middle and last stage: rows of `done` twiddles for the powers 1, 2,
// 4 and 8, where `done` is the product of the earlier radices.
template <class Real>
Memory upload_twiddles(Planner& planner, const compute_convolve_axis& axis) {
  std::vector<Real> table;
  const auto add_stage = [&](int64_t done, int64_t radix) {
    for (const int64_t power : {1, 2, 4, 8}) {
      for (int64_t j = 0; j < done; ++j) {
        const int64_t n = power * j * (axis.length / (done * radix)) % axis.length;
        table.push_back(static_cast<Real>(axis.roots[2 * n]));
        table.push_back(static_cast<Real>(axis.roots[2 * n + 1]));
      }
    }
  };
  const int64_t middle = axis.radices[1];
  for (const int first : {0, 2}) {
    add_stage(axis.radices[first], middle);
    add_stage(axis.radices[first] * middle, axis.radices[2 - first]);
  }
  return planner.upload(table.data(), table.size() * sizeof(Real));
}

}  // namespace

FftSchedule::FftSchedule(Planner& planner, const compute_convolve_axis& axis, bool is_double,
                         int64_t wanted_group, int64_t least_transforms)
    : length_(axis.length),
      radices_{axis.radices[0], axis.radices[1], axis.radices[2]},
      is_double_(is_double),
      twiddles_(is_double ? upload_twiddles<double>(planner, axis)
                          : upload_twiddles<float>(planner, axis)) {
  const Tuning& tuning = planner.tuning();
  if (tuning.fft_values > 0) {
    // The tuning counts values at radix 16, and smaller radices get as many butterflies.
    items_ = planner.group_size(divide_up(length_ * 16, tuning.fft_values * radices_[0]));
  }
  const int64_t wanted = std::max(wanted_group / items_, least_transforms);
  transforms_ = planner.group_size(wanted * items_) / items_;

  // Give up, in turn, what costs least to lose.
  const auto fits = [&] { return local_bytes() <= planner.local_bytes(); };
  padded_ = items_ > 1;
  split_ = tuning.fft_split != 0 || !fits();
  while (!fits() && transforms_ > 1) transforms_ /= 2;
  if (!fits()) padded_ = false;
  if (!fits()) {
    fail(COMPUTE_NO_DEVICE, "a transform of length {} needs {} bytes of local memory; there are {}",
         length_, local_bytes(), planner.local_bytes());
  }
}

int64_t FftSchedule::shared_values() const {
  int64_t padding = 0;
  for (const int64_t radix : radices_) {
    if (padded_ && radix % 2 == 0) padding = std::max(padding, length_ / radix);
  }
  return round_up(length_ + padding, 2);
}

int64_t FftSchedule::local_bytes() const {
  return shared_values() * transforms_ * (is_double_ ? 8 : 4) * (split_ ? 1 : 2);
}

int64_t FftSchedule::group_slots() const {
  return divide_up(length_ / radices_[2], items_) * radices_[2] * group();
}

Program FftSchedule::program(std::string_view file, int64_t block) const {
  return {{"dft", "fft", file},
          {{"LENGTH", length_},
           {"FIRST", radices_[0]},
           {"MIDDLE", radices_[1]},
           {"LAST", radices_[2]},
           {"ITEMS", items_},
           {"TRANSFORMS", transforms_},
           {"PADDED", padded_},
           {"SPLIT", split_},
           {"SHARED_VALUES", shared_values()},
           {"BLOCK", block}},
          is_double_};
}

}  // namespace libcompute::opencl
