#pragma once

#include <string>
#include <string_view>

namespace libcompute {

// The text of NAME.cl, from any folder of kernels/, embedded at build time.
std::string kernel_source(std::string_view name);

}  // namespace libcompute
