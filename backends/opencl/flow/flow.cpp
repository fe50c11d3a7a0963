// The launches of flow.cl and flow_codes.cl, between the fill and the trace.
#include <cstring>

#include "opencl/fill/fill.hpp"
#include "opencl/flow/trace.hpp"
#include "opencl/grid/relax.hpp"

namespace libcompute::opencl {
namespace {

// The table that `decode` takes.
std::array<uint64_t, 11> code_bits(const compute_flow_work& work, compute_dtype dtype) {
  const auto bits_of = [&](double code) -> uint64_t {
    if (dtype == COMPUTE_FLOAT32) return std::bit_cast<uint32_t>(static_cast<float>(code));
    if (dtype == COMPUTE_FLOAT64) return std::bit_cast<uint64_t>(code);
    return dtype == COMPUTE_INT8 && code > INT8_MAX ? 0 : static_cast<int64_t>(code);
  };
  std::array<uint64_t, 11> bits{};
  std::ranges::transform(work.codes, bits.begin(), bits_of);
  bits[9] = bits_of(255);
  bits[10] = bits_of(-0.0);
  return bits;
}

class Flow final : public Work {
 public:
  explicit Flow(Planner& planner)
      : work_(planner.descriptor<compute_flow_work>()),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1 + work_.has_weights)),
        fill_(planner, {sizeof(compute_fill_work), work_.grid, 8, work_.holes, work_.outlets},
              work_.source == COMPUTE_FLOW_OF_HEIGHTS),
        ways_(planner.scratch(fill_.cells)) {
    const compute_dtype dtype = planner.operand(0).dtype;
    const bool decodes = work_.source == COMPUTE_FLOW_OF_DIRECTIONS;
    if (decodes || work_.result != COMPUTE_FLOW_DIRECTIONS) trace_.emplace(planner, work_);
    Program program = terrain_program(planner, work_.grid, {"ways", "flow_codes"});
    if (decodes) {
      decode_ = planner.build_linear(program, "decode");
      encode_ = planner.build_linear(program, "encode");
      table_ = planner.upload(code_bits(work_, dtype).data(), sizeof(code_bits(work_, dtype)));
      return;
    }
    program.files.emplace_back("flow");
    program.is_double = element_bytes(dtype) == 8;
    const bool relaxes = Relax::uses_kernels(planner, false);
    for (const auto& [kernel, name] : {std::pair(&steepest_, "steepest"),
                                       {&seed_shores_, "seed_shores"},
                                       {&cross_flats_, "cross_flats"},
                                       {&encode_, "encode"}})
      *kernel = Relax::build(planner, program, relaxes, name);
    const std::span runs(work_.runs, 3 * work_.grid.rows);
    table_ = program.is_double ? planner.upload(runs.data(), 8 * std::ssize(runs))
                               : planner.upload(std::vector<float>(runs.begin(), runs.end()).data(),
                                                4 * std::ssize(runs));
    if (work_.source == COMPUTE_FLOW_OF_SLOPES) return;
    filled_ = planner.scratch(fill_.cells * element_bytes(dtype));
    relax_.emplace(planner, relaxes ? std::optional(program) : std::nullopt, work_.grid, 2,
                   sizeof(uint32_t), true);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Runner quiet(runner.queue());
    if (trace_) trace_->begin(runner.queue());
    if (work_.source == COMPUTE_FLOW_OF_DIRECTIONS) {
      fill_.over_grid(quiet, decode_, operands[0], grid_offset_, table_, ways_, trace_->faults);
    } else if (work_.source == COMPUTE_FLOW_OF_SLOPES) {
      fill_.over_grid(quiet, steepest_, operands[0], grid_offset_, fill_.marks, fill_.rule, table_,
                      ways_);
    } else {
      route(operands[0], operands.back(), runner.part(0, trace_ ? 2 : 1));
    }
    if (trace_) trace_->run(ways_, operands, relax_ ? runner.part(1, 2) : runner);
    if (work_.result == COMPUTE_FLOW_DIRECTIONS)
      quiet.in_pieces(encode_, fill_.cells, fill_.most, ways_, std::bit_cast<uint64_t>(work_.codes),
                      operands[1], out_offset_);
    runner.reached(1, 1);
  }

 private:
  void route(cl_mem grid, cl_mem unreached, const Runner& runner) {
    const Runner quiet(runner.queue());
    fill_.mark_outlets(grid, runner.part(0, 4));
    fill_.fill(grid, {filled_.get(), 0, unreached}, runner.part(1, 4));
    fill_.over_grid(quiet, steepest_, filled_.get(), 0, fill_.marks, fill_.rule, table_, ways_);
    fill_.over_grid(quiet, seed_shores_, filled_.get(), 0, ways_, relax_->levels);
    if (!relax_->run_kernels(runner.part(2, 4)))
      relax_->finish_on_host<uint32_t>(runner.part(2, 4), Counting<uint32_t, 1>());
    fill_.over_grid(quiet, cross_flats_, filled_.get(), 0, relax_->levels, ways_);
  }

  compute_flow_work work_;
  int64_t grid_offset_, out_offset_;
  Fill fill_;
  Memory ways_, filled_;
  Memory table_;  // The codes, or the runs.
  LinearKernel decode_, encode_, steepest_, seed_shores_, cross_flats_;
  std::optional<Relax> relax_;
  std::optional<Trace> trace_;
};

}  // namespace

std::unique_ptr<Work> plan_flow(Planner& planner) { return std::make_unique<Flow>(planner); }

}  // namespace libcompute::opencl
