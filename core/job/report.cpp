#include "job/report.hpp"

#include "base/double_double.hpp"
#include "base/error.hpp"
#include "base/support.hpp"

namespace libcompute::core {
namespace {

void merge_figure(compute_report& report, const compute_figure& part) {
  const auto is_place = [&](const compute_figure& figure) {
    return figure.name[0] == '\0' || std::string_view(figure.name) == part.name;
  };
  compute_figure* const whole = std::ranges::find_if(report.figures, is_place);
  if (whole == std::end(report.figures)) reject("the reports have too many different figures");
  if (whole->name[0] == '\0') {
    *whole = part;
  } else if (part.merge == COMPUTE_MERGE_GREATEST) {
    whole->value = std::max(whole->value, part.value);
  } else if (const double plain = whole->value + part.value; !std::isfinite(plain)) {
    whole->value = plain;
  } else {
    const auto sum = DoubleDouble{whole->value, whole->rest} + DoubleDouble{part.value, part.rest};
    std::tie(whole->value, whole->rest) = std::pair(sum.hi, sum.lo);
  }
}

// Both are lists with commas.
void merge_names(std::span<char> whole, std::string_view part) {
  std::string all = whole.data();
  for (const std::string& name : split(part, ',')) {
    if (std::ranges::count(split(all, ','), name) == 0) all += (all.empty() ? "" : ",") + name;
  }
  set_text(whole, all);
}

}  // namespace

void add_figure(compute_report& report, const Figure& figure, double value) {
  compute_figure own{.value = value, .merge = figure.merge};
  set_text(own.name, figure.name);
  merge_figure(report, own);
}

double figure_in(const compute_report& report, std::string_view name) {
  for (const compute_figure& figure : report.figures) {
    if (figure.name == name) return figure.value;
  }
  return 0;
}

void merge(compute_report& whole, const compute_report& part, int64_t elements) {
  merge_names(whole.device, part.device);
  merge_names(whole.verified_on, part.verified_on);
  whole.flaws |= part.flaws;
  whole.numerics_revision = part.numerics_revision;
  whole.pieces += part.pieces;
  whole.scratch_bytes = std::max(whole.scratch_bytes, part.scratch_bytes);
  for (const compute_figure& figure : part.figures) {
    if (figure.name[0] != '\0') merge_figure(whole, figure);
  }
  if (part.verified_count == 0) return;
  whole.verified_count += part.verified_count;
  whole.verified_within_bound |= part.verified_within_bound;
  const char* how = whole.verified_within_bound != 0 ? "within the error bound" : same_bits_text;
  set_text(whole.verification, part.verified_count == elements
                                   ? std::string(part.verification)
                                   : fmt::format("{} of the {} elements, piece by piece, {}",
                                                 whole.verified_count, elements, how));
}

}  // namespace libcompute::core
