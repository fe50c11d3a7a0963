// Divides an integer by zero after the library has been at work. With "kernel", a kernel of its own
// does so first, and with "handler" it has a handler that leaves with status 42.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <libcompute/compute.hpp>
#include <set>

int main(int argc, char** argv) try {
  using namespace libcompute;
  const std::set<std::string> words(argv, argv + argc);
  if (words.contains("handler")) std::signal(SIGFPE, [](int) { _exit(42); });
  struct sigaction before {};
  sigaction(SIGFPE, nullptr, &before);
  const Device device("cpu");
  std::vector<int32_t> cells{0, 0, 0, 0};
  stencil({.devices = {device}}, View(cells, {2, 2}));
  struct sigaction after {};
  sigaction(SIGFPE, nullptr, &after);
  if (after.sa_handler != before.sa_handler) return 1;

  for (const char* options : {"", "-cl-opt-disable"}) {
    if (!words.contains("kernel")) break;
    const Buffer buffer(device, cells);
    const char* source =
        "__attribute__((noinline)) int part(int n) { return 7 / n; }\n"
        "__kernel void divide(__global int* x) { x[0] = part(x[1]) + 5 % x[2]; }";
    Kernel(device, source, "divide", options).launch({1}, {}, buffer);
    device.finish();
  }
  std::puts("dividing");
  std::fflush(stdout);
  const volatile int zero = cells[3];
  return 1234 / zero;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
