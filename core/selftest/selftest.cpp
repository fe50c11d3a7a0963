// The list of checks, and the loop that runs them.
#include <chrono>

#include "api/boundary.hpp"
#include "devices/probes.hpp"
#include "engine/verify.hpp"
#include "selftest/check.hpp"
#include "selftest/guarded.hpp"

namespace libcompute::core {
namespace {

Finding check_arithmetic(const Subject& subject) {
  if (!subject.device->builds_source()) return {"it runs no kernels", "", COMPUTE_CHECK_SKIP};
  const int32_t flaws = subject.device->flaws();
  if (flaws == 0) return {"fused fma, no contraction, exact division, denormals kept"};
  return {"outside the promise of the same bits: " + flaws_text(flaws), "", COMPUTE_CHECK_WARN};
}

Check check_of(const Case& seeded, int32_t mode) {
  const bool library = mode == COMPUTE_MODE_LIBRARY;
  const auto run = [=](const Subject& subject) {
    const auto job = seeded.make();
    const Array out = GuardedRun(subject.device, job, subject.in_mode(mode)).run();
    return judge(subject, job, mode, out, seeded.typical_error);
  };
  return {library ? "library/" + seeded.name : seeded.name, library ? "libraries" : "workloads",
          run, library};
}

std::vector<Check> all_checks() {
  std::vector<Check> checks{{"arithmetic", "arithmetic", check_arithmetic}};
  for (const auto& cases : {field_cases(), stencil_cases(), scale_cases(), convolve_cases()}) {
    for (const Case& seeded : cases) {
      checks.push_back(check_of(seeded, COMPUTE_MODE_REPRODUCIBLE));
      if (seeded.also_in_library_mode) checks.push_back(check_of(seeded, COMPUTE_MODE_LIBRARY));
    }
  }
  for (Check& check : scenario_checks()) checks.push_back(std::move(check));
  std::stable_partition(checks.begin(), checks.end(), [](const Check& c) { return !c.advisory; });
  return checks;
}

std::vector<Check> selected_checks(const char* only) {
  std::vector<Check> checks = all_checks();
  const std::vector<std::string> wanted = split(only != nullptr ? only : "", ',');
  const auto selects = [](const std::string& word, const Check& check) {
    return check.name == word || check.layer == word || check.name.starts_with(word + "/");
  };
  for (const std::string& word : wanted) {
    if (std::none_of(checks.begin(), checks.end(), [&](auto& c) { return selects(word, c); })) {
      reject("'{}' names no check, group of checks or layer", word);
    }
  }
  std::erase_if(checks, [&](const Check& check) {
    return !wanted.empty() &&
           std::none_of(wanted.begin(), wanted.end(), [&](auto& w) { return selects(w, check); });
  });
  return checks;
}

Finding attempt(const Check& check, const Subject& subject) {
  try {
    return check.run(subject);
  } catch (const Failure& failure) {
    const compute_status status = failure.status();
    if (status == COMPUTE_INVALID_ARGUMENT) throw;  // The caller's profile, not the device.
    const bool lacking = status == COMPUTE_UNSUPPORTED || status == COMPUTE_NO_DEVICE;
    return {failure.what(), "",
            lacking          ? COMPUTE_CHECK_SKIP
            : check.advisory ? COMPUTE_CHECK_WARN
                             : COMPUTE_CHECK_FAIL};
  }
}

}  // namespace

void run_selftest(const std::shared_ptr<Device>& device, const compute_selftest_options& options) {
  const std::vector<Check> checks = selected_checks(options.only);
  Subject subject{device, second_device(*device), {}};
  if (options.profile != nullptr) subject.settings.profile = options.profile;

  int64_t ran = 0;
  std::vector<std::string> failures;
  for (const Check& check : checks) {
    const auto start = std::chrono::steady_clock::now();
    const Finding finding = attempt(check, subject);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (finding.outcome != COMPUTE_CHECK_SKIP) ++ran;
    if (finding.outcome == COMPUTE_CHECK_FAIL)
      failures.push_back(check.name + ": " + finding.detail);
    const compute_check result{.size = sizeof result,
                               .name = check.name.c_str(),
                               .layer = check.layer.c_str(),
                               .detail = finding.detail.c_str(),
                               .digest = finding.digest.c_str(),
                               .outcome = finding.outcome,
                               .index = &check - checks.data(),
                               .count = std::ssize(checks),
                               .seconds = elapsed.count()};
    if (options.on_check != nullptr && options.on_check(options.user, &result) != 0) {
      fail(COMPUTE_CANCELLED, "cancelled by the callback");
    }
  }
  if (ran == 0) fail(COMPUTE_CHECK_FAILED, "no check could run on {}", device->name());
  if (!failures.empty()) {
    fail(COMPUTE_CHECK_FAILED, "{} of {} checks failed on {}, first {}", failures.size(), ran,
         device->name(), failures.front());
  }
}

}  // namespace libcompute::core

compute_status compute_selftest(compute_device* device, const compute_selftest_options* options) {
  using namespace libcompute::core;
  return guarded(
      [&] { run_selftest(required(device, "device").device, read_sized(options, "options")); });
}
