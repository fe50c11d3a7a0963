// From the text of an expression to its typed steps.
#pragma once

#include <map>

#include "job/job.hpp"

namespace libcompute::core {

struct Expression {
  // The first are the arrays, in the order of their names, and the last is the result.
  std::vector<compute_step> steps;
  int32_t reduction = COMPUTE_REDUCE_NONE;
};

struct Names {
  std::map<std::string, Dtype> arrays;
  std::map<std::string, std::string> numbers;  // Each is written as it would be in the expression.
};

// Refuses a mistake by its column, and a name that the text does not use.
Expression parse_expression(std::string_view text, const Names& names, int32_t precision);

}  // namespace libcompute::core
