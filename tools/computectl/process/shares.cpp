#include <fmt/ranges.h>

#include "process/team.hpp"

namespace computectl {

std::string glance_at(const libcompute::Array& input) {
  constexpr size_t stretches = 16;
  const std::span<std::byte> all = input.memory();
  const size_t length = std::min<size_t>(all.size(), 4096);
  Fingerprint hash;
  for (size_t n = 0; n < stretches; ++n)
    hash.add(all.subspan((all.size() - length) / (stretches - 1) * n, length));
  return fmt::format("{}{}{} {}", compute_dtype_name(input.dtype()), input.shape(),
                     input.order() == libcompute::Order::c ? "" : "F", hash.text());
}

void require_same_work(Team& team, const std::string& work) {
  const std::string own = fmt::format("{}; version {}, numerics revision {}", work,
                                      compute_version(), compute_numerics_revision());
  const std::vector<Json> all = team.gather({host_name(), own});
  for (size_t rank = 0; rank < all.size(); ++rank) {
    if (all[rank][1] == own) continue;
    reject(
        "all ranks need the same options and inputs. Rank {} on {} has\n  {}\nand rank 0 has\n  {}",
        rank, all[rank][0].get<std::string>(), all[rank][1].get<std::string>(), own);
  }
}

Json merge_shares(Team& team, libcompute::Report& report, int64_t elements) {
  const std::vector<Json> shares =
      team.gather({{"host", host_name()},
                   {"report", Json::binary({reinterpret_cast<const uint8_t*>(&report),
                                            reinterpret_cast<const uint8_t*>(&report + 1)})}});
  Json ranks = Json::array();
  libcompute::Report all{.size = sizeof all};
  for (const Json& share : shares) {
    const auto& bytes = share["report"].get_binary();
    libcompute::Report own{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof own),
                reinterpret_cast<uint8_t*>(&own));
    ranks.push_back(
        {{"host", share["host"]}, {"device", std::string(own.device)}, {"pieces", own.pieces}});
    libcompute::merge(all, own, elements);
  }
  if (shares.size() > 1) report = all;
  return ranks;
}

}  // namespace computectl
