// The stencil for any window, by the tables of stencil_tables.cl. It takes one box of the outputs
// after another, so that the tables stay small.
#include <bit>
#include <map>

#include "opencl/stencil/stencil.hpp"

namespace libcompute::opencl {
namespace {

// Grids, planes, rows and columns.
using Extents = std::array<int64_t, 4>;

// As in stencil_tables.cl.
struct TableBox {
  Extents corner, size, padded, before;
  int64_t batch, planes;
};

class TableStencil final : public StencilWork {
 public:
  explicit TableStencil(Planner& planner)
      : StencilWork(planner), whole_{batch_, extents_[0], extents_[1], extents_[2]} {
    if (work_.footprint == nullptr) shorten_box();
    const Tuning& tuning = planner.tuning();
    const int64_t group =
        static_cast<int64_t>(std::bit_floor<uint64_t>(planner.group_size(tuning.group)));
    const int64_t across = in_lanes() ? 1 : std::min<int64_t>(group, 32);
    down_ = group / across;
    per_item_ = tuning.stencil_steps * lanes_;
    tile_ = across * per_item_;

    // Reads that run past the last row's end, and the vectors that each step loses, need a margin.
    int64_t margin = tile_;
    for (const uint64_t side : sides_)
      margin += static_cast<int64_t>(std::bit_width(side)) * lanes_;
    const auto tables = static_cast<int64_t>(
        work_.footprint != nullptr ? 1 + std::bit_width<uint64_t>(sides_[2]) : 2);
    choose_box(int64_t{1} << tuning.stencil_table_log2,
               planner.scratch_room() / tables / element_bytes(dtype_) - 2 * margin);
    lines_ = padded_[0] * padded_[1] * padded_[2] + divide_up(margin, padded_[3]);
    const std::vector<int64_t> lookups = work_.footprint != nullptr ? plan_runs() : plan_box();
    lookup_count_ = static_cast<int32_t>(lookups.size());
    lookups_ = planner.upload(lookups.data(), 8 * std::ssize(lookups));
    int64_t last = 0;
    for (const Step& step : steps_) last = std::max(last, step.to);
    tables_ = planner.scratch((last + table_cells()) * element_bytes(dtype_));
    const Program source =
        program("stencil_tables",
                {{"ACROSS", across}, {"STEPS", tuning.stencil_steps}, {"EDGE", work_.edge}});
    pad_ = planner.build_linear(source, "pad_keys", group);
    join_ = planner.build_linear(source, "join_keys", group);
    look_up_ = planner.build_linear(source, "look_up_keys", group);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    int64_t boxes = 1;
    for (size_t n = 0; n < 4; ++n) boxes *= divide_up(whole_[n], size_[n]);
    for (int64_t index = 0; index < boxes; ++index) {
      const TableBox box = box_at(index);
      const Runner own = runner.part(index, boxes);
      with_grid(operands[0], {operands[1], out_offset_}, [&](const auto&... grid) {
        own.over(pad_, items_for(lines_, padded_[3]), grid..., box, lines_, tables_);
        for (const Step& step : steps_) {
          own.over(join_, round_up(divide_up(step.count, per_item_), join_.group), tables_, step.to,
                   step.from, step.count);
        }
        own.in_pieces(look_up_, items_for(box.size[0] * box.size[1] * box.size[2], box.size[3]),
                      launch_cells_ * lanes_ / per_item_ / divide_up(lookup_count_, 9), grid...,
                      box, tables_, lookups_, lookup_count_);
      });
    }
  }

 private:
  // The table at `to` gets `count` keys, each the least of four from the places `from` on.
  struct Step {
    int64_t to;
    Extents from;
    int64_t count;
  };

  [[nodiscard]] int64_t table_cells() const { return lines_ * padded_[3]; }
  [[nodiscard]] int64_t items_for(int64_t lines, int64_t columns) const {
    return divide_up(lines, down_) * divide_up(columns, tile_) * pad_.group;
  }

  // A full window meets no new cell beyond one length of the grid, or two where it is turned.
  void shorten_box() {
    const bool turns = work_.edge == COMPUTE_EDGE_REFLECT || work_.edge == COMPUTE_EDGE_MIRROR;
    for (size_t n = 0; n < 3; ++n) {
      const int64_t most = std::min<int64_t>(extents_[n] * (turns ? 2 : 1), (1 << 30) - 1);
      const int64_t after = std::min(sides_[n] - 1 - before_[n], most);
      before_[n] = std::min(before_[n], most);
      sides_[n] = before_[n] + 1 + after;
    }
  }

