#pragma once

#include <string_view>

namespace computectl::check {

// The text of a file of check/preludes/, embedded at build time.
std::string_view resource(std::string_view name);

}  // namespace computectl::check
