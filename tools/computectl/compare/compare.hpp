// The parts of `computectl compare` and `record`, and what they share.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "common/report.hpp"
#include "formats/dataset.hpp"
#include "formats/record/program_record.hpp"
#include "formats/record/record.hpp"

namespace computectl {

enum class Verdict { identical, within_bound, different, not_compared };

using VerdictNames = std::array<const char*, 4>;
inline constexpr VerdictNames verdict_names{"identical", "within the bound", "different",
                                            "not compared"};
inline constexpr std::array<const char*, COMPUTE_ULP_BINS> ulp_bin_names{
    "0", "1", "2", "3-4", "5-16", "17-256", "257-65536", "more"};

struct Finding {
  std::string name;
  Verdict verdict = Verdict::not_compared;
  std::string remark;
  std::optional<libcompute::Comparison> figures;
  std::optional<Array> a, b;
  std::string account;  // Lines of text, for a page.

  // Label and value, for a finding that is not identical.
  [[nodiscard]] std::vector<std::array<std::string, 2>> facts() const;
  // "A", "B" or "neither"; empty where there is no reference.
  [[nodiscard]] std::string nearer() const;
};

struct Findings {
  std::array<std::string, 2> sides;
  std::vector<std::string> notes;
  std::vector<Finding> cases;
  VerdictNames verdicts = verdict_names;

  [[nodiscard]] int64_t count(Verdict verdict) const;
  [[nodiscard]] std::string summary() const;
  // Each mode and its summary, where the cases span several.
  [[nodiscard]] std::vector<std::array<std::string, 2>> by_mode() const;
};

void print_findings(const Findings& findings, bool verbose);
Json findings_json(const Findings& findings);
std::string findings_html(const Findings& findings);

Finding compare_arrays(const std::string& name, const Array& a, const Array& b,
                       const libcompute::CompareOptions& options);

// A cell's place and its being missing are part of its value. Missing cells are overwritten.
Findings compare_files(const Dataset& a, const Dataset& b,
                       const libcompute::CompareOptions& options);

// The arrays of a folder or of an ordinary .npz file, by name. Each is read when it is needed.
struct Collection {
  std::map<std::string, std::function<Dataset()>> arrays;
  std::vector<std::string> others;  // Files that are no arrays.
};
Collection folder_collection(const std::string& path);
Collection npz_collection(const ZipReader& archive);
Findings compare_collections(const Collection& a, const Collection& b,
                             const libcompute::CompareOptions& options);

// What each launch left in its outputs. No code runs.
Findings compare_programs(const ProgramRecord& a, const ProgramRecord& b,
                          const libcompute::CompareOptions& options);

// Three or more sides, in groups whose members all agree with each other. The largest comes first.
struct Groups {
  std::vector<std::string> names, titles;
  std::vector<std::vector<size_t>> members;
  std::vector<Findings>
      differences;  // Of each later group's first member, against the first group.

  bool overlap = false;  // Within a tolerance, a later group agrees with a part of the first.

  // Those outside a group that has more than half of the sides, unless the groups overlap.
  [[nodiscard]] std::vector<std::string> odd_ones() const;
  [[nodiscard]] std::string summary() const;
  void print(bool verbose) const;
  [[nodiscard]] Json json() const;
  // All the differences as one report.
  [[nodiscard]] Findings merged() const;
};
Groups group_sides(std::vector<std::string> names,
                   const std::function<Findings(size_t, size_t)>& compare);

// Picks cases by mode and name.
using CaseFilter = std::function<bool(const RecordedCase&)>;

// `words` are modes, workloads or case names. A case must match one of each kind that is given.
CaseFilter filter_for(const std::vector<std::string>& words);

Record record_device(const libcompute::Device& device, const std::string& profile,
                     const CaseFilter& wanted);

// A <figure> of |a - b|, with a colour scale. Each pixel shows the largest value among the
// elements that it covers, so that one wrong element in millions stays visible.
std::string heat_map(const Array& a, const libcompute::View& b, const std::string& caption);

// The same of |a|.
std::string heat_map(const Array& a, const std::string& caption);

}  // namespace computectl
