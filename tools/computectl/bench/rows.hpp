// The work behind each row of `computectl bench`.
#pragma once

#include "bench/limits.hpp"

namespace computectl {

// Random inputs, and how to run the work on them.
struct BenchWork {
  std::string description;
  // For the peers: the workload or its variant, and the shapes that define the problem.
  std::string kind;
  std::vector<libcompute::Shape> shapes;

  std::vector<libcompute::Array> inputs;       // For a plan's buffers.
  std::optional<libcompute::Request> request;  // The plain copy has none.
  bool is_call = false;  // A blocking call on the host arrays, instead of a plan.
  int64_t memory_limit = 0;

  // The arithmetic instructions that the row needs, or 0 if memory limits it.
  double operations = 0;
  // The relative L2 error of the output, where the row has an accuracy target.
  std::function<double(const libcompute::Buffer& out)> error{};
  // Further plans, which are timed with the first. Each takes its output, and gives another.
  std::vector<libcompute::Request> follow_ups{};
};

inline BenchWork as_call(BenchWork work, const std::string& kind) {
  work.description += ", from and to host arrays";
  work.kind = kind;
  work.is_call = true;
  return work;
}

struct BenchRow {
  std::string name;
  // `size` multiplies the amount of work that suits the device.
  std::function<BenchWork(Limits& limits, double size)> make;
  bool by_default = true;
  bool has_library_mode = false;
  bool needs_float64 = false;
  bool is_fast = false;  // In fast mode, whatever the others are in.
};

std::vector<BenchRow> bench_rows();

// The row for a name such as same:4000x3000:129x129 or full:1000000:101:fft.
BenchRow convolution_row(const std::string& name);

}  // namespace computectl
