// The C functions for the self-test, the seeded cases and comparison.
#include "api/boundary.hpp"
#include "compare/comparison.hpp"
#include "selftest/check.hpp"
#include "selftest/guarded.hpp"

using namespace libcompute;
using namespace libcompute::core;

namespace {

std::string input_digest(const Job& job) {
  std::string digests;
  for (const Array& input : host_inputs(job)) digests += digest(input);
  return digest({Layout::dense(COMPUTE_UINT8, {std::ssize(digests)}),
                 reinterpret_cast<std::byte*>(digests.data())});
}

compute_comparison compare_with_case(const Case& seeded, const Argument& a, const Argument& b,
                                     const Comparison& comparison,
                                     std::optional<Tolerance> tolerance) {
  const auto job = job_of(seeded);
  job->bind_output(a);
  job->bind_output(b);
  const std::vector<Array> inputs = host_inputs(*job);
  compute_comparison result =
      comparison.judge(tolerance ? *tolerance : job->tolerance(inputs).doubled());
  const Array exact(job->outputs[0].dense);
  job->reference(inputs, exact, nullptr);
  result.error_of_a = compare(a.host().as(exact.layout()), exact, {}).relative_error;
  result.error_of_b = compare(b.host().as(exact.layout()), exact, {}).relative_error;
  return result;
}

}  // namespace

compute_status compute_selftest(compute_device* device, const compute_selftest_options* given) {
  return guarded([&] {
    const compute_selftest_options options = read_sized(given, "options");
    require_in_enum(options.level, COMPUTE_LEVEL_FULL, "options->level");
    if (options.first < 0) reject("options->first is {}", options.first);
    run_selftest(only_device(device), options);
  });
}

compute_status compute_case_count(int64_t* count) {
  return guarded([&] { required(count, "count") = std::ssize(all_cases()); });
}

compute_status compute_case_describe(int64_t index, compute_case_info* info) {
  return guarded([&] {
    const Case& seeded = entry_of(all_cases(), index);
    const auto job = job_of(seeded);
    compute_case_info own{.has_library_mode = seeded.also_in_library_mode ? 1 : 0,
                          .out = job->outputs[0].dense.dense_to_c()};
    set_text(own.name, seeded.name);
    set_text(own.input_digest, input_digest(*job));
    write_sized(own, info, "info");
  });
}

compute_status compute_case_run(const compute_call* given, const char* name,
                                const compute_array* out) {
  return guarded([&] {
    const compute_call call = read_sized(given, "call");
    const auto job = job_of(case_named(&required(name, "name")));
    job->bind_output(read_array(out, "out"));
    const Settings asked = settings_of(call);
    const Settings settings{.mode = asked.mode, .profile = asked.profile};
    copy(GuardedRun(only_device(devices_of(call)), job, settings).run(),
         job->outputs[0].given.host());
  });
}

compute_status compute_compare(const compute_compare_options* given, const compute_array* first,
                               const compute_array* second, compute_comparison* result) {
  return guarded([&] {
    const compute_compare_options options = read_sized(given, "options");
    require_in_enum(options.accept, COMPUTE_ACCEPT_BOUND, "options->accept");
    if (!(options.rtol >= 0 && options.atol >= 0 && options.ulps >= 0)) {
      reject("rtol, atol and ulps must each be 0 or more");
    }
    const Argument a = read_array(first, "a");
    const Argument b = read_array(second, "b");
    if (a.layout.shape != b.layout.shape) {
      b.reject_shape(fmt::format("{} has shape {}", a.title(), shape_text(a.layout.shape)));
    }
    // A case's bounds are in the order of its own output.
    const Case* seeded = options.case_name != nullptr ? &case_named(options.case_name) : nullptr;
    const Order order =
        seeded != nullptr ? job_of(*seeded)->outputs[0].dense.order() : a.layout.order();
    const Comparison comparison(a.host().as(Layout::dense(a.layout.dtype, a.layout.shape, order)),
                                b.host());

    std::optional<Tolerance> tolerance;
    if (options.accept == COMPUTE_ACCEPT_SAME_BITS) tolerance.emplace();
    if (options.accept == COMPUTE_ACCEPT_TOLERANCE) {
      tolerance = comparison.tolerance(options.rtol, options.atol, options.ulps);
    }
    if (!tolerance && seeded == nullptr) reject("COMPUTE_ACCEPT_BOUND needs options->case_name");
    std::optional<Argument> map;
    if (options.differences != nullptr)
      map = read_array(options.differences, "options->differences");
    if (map && (map->layout.dtype != COMPUTE_FLOAT64 || map->layout.shape != a.layout.shape)) {
      map->reject_shape("it must be float64, with the shape of a");
    }
    write_sized(seeded != nullptr ? compare_with_case(*seeded, a, b, comparison, tolerance)
                                  : comparison.judge(*tolerance),
                result, "comparison");
    // Last, since it may overlap a or b.
    if (map) copy(comparison.distances(), map->host());
  });
}
