// The comparison of two arrays, and of two files with what they say about their cells.
#include <fmt/format.h>

#include "compare/compare.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "formats/base/text.hpp"

namespace computectl {
namespace {

// As an array of its own, so that sides in either memory order can be paired.
Array in_c_order(const Validity& valid, const Array& array) {
  Array flags(COMPUTE_UINT8, array.shape());
  const Shape shape = array.shape();
  const Shape steps = steps_of(array);
  const bool is_c = array.order() == libcompute::Order::c;
  const std::span<uint8_t> cells = flags.values<uint8_t>();
  for (size_t i = 0; i < cells.size(); ++i) {
    int64_t from = is_c ? static_cast<int64_t>(i) : 0;
    for (size_t axis = shape.size(), rest = i; !is_c && axis-- > 0; rest /= shape[axis]) {
      from += static_cast<int64_t>(rest % shape[axis]) * steps[axis];
    }
    cells[i] = valid[from] != 0 ? 1 : 0;
  }
  return flags;
}

// With one value in all missing cells: NaN if `as_nan`, and else 0.
Array without_marker(const Dataset& side, const Validity& valid, bool as_nan) {
  const bool widens = as_nan && is_integer(side.array.dtype());
  Array array = widens ? widened(side.array, valid, side.label) : side.array;
  set_missing(array, valid, as_nan ? NAN : 0);
  return array;
}

std::string symbol_of(const std::string& unit) {
  std::string lower = lower_case(unit);
  if (lower.starts_with("meter") || lower.starts_with("metre")) return "m";
  return lower == "foot" || lower == "feet" ? "ft" : lower;
}

void add_difference(Finding& finding, const std::string& remark) {
  finding.verdict = Verdict::different;
  finding.remark += (finding.remark.empty() ? "" : "; ") + remark;
}

Finding compare_cells(const Dataset& a, const Dataset& b,
                      const libcompute::CompareOptions& options) {
  const std::string name = "The arrays";
  if (a.array.shape() != b.array.shape() || (!a.metadata.nodata && !b.metadata.nodata)) {
    return compare_arrays(name, a.array, b.array, options);
  }
  const Validity valid_a = validity_of(a.array, a.metadata.nodata);
  const Validity valid_b = validity_of(b.array, b.metadata.nodata);
  const libcompute::Comparison masks =
      libcompute::compare(in_c_order(valid_a, a.array), in_c_order(valid_b, b.array), {});
  // Integers have no NaN, and need none where the same cells are missing.
  const bool as_nan = masks.differing > 0
                          ? a.array.dtype() < COMPUTE_INT64 && b.array.dtype() < COMPUTE_INT64
                          : !is_integer(a.array.dtype()) && !is_integer(b.array.dtype());
  Finding finding = compare_arrays(name, without_marker(a, valid_a, as_nan),
                                   without_marker(b, valid_b, as_nan), options);
  if (masks.differing > 0) {
    add_difference(finding, fmt::format("cells missing on one side only: {}, such as {}",
                                        masks.differing, std::string(masks.worst_index)));
  }
  return finding;
}

}  // namespace

Finding compare_arrays(const std::string& name, const Array& a, const Array& b,
                       const libcompute::CompareOptions& options) {
  Finding finding{.name = name, .verdict = Verdict::different, .a = a, .b = b};
  if (a.shape() != b.shape()) {
    finding.remark =
        fmt::format("the shapes differ: {} and {}", shape_text(a.shape()), shape_text(b.shape()));
    return finding;
  }
  finding.figures = libcompute::compare(a, b, options);
  finding.verdict = static_cast<Verdict>(finding.figures->verdict);
  if (a.dtype() != b.dtype()) {
    finding.remark = fmt::format("the types differ: {} and {}{}", compute_dtype_name(a.dtype()),
                                 compute_dtype_name(b.dtype()),
                                 finding.figures->differing == 0 ? ", with equal values" : "");
  }
  return finding;
}

Findings compare_files(const Dataset& a, const Dataset& b,
                       const libcompute::CompareOptions& options) {
  Findings findings{.cases = {compare_cells(a, b, options)}};
  const Place& place_a = a.metadata.place;
  const Place& place_b = b.metadata.place;
  if (const auto difference = place_difference(place_a, place_b, a.array.shape())) {
    add_difference(findings.cases[0], *difference);
  }
  const auto note_one_side = [&](bool in_a, bool in_b, const char* what) {
    if (in_a != in_b)
      findings.notes.push_back(fmt::format("only {} has {}", in_a ? "A" : "B", what));
  };
  note_one_side(place_a.is_known(), place_b.is_known(), "a place");
  note_one_side(!place_a.crs.empty(), !place_b.crs.empty(), "a coordinate system");
  const std::string unit_a = a.metadata.unit();
  const std::string unit_b = b.metadata.unit();
  if (!unit_a.empty() && !unit_b.empty() && symbol_of(unit_a) != symbol_of(unit_b)) {
    add_difference(findings.cases[0],
                   fmt::format("the units differ: {} and {}", excerpt(unit_a), excerpt(unit_b)));
  }
  return findings;
}

}  // namespace computectl
