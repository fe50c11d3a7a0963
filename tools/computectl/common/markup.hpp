#pragma once

#include <string>

namespace computectl {

// Any bytes as text for XML or HTML, in an element or a quoted attribute. Control characters and
// bytes that are not UTF-8 become U+FFFD.
std::string escaped(const std::string& text);

}  // namespace computectl
