#include "workloads/field/tolerance/guard.hpp"

#include "base/double_double.hpp"
#include "workloads/field/fast_job.hpp"
#include "workloads/field/rounding_check.hpp"

namespace libcompute::core {
namespace fast {
namespace {

constexpr int64_t team_items = 128;  // The TEAM of field_sample.cl.
constexpr int64_t busy_teams = 512;  // Enough to keep a GPU busy.

class GuardedSum final : public Executable {
 public:
  GuardedSum(std::shared_ptr<const Job> job, const Problem& problem)
      : job_(std::move(job)),
        direct_(problem.device.prepare(problem.job.direct(), problem.places, problem.settings)),
        guard_(problem, problem.settings.memory_limit - direct_->scratch_bytes()) {}

  void run(std::span<Buffer* const> operands, Progress progress) override {
    direct_->run(operands, progress);
    guard_.run(operands);
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return direct_->scratch_bytes() + guard_.bytes();
  }

 private:
  std::shared_ptr<const Job> job_;
  std::unique_ptr<Executable> direct_;
  Guard guard_;
};

}  // namespace

Guard::Guard(const Problem& problem, int64_t room)
    : problem_{problem.job, problem.device, problem.settings, problem.places,
               std::vector<Buffer*>(problem.places.size())},
      targets_(problem.job.sampled_targets(0)) {
  if (problem_.device.info().has_float64 == 0 || !problem_.device.builds_opencl_c() ||
      problem_.job.outputs[0].dense.count() == 0 || problem_.job.work().sources == 0)
    return;
  script_.emplace(problem_, room);
  write_script();
  if (!script_->fits()) script_.reset();
}

void Guard::write_script() {
  const FieldJob& job = problem_.job;
  Script& script = *script_;
  const int64_t sources = job.work().sources;
  const int64_t vectors = job.work().vectors;
  const int64_t sums = std::ssize(targets_) * vectors;
  const int64_t terms = std::max(sources, job.work().targets / std::ssize(targets_));
  teams_ = std::clamp<int64_t>(terms / (2 * team_items), 1, divide_up(busy_teams, sums));
  compared_.resize(sums * teams_ * (2 * job.components() + 2));
  results_ = script.allocate(16 * std::ssize(compared_));
  const size_t dipoles = job.inputs.size() - 1;
  const int64_t position_bytes = element_bytes(job.inputs[0].dense.dtype);
  const Complex k = problem_.k();
  script.then(script.prepare(
      {.kernel = "sum_sample",
       .items = sums * teams_ * team_items,
       .buffers = {script.operand(0), script.operand(1), script.operand(2), script.operand(dipoles),
                   script.operand(problem_.out()), script.upload(targets_), results_},
       .integers = {problem_.places[0].offset / position_bytes,
                    problem_.places[1].offset / position_bytes, position_bytes, problem_.offset(2),
                    problem_.reals_of(2), problem_.offset(dipoles), problem_.reals_of(dipoles),
                    problem_.offset(problem_.out()), problem_.real_bytes(), vectors, sources,
                    job.work().targets, std::ssize(targets_), teams_},
       .reals = {k.real(), k.imag(), k.real() * one_over_pi.hi, -k.imag() * log2_e.hi},
       .terms = terms / (teams_ * team_items),
       .is_double = true}));
}

bool Guard::is_beyond_doubt() {
  const FieldJob& job = problem_.job;
  script_->run(0, 0);
  (*results_)->read(0, compared_.data(), 16 * std::ssize(compared_));
  const std::complex<double> factor = job.factor();
  const int64_t reals = 2 * job.components() + 2;
  const int64_t vectors = job.work().vectors;
  for (int64_t vector = 0; vector < vectors; ++vector) {
    SampledField field;
    for (int64_t index = 0; index < std::ssize(targets_); ++index) {
      const auto own =
          std::span(compared_).subspan((index * vectors + vector) * teams_ * reals, teams_ * reals);
      for (int64_t team = 1; team < teams_; ++team) {
        for (int64_t n = 0; n < reals; ++n) own[n].sum += own[team * reals + n].sum;
      }
      field.all += own[reals - 1].sum;
      // The sample has rounding errors too, and where all cancels they could hide the sum's.
      const long double doubt = 0x1p-49 * std::abs(factor) * own[reals - 2].sum;
      auto& target = field.targets.emplace_back();
      for (int64_t n = 0; n + 2 < reals; n += 2) {
        const std::complex<double> given(own[n].given, own[n + 1].given);
        const std::complex<double> right = factor * std::complex(own[n].sum, own[n + 1].sum);
        const long double miss = std::abs(given - right) + doubt;
        const long double size = std::abs(right);
        target.miss += miss * miss;
        target.size += size * size;
      }
      // The device's numbers may have overflowed where the host's would not.
      if (!std::isfinite(target.miss + field.all)) return false;
    }
    if (field.excess_error(job)) return false;
  }
  return true;
}

void Guard::run(std::span<Buffer* const> operands) {
  std::ranges::copy(operands, problem_.buffers.begin());
  if (script_ && is_beyond_doubt()) return;
  std::vector<Array> inputs;
  inputs.reserve(problem_.out());
  for (size_t n = 0; n < problem_.out(); ++n) inputs.push_back(problem_.download(n));
  problem_.job.audit_tolerance(inputs, problem_.download(problem_.out()));
}

}  // namespace fast

std::unique_ptr<Executable> GuardedFieldJob::compose(const std::shared_ptr<const Job>& self,
                                                     Device& device,
                                                     std::span<const Placement> operands,
                                                     const Settings& settings) const {
  return std::make_unique<fast::GuardedSum>(
      self, fast::Problem{*this, device, settings, {operands.begin(), operands.end()}});
}

}  // namespace libcompute::core
