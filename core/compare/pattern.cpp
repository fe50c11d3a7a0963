#include <fmt/ranges.h>

#include <numeric>
#include <optional>

#include "compare/difference.hpp"

namespace libcompute::core {
namespace {

// Wrong elements can equal the right ones by chance, so a region need not be marked throughout.
bool fills(int64_t marked, int64_t region) { return 10 * marked >= 9 * region; }

struct Survey {
  int64_t count = 0;
  int64_t first = -1;
  int64_t last = -1;
  int64_t gap = 0;  // The greatest common divisor of the gaps between positions.
  Shape low;        // The bounding box.
  Shape high;
  bool on_edges = true;

  Survey(const std::vector<bool>& marks, const Layout& layout)
      : low(layout.shape), high(layout.shape.size()) {
    for (int64_t position = 0; position < std::ssize(marks); ++position) {
      if (marks[position]) add(position, layout);
    }
  }

  void add(int64_t position, const Layout& layout) {
    if (count++ == 0) first = position;
    gap = std::gcd(gap, position - first);
    last = position;
    const Shape index = layout.index_of(position);
    bool on_edge = false;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      low[axis] = std::min(low[axis], index[axis]);
      high[axis] = std::max(high[axis], index[axis] + 1);
      const int64_t extent = layout.shape[axis];
      on_edge |= extent >= 5 && (index[axis] == 0 || index[axis] == extent - 1);
    }
    on_edges &= on_edge;
  }
};

// With `exactly`, only for a box that is marked throughout.
std::optional<Pattern> box_pattern(const Survey& survey, const Layout& layout, bool exactly) {
  int64_t volume = 1;
  int cut_axes = 0;
  bool reaches_end = true;
  std::vector<std::string> ranges;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const int64_t length = survey.high[axis] - survey.low[axis];
    volume *= length;
    cut_axes += length < layout.shape[axis] ? 1 : 0;
    reaches_end &= survey.high[axis] == layout.shape[axis];
    ranges.push_back(length == layout.shape[axis]
                         ? ":"
                         : fmt::format("{}:{}", survey.low[axis], survey.high[axis]));
  }
  if (exactly ? survey.count < volume : !fills(survey.count, volume)) return std::nullopt;
  if (cut_axes == 0) return Pattern{"everywhere", "all or nearly all elements"};
  const bool tail = cut_axes == 1 && reaches_end;
  return Pattern{tail ? "tail" : "block",
                 fmt::format("{}, [{}]", tail ? "the tail" : "one block", fmt::join(ranges, ", "))};
}

}  // namespace

Pattern find_pattern(const std::vector<bool>& marks, const Layout& layout) {
  const Survey survey(marks, layout);
  const std::string first = layout.index_text(survey.first);
  if (survey.count == 1)
    return {"one-element", "one element" + (first.empty() ? "" : ", " + first)};
  if (const auto box = box_pattern(survey, layout, true); box && box->kind != "block") return *box;
  const int64_t rest = layout.count() - survey.first;
  if (fills(survey.count, rest) && !fills(survey.count, layout.count())) {
    return {"tail",
            fmt::format("the tail: the last {} elements in memory, from {} on", rest, first)};
  }
  if (const auto box = box_pattern(survey, layout, false)) return *box;
  const int64_t span = survey.last - survey.first;
  if (fills(survey.count, span + 1)) {
    return {"block", fmt::format("one block in memory, from {} to {}", first,
                                 layout.index_text(survey.last))};
  }
  if (survey.on_edges) return {"edges", "only elements on the edges"};
  if (survey.count >= 3 && survey.gap > 1 && fills(survey.count, span / survey.gap + 1)) {
    return {"stride", fmt::format("one element in every {}, from {} on", survey.gap, first)};
  }
  return {"scattered", "scattered elements"};
}

}  // namespace libcompute::core
