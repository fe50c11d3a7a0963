#include "check/detectors/values.hpp"

#include <fmt/format.h>

#include "check/detectors/rounding.hpp"
#include "check/launch/elements.hpp"
#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/numbers.hpp"
#include "formats/dataset.hpp"

namespace computectl::check {
namespace {

Marks non_finite_elements(const Array& array) {
  return visit_cells(array, [&]<class T>(std::span<T> values) {
    return Marks(array, [&](int64_t at) {
      return !std::isfinite(std::real(values[at])) || !std::isfinite(std::imag(values[at]));
    });
  });
}

// Whether the kernel names each kind of non-finite value that the array has.
bool names_them(const Traits& traits, const Array& array) {
  return std::ranges::none_of(magnitudes(array), [&](double size) {
    return std::isnan(size) ? !traits.names_nan : std::isinf(size) && !traits.names_infinity;
  });
}

bool holds_floats(const Argument& argument) {
  return !argument.record && !is_integer(argument.array.dtype());
}

// Whether some other values of the random inputs make some of the marked elements finite.
bool comes_from_random_inputs(Supervisor& supervisor, size_t output, const Marks& marks) {
  std::vector<Variation> variations;
  for (size_t index = 0; const Argument& argument : supervisor.launch.arguments) {
    if (argument.random && !is_integer(argument.array.dtype()))
      variations.push_back({Change::magnified, index});
    ++index;
  }
  if (!variations.empty())
    variations.insert(variations.begin(), {{Change::reversed}, {Change::negated}});
  return std::ranges::any_of(variations, [&](Variation variation) {
    try {
      const Array other = supervisor.run(supervisor.name(), {}, variation)[output];
      const Marks still = non_finite_elements(other);
      return Marks(other, [&](int64_t at) { return marks.has(at) && !still.has(at); }).count() > 0;
    } catch (const libcompute::Error&) {
      return false;
    }
  });
}

}  // namespace

Expectation read_expectation(const std::string& spec, const Launch& launch) {
  const size_t equals = spec.find('=');
  const std::string key = spec.substr(0, equals);
  const auto named = std::ranges::find(launch.arguments, key, &Argument::name);
  const int64_t index = parse_integer(key).value_or(named - launch.arguments.begin());
  if (equals == std::string::npos || index < 0 || index >= std::ssize(launch.arguments)) {
    reject("--expect {} must be INDEX=FILE, with a parameter's name or its index, from 0 to {}",
           spec, std::ssize(launch.arguments) - 1);
  }
  const Argument& argument = launch.arguments[index];
  if (!argument.is_output()) {
    reject("--expect {}: parameter {}, `{}`, is no output; indices start at 0", spec, index,
           argument.name);
  }
  const std::string file = spec.substr(equals + 1);
  const Shape shape = argument.array.shape();
  const Array array = read_dataset(file, shape.size() == 1 ? Want::vector : Want::grid).array;
  if (array.shape() != shape) {
    reject("--expect {}: the file has the shape {}, and `{}` has {}", spec,
           shape_text(array.shape()), argument.name, shape_text(shape));
  }
  return {static_cast<size_t>(index), file, array};
}

void judge_expectations(Supervisor& supervisor, const Contents& contents,
                        const std::vector<Expectation>& expectations,
                        const std::optional<libcompute::CompareOptions>& tolerance) {
  Finding finding{.bug = Bug::wrong_result, .device = supervisor.name()};
  for (const auto& [index, file, expected] : expectations) {
    const std::string& name = supervisor.launch.arguments[index].name;
    const libcompute::Comparison comparison =
        tolerance ? libcompute::compare(contents[index], expected, *tolerance)
                  : compare_rounded(supervisor.launch, index, contents[index], expected);
    std::string tried = fmt::format("`{}` against {}", name, file);
    if (comparison.outside == 0) {
      tried +=
          comparison.differing == 0 ? ": equal" : ": it differs " + size_of_difference(comparison);
    } else {
      finding.evidence.push_back(fmt::format(
          "{}. At worst, {}", describe_outside(comparison, name, "differs/differ from " + file),
          worst_element(comparison, "and should be")));
      finding.arguments.push_back(name);
    }
    supervisor.report.tried.push_back(tried);
  }
  if (finding.evidence.empty()) return;
  finding.cause = supervisor.report.findings.empty()
                      ? "the kernel steadily computes something else. Check its formula and its "
                        "indices, and whether it takes the arrays in C or in Fortran order."
                      : "the bug above; mend that first.";
  supervisor.report.add(finding);
}

void judge_finiteness(Supervisor& supervisor, const Contents& contents) {
  const Launch& launch = supervisor.launch;
  for (const Argument& argument : launch.arguments) {
    if (argument.has_values() && holds_floats(argument) &&
        non_finite_elements(argument.array).count() > 0) {
      return supervisor.report.not_tried.push_back(
          fmt::format("The search for NaN and infinity: the input `{}` has some", argument.name));
    }
  }
  Finding finding{.bug = Bug::non_finite, .device = supervisor.name()};
  for (const size_t index : launch.buffers()) {
    const Argument& argument = launch.arguments[index];
    if (!argument.is_output() || !holds_floats(argument)) continue;
    const Marks marks = non_finite_elements(contents[index]);
    if (marks.count() == 0) continue;
    const std::string where = marks.describe(argument.name, "is/are NaN or infinite");
    if (names_them(launch.traits, contents[index])) {
      supervisor.report.add(Note{"non-finite",
                                 where + ". The kernel names such values, so it may mean to.",
                                 argument.name});
    } else if (comes_from_random_inputs(supervisor, index, marks)) {
      supervisor.report.add(
          Note{"non-finite",
               where + ". That changes with the random inputs, which may lie outside what the "
                       "kernel is meant for. Give them a range, as in :LOW:HIGH, or use real data.",
               argument.name});
    } else {
      finding.add(argument.name, where);
    }
  }
  if (finding.evidence.empty()) return;
  finding.cause =
      "the inputs are finite, so the kernel divides by zero, as by a point's distance to itself, "
      "or overflows, or passes sqrt, log or acos a value outside its domain.";
  supervisor.report.add(finding);
}

}  // namespace computectl::check
