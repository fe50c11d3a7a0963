// Which of a preprocessed file's declarations a kernel needs. The rest may be for the host, or for
// other kernels, and need not even compile.
#pragma once

#include "check/source/tokens.hpp"

namespace computectl::check {

struct Declaration {
  Phrase tokens;
  Tokens names;  // An operator has none.
  bool is_function = false;
  size_t body = 0;  // The index of its first outermost brace, or 0.
};

// The one with which `tokens` start.
Declaration first_declaration(Phrase tokens);

// The definitions of functions that carry `marker`, one of which may be in a namespace.
std::vector<Declaration> functions_with(Phrase tokens, std::string_view marker);

// The declarations of the `names`, and of all that those name in turn. With `only_for_device`,
// functions and variables need one of CUDA's markers to count.
Tokens reached_from(Phrase tokens, Phrase names, bool only_for_device);

}  // namespace computectl::check
