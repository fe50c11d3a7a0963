// The self-test on every rank of a job, in one report.
#include <fmt/ranges.h>

#include <map>

#include "selftest/selftest.hpp"

namespace computectl {

namespace {

struct RankGroup {
  const DeviceResult* first;
  std::vector<std::string> ranks;  // Their names.
  bool is_odd = false;
};

std::string hardware_of(const DeviceResult& result) {
  if (result.device.is_null()) return "no device";
  const auto text = [&](const char* key) { return result.device[key].get<std::string>(); };
  return fmt::format("{}; {} {}", text("model"), text("platform"), text("driver"));
}

std::string answers_of(const DeviceResult& result) {
  Fingerprint hash;
  for (const CheckResult& check : result.checks) {
    const std::string answer =
        fmt::format("{} {} {} {};", check.name, check.outcome, check.diagnosis, check.digest);
    hash.add(std::as_bytes(std::span(answer)));
  }
  return hash.text();
}

// A group is odd if it failed where another passed, or if its answers are not those of a larger one
// with the same device and driver.
std::vector<RankGroup> grouped(const std::vector<DeviceResult>& ranks) {
  std::map<std::string, size_t> places;
  std::vector<RankGroup> groups;
  for (const DeviceResult& rank : ranks) {
    const auto [place, is_new] =
        places.try_emplace(hardware_of(rank) + answers_of(rank), groups.size());
    if (is_new) groups.push_back({&rank});
    groups[place->second].ranks.push_back(rank.name);
  }
  std::ranges::stable_sort(groups, std::greater<>(), [](const RankGroup& group) {
    return std::pair(group.ranks.size(), group.first->passed());
  });
  for (RankGroup& group : groups) {
    group.is_odd = std::ranges::any_of(groups, [&](const RankGroup& other) {
      if (other.first->passed() != group.first->passed()) return other.first->passed();
      return other.ranks.size() > group.ranks.size() &&
             hardware_of(*other.first) == hardware_of(*group.first);
    });
  }
  return groups;
}

std::vector<std::string> odd_ones(const std::vector<RankGroup>& groups) {
  std::vector<std::string> names;
  for (const RankGroup& group : groups) {
    if (group.is_odd) std::ranges::copy(group.ranks, std::back_inserter(names));
  }
  return names;
}

// Those whose burn ran at under three quarters of the median speed of their model.
std::vector<std::string> slow_ones(const std::vector<DeviceResult>& ranks) {
  std::map<std::string, std::vector<double>> rates;
  for (const DeviceResult& rank : ranks) {
    if (rank.burn.steady_rate > 0) rates[rank.device["model"]].push_back(rank.burn.steady_rate);
  }
  for (auto& entry : rates) std::ranges::sort(entry.second);
  std::vector<std::string> slow;
  for (const DeviceResult& rank : ranks) {
    if (rank.burn.steady_rate == 0) continue;
    const std::vector<double>& like = rates[rank.device["model"]];
    const double share = rank.burn.steady_rate / like[like.size() / 2];
    if (share < 0.75)
      slow.push_back(fmt::format("{}{}, at {:.0f}%", rank.name,
                                 rank.card().empty() ? "" : ", " + rank.card(), 100 * share));
  }
  return slow;
}

// Of a host that has fewer cards than ranks.
std::vector<std::string> sharing_ones(const std::vector<DeviceResult>& ranks) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> users;
  for (const DeviceResult& rank : ranks) {
    if (!rank.card().empty() && rank.device["kind"] == "gpu")
      users[{rank.host, rank.card()}].push_back(rank.name);
  }
  std::vector<std::string> names;
  for (const auto& [card, some] : users) {
    if (some.size() > 1) std::ranges::copy(some, std::back_inserter(names));
  }
  return names;
}

bool has_card_warning(const DeviceResult& rank) {
  return rank.count(COMPUTE_CHECK_WARN, "burn") > 0;
}

std::string listed(std::vector<std::string> names, bool verbose) {
  constexpr size_t most = 8;
  if (names.size() > most && !verbose) {
    names[most - 1] = fmt::format("and {} more", names.size() - (most - 1));
    names.resize(most);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::vector<DeviceResult> gather_fleet(Team& team, const DeviceResult& own) {
  std::vector<DeviceResult> ranks;
  for (const Json& sent :
       team.gather({{"name", fmt::format("rank {} on {} ({})", team.rank(), host_name(), own.name)},
                    {"host", host_name()},
                    {"device", own.device},
                    {"checks", Json(nlohmann::json(own.checks))},
                    {"not_run", own.not_run},
                    {"rounds", own.rounds},
                    {"seconds", own.seconds},
                    {"burn", Json(nlohmann::json(own.burn))}})) {
    ranks.push_back({sent["name"], sent["device"], nlohmann::json(sent["checks"]), sent["not_run"],
                     sent["rounds"], sent["seconds"], nlohmann::json(sent["burn"]), sent["host"]});
  }
  return ranks;
}

void print_fleet(const std::vector<DeviceResult>& ranks, bool verbose) {
  const std::vector<RankGroup> groups = grouped(ranks);
  fmt::print("{:>5}  {:<8} {:<9} {}\n", "RANKS", "VERDICT", "ANSWERS", "DEVICE AND DRIVER");
  for (const RankGroup& group : groups) {
    fmt::print("{:>5}  {:<8} {:<9} {}\n       {}\n", group.ranks.size(),
               !group.first->passed()                       ? "FAIL"
               : group.first->count(COMPUTE_CHECK_WARN) > 0 ? "warning"
                                                            : "pass",
               answers_of(*group.first), hardware_of(*group.first), listed(group.ranks, verbose));
  }
  for (const RankGroup& group : groups) {
    if (group.first->passed() && !group.is_odd && !has_card_warning(*group.first) && !verbose)
      continue;
    fmt::print("\n");
    print_verdict(*group.first, verbose);
  }
  fmt::print("\n{}", fleet_summary(ranks, verbose));
}

std::string fleet_summary(const std::vector<DeviceResult>& ranks, bool verbose) {
  std::string text = fmt::format("{} of {} ranks passed.\n",
                                 std::ranges::count_if(ranks, &DeviceResult::passed), ranks.size());
  const auto add = [&](const char* title, const std::vector<std::string>& names) {
    if (!names.empty()) text += fmt::format("{}: {}.\n", title, listed(names, verbose));
  };
  const auto those = [&](bool (*applies)(const DeviceResult&)) {
    std::vector<std::string> names;
    for (const DeviceResult& rank : ranks) {
      if (applies(rank)) names.push_back(rank.name);
    }
    return names;
  };
  const std::vector<std::string> odd = odd_ones(grouped(ranks));
  add(odd.size() > 1 ? "The odd ones out" : "The odd one out", odd);
  for (const std::string& slow : slow_ones(ranks))
    add("Much slower than others of its model", {slow});
  add("With a warning from the card's counters", those(has_card_warning));
  add("Interrupted before the burn's end",
      those([](const DeviceResult& rank) { return rank.burn.interrupted; }));
  add("Sharing a card", sharing_ones(ranks));
  return text;
}

Json fleet_json(const std::vector<DeviceResult>& ranks) {
  const std::vector<RankGroup> groups = grouped(ranks);
  Json all = Json::array();
  for (const RankGroup& group : groups) {
    all.push_back({{"ranks", group.ranks},
                   {"answers", answers_of(*group.first)},
                   {"first", selftest_json(*group.first)}});
  }
  return {{"groups", all}, {"odd_ones_out", odd_ones(groups)}, {"slow_ones", slow_ones(ranks)}};
}

}  // namespace computectl
