// The work behind each row of `computectl bench`.
#pragma once

#include <libcompute/compute.hpp>

namespace computectl {

// Random inputs, and how to plan the work on them.
struct BenchWork {
  std::string description;
  std::vector<libcompute::Array> inputs;
  libcompute::View out;
  // Null for the plain copy.
  std::function<libcompute::Plan(const libcompute::Call&)> plan;
  // Whether the row is limited by memory, so that its bandwidth is worth stating.
  bool streams = false;
  // The relative L2 error of an output, where the row has an accuracy target.
  std::function<double(const libcompute::Array&)> error;
};

struct BenchRow {
  std::string name;
  bool has_library_mode;
  bool needs_float64;
  // `reduced` gives sizes for a CPU or a small GPU.
  std::function<BenchWork(bool reduced)> make;
};

std::vector<BenchRow> bench_rows();

}  // namespace computectl
