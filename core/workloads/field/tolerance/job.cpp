// Runs a fast sum: keeps it while the positions stay, and checks each result on a sample.
#include <numeric>

#include "engine/host_call.hpp"
#include "engine/split_call.hpp"
#include "workloads/field/fast/stages.hpp"
#include "workloads/field/fast_job.hpp"
#include "workloads/field/tolerance/check.hpp"
#include "workloads/field/tolerance/guard.hpp"

namespace libcompute::core {
namespace fast {
namespace {

// What each attempt aims at, as a share of the tolerance. The direct sum comes after them.
constexpr std::array aims{1.0, 1.0 / 30};
// The sample's error must leave this much room for the other targets'.
constexpr double margin = 2;

class FastSum final : public Executable {
 public:
  FastSum(std::shared_ptr<const Job> job, Problem problem)
      : job_(std::move(job)), problem_(std::move(problem)) {
    problem_.buffers.resize(problem_.places.size());
  }

  // Each run starts from the first attempt, so that its bits do not depend on earlier runs.
  void run(std::span<Buffer* const> operands, Progress progress) override {
    std::ranges::copy(operands, problem_.buffers.begin());
    problem_.progress = progress;
    if (!geometry_ || has_moved()) take_geometry();
    for (size_t n = 0; n < aims.size() && geometry_->is_finite; ++n) {
      Script* const script = attempt(n);
      if (script == nullptr) break;
      const double error = run_checked(*script, 0.4 * static_cast<double>(n), 0.4);
      if (is_within_tolerance(error)) {
        const std::array tally{script->skipped(), std::bit_cast<int64_t>(error)};
        operands.back()->write(0, tally.data(), sizeof tally);
        if (progress.callback != nullptr && progress.callback(progress.user, 1) != 0)
          fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
        return;
      }
    }
    const std::array<int64_t, 2> tally{};
    operands.back()->write(0, tally.data(), sizeof tally);
    if (!geometry_->direct) {
      geometry_->direct =
          geometry_->common.prepare_direct(problem_.job.direct(), slots(), problem_.places);
      require_room(0);
    }
    if (!geometry_->guard) {
      geometry_->guard =
          std::make_unique<Guard>(problem_, problem_.settings.memory_limit - scratch_bytes());
    }
    geometry_->direct();
    geometry_->guard->run(operands);
    if (progress.callback != nullptr) progress.callback(progress.user, 1);
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    if (!geometry_) return 0;
    int64_t bytes = geometry_->common.bytes() + (geometry_->check ? geometry_->check->bytes() : 0);
    for (const auto& script : geometry_->attempts) bytes += script ? script->bytes() : 0;
    return bytes + (geometry_->guard ? geometry_->guard->bytes() : 0);
  }

 private:
  // All that depends on the positions.
  struct Geometry {
    explicit Geometry(Problem& problem) : common(problem, problem.settings.memory_limit) {}

    std::array<Array, 2> points;  // The targets and the sources, in float64.
    bool is_finite = true;
    Script common;
    std::array<Action, 2> compare;
    Action clear, clear_sizes, direct;
    Slot has_moved = nullptr;
    std::unique_ptr<Check> check;
    std::unique_ptr<Guard> guard;                   // Of the direct sum.
    std::vector<std::unique_ptr<Script>> attempts;  // Null where the direct sum is cheaper.
  };

  [[nodiscard]] std::vector<Slot> slots() const {
    std::vector<Slot> all;
    for (Buffer* const& buffer : problem_.buffers) all.push_back(&buffer);
    return all;
  }

  [[nodiscard]] Cloud cloud(size_t operand) const {
    const Array& points = geometry_->points[operand];
    Cloud all{reinterpret_cast<const Vector*>(points.data()), Indices(points.count() / 3)};
    std::iota(all.indices.begin(), all.indices.end(), 0);
    return all;
  }

  [[nodiscard]] bool has_moved() const {
    for (const Action& compare : geometry_->compare) compare();
    uint32_t flag = 0;
    (*geometry_->has_moved)->read(0, &flag, sizeof flag);
    return flag != 0;
  }

  void take_geometry() {
    geometry_ = nullptr;
    auto made = std::make_unique<Geometry>(problem_);
    Script& script = made->common;
    made->has_moved = script.upload(Indices{0});
    for (size_t n = 0; n < 2; ++n) {
      const Placement& place = problem_.places[n];
      const Array given = problem_.download(n);
      made->is_finite &= !first_non_finite(given);
      made->points[n] = given.as(COMPUTE_FLOAT64);
      made->compare[n] = script.prepare(
          {"find_changes",
           place.layout.bytes() / 4,
           {script.operand(n), script.upload(given.data(), place.layout.bytes()), made->has_moved},
           {place.offset / 4}});
    }
    const size_t out = problem_.out();
    const int64_t targets = problem_.job.work().targets;
    problem_.vector = script.upload(std::vector<int64_t>{0});
    problem_.sizes = script.allocate(targets * problem_.real_bytes());
    made->clear = script.prepare({"clear_values",
                                  2 * problem_.places[out].layout.count(),
                                  {script.operand(out)},
                                  {problem_.offset(out)}});
    made->clear_sizes = script.prepare({"clear_values", targets, {problem_.sizes}, {0}});
    geometry_ = std::move(made);
  }

