// The OpenCL C of an expression. It is written from the steps alone, and holds none of a user's
// text.
#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

// As in evaluate.cl.
enum class Reach { same, one, strided };

// The functions that the steps need, then `cell` and the lists that evaluate.cl takes.
std::string expression_source(std::span<const compute_step> steps, std::span<const Reach> reaches);

}  // namespace libcompute::opencl
