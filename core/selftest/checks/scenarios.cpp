// Five reported cases of silently wrong GPU results, each done as its author meant it.
#include <array>

#include "base/random.hpp"
#include "engine/plan.hpp"
#include "job/request.hpp"
#include "kernel_sources.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

std::shared_ptr<const Job> job_with(const char* workload, const Values& values) {
  return Request(workload_named(workload), values).job(COMPUTE_PRECISION_OF_INPUT);
}

// Runs one plan five times over, and judges the result once all passes agree.
Finding repeat(const Subject& subject, const char* name, const std::shared_ptr<const Job>& job,
               int32_t mode = COMPUTE_MODE_REPRODUCIBLE) {
  Finding finding = judge(subject, name, job, mode, run_repeatedly(subject, job, mode, 5));
  finding.detail += ", five passes alike";
  return finding;
}

// The field of 50 atoms on a 100x100 screen, added up atom by atom with no sync between passes.
Finding field_accumulate(const Subject& subject) {
  constexpr int64_t atoms = 50;
  constexpr int64_t side = 100;
  Random random(1);
  const Array screen(Layout::dense(COMPUTE_FLOAT32, {side, side, 3}));
  for (int64_t i = 0; i < side * side; ++i) {
    const std::array<int64_t, 3> point{i / side - side / 2, i % side - side / 2, 200};
    std::copy(point.begin(), point.end(), &screen.values<float>()[3 * i]);
  }
  const Array sources = random.array(COMPUTE_FLOAT32, {atoms, 3}, -5, 5);
  const Array weights = random.array(COMPUTE_COMPLEX64, {atoms}, -1, 1);
  const auto job_for = [&](int64_t count) {
    return job_with("field",
                    {{"targets", screen},
                     {"k", 1},
                     {"sources", Array(Layout::dense(sources.dtype(), {count, 3}), sources.data())},
                     {"weights", Array(Layout::dense(weights.dtype(), {count}), weights.data())}});
  };

  const auto& device = subject.device;
  const auto upload = [&](const Array& array) {
    auto buffer = std::make_unique<Buffer>(device, array.layout().bytes());
    buffer->write(0, array.data(), array.layout().bytes());
    return buffer;
  };
  const auto whole = job_for(atoms);
  const Layout& field = whole->outputs[0].dense;
  const auto screen_buffer = upload(screen);
  const auto source_buffer = upload(sources);
  const auto weight_buffer = upload(weights);
  Buffer source(device, sources.layout().strides[0]);
  Buffer weight(device, weights.layout().strides[0]);
  Buffer term(device, field.bytes());
  Plan plan(device, job_for(1), subject.settings);
  SourceKernel accumulate(device, kernel_source("probe_accumulate"), "accumulate");

  const auto add_up = [&](bool sync) {
    Array total(field);
    std::fill_n(total.data(), field.bytes(), std::byte{0});
    const auto total_buffer = upload(total);
    for (int64_t atom = 0; atom < atoms; ++atom) {
      source_buffer->copy_to(atom * source.bytes(), source, 0, source.bytes());
      weight_buffer->copy_to(atom * weight.bytes(), weight, 0, weight.bytes());
      plan.run(std::array{screen_buffer.get(), &source, &weight, &term});
      accumulate.launch({side * side}, {16}, {{total_buffer.get()}, {&term}});
      if (sync) device->finish();
    }
    total_buffer->read(0, total.data(), field.bytes());
    return total;
  };
  const Array total = add_up(false);
  require_agreement(total, add_up(true), {}, "Without a sync on each pass, against with one");
  const std::vector<Array> inputs = host_inputs(*whole);
  const Array expected(field);
  whole->reference(inputs, expected, nullptr);
  require_agreement(total, expected, whole->tolerance(inputs), "Atom by atom");
  Finding finding = repeat(subject, "field-accumulate", whole);
  finding.detail += ", also atom by atom";
  return finding;
}

// One step of Planchon-Darboux filling.
Finding neighbour_min(const Subject& subject) {
  const Array grid = Random(1).array(COMPUTE_FLOAT32, {980, 1660}, 0, 3000);
  return repeat(subject, "neighbour-min", job_with("stencil", {{"grid", grid}}));
}

// 1,500 truss matrices: a count that no group size divides.
Finding scale_tail(const Subject& subject) {
  Random random(1);
  const Array c = random.array(COMPUTE_FLOAT32, {4, 4, 1500}, -1, 1, Order::fortran);
  const Array ea = random.array(COMPUTE_FLOAT32, {1500}, 1e7, 1e9);
  const Array le = random.array(COMPUTE_FLOAT32, {1500}, 0.5, 8);
  return repeat(subject, "scale-tail",
                job_with("scale", {{"blocks", c}, {"by", ea}, {"over", le}}));
}

}  // namespace

// A 1024x1024 dose grid through the same transforms five times.
Finding check_convolve_repeat(const Subject& subject, int32_t mode) {
  const Values values{{"grid", Random(1).array(COMPUTE_FLOAT32, {1024, 1024}, 0, 2)},
                      {"kernel", Random(2).array(COMPUTE_FLOAT32, {65, 65}, 0, 1)},
                      {"shape", "circular"}};
  return repeat(subject, "convolve-repeat", job_with("convolve", values), mode);
}

std::vector<Check> scenario_checks() {
  return {{"field-accumulate", field_accumulate},
          {"runtime-loop-bound", [](const Subject& s) { return check_private_structs(s, ""); }},
          {"neighbour-min", neighbour_min},
          {"scale-tail", scale_tail},
          {"convolve-repeat",
           [](const Subject& s) { return check_convolve_repeat(s, COMPUTE_MODE_REPRODUCIBLE); }}};
}

}  // namespace libcompute::core
