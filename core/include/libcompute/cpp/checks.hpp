// The self-test, the seeded cases and the comparison of outputs. compute.h describes the members.
#pragma once

#include <optional>

#include "call.hpp"

namespace libcompute {

using Check = compute_check;
using CaseInfo = compute_case_info;
using Comparison = compute_comparison;

enum class Level : int32_t { standard = COMPUTE_LEVEL_DEFAULT, full = COMPUTE_LEVEL_FULL };

struct SelftestOptions {
  std::string only{};
  std::string profile{};
  std::function<void(const Check&)> on_check{};
  std::function<void(const Check&)> on_start{};
  Level level = Level::standard;
  int64_t first = 0;
};

namespace detail {

template <auto callback>
int32_t notify(void* user, const compute_check* check) {
  return run_callback([&] {
    const auto& function = static_cast<SelftestOptions*>(user)->*callback;
    if (function) function(*check);
    return true;
  });
}

}  // namespace detail

// Whether the device passed.
inline bool selftest(const Device& device, SelftestOptions options = {}) {
  auto raw = detail::sized<compute_selftest_options>();
  raw.only = options.only.c_str();
  raw.profile = options.profile.c_str();
  raw.on_check = detail::notify<&SelftestOptions::on_check>;
  raw.on_start = detail::notify<&SelftestOptions::on_start>;
  raw.user = &options;
  raw.level = static_cast<int32_t>(options.level);
  raw.first = options.first;
  const compute_status status = compute_selftest(device.get(), &raw);
  if (status != COMPUTE_CHECK_FAILED) detail::check(status);
  return status == COMPUTE_OK;
}

inline std::vector<CaseInfo> cases() {
  return detail::list(compute_case_count, compute_case_describe);
}

inline Array run_case(const Call& call, const CaseInfo& info) {
  Array out(info.out.dtype, View(info.out).shape(), static_cast<Order>(info.out.order));
  detail::check(compute_case_run(detail::RawCall(call).get(), info.name, &out.raw()));
  return out;
}

enum class Accept : int32_t {
  same_bits = COMPUTE_ACCEPT_SAME_BITS,
  tolerance = COMPUTE_ACCEPT_TOLERANCE,
  bound = COMPUTE_ACCEPT_BOUND
};

struct CompareOptions {
  Accept accept = Accept::same_bits;
  double rtol = 0;
  double atol = 0;
  int64_t ulps = 0;
  std::string case_name{};
  std::optional<MutableView> differences{};
};

inline Comparison compare(const View& a, const View& b, const CompareOptions& options = {}) {
  auto raw = detail::sized<compute_compare_options>();
  raw.accept = static_cast<int32_t>(options.accept);
  raw.rtol = options.rtol;
  raw.atol = options.atol;
  raw.ulps = options.ulps;
  raw.case_name = options.case_name.empty() ? nullptr : options.case_name.c_str();
  raw.differences = options.differences ? &options.differences->raw() : nullptr;
  auto comparison = detail::sized<Comparison>();
  detail::check(compute_compare(&raw, &a.raw(), &b.raw(), &comparison));
  return comparison;
}

}  // namespace libcompute
