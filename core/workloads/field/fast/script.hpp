// The steps of a fast sum on one device, with their memory. They are made once for a geometry.
#pragma once

#include <deque>

#include "devices/device.hpp"
#include "workloads/field/fast/cloud.hpp"
#include "workloads/field/fast/numbers.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core::fast {

// Where a buffer will be when the script runs.
using Slot = Buffer* const*;
using Action = std::function<void()>;

// What the stages of one field share.
struct Problem {
  const FieldJob& job;
  Device& device;
  Settings settings;
  std::vector<Placement> places;  // Of the job's operands.
  std::vector<Buffer*> buffers;   // Those of the current run.
  Progress progress;
  Slot vector = nullptr;  // Holds the number of the current weight vector.
  Slot sizes = nullptr;   // For each target, the summed magnitudes of what the steps added to it.

  [[nodiscard]] size_t out() const { return job.inputs.size(); }
  [[nodiscard]] Dtype complex() const { return job.outputs[0].dense.dtype; }
  [[nodiscard]] int64_t real_bytes() const { return element_bytes(complex()) / 2; }
  [[nodiscard]] Complex k() const { return {job.options().k, job.options().k_imag}; }
  // The reals in each of an input's elements.
  [[nodiscard]] int64_t reals_of(size_t input) const {
    return is_complex(job.inputs[input].dense.dtype) ? 2 : 1;
  }
  // In reals.
  [[nodiscard]] int64_t offset(size_t operand) const {
    return places[operand].offset / real_bytes();
  }
  [[nodiscard]] Array download(size_t operand) const;
};

// A kernel of kernels/field. Its parameters are the buffers, the integers and the reals.
struct Step {
  const char* kernel;
  int64_t items;
  std::vector<Slot> buffers;
  Shape integers;
  std::vector<double> reals;
  int64_t terms = 1;  // For each item.
  int64_t window = 0;
  int64_t parts = 0;
  bool is_double = false;  // Even in a job of single precision.
};

// Positions on the device.
struct Points {
  Slot slot;
  Placement place;
};

// A map of vectors: the rows times a number.
std::vector<double> matrix_of(const std::array<Vector, 3>& rows, double factor);

class Script {
 public:
  // Once it needs more than `room` bytes, it only counts them, and cannot run.
  Script(Problem& problem, int64_t room) : problem_(problem), room_(room) {}

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int64_t bytes() const { return std::max(bytes_, peak_); }
  [[nodiscard]] bool fits() const { return bytes() <= room_; }
  [[nodiscard]] Slot operand(size_t index) const { return &problem_.buffers[index]; }

  Slot allocate(int64_t bytes);
  Slot upload(const void* data, int64_t bytes);
  template <class T>
  Slot upload(const std::vector<T>& values) {
    return upload(values.data(), std::ssize(values) * int64_t{sizeof(T)});
  }
  // In the job's precision.
  Slot upload_reals(std::span<const double> values);
  Slot upload_complex(std::span<const Complex> values) {
    return upload_reals({reinterpret_cast<const double*>(values.data()), 2 * values.size()});
  }
  // A counter of the pairs that a step skips.
  Slot add_tally();

  Action prepare(const Step& step);
  // The direct sum, on buffers in the order of a field's operands.
  Action prepare_direct(const std::shared_ptr<const FieldJob>& job,
                        const std::vector<Slot>& buffers, const std::vector<Placement>& places);
  // Convolves complex grids with the taps that `sampling` writes to its last buffer, which this
  // adds.
  Action prepare_convolution(const std::array<compute_convolve_axis, 3>& axes, Step sampling,
                             Slot from, Slot to);

  void then(Action action) { actions_.push_back(std::move(action)); }
  // Gives the weights of these sources, and then their dipoles after the map `turn`.
  Slot gather(const Indices& sources, const std::vector<double>& turn);
  // Gives the direct sum of the sources in `order`, as [target][component].
  Slot sum_directly(const Points& targets, const Points& sources, const Indices& order,
                    bool counts);
  // A step whose items add to these targets. Its first parameters are those of field_steps.cl's
  // OUTPUT_BUFFERS and OUTPUT_INTEGERS, which this adds.
  void add_to_targets(const Indices& targets, Step step) {
    on_targets(upload(targets), std::move(step));
  }
  void on_targets(Slot targets, Step step);

  // Runs the steps for the current weight vector. `share` of the progress is theirs, after `done`.
  void run(double done, double share);
  // The progress that its actions report.
  void reach(double done) { done_ = done; }
  [[nodiscard]] int64_t skipped() const { return skipped_.value_or(0); }

 private:
  Action action_of(const std::shared_ptr<const Job>& job, const std::vector<Slot>& buffers,
                   const std::vector<Placement>& places,
                   std::shared_ptr<Executable>* made = nullptr);

  Problem& problem_;
  int64_t room_;
  int64_t bytes_ = 0;
  int64_t peak_ = 0;
  std::vector<std::unique_ptr<Buffer>> owned_;
  std::deque<Buffer*> slots_;
  std::vector<Slot> tallies_;
  std::vector<Action> actions_;
  std::optional<int64_t> skipped_;

  double done_ = 0;
};

// At least what the backend takes beside a direct sum's arrays.
int64_t direct_scratch(const FieldJob& job);

}  // namespace libcompute::core::fast
