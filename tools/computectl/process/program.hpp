// Other programs, such as a compiler.
#pragma once

#include <string>
#include <vector>

namespace computectl {

struct Printed {
  bool succeeded = false;  // Not so if it is not on the PATH.
  std::string text;        // Both of its streams, in the C locale.
};

// `words` begin with its name, and no shell reads them.
Printed run_program(std::vector<std::string> words);

}  // namespace computectl
