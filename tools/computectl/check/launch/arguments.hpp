// The text of --arg, --global and --local.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

// Reads or makes the values too. `index` seeds random ones.
Argument parse_argument(const std::string& spec, size_t index);

Shape parse_sizes(const std::string& text, const char* option);

}  // namespace computectl::check
