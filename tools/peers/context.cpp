// The least that any OpenCL program does: it makes a context and a queue, and says so.
#include "opencl.hpp"

int main() {
  try {
    OpenCl::get();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  std::puts("ready");
  std::fflush(stdout);
}
