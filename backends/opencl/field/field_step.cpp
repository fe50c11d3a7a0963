// One kernel of a fast sum, whose tables and order the core has fixed.
#include <bit>

#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

class FieldStep final : public Work {
 public:
  explicit FieldStep(Planner& planner) {
    const auto& step = planner.descriptor<compute_field_step>();
    const bool is_double = step.real_bytes == 8;
    const bool spreads = std::string_view(step.kernel).starts_with("spread");
    Program program{{"pair", "elementary", "field_pairs", "field_steps"},
                    {{"DIPOLES", step.has_dipoles},
                     {"GRADIENT", spreads ? 0 : step.is_gradient},
                     {"LANES", spreads ? 4 : 1}},
                    is_double};
    if (step.window > 0) {
      program.files.emplace_back(spreads ? "field_spread" : "field_collect");
      program.defines.insert(program.defines.end(),
                             {{"WINDOW", step.window},
                              {"PARTS", std::max<int64_t>(step.parts, 1)},
                              {"MEDIUM", step.parts > 0 && step.medium == COMPUTE_MEDIUM_DAMPED}});
    }
    if (std::string_view(step.kernel).ends_with("sample"))
      program.files.emplace_back("field_sample");
    kernel_ = planner.build_linear(
        program, step.kernel,
        static_cast<int64_t>(std::bit_floor<uint64_t>(planner.group_size(128))));
    items_ = step.items;
    // Enough to keep a GPU busy, however long each item takes.
    per_launch_ =
        std::max(planner.launch_cells() * (is_double ? 4 : 16) / std::max<int64_t>(step.terms, 16),
                 int64_t{1024} * planner.queue().hardware().info.compute_units);
    integers_.assign(step.integers, step.integers + step.integer_count);
    for (const double value : std::span(step.reals, step.real_count))
      reals_.push_back({value, is_double});
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    int index = 2;
    for (cl_mem buffer : operands) kernel_.kernel.set(index++, buffer);
    for (const int64_t value : integers_) kernel_.kernel.set(index++, value);
    for (const Real& value : reals_) kernel_.kernel.set(index++, value);
    runner.in_pieces(kernel_, items_, per_launch_);
  }

 private:
  LinearKernel kernel_;
  int64_t items_ = 0;
  int64_t per_launch_ = 0;
  std::vector<int64_t> integers_;
  std::vector<Real> reals_;
};

}  // namespace

std::unique_ptr<Work> plan_field_step(Planner& planner) {
  return std::make_unique<FieldStep>(planner);
}

}  // namespace libcompute::opencl
