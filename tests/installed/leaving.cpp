// Ends with work queued and every kind of object alive: on the heap, in statics, or on a thread.
// Usage: leaving heap | static | thread | fork | fork-when-idle
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <libcompute/compute.hpp>
#include <thread>

namespace lc = libcompute;

namespace {

struct Objects {
  std::vector<float> cells = std::vector<float>(4096, 1);
  lc::View grid{cells, {64, 64}};
  lc::Device device{"cpu"};
  lc::Buffer in{device, cells};
  lc::Buffer out{device, cells};
  lc::Plan own = lc::plan_stencil({.devices = {device}}, grid, grid);
  std::optional<lc::Plan> library;
  // A driver may compile a kernel for its group size only now, on a thread of its own.
  lc::Kernel fresh{device,
                   "__kernel void put(__global float* x) { x[get_global_id(0)] = sin(x[0] + " +
                       std::to_string(getpid()) + ".5f); }",
                   "put"};

  explicit Objects(bool with_library = true) {
    if (with_library) {
      library = lc::plan_scale({.devices = {device}, .mode = lc::Mode::library}, grid,
                               lc::View(COMPUTE_FLOAT32, {64}), std::nullopt, grid);
      library->run({in, in, out});
    }
    for (int pass = 0; pass < 100; ++pass) own.run({in, out});
    for (const int64_t group : {1, 2, 4}) fresh.launch({4}, {group}, out);
  }
};

// Made before the library is first used, and so destroyed after all that it made.
std::optional<Objects> early;

}  // namespace

int main(int argc, char** argv) try {
  const std::string where = argc > 1 ? argv[1] : "";
  static Objects* volatile abandoned = nullptr;
  if (where == "static") {
    early.emplace();
  } else if (where == "thread") {
    std::thread([] {
      abandoned = new Objects;
      std::exit(0);
    }).join();
  } else {
    // With both CLBlast and queued work, a child may not call exit; see docs/library.md.
    abandoned = new Objects(where != "fork");
  }
  if (where == "fork-when-idle") abandoned->device.finish();
  // The child has none of the driver's threads, and must not wait for them.
  int status = 0;
  if (const pid_t child = where.starts_with("fork") ? fork() : 0; child != 0)
    waitpid(child, &status, 0);
  return status == 0 && (early || abandoned != nullptr) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
