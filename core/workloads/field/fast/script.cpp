#include "workloads/field/fast/script.hpp"

#include "workloads/convolve/arithmetic.hpp"

namespace libcompute::core::fast {
namespace {

// Work that only a plugin sees.
class Described final : public Job {
 public:
  Described(int32_t workload, const void* work) : workload_(workload), work_(work) {}

  [[nodiscard]] int32_t workload() const override { return workload_; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t /*mode*/) const override {
    return {std::shared_ptr<void>(), work_};
  }
  void check_inputs(Inputs /*inputs*/) const override {}
  void reference(Inputs /*inputs*/, const Array& /*out*/, const Array* /*tally*/) const override {
    fail(COMPUTE_INTERNAL_ERROR, "a step of the fast sum has no reference");
  }

 private:
  int32_t workload_;
  const void* work_;
};

}  // namespace

std::vector<double> matrix_of(const std::array<Vector, 3>& rows, double factor) {
  std::vector<double> all;
  for (const Vector& row : rows) std::ranges::copy(row * factor, std::back_inserter(all));
  return all;
}

int64_t direct_scratch(const FieldJob& job) {
  const compute_field_work& work = job.work();
  const auto width = static_cast<int64_t>(
      job.has_derivatives() ? 4 : std::bit_ceil<uint64_t>(std::min<int64_t>(work.vectors, 8)));
  const auto sums = [&](int64_t span, int64_t most) {
    return std::min((work.targets + 16) * width * (work.sources / span + 16), most);
  };
  return element_bytes(job.outputs[0].dense.dtype) *
         (work.sources * (5 + width) + 3 * sums(work.segment, 1 << 22) + sums(work.block, 1 << 23));
}

Array Problem::download(size_t operand) const {
  Array values(places[operand].layout);
  buffers[operand]->read(places[operand].offset, values.data(), values.layout().bytes());
  return values;
}

Slot Script::allocate(int64_t bytes) {
  bytes_ += bytes;
  if (!fits()) return &slots_.emplace_back(nullptr);
  owned_.push_back(
      std::make_unique<Buffer>(problem_.device.shared_from_this(), std::max<int64_t>(bytes, 1)));
  return &slots_.emplace_back(owned_.back().get());
}

Slot Script::upload(const void* data, int64_t bytes) {
  const Slot slot = allocate(bytes);
  if (fits() && bytes > 0) (*slot)->write(0, data, bytes);
  return slot;
}

Slot Script::upload_reals(std::span<const double> values) {
  if (problem_.real_bytes() == 8) return upload(values.data(), 8 * std::ssize(values));
  return upload(std::vector<float>(values.begin(), values.end()));
}

Slot Script::add_tally() { return tallies_.emplace_back(allocate(8)); }

Action Script::action_of(const std::shared_ptr<const Job>& job, const std::vector<Slot>& buffers,
                         const std::vector<Placement>& places, std::shared_ptr<Executable>* made) {
  if (!fits()) return {};
  const std::shared_ptr<Executable> work =
      problem_.device.prepare(job, places, {.profile = problem_.settings.profile});
  if (made != nullptr) *made = work;
  return [this, work, buffers] {
    std::vector<Buffer*> now(buffers.size());
    std::ranges::transform(buffers, now.begin(), [](Slot slot) { return *slot; });
    const auto report = [](void* user, double /*done*/) {
      const auto& script = *static_cast<const Script*>(user);
      return script.problem_.progress.callback(script.problem_.progress.user, script.done_);
    };
    work->run(now, problem_.progress.callback != nullptr ? Progress{report, this} : Progress{});
  };
}

Action Script::prepare(const Step& step) {
  const compute_field_work& field = problem_.job.work();
  const compute_field_step work{.size = sizeof work,
                                .kernel = step.kernel,
                                .items = step.items,
                                .terms = step.terms,
                                .real_bytes = step.is_double ? 8 : problem_.real_bytes(),
                                .medium = field.medium,
                                .has_dipoles = field.has_dipoles,
                                .is_gradient = field.is_gradient,
                                .window = step.window,
                                .parts = step.parts,
                                .integer_count = std::ssize(step.integers),
                                .integers = step.integers.data(),
                                .real_count = std::ssize(step.reals),
                                .reals = step.reals.data()};
  return action_of(
      std::make_shared<Described>(COMPUTE_WORK_FIELD_STEP, &work), step.buffers,
      std::vector<Placement>(step.buffers.size(), {Layout::dense(COMPUTE_UINT8, {1})}));
}

Action Script::prepare_direct(const std::shared_ptr<const FieldJob>& job,
                              const std::vector<Slot>& buffers,
                              const std::vector<Placement>& places) {
  bytes_ += direct_scratch(*job);
  return action_of(job, buffers, places);
}

Action Script::prepare_convolution(const std::array<compute_convolve_axis, 3>& axes, Step sampling,
                                   Slot from, Slot to) {
  const std::array<ConvolveAxis, 3> posed{{{axes[0]}, {axes[1]}, {axes[2]}}};
  compute_convolve_work work =
      derive_route(1, posed, true, COMPUTE_METHOD_FFT, COMPUTE_MODE_REPRODUCIBLE).work();
  std::array<std::vector<double>, 3> roots;
  Shape extents;
  Shape outputs;
  int64_t cells = 1;
  int64_t tiles = 1;
  for (size_t n = 0; n < 3; ++n) {
    work.axes[n].roots = (roots[n] = roots_of_unity(work.axes[n].length)).data();
    extents.push_back(axes[n].extent);
    outputs.push_back(axes[n].outputs);
    cells *= work.axes[n].length + (n == 2 ? 16 : 0);
    tiles *= work.axes[n].tiles;
  }
  // The spectra of the kernel and of the tiles. The whole route has one array more.
  const int64_t cell_bytes = 2 * problem_.real_bytes();
  bytes_ += (1 << 18) + cells * cell_bytes * (work.route == COMPUTE_ROUTE_WHOLE ? 3 : 1 + tiles);
  peak_ = std::max(peak_, bytes_ + sampling.items * cell_bytes);
  if (!fits()) return {};
  Buffer taps(problem_.device.shared_from_this(), sampling.items * cell_bytes);
  Buffer* const place = &taps;
  sampling.buffers.push_back(&place);
  prepare(sampling)();
  // A plugin that cannot take them from the device gets them by way of the host.
  std::vector<std::byte> on_host(problem_.device.plugin().plan_replace == nullptr ? taps.bytes()
                                                                                  : 0);
  if (!on_host.empty()) {
    taps.read(0, on_host.data(), taps.bytes());
    work.kernel = on_host.data();
  }
  std::shared_ptr<Executable> made;
  Action action = action_of(
      std::make_shared<Described>(COMPUTE_WORK_CONVOLVE, &work), {from, to},
      {{Layout::dense(problem_.complex(), extents)}, {Layout::dense(problem_.complex(), outputs)}},
      &made);
  if (on_host.empty()) made->replace(taps, false);
  problem_.device.finish();
  return action;
}

Slot Script::gather(const Indices& sources, const std::vector<double>& turn) {
  const FieldJob& job = problem_.job;
  const size_t dipoles = job.inputs.size() - 1;
  const Slot strengths =
      allocate(std::ssize(sources) * (dipoles > 2 ? 8 : 2) * problem_.real_bytes());
  then(prepare({"gather_strengths",
                std::ssize(sources),
                {operand(2), operand(dipoles), problem_.vector, upload(sources), upload_reals(turn),
                 strengths},
                {problem_.offset(2), problem_.reals_of(2), problem_.offset(dipoles),
                 problem_.reals_of(dipoles), job.work().vectors, std::ssize(sources)}}));
  return strengths;
}

Slot Script::sum_directly(const Points& targets, const Points& sources, const Indices& order,
                          bool counts) {
  const Slot strengths = gather(order, matrix_of(Frame().axes, 1));
  std::vector<Placement> operands{
      targets.place, sources.place, {Layout::dense(problem_.complex(), {std::ssize(order)})}};
  std::vector<Slot> buffers{targets.slot, sources.slot, strengths};
  if (problem_.job.work().has_dipoles != 0) {
    operands.push_back(
        {Layout::dense(problem_.complex(), {std::ssize(order), 3}), operands[2].layout.bytes()});
    buffers.push_back(strengths);
  }
  std::vector<Argument> arguments;
  arguments.reserve(operands.size());
  for (const Placement& operand : operands) arguments.push_back({"", "", operand.layout});
  const std::shared_ptr<const FieldJob> job = problem_.job.direct_on(arguments);
  const Slot values = allocate(job->outputs[0].dense.bytes());
  operands.insert(operands.end(), {{job->outputs[0].dense}, {Layout::dense(COMPUTE_UINT64, {})}});
  buffers.insert(buffers.end(), {values, counts ? add_tally() : allocate(8)});
  then(prepare_direct(job, buffers, operands));
  return values;
}

void Script::on_targets(Slot targets, Step step) {
  step.buffers.insert(step.buffers.begin(),
                      {operand(problem_.out()), problem_.sizes, problem_.vector, targets});
  step.integers.insert(step.integers.begin(),
                       {problem_.offset(problem_.out()), problem_.job.work().vectors});
  then(prepare(step));
}

// The pairs skipped follow from the positions, so they are read after the first whole run.
void Script::run(double done, double share) {
  int64_t count = 0;
  if (!skipped_) {
    for (const Slot tally : tallies_) (*tally)->write(0, &count, sizeof count);
  }
  done_ = done;
  for (const Action& action : actions_) {
    action();
    done_ += share / static_cast<double>(actions_.size());
  }
  if (skipped_) return;
  int64_t sum = 0;
  for (const Slot tally : tallies_) {
    (*tally)->read(0, &count, sizeof count);
    sum += count;
  }
  skipped_ = sum;
}

}  // namespace libcompute::core::fast
