// The neighbour minimum through a plan, on buffers that stay on the device.
#include <iostream>
#include <libcompute/compute.hpp>

int main() try {
  namespace lc = libcompute;
  std::vector<float> cells{1, 2, 3, 4, 5, 6};
  const lc::View grid(cells, {2, 3});

  const lc::Device device("auto");
  const lc::Plan plan = lc::plan_stencil({.devices = {device}}, grid, grid);
  const lc::Buffer in(device, cells);
  const lc::Buffer out(device, grid.bytes());
  plan.run({in, out});
  out.read(cells);

  for (const float cell : cells) std::cout << cell << ' ';
  std::cout << "on " << plan.report().device << '\n';
} catch (const libcompute::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