  // Fails unless the limit leaves `more` bytes.
  void require_room(int64_t more) {
    const int64_t limit = problem_.settings.memory_limit;
    const int64_t needed = scratch_bytes() + more;
    if (needed <= limit) return;
    geometry_ = nullptr;
    const int64_t arrays = array_bytes(*job_);
    fail(COMPUTE_OUT_OF_MEMORY,
         "the memory is too small for the field with a tolerance, which cannot go in pieces as it "
         "can without one; the least that works is {} bytes",
         needed + arrays);
  }

  Script* attempt(size_t n) {
    auto& attempts = geometry_->attempts;
    if (n < attempts.size()) return attempts[n].get();
    auto script =
        std::make_unique<Script>(problem_, problem_.settings.memory_limit - scratch_bytes());
    if (!write_fast_sum(*script, aims[n] * problem_.job.options().tolerance, cloud(0), cloud(1)))
      script = nullptr;
    if (script && !geometry_->check) {
      geometry_->check = std::make_unique<Check>(
          problem_, problem_.settings.memory_limit - scratch_bytes() - script->bytes(), cloud(0),
          cloud(1));
    }
    if (script) require_room(script->bytes());
    return attempts.emplace_back(std::move(script)).get();
  }

  // Gives the largest error of any weight vector's field. It stops at one that is too large.
  double run_checked(Script& script, double done, double share) {
    const int64_t vectors = problem_.job.work().vectors;
    const double each = share / static_cast<double>(vectors);
    geometry_->common.reach(done);
    geometry_->clear();
    double worst = 0;
    for (int64_t vector = 0; vector < vectors && is_within_tolerance(worst); ++vector) {
      if (vectors > 1) (*problem_.vector)->write(0, &vector, sizeof vector);
      geometry_->clear_sizes();
      script.run(done, each);
      done += each;
      geometry_->common.reach(done);
      worst = std::max(worst, geometry_->check->error(done));
    }
    return worst;
  }

  [[nodiscard]] bool is_within_tolerance(double error) const {
    return margin * error <= problem_.job.options().tolerance;
  }

  std::shared_ptr<const Job> job_;
  Problem problem_;
  std::unique_ptr<Geometry> geometry_;
};

}  // namespace
}  // namespace fast

std::unique_ptr<Executable> FastFieldJob::compose(const std::shared_ptr<const Job>& self,
                                                  Device& device,
                                                  std::span<const Placement> operands,
                                                  const Settings& settings) const {
  return std::make_unique<fast::FastSum>(
      self, fast::Problem{*this, device, settings, {operands.begin(), operands.end()}});
}

std::optional<Layout> FastFieldJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {2});
}

// A part of the targets would get another grid, so the direct sum stands in for it.
std::optional<Sample> FastFieldJob::sample(Inputs arrays, int64_t effort) const {
  std::optional<Sample> part = FieldJob::sample(arrays, effort);
  if (part) part->relative_error = 2 * options().tolerance;
  return part;
}

Tolerance FastFieldJob::tolerance(Inputs arrays) const {
  const Array exact(Layout::dense(COMPUTE_COMPLEX128, outputs[0].dense.shape));
  reference(arrays, exact, nullptr);
  return Tolerance::relative_to(exact, options().tolerance);
}

// A looser tolerance does not promise each target three digits.
void FastFieldJob::audit(Inputs arrays, const Array& out, double share) const {
  if (options().tolerance <= 1e-5) FieldJob::audit(arrays, out, share);
}

void FastFieldJob::run_in_pieces(SplitCall& call) const {
  std::vector<Cut> cuts;
  for (const int64_t extent : outputs[0].dense.shape) cuts.push_back({extent});
  const std::shared_ptr<const Job> self(std::shared_ptr<void>(), this);
  // Only the positions tell how much it needs. With no room beside them, it fails and says that.
  if (const int64_t arrays = array_bytes(*this);
      call.memory() < arrays && !call.devices()[0]->is_reference())
    execute(call.devices()[0], self, {.memory_limit = arrays}, host_inputs(*this),
            Array(outputs[0].dense));
  call.run(cuts, [&](const Box& box) { return Piece{self, Shape(box.begin.size())}; });
}

}  // namespace libcompute::core
