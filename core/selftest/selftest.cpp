// The choice of checks, and the loop that runs and reruns them.
#include <chrono>

#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

struct Entry {
  const char* layer;
  Check check;

  [[nodiscard]] bool matches(const std::string& word) const {
    return check.name == word || layer == word || check.name.starts_with(word + "/");
  }
};

// From the bottom up, so that the first failure is in the layer at fault.
std::vector<Entry> all_checks() {
  std::vector<Entry> entries;
  const auto add = [&](const char* layer, const std::vector<Check>& checks) {
    for (const Check& check : checks) entries.push_back({layer, check});
  };
  add("driver", driver_checks());
  add("memory", memory_checks());
  add("arithmetic", arithmetic_checks());
  add("compiler", compiler_checks());
  add("local-memory", local_memory_checks());
  add("workloads", workload_checks());
  add("repeatability", repeatability_checks());
  add("scenarios", scenario_checks());
  add("libraries", library_checks());
  return entries;
}

std::vector<Entry> selected_checks(const char* only, bool full) {
  std::vector<Entry> entries = all_checks();
  const std::vector<std::string> words = split(only != nullptr ? only : "", ',');
  for (const std::string& word : words) {
    if (std::none_of(entries.begin(), entries.end(), [&](auto& e) { return e.matches(word); })) {
      reject("'{}' names no check, group of checks or layer", word);
    }
  }
  std::erase_if(entries, [&](const Entry& entry) {
    const bool at_level = full || !entry.check.only_at_full_level;
    const auto selects = [&](const std::string& word) {
      return entry.check.name == word || (at_level && entry.matches(word));
    };
    return words.empty() ? !at_level : std::none_of(words.begin(), words.end(), selects);
  });
  return entries;
}

struct Result {
  int32_t outcome = COMPUTE_CHECK_PASS;
  Finding finding;
  std::string diagnosis;
  bool intermittent = false;
};

Result attempt(const Check& check, const Subject& subject) {
  const int32_t bad = check.advisory ? COMPUTE_CHECK_WARN : COMPUTE_CHECK_FAIL;
  try {
    return {COMPUTE_CHECK_PASS, check.run(subject)};
  } catch (const Fault& fault) {
    if (check.needs_denormals && subject.device->info().lacks_denormals != 0 &&
        (subject.device->flaws() & COMPUTE_FLAW_FLUSHED_DENORMALS) != 0) {
      return {COMPUTE_CHECK_WARN,
              {"This check has float32 denormals, and the driver declares that it has none."},
              "no-denormals"};
    }
    return {bad, {fault.what(), fault.digest}, fault.diagnosis, fault.intermittent};
  } catch (const Failure& failure) {
    switch (failure.status()) {
      case COMPUTE_INVALID_ARGUMENT: throw;  // The caller's profile, not the device.
      case COMPUTE_UNSUPPORTED:
      case COMPUTE_NO_DEVICE: return {COMPUTE_CHECK_SKIP, {failure.what()}};
      case COMPUTE_BUILD_FAILED: return {bad, {failure.what()}, "build-failed"};
      case COMPUTE_OUT_OF_MEMORY: return {bad, {failure.what()}, "out-of-memory"};
      case COMPUTE_CHECK_FAILED: return {bad, {failure.what()}, "wrong-values"};
      default: return {bad, {failure.what()}, "driver-error"};
    }
  }
}

// A fault that does not come back the same in two more runs is intermittent.
Result settle(const Check& check, const Subject& subject) {
  Result result = attempt(check, subject);
  for (int rerun = 0; rerun < 2 && !result.diagnosis.empty() && !result.intermittent; ++rerun) {
    const Result again = attempt(check, subject);
    const bool has_values = result.diagnosis != "build-failed";  // Logs name temporary files.
    result.intermittent = again.diagnosis != result.diagnosis ||
                          (has_values && again.finding.detail != result.finding.detail);
  }
  return result;
}

void notify(compute_check_callback callback, void* user, const compute_check& check) {
  if (callback != nullptr && callback(user, &check) != 0) {
    fail(COMPUTE_CANCELLED, "cancelled by the callback");
  }
}

}  // namespace

void run_selftest(const std::shared_ptr<Device>& device, const compute_selftest_options& options) {
  Subject subject{device, {}, options.level == COMPUTE_LEVEL_FULL};
  if (options.profile != nullptr) subject.settings.profile = options.profile;
  const std::vector<Entry> entries = selected_checks(options.only, subject.full);

  int64_t ran = 0;
  std::vector<std::string> failures;
  for (int64_t index = options.first; index < std::ssize(entries); ++index) {
    const Check& check = entries[index].check;
    compute_check told{.size = sizeof told,
                       .name = check.name.c_str(),
                       .layer = entries[index].layer,
                       .detail = "",
                       .diagnosis = "",
                       .digest = "",
                       .outcome = COMPUTE_CHECK_SKIP,
                       .advisory = check.advisory ? 1 : 0,
                       .index = index,
                       .count = std::ssize(entries)};
    notify(options.on_start, options.user, told);
    const auto start = std::chrono::steady_clock::now();
    const Result result = settle(check, subject);
    told.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    told.detail = result.finding.detail.c_str();
    told.diagnosis = result.diagnosis.c_str();
    told.digest = result.finding.digest.c_str();
    told.outcome = result.outcome;
    told.intermittent = result.intermittent ? 1 : 0;
    notify(options.on_check, options.user, told);
    if (result.outcome != COMPUTE_CHECK_SKIP) ++ran;
    if (result.outcome == COMPUTE_CHECK_FAIL) failures.push_back(check.name + ": " + told.detail);
  }
  if (ran == 0) fail(COMPUTE_CHECK_FAILED, "no check could run on {}", device->name());
  if (!failures.empty()) {
    fail(COMPUTE_CHECK_FAILED, "{} of {} checks failed on {}, first {}", failures.size(), ran,
         device->name(), failures.front());
  }
}

}  // namespace libcompute::core
