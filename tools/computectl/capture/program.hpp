// The recorded program's own run.
#pragma once

#include <string>
#include <vector>

namespace computectl {

// Gives its wait status. The layer writes to the folder `spool`.
int run_under_layer(const std::vector<std::string>& words, const std::string& spool);

}  // namespace computectl
