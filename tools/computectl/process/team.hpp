// The processes that share one command. This one is alone; mpi/ has the ranks of a job.
#pragma once

#include "common/errors.hpp"
#include "common/report.hpp"
#include "formats/base/temporary.hpp"

namespace computectl {

class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  [[nodiscard]] virtual bool has_ranks() const { return false; }
  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  // Among the ranks of this host.
  [[nodiscard]] virtual int local_rank() const { return 0; }
  [[nodiscard]] bool leads() const { return rank() == 0; }

  // Every rank must call these two. The leader gets all values, in order, and the others none.
  virtual std::vector<Json> gather(const Json& own) { return {own}; }
  // All get the leader's.
  virtual Json broadcast(const Json& own) { return own; }

  // The same for an output that all write pieces of. Only the leader has made its `temporary`.
  virtual PieceWriter& share(Temporary* temporary, const std::string& /*name*/) {
    return *temporary;
  }

  // Reports a failure, and ends the other ranks.
  virtual void fail(const std::string& message, ExitStatus status);
};

std::string host_name();

// FNV-1a, which is the same on every host.
class Fingerprint {
 public:
  void add(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) hash_ = (hash_ ^ static_cast<uint32_t>(byte)) * 16777619;
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:08x}", hash_); }

 private:
  uint32_t hash_ = 2166136261;
};

// What `all` means. Work is shared among GPUs and CPUs, but accelerators need testing too.
enum class All : uint8_t { to_share, to_test };
// The devices that `wanted` allows: its list, all of a backend's, or for `auto` the GPUs. A word
// that matches none stays as it is. `devices` are as device_json gives them.
std::vector<std::string> devices_named(const std::string& wanted, const Json& devices, All all);
// The ranks of a host take those in turn.
std::string device_for_rank(const std::string& wanted, const Json& devices, int local_rank);

// The type, the shape and a hash of some stretches, which is enough to tell a stale copy by.
std::string glance_at(const libcompute::Array& input);

// Every rank must call these two. This one refuses ranks whose `work` is not the leader's.
void require_same_work(Team& team, const std::string& work);
// The leader's report becomes that of the whole job. It gets each rank's host and device.
Json merge_shares(Team& team, libcompute::Report& report, int64_t elements);

}  // namespace computectl
