// A burn-in as checks of the self-test, and as a few lines of figures.
#include <fmt/ranges.h>

#include <bit>
#include <set>

#include "selftest/selftest.hpp"

namespace computectl {
namespace {

std::string bits_text(uint64_t bits) {
  return std::has_single_bit(bits) ? fmt::format("bit {}", std::countr_zero(bits))
                                   : fmt::format("the bits {:#x}", bits);
}

CheckResult operation_check(const Burn& burn, int64_t operation) {
  const std::string name = burn_operations.at(operation);
  CheckResult check{.name = "burn/" + name, .detail = "every result was right"};
  if (name == "float64" && !burn.has_float64)
    return {
        .name = check.name, .detail = "the device has no float64", .outcome = COMPUTE_CHECK_SKIP};
  std::vector<BurnFault> faults = burn.faults;
  std::erase_if(faults, [&](const BurnFault& fault) { return fault.operation != operation; });
  if (faults.empty()) return check;
  const BurnFault& first = faults.front();
  std::set<int64_t> units;
  for (const BurnFault& fault : faults) units.insert(fault.unit);
  const std::string what =
      name == "memory"
          ? fmt::format("The word at byte {} of the {} tested", first.byte, burn.memory_bytes)
      : first.unit < 0 ? fmt::format("A result of {} work", name)
                       : fmt::format("A result of {} work on compute unit {}", name, first.unit);
  check.detail =
      fmt::format("{} had {} wrong, at {:.1f} s, under {} load. Faults of this kind: {}{}", what,
                  bits_text(first.wrong_bits), first.seconds, first.pulsed ? "pulsed" : "steady",
                  burn.fault_count > std::ssize(burn.faults) ? "at least " : "", faults.size());
  if (name != "memory" && first.unit >= 0)
    check.detail += fmt::format(", {} {}", units.size() == 1 ? "all on unit" : "on the units",
                                fmt::join(units, ", "));
  check.diagnosis = std::has_single_bit(first.wrong_bits) ? "flipped-bit" : "wrong-values";
  check.outcome = COMPUTE_CHECK_FAIL;
  return check;
}

// The first complaint is the gravest, and gives the diagnosis.
CheckResult counters_check(const Burn& burn) {
  CheckResult check{.name = "burn/counters", .detail = "the card reports no trouble"};
  if (burn.samples.empty() || burn.samples[0].counters.empty())
    return {.name = check.name,
            .detail = "the device has no counters to read",
            .outcome = COMPUTE_CHECK_SKIP};
  const auto complain = [&](int32_t outcome, const char* diagnosis, const std::string& detail) {
    if (check.is_fault()) {
      check.detail += ". " + detail;
    } else {
      check = {.name = check.name, .detail = detail, .diagnosis = diagnosis, .outcome = outcome};
    }
  };
  if (const double count = burn.growth("uncorrected_errors"); count > 0)
    complain(COMPUTE_CHECK_FAIL, "uncorrected-error",
             fmt::format("The card counted {} new errors that ECC could not correct", count));
  if (burn.samples.back().counters.empty())
    complain(COMPUTE_CHECK_WARN, "counters-lost",
             "The card stopped giving its counters, so errors may have gone uncounted");
  if (const double count = burn.growth("corrected_errors"); count > 0)
    complain(COMPUTE_CHECK_WARN, "corrected-error",
             fmt::format("The card counted {} new errors that ECC corrected", count));
  const std::vector<double> throttled = burn.steady("throttled");
  if (const auto count = std::ranges::count(throttled, 1); count > 0)
    complain(COMPUTE_CHECK_WARN, "throttled",
             fmt::format("Heat or a power fault slowed the card in {} of {} samples", count,
                         throttled.size()));
  const std::vector<double> width = burn.steady("link_width");
  const std::vector<double> most = burn.steady("most_link_width");
  if (!width.empty() && !most.empty() && width.back() < most.back())
    complain(
        COMPUTE_CHECK_WARN, "narrow-link",
        fmt::format("The card uses {} of its {} PCI Express lanes", width.back(), most.back()));
  return check;
}

}  // namespace

std::vector<CheckResult> burn_checks(const Burn& burn, const ExitReason& exit_reason) {
  std::vector<CheckResult> checks;
  if (!exit_reason.kind.empty()) {
    checks.push_back({.name = "burn/load",
                      .detail = fmt::format("After {:.1f} s: {}", burn.seconds, exit_reason.text),
                      .diagnosis = exit_reason.kind,
                      .outcome = COMPUTE_CHECK_FAIL});
  } else if (burn.interrupted) {
    checks.push_back({.name = "burn/load",
                      .detail = fmt::format("it was interrupted after {:.1f} s", burn.seconds),
                      .outcome = COMPUTE_CHECK_SKIP});
  }
  for (int64_t operation = 0; burn.seconds > 0 && operation < std::ssize(burn_operations);
       ++operation)
    checks.push_back(operation_check(burn, operation));
  checks.push_back(counters_check(burn));
  for (CheckResult& check : checks) {
    check.layer = "burn";
    check.intermittent = burn.seconds > 0;  // Only the load brings on faults by chance.
  }
  return checks;
}

std::string burn_summary(const Burn& burn) {
  std::string text = fmt::format(
      "Burn of {:.1f} s{}: {:.1e} operations, on {}, and {:.2f} GiB of memory.", burn.seconds,
      burn.interrupted ? ", interrupted" : "", burn.operations,
      burn.units.empty()
          ? "compute units that the device does not name"
          : fmt::format("{} of {} compute units",
                        std::min(std::ssize(burn.units), burn.device_units), burn.device_units),
      static_cast<double>(burn.memory_bytes) / (1 << 30));
  const std::vector<double> power = burn.steady("power_watts");
  const std::vector<double> limit = burn.steady("power_limit_watts");
  const std::vector<double> heat = burn.steady("temperature_celsius");
  const std::vector<double> clock = burn.steady("clock_mhz");
  std::vector<std::string> figures;
  if (!power.empty()) {
    const double median = power[power.size() / 2];
    figures.push_back(fmt::format(
        "a median of {:.0f} W{}", median,
        limit.empty() ? "" : fmt::format(" ({:.0f}% of the limit)", 100 * median / limit.back())));
  }
  if (!heat.empty()) figures.push_back(fmt::format("up to {:.0f} C", heat.back()));
  if (!clock.empty())
    figures.push_back(fmt::format("{:.0f} to {:.0f} MHz", clock.front(), clock.back()));
  // Sensors average over a second or so.
  return figures.empty() || burn.seconds < 2
             ? text
             : fmt::format("{}\nUnder steady load: {}.", text, fmt::join(figures, ", "));
}

}  // namespace computectl
