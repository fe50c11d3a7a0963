// What the ranks tell the leader of their shares of a workload.
#pragma once

#include "process/team.hpp"

namespace computectl {

// The type, the shape and a hash of some stretches, which is enough to tell a stale copy by.
std::string glance_at(const libcompute::Array& input);

// Every rank must call these two. This one refuses ranks whose `work` is not the leader's.
void require_same_work(Team& team, const std::string& work);
// The leader's report becomes that of the whole job, and it gets a list
// of the ranks, with the host and device of each.
Json merge_shares(Team& team, libcompute::Report& report, int64_t elements);

}  // namespace computectl
