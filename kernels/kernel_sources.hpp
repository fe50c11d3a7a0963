#pragma once

#include <string>
#include <string_view>

namespace libcompute {

// The text of kernels/NAME.cl, embedded at build time.
std::string kernel_source(std::string_view name);

}  // namespace libcompute
