// The figures of a report, and how the reports of pieces become that of the whole.
#pragma once

#include <libcompute/compute.h>

#include <string_view>

namespace libcompute::core {

struct Figure {
  const char* name;
  int32_t merge;  // A COMPUTE_MERGE_ value.
  const char* help;
};

// Merges the value with any that the report has under this name.
void add_figure(compute_report& report, const Figure& figure, double value);
// 0 if the report has none.
double figure_in(const compute_report& report, std::string_view name);

// As compute_report_merge.
void merge(compute_report& whole, const compute_report& part, int64_t elements);

inline constexpr const char* same_bits_text = "identical bits";

}  // namespace libcompute::core