  // Halves the axis that loses least by it, while the box stays several times as long as its halo.
  // A table of more than `most` cells would not fit, so that is halved whatever it loses.
  void choose_box(int64_t cells, int64_t most) {
    const Extents halo{0, sides_[0] - 1, sides_[1] - 1, sides_[2] - 1};
    for (size_ = whole_;;) {
      double total = 1;
      double best = 1;
      size_t axis = 4;
      for (size_t n = 0; n < 4; ++n) {
        padded_[n] = round_up(size_[n] + halo[n], n == 3 ? std::max<int64_t>(lanes_, 8) : 1);
        total *= static_cast<double>(padded_[n]);
        const double least = 4 * static_cast<double>(halo[n] + (n == 3 ? tile_ : 0));
        const double room = size_[n] > 1 ? static_cast<double>(size_[n]) / (least + 1e-9) : 0;
        if (room > best) std::tie(best, axis) = std::pair(room, n);
      }
      if (const auto* const longest = std::ranges::max_element(size_);
          total > static_cast<double>(most) && total <= 0x1p40 && *longest > 8) {
        size_[longest - size_.begin()] = divide_up(*longest, 2);
        continue;
      }
      if (total > 0x1p40 && axis == 4)
        fail(COMPUTE_OUT_OF_MEMORY, "out of memory: the window needs tables of over 2^40 cells");
      if (total <= static_cast<double>(cells) || axis == 4) return;
      size_[axis] = divide_up(size_[axis], 2);
    }
  }

  [[nodiscard]] TableBox box_at(int64_t index) const {
    TableBox box{{}, {}, padded_, {0, before_[0], before_[1], before_[2]}, batch_, extents_[0]};
    for (size_t n = 4; n-- > 0;) {
      const int64_t count = divide_up(whole_[n], size_[n]);
      box.corner[n] = index % count * size_[n];
      box.size[n] = std::min(size_[n], whole_[n] - box.corner[n]);
      index /= count;
    }
    return box;
  }

  // Makes windows of `have` cells, `stride` apart, up to four times as long. Gives their length.
  int64_t add_step(int64_t to, int64_t have, int64_t wanted, int64_t stride) {
    const Step before = steps_.empty() ? Step{0, {}, table_cells()} : steps_.back();
    const int64_t length = std::min(wanted, 4 * have);
    Step step{to, {}, (before.count - (length - have) * stride) / lanes_ * lanes_};
    for (int64_t n = 0; n < 4; ++n)
      step.from[n] = before.to + std::min(n * have, length - have) * stride;
    steps_.push_back(step);
    return length;
  }

  // Two tables take turns, and the look-ups are the last step.
  std::vector<int64_t> plan_box() {
    const Sides strides{padded_[2] * padded_[3], padded_[3], 1};
    for (size_t n = 0; n < 3; ++n) {
      for (int64_t have = 1; have < sides_[n];)
        have = add_step(steps_.size() % 2 == 0 ? table_cells() : 0, have, sides_[n], strides[n]);
    }
    if (steps_.empty()) return {0};
    const Extents last = steps_.back().from;
    steps_.pop_back();
    return {last.begin(), last.end()};
  }

  // A run along a row is two look-ups in the table of the longest power of two that it holds.
  std::vector<int64_t> plan_runs() {
    std::vector<std::array<int64_t, 2>> runs;  // A place in a table, and its windows' length.
    std::map<int64_t, int64_t> tables;         // Their places, by that length.
    for (int64_t line = 0; line < sides_[0] * sides_[1]; ++line) {
      const std::span row(work_.footprint + line * sides_[2], sides_[2]);
      const int64_t place = (line / sides_[1] * padded_[2] + line % sides_[1]) * padded_[3];
      for (auto end = row.begin();;) {
        const auto begin = std::find(end, row.end(), 1);
        if (begin == row.end()) break;
        end = std::find(begin, row.end(), 0);
        const auto length = static_cast<int64_t>(std::bit_floor<uint64_t>(end - begin));
        tables[length] = 0;
        runs.push_back({place + (begin - row.begin()), length});
        if (end - begin > length) runs.push_back({place + (end - row.begin()) - length, length});
      }
    }
    int64_t have = 1;
    for (auto& [length, place] : tables) {
      while (have < length)
        have = add_step((std::ssize(steps_) + 1) * table_cells(), have, length, 1);
      place = std::ssize(steps_) * table_cells();
    }
    std::vector<int64_t> lookups;
    lookups.reserve(runs.size());
    for (const auto& [place, length] : runs) lookups.push_back(tables[length] + place);
    return lookups;
  }

  Extents whole_;
  Extents size_{};    // Of a box.
  Extents padded_{};  // The same, with its halo.
  int64_t lines_ = 0;
  int64_t down_ = 1;  // A group takes this many lines of `tile_` cells.
  int64_t tile_ = 1;
  int64_t per_item_ = 1;
  std::vector<Step> steps_;
  int32_t lookup_count_ = 0;
  Memory tables_, lookups_;
  LinearKernel pad_, join_, look_up_;
};

}  // namespace

std::unique_ptr<Work> plan_stencil_by_tables(Planner& planner) {
  return std::make_unique<TableStencil>(planner);
}

}  // namespace libcompute::opencl
