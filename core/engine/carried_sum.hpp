// A sum over more terms than a device can hold. The terms go in runs, and each run takes over the
// compensated totals of the one before, so that the bits are those of one long run.
// kernels/common/total.cl is the device's side.
#pragma once

#include "engine/worker_pool.hpp"

namespace libcompute::core {

struct CarriedSum {
  int64_t terms;
  int64_t run;  // Terms in a run: a whole number of the blocks that kernels sum on their own.
  // The job for the terms from `first` to `end`, as if there were no others.
  std::function<std::shared_ptr<Job>(int64_t first, int64_t end)> part;

  // That job, carrying its totals if it is not the only run.
  [[nodiscard]] std::shared_ptr<Job> run_from(int64_t first) const;
  // Gives the output, and merges each run's figures into `report`. `check` sees each run's inputs.
  Array compute(const Stream& stream, compute_report& report,
                const std::function<void(const Job&, Inputs)>& check) const;
};

}  // namespace libcompute::core
