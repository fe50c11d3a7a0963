// The launches of fill_epsilon.cl.
#include "opencl/fill/fill.hpp"
#include "opencl/grid/relax.hpp"

namespace libcompute::opencl {
namespace {

template <class Real>
class SlopingFill final : public Work {
 public:
  explicit SlopingFill(Planner& planner)
      : work_(planner.descriptor<compute_fill_work>()),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        fill_(planner, work_, false),
        relax_(planner, relaxes(planner) ? std::optional(program(planner)) : std::nullopt,
               work_.grid, 1, sizeof(Real), work_.neighbours == 8) {
    seed_ = Relax::build(planner, program(planner), relaxes(planner), "seed_outlets");
    raise_ = Relax::build(planner, program(planner), relaxes(planner), "raise_ground");
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Runner quiet(runner.queue());
    fill_.mark_outlets(operands[0], runner.part(0, 8));
    fill_.over_grid(quiet, seed_, operands[0], grid_offset_, fill_.marks, fill_.rule,
                    relax_.levels);
    const auto epsilon = static_cast<Real>(work_.epsilon);
    if (!relax_.run_kernels(runner.part(1, 2), operands[0], grid_offset_, work_.grid.nodata_bits,
                            uint64_t{std::bit_cast<Level>(epsilon)})) {
      std::vector<Level> ground(fill_.cells);
      runner.queue().read(Memory(nullptr, operands[0]), grid_offset_ * sizeof(Real), ground.data(),
                          fill_.cells * sizeof(Real));
      for (Level& cell : ground) cell = Sloping<Real>::key_of(std::bit_cast<Real>(cell));
      const auto nodata = std::bit_cast<Real>(static_cast<Level>(work_.grid.nodata_bits));
      relax_.finish_on_host<Level>(
          runner.part(6, 8),
          Sloping<Real>{epsilon, work_.grid.has_nodata != 0 ? std::optional(nodata) : std::nullopt,
                        ground.data()});
    }
    constexpr uint64_t none = 0;
    runner.queue().write(Memory(nullptr, operands[2]), 0, &none, sizeof none);
    quiet.in_pieces(raise_, fill_.cells, fill_.most, operands[0], grid_offset_, relax_.levels,
                    operands[1], out_offset_, operands[2]);
    runner.reached(1, 1);
  }

 private:
  using Level = typename Sloping<Real>::Level;

  static bool relaxes(const Planner& planner) {
    return Relax::uses_kernels(planner, sizeof(Real) == 8);
  }

  [[nodiscard]] Program program(const Planner& planner) const {
    Program own = terrain_program(planner, work_.grid, {"fill_epsilon"});
    own.defines.emplace_back("RELAXES", relaxes(planner));
    own.is_double = relaxes(planner) && sizeof(Real) == 8;
    return own;
  }

  compute_fill_work work_;
  int64_t grid_offset_, out_offset_;
  Fill fill_;
  Relax relax_;
  LinearKernel seed_, raise_;
};

}  // namespace

std::unique_ptr<Work> plan_sloping_fill(Planner& planner) {
  if (is_double(planner.operand(0).dtype)) return std::make_unique<SlopingFill<double>>(planner);
  return std::make_unique<SlopingFill<float>>(planner);
}

}  // namespace libcompute::opencl
