// The outcome of `computectl compare`, and the forms in which it is reported.
#pragma once

#include <array>
#include <optional>

#include "common/report.hpp"

namespace computectl {

enum class Verdict { identical, within_bound, different, not_compared };

inline constexpr std::array verdict_names{"identical", "within the bound", "different",
                                          "not compared"};
inline constexpr std::array<const char*, COMPUTE_ULP_BINS> ulp_bin_names{
    "0", "1", "2", "3-4", "5-16", "17-256", "257-65536", "more"};

struct Finding {
  std::string name;
  Verdict verdict = Verdict::not_compared;
  std::string remark;
  std::optional<libcompute::Comparison> figures;
  std::optional<libcompute::Array> a, b;

  // Label and value, for a finding that is not identical.
  [[nodiscard]] std::vector<std::array<std::string, 2>> facts() const;
  // "A", "B" or "neither"; empty where there is no reference.
  [[nodiscard]] std::string nearer() const;
};

struct Findings {
  std::array<std::string, 2> sides;
  std::vector<std::string> notes;
  std::vector<Finding> cases;

  [[nodiscard]] int64_t count(Verdict verdict) const;
  [[nodiscard]] std::string summary() const;
  // Each mode and its summary, where the cases span several.
  [[nodiscard]] std::vector<std::array<std::string, 2>> by_mode() const;
};

void print_findings(const Findings& findings, bool verbose);
Json findings_json(const Findings& findings);
std::string findings_html(const Findings& findings);

}  // namespace computectl
