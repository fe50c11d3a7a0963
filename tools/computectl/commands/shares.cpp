#include "commands/shares.hpp"

#include <fmt/format.h>

#include <set>

namespace computectl {
namespace {

void put_text(std::span<char> field, const std::string& text) {
  field[text.copy(field.data(), field.size() - 1)] = '\0';
}

}  // namespace

Json merge_shares(Team& team, libcompute::Result& result) {
  libcompute::Report& report = result.report;
  const Json work{{"dtype", compute_dtype_name(result.dtype())},
                  {"shape", result.shape()},
                  {"order", result.order()},
                  {"numerics_revision", report.numerics_revision}};
  const std::vector<Json> shares =
      team.gather({{"work", work},
                   {"host", host_name()},
                   {"report", Json::binary({reinterpret_cast<const uint8_t*>(&report),
                                            reinterpret_cast<const uint8_t*>(&report + 1)})}});
  Json ranks = Json::array();
  libcompute::Report all{.size = sizeof all, .numerics_revision = report.numerics_revision};
  std::set<std::string> devices, checkers;
  bool same_bits = true;
  for (const Json& share : shares) {
    const std::string host = share["host"];
    const auto& bytes = share["report"].get_binary();
    if (share["work"] != work || bytes.size() != sizeof all) {
      reject("rank {} on {} computed {}, and rank 0 {}; all need the same inputs and version",
             ranks.size(), host, share["work"].dump(), work.dump());
    }
    libcompute::Report own{};
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(&own));
    ranks.push_back({{"host", host}, {"device", std::string(own.device)}, {"pieces", own.pieces}});
    devices.insert(own.device);
    if (own.verified_count > 0) checkers.insert(own.verified_on);
    same_bits &=
        own.verified_count == 0 || std::string(own.verification).ends_with("identical bits");
    all.flaws |= own.flaws;
    all.pieces += own.pieces;
    all.verified_count += own.verified_count;
    all.pairs_skipped += own.pairs_skipped;
    all.spectrum_checksum += own.spectrum_checksum;
    all.scratch_bytes = std::max(all.scratch_bytes, own.scratch_bytes);
  }
  if (shares.size() < 2) return ranks;
  put_text(all.device, fmt::format("{}", fmt::join(devices, ",")));
  put_text(all.verified_on, fmt::format("{}", fmt::join(checkers, ",")));
  put_text(all.verification,
           fmt::format("{} of the {} elements, rank by rank, {}", all.verified_count,
                       result.count(), same_bits ? "identical bits" : "within the error bound"));
  report = all;
  return ranks;
}

}  // namespace computectl
