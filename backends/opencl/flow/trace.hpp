// The launches of flow_trace.cl: from the ways of the cells to their accumulation or their basins.
#pragma once

#include <map>

#include "opencl/work.hpp"

namespace libcompute::opencl {

class Trace {
 public:
  Trace(Planner& planner, const compute_flow_work& work);

  // Before anything notes a fault in `faults`.
  void begin(Queue& queue) const;
  // Refuses those faults, and a cycle. For directions that is all that it does.
  void run(const Memory& ways, std::span<const cl_mem> operands, const Runner& runner);

  Memory faults;

 private:
  // As in flow_trace.cl.
  struct Faults {
    uint32_t code = UINT32_MAX, cycle = UINT32_MAX, dry_point = UINT32_MAX, unfinished = UINT32_MAX,
             exponent = 0;
  };

  void number_ends(const Memory& ways, cl_mem out, const Runner& quiet);
  void double_links(const Runner& quiet);

  compute_flow_work work_;
  std::vector<int64_t> points_;
  int64_t cells_, tiles_, most_, weights_offset_, out_offset_;
  bool has_sums_, has_real_weights_;
  std::map<std::string_view, LinearKernel> kernels_;
  Memory links_, doubled_, inflows_, gains_, counts_, before_, device_points_;
};

}  // namespace libcompute::opencl
