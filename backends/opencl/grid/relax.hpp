// The rounds of relax.cl. Each takes a path across a tile or two, so one that winds through the
// whole grid would need too many. The host's flood then finishes the work. On a CPU it does all of
// it.
#pragma once

#include "base/flood.hpp"
#include "opencl/work.hpp"

namespace libcompute::opencl {

class Relax {
 public:
  // Whether kernels do any of the work. `in_double` is for a step that needs float64.
  static bool uses_kernels(const Planner& planner, bool in_double);

  // A kernel of the rule's own, from the same program as those of relax.cl, if they are used.
  static LinearKernel build(const Planner& planner, Program rule, bool with_relax,
                            const char* name);

  // `rule` is a program that defines what relax.cl needs, if kernels are used.
  Relax(Planner& planner, std::optional<Program> rule, const compute_grid& grid, int64_t planes,
        int64_t level_bytes, bool diagonals);

  // The arguments are the rule's. Says whether that was all.
  template <class... Arguments>
  bool run_kernels(const Runner& runner, const Arguments&... arguments) {
    return relax_ && run_rounds(runner, [&](uint32_t colour, uint32_t round) {
             runner.launch(relax_->kernel, relax_->group, groups_, 1, levels, rows_, columns_,
                           int32_t{diagonals_}, colour, round, room_, counts_, rings_, waiting_,
                           arguments...);
           });
  }

  template <class Level, class Rule>
  void finish_on_host(const Runner& runner, const Rule& rule) const {
    std::vector<Level> plane(int64_t{rows_} * columns_);
    const auto bytes = static_cast<int64_t>(plane.size() * sizeof(Level));
    for (int64_t n = 0; n < planes_; ++n) {
      runner.queue().read(levels, n * bytes, plane.data(), bytes);
      Flood(std::span(plane), columns_, diagonals_, rule).run(rows_, [] {});
      runner.queue().write(levels, n * bytes, plane.data(), bytes);
      runner.reached(n + 1, planes_);
    }
  }

  Memory levels;

 private:
  bool run_rounds(const Runner& runner,
                  const std::function<void(uint32_t colour, uint32_t round)>& launch);

  uint32_t rows_, columns_, down_, across_, room_;
  int64_t planes_;
  bool diagonals_;
  int64_t groups_;
  std::optional<LinearKernel> relax_, wake_all_;
  Memory counts_, rings_, waiting_;
};

}  // namespace libcompute::opencl
