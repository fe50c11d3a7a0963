// Three or more sides: which agree, and which is the odd one out.
#include <fmt/ranges.h>

#include "compare/compare.hpp"

namespace computectl {
namespace {

std::vector<std::string> names_of(const Groups& groups, const std::vector<size_t>& sides) {
  std::vector<std::string> names(sides.size());
  std::ranges::transform(sides, names.begin(), [&](size_t side) { return groups.names[side]; });
  return names;
}

}  // namespace

// Within a tolerance, two sides may each agree with a third and not with each other.
Groups group_sides(std::vector<std::string> names,
                   const std::function<Findings(size_t, size_t)>& compare) {
  const size_t count = names.size();
  Groups groups{std::move(names), std::vector<std::string>(count)};
  for (size_t side = 0; side < count; ++side) {
    const auto agrees = [&](size_t other) {
      const Findings findings = compare(side, other);
      std::tie(groups.titles[side], groups.titles[other]) =
          std::pair(findings.sides[0], findings.sides[1]);
      return findings.count(Verdict::different) == 0;
    };
    const auto group = std::ranges::find_if(
        groups.members, [&](const auto& members) { return std::ranges::all_of(members, agrees); });
    (group != groups.members.end() ? *group : groups.members.emplace_back()).push_back(side);
  }
  std::ranges::stable_sort(groups.members, std::greater<>(), &std::vector<size_t>::size);
  for (const std::vector<size_t>& members : std::span(groups.members).subspan(1)) {
    Findings& findings = groups.differences.emplace_back();
    for (const size_t other : groups.members[0]) {
      Findings pair = compare(members[0], other);
      groups.overlap |= pair.count(Verdict::different) == 0;
      if (findings.count(Verdict::different) == 0) findings = std::move(pair);
    }
  }
  return groups;
}

std::vector<std::string> Groups::odd_ones() const {
  if (overlap) return {};
  std::vector<size_t> odd;
  for (size_t group = 1; group < members.size() && 2 * members[0].size() > names.size(); ++group)
    odd.insert(odd.end(), members[group].begin(), members[group].end());
  return names_of(*this, odd);
}

std::string Groups::summary() const {
  const std::vector<std::string> odd = odd_ones();
  if (members.size() == 1) return fmt::format("all {} agree", names.size());
  if (overlap) return fmt::format("{} groups, which overlap within the tolerance", members.size());
  if (odd.empty()) return fmt::format("{} groups, and none has a majority", members.size());
  return fmt::format("the odd one{} out: {}", odd.size() > 1 ? "s" : "", fmt::join(odd, ", "));
}

void Groups::print(bool verbose) const {
  for (const Findings& findings : differences) {
    print_findings(findings, verbose);
    fmt::print("\n");
  }
  for (size_t group = 0; group < members.size(); ++group) {
    for (const size_t side : members[group])
      fmt::print("{:<9} {}\n", side == members[group][0] ? fmt::format("Group {}:", group + 1) : "",
                 titles[side]);
  }
  fmt::print("\nResult: {}\n", summary());
}

Json Groups::json() const {
  Json all{{"agree", members.size() == 1},
           {"groups", Json::array()},
           {"odd_ones_out", odd_ones()},
           {"differences", Json::array()}};
  for (const std::vector<size_t>& sides : members) all["groups"].push_back(names_of(*this, sides));
  for (const Findings& findings : differences)
    all["differences"].push_back(findings_json(findings));
  return all;
}

Findings Groups::merged() const {
  Findings all{{"The first of each other group",
                fmt::format("{}", fmt::join(names_of(*this, members[0]), ", "))},
               {summary()}};
  for (size_t group = 1; group < members.size(); ++group) {
    all.notes.push_back(
        fmt::format("Group {}: {}", group + 1, fmt::join(names_of(*this, members[group]), ", ")));
    for (const Finding& finding : differences[group - 1].cases)
      all.cases.emplace_back(finding).name =
          fmt::format("{}: {}", names[members[group][0]], finding.name);
  }
  return all;
}

}  // namespace computectl
