// The checks of a job's values, on the device. They can only show that the host's own checks would
// find nothing to refuse or mend. Where they cannot, the host looks.
#pragma once

#include "devices/device.hpp"
#include "job/job.hpp"

namespace libcompute::core {

class Screening {
 public:
  // `operands` are the dense inputs, then the output. Null if the device cannot survey them.
  static std::unique_ptr<Screening> of(const std::shared_ptr<Device>& device, Screen screen,
                                       std::span<const Placement> operands,
                                       const Settings& settings);

  [[nodiscard]] bool needs_output() const { return screen_.units.has_value(); }
  // Queues the surveys of the inputs.
  void begin(std::span<Buffer* const> operands);
  // Surveys the output if that is needed, and waits for the verdict.
  bool passes(std::span<Buffer* const> operands);

 private:
  struct Survey {
    std::unique_ptr<Executable> executable;  // Null for an empty array.
    Dtype real;
    int64_t first;  // Its first word.
    int64_t units;
  };

  void add(const std::shared_ptr<Device>& device, const Placement& operand,
           const compute_survey_work& units, const Settings& settings);
  void run(size_t survey, Buffer& operand);
  void clear();
  [[nodiscard]] std::vector<Extremes> units_of(const Survey& survey) const;

  Screen screen_;
  std::vector<Survey> surveys_;
  std::vector<uint32_t> words_;
  std::unique_ptr<Buffer> cleared_, found_;
  double bound_ = 0;  // Under which outputs are counted. It is a guess from the last run.
  bool has_new_bound_ = true;
  bool is_clear_ = false;
};

}  // namespace libcompute::core
