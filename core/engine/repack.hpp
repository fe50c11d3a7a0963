// The copy between two layouts that lets a plan take arrays of any strides.
#pragma once

#include "job/job.hpp"

namespace libcompute::core {

class RepackJob final : public Job {
 public:
  RepackJob(const Layout& from, const Layout& to) {
    inputs.push_back({{"from", "", from}, from});
    outputs.push_back({{"to", "", to}, to});
  }

  [[nodiscard]] int32_t workload() const override {
    return inputs[0].dense.dtype == outputs[0].dense.dtype ? COMPUTE_WORK_REPACK
                                                           : COMPUTE_WORK_CONVERT;
  }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t /*mode*/) const override {
    return nullptr;
  }
  void check_inputs(Inputs /*inputs*/) const override {}
  void reference(Inputs from, const Array& to, const Array* /*tally*/) const override {
    copy(from[0], to);
  }
};

}  // namespace libcompute::core
