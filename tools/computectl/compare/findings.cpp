// The outcome of `computectl compare`, and the forms in which it is reported.
#include <fmt/ranges.h>

#include <cmath>

#include "compare/compare.hpp"

namespace computectl {
namespace {

const char* name_of(Verdict verdict) { return verdict_names.at(static_cast<size_t>(verdict)); }

// JSON has no infinity, which is the norm of a NaN against a number.
Json number(double x) { return std::isinf(x) ? Json("inf") : Json(x); }

Json figures_json(const Finding& finding) {
  const libcompute::Comparison& c = *finding.figures;
  Json json{
      {"count", c.count},
      {"differing", c.differing},
      {"outside", c.outside},
      {"difference_norm", number(c.difference_norm)},
      {"relative_difference", number(c.relative_difference)},
      {"nan", {{"only_a", c.nan_only_in_a}, {"only_b", c.nan_only_in_b}, {"both", c.nan_in_both}}}};
  if (c.differing == 0) return json;
  for (size_t bin = 0; bin < ulp_bin_names.size(); ++bin)
    json["ulp_histogram"][ulp_bin_names[bin]] = c.ulp_histogram[bin];
  json["worst"] = {{"index", c.worst_index}, {"a", c.worst_a}, {"b", c.worst_b}};
  json["pattern"] = {{"kind", c.pattern}, {"text", c.pattern_text}};
  if (!finding.nearer().empty()) {
    json["reference"] = {{"nearer", finding.nearer()},
                         {"error_a", number(c.error_of_a)},
                         {"error_b", number(c.error_of_b)}};
  }
  return json;
}

void print_table(const Findings& findings, bool verbose) {
  bool has_heading = false;
  for (const Finding& finding : findings.cases) {
    if (finding.verdict == Verdict::identical && !verbose) continue;
    if (!std::exchange(has_heading, true)) {
      fmt::print("\n{:<38} {:<17} {:>15} {:>8}  {}\n", "CASE", "VERDICT", "DIFFERING", "REL. L2",
                 "NEARER");
    }
    const auto& c = finding.figures;
    fmt::print(
        "{:<38} {:<17} {}\n", finding.name, name_of(finding.verdict),
        c ? fmt::format("{:>15} {:>8.1e}  {}", fmt::format("{} of {}", c->differing, c->count),
                        c->relative_difference, finding.nearer())
          : finding.remark);
  }
}

}  // namespace

std::string Finding::nearer() const {
  if (!figures || figures->differing == 0 || std::isnan(figures->error_of_a)) return "";
  return figures->error_of_a < figures->error_of_b   ? "A"
         : figures->error_of_b < figures->error_of_a ? "B"
                                                     : "neither";
}

std::vector<std::array<std::string, 2>> Finding::facts() const {
  std::vector<std::array<std::string, 2>> facts;
  if (!remark.empty()) facts.push_back({"Remark", remark});
  if (!figures || figures->differing == 0) return facts;
  const libcompute::Comparison& c = *figures;
  facts.push_back({"Elements", fmt::format("{} of {} differ; {} beyond what is accepted",
                                           c.differing, c.count, c.outside)});
  facts.push_back({"Pattern", c.pattern_text});
  facts.push_back({"Norm", std::isinf(c.difference_norm)
                               ? "infinite, for a NaN or an infinity on one side"
                               : fmt::format("{:.3g}, which is {:.1e} of B's", c.difference_norm,
                                             c.relative_difference)});
  std::vector<std::string> bins;
  for (size_t bin = 0; bin < ulp_bin_names.size(); ++bin) {
    if (c.ulp_histogram[bin] > 0)
      bins.push_back(fmt::format("{}: {}", ulp_bin_names[bin], c.ulp_histogram[bin]));
  }
  facts.push_back(
      {"ULPs apart",
       fmt::format("{}{}", fmt::join(bins, ", "),
                   c.ulp_histogram[0] > 0 ? " (0 is a zero's sign or a NaN's payload)" : "")});
  if (c.nan_only_in_a + c.nan_only_in_b + c.nan_in_both > 0) {
    facts.push_back({"NaNs", fmt::format("{} only in A, {} only in B, {} in both", c.nan_only_in_a,
                                         c.nan_only_in_b, c.nan_in_both)});
  }
  facts.push_back(
      {"Worst", fmt::format("{} is {} in A and {} in B", c.worst_index, c.worst_a, c.worst_b)});
  if (!nearer().empty()) {
    facts.push_back({"Reference", fmt::format("{} is nearer; A is off by {:.2e} and B by {:.2e}",
                                              nearer(), c.error_of_a, c.error_of_b)});
  }
  return facts;
}

int64_t Findings::count(Verdict verdict) const {
  return std::ranges::count(cases, verdict, &Finding::verdict);
}

std::string Findings::summary() const {
  const auto name_of = [&](Verdict verdict) { return verdicts.at(static_cast<size_t>(verdict)); };
  if (cases.size() == 1) return name_of(cases[0].verdict);
  std::vector<std::string> parts;
  for (const Verdict verdict :
       {Verdict::identical, Verdict::within_bound, Verdict::different, Verdict::not_compared}) {
    if (count(verdict) > 0 || verdict == Verdict::different)
      parts.push_back(fmt::format("{} {}", count(verdict), name_of(verdict)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::array<std::string, 2>> Findings::by_mode() const {
  std::vector<std::array<std::string, 2>> summaries;
  for (const std::string mode : {"reproducible", "fast", "library"}) {
    Findings part;
    std::ranges::copy_if(cases, std::back_inserter(part.cases),
                         [&](const Finding& f) { return f.name.starts_with(mode + "/"); });
    if (!part.cases.empty() && part.cases.size() < cases.size())
      summaries.push_back({mode, part.summary()});
  }
  return summaries;
}

void print_findings(const Findings& findings, bool verbose) {
  fmt::print("A: {}\nB: {}\n", findings.sides[0], findings.sides[1]);
  for (const std::string& note : findings.notes) fmt::print("Note: {}\n", note);
  const bool single = findings.cases.size() == 1;
  if (!single) print_table(findings, verbose);
  for (const Finding& finding : findings.cases) {
    const auto facts = finding.facts();
    if (facts.empty() || !(single || verbose || finding.verdict == Verdict::different)) continue;
    fmt::print("\n{}\n", finding.name);
    for (const auto& [label, value] : facts) fmt::print("  {:<11} {}\n", label, value);
  }
  fmt::print("\n");
  for (const auto& [mode, summary] : findings.by_mode())
    fmt::print("{:<13} {}\n", mode + ":", summary);
  fmt::print("Result: {}\n", findings.summary());
}

Json findings_json(const Findings& findings) {
  Json cases = Json::array();
  for (const Finding& finding : findings.cases) {
    Json entry{{"name", finding.name}, {"verdict", name_of(finding.verdict)}};
    if (!finding.remark.empty()) entry["remark"] = finding.remark;
    if (finding.figures) entry.update(figures_json(finding));
    cases.push_back(entry);
  }
  return {{"a", findings.sides[0]},
          {"b", findings.sides[1]},
          {"agree", findings.count(Verdict::different) == 0},
          {"not_compared", findings.count(Verdict::not_compared)},
          {"notes", findings.notes},
          {"cases", cases}};
}

}  // namespace computectl
