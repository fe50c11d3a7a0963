// What the ranks tell the leader of their shares of a workload.
#pragma once

#include "commands/team.hpp"

namespace computectl {

// Every rank must call this. The leader's report becomes that of the whole job, and it gets a list
// of the ranks, with the host and device of each. It refuses shares that are not of the same work.
Json merge_shares(Team& team, libcompute::Result& result);

}  // namespace computectl
