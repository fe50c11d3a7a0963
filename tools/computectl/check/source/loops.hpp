// Whether a kernel's loops end by themselves, judged from its tokens and erring towards "no".
#pragma once

#include "check/source/tokens.hpp"

namespace computectl::check {

// Whether some loop might go on until another work-item does something. One that steps a counter
// does not, nor one that retries a compare-and-swap with the value that it has just read.
bool has_open_loop(Phrase tokens);

}  // namespace computectl::check
