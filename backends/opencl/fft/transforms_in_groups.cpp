// A convolution's passes with each transform shared among a group of work-items, as suits a GPU.
#include <bit>
#include <optional>

#include "opencl/fft/transforms.hpp"

namespace libcompute::opencl {
namespace {

// For each direction, and its middle and last stage: rows of `done` twiddles for the powers 1, 2,
// 4 and 8, where `done` is the product of the earlier radices.
Memory upload_twiddles(Planner& planner, const compute_convolve_axis& axis) {
  std::vector<double> table;
  const auto add_stage = [&](int64_t done, int64_t radix) {
    for (const int64_t power : {1, 2, 4, 8}) {
      for (int64_t j = 0; j < done; ++j) {
        const int64_t n = power * j * (axis.length / (done * radix)) % axis.length;
        table.insert(table.end(), {axis.roots[2 * n], axis.roots[2 * n + 1]});
      }
    }
  };
  const int64_t middle = axis.radices[1];
  for (const int first : {0, 2}) {
    add_stage(axis.radices[first], middle);
    add_stage(axis.radices[first] * middle, axis.radices[2 - first]);
  }
  return upload_reals(planner, table);
}

// The AHEAD of fft.cl, as so many tenths of a place for each compute unit, which were tuned on an
// H100. It is 0 for work that the cache holds anyway.
Define ahead(const Planner& planner, int64_t cells, int64_t tenths) {
  const Hardware& hardware = planner.queue().hardware();
  const bool pays =
      hardware.profile->inline_ptx && cells * element_bytes(planner.operand(0).dtype) >= 48 << 20;
  return {"AHEAD",
          pays ? hardware.info.compute_units * tenths * planner.tuning().fft_ahead / 1000 : 0};
}

// The schedule of one axis's transforms, for fft.cl.
class Schedule {
 public:
  // A group takes at least `least_transforms`, and more up to `wanted_group` items, if they fit.
  Schedule(Planner& planner, const compute_convolve_axis& axis, int64_t wanted_group,
           int64_t least_transforms)
      : length_(axis.length),
        radices_{axis.radices[0], axis.radices[1], axis.radices[2]},
        is_double_(is_double(planner.operand(0).dtype)),
        twiddles_(upload_twiddles(planner, axis)) {
    const Tuning& tuning = planner.tuning();
    // The tuning counts values at radix 16, and smaller radices get as many butterflies. Where
    // the last radix is near the first, more items spare its stage a second, mostly idle, turn.
    const bool is_close = 3 * radices_[0] < 5 * radices_[2];
    items_ =
        planner.group_size(divide_up(length_ * 16, tuning.fft_values * radices_[is_close ? 2 : 0]));
    const int64_t wanted = std::max(wanted_group / items_, least_transforms);
    // Lines that lie side by side fill whole memory sectors only in powers of two.
    transforms_ = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(planner.group_size(wanted * items_) / items_)));

    // Give up, in turn, what costs least to lose.
    const auto fits = [&] { return local_bytes() <= planner.local_bytes(); };
    padded_ = items_ > 1;
    split_ = tuning.fft_split != 0 || !fits();
    while (!fits() && transforms_ > 1) transforms_ /= 2;
    if (!fits()) padded_ = false;
    if (!fits()) {
      fail(COMPUTE_NO_DEVICE,
           "a transform of length {} needs {} bytes of local memory; there are {}", length_,
           local_bytes(), planner.local_bytes());
    }
  }

  // Builds on dft.cl and fft.cl.
  [[nodiscard]] Program program(std::vector<std::string_view> files, std::vector<Define> defines,
                                bool in_turn, bool in_halves = false) const {
    files.insert(files.begin(), {"dft", "fft"});
    defines.insert(defines.end(), {{"LENGTH", length_},
                                   {"FIRST", radices_[0]},
                                   {"MIDDLE", radices_[1]},
                                   {"LAST", radices_[2]},
                                   {"ITEMS", items_},
                                   {"TRANSFORMS", transforms_},
                                   {"IN_TURN", in_turn},
                                   {"MIRRORED", in_halves},
                                   {"PADDED", padded_},
                                   {"SPLIT", split_},
                                   {"SHARED_VALUES", shared_values()}});
    return {std::move(files), std::move(defines), is_double_};
  }

  [[nodiscard]] int64_t groups_for(int64_t lines) const { return divide_up(lines, transforms_); }
  [[nodiscard]] int64_t transforms() const { return transforms_; }
  // The values that a transform's items hold after it has gone forward, idle slots included.
  [[nodiscard]] int64_t slots() const {
    return divide_up(length_ / radices_[2], items_) * radices_[2] * items_;
  }

  template <class... Arguments>
  void launch(const Runner& runner, Kernel& kernel, std::array<int64_t, 3> lines,
              const Arguments&... arguments) const {
    lines[0] = groups_for(lines[0]);
    runner.launch_3d(kernel, items_ * transforms_, lines, arguments..., twiddles_);
  }

 private:
  [[nodiscard]] int64_t shared_values() const {
    int64_t padding = 0;
    for (const int64_t radix : radices_) {
      if (padded_ && radix % 2 == 0) padding = std::max(padding, length_ / radix);
    }
    return round_up(length_ + padding, 2);
  }

  [[nodiscard]] int64_t local_bytes() const {
    return shared_values() * transforms_ * (is_double_ ? 8 : 4) * (split_ ? 1 : 2);
  }

  int64_t length_;
  std::array<int64_t, 3> radices_;
  bool is_double_;
  int64_t items_ = 1;
  int64_t transforms_ = 1;
  bool padded_ = false;
  bool split_ = false;
  Memory twiddles_;
};

class GroupTransforms final : public Transforms {
 public:
  GroupTransforms(Planner& planner, const compute_convolve_work& work)
      : is_double_(is_double(planner.operand(0).dtype)),
        rows_per_transform_(work.is_complex != 0 ? 1 : 2),
        // Two complex rows share the memory sectors of the spectra.
        rows_(planner, RowAxis(work), planner.tuning().fft_row_group,
              work.is_complex != 0 && work.rank > 1 ? 2 : 1) {
    const Tuning& tuning = planner.tuning();
    std::vector<Define> defines{{"PACKING", static_cast<int64_t>(packing_of(work))},
                                {"EDGED", is_edged(work)}};
    if (work.rank == 1) {
      const bool are_in_a_row = work.in_halves != 0 && work.bank == 0;
      defines.push_back(ahead(planner, are_in_a_row ? work.batch * work.axes[0].extent : 0,
                              12 * rows_.transforms()));
      filter_ = planner.build(rows_.program({"tiles", "rows", "halves", "convolve_lines"}, defines,
                                            true, work.in_halves != 0),
                              "filter_lines");
      filter_values_ = rows_.slots() * (work.in_halves + 1);
      idle_filters_ = rows_.transforms() - 1;
      if (work.in_halves != 0) roots_ = upload_reals(planner, RowAxis(work).own_roots);
      return;
    }
    const int64_t block = tuning.fft_block;
    const int64_t plane = work.rank == 2 ? work.axes[0].length * work.axes[1].length : 0;
    defines.insert(defines.end(), {{"BLOCK", block},
                                   {"FOLDED", work.fold != 0},
                                   ahead(planner, plane, work.is_complex != 0 ? 7 : 18)});
    const Program rows = rows_.program({"tiles", "rows", "convolve_rows"}, defines,
                                       tuning.fft_in_turn != 0 && work.is_complex == 0);
    to_spectra_ = planner.build(rows, "rows_to_spectra");
    to_rows_ = planner.build(rows, "spectra_to_rows");
    lay_out(work, tuning);

    const auto in_role = [&](const Schedule& schedule, const char* role) {
      return schedule.program({"convolve_columns"},
                              {{"BLOCK", block}, {"ROLE", role}, ahead(planner, plane, 10)}, false);
    };
    const Schedule columns(planner, work.axes[work.rank - 2], tuning.fft_column_group,
                           tuning.fft_columns);
    if (work.rank == 2) {
      filtered_ = columns;
      filter_lines_ = {column_count_, 1};
    } else {
      columns_ = columns;
      forward_ = planner.build(in_role(columns, "TRANSFORM_COLUMNS"), "forward_columns");
      inverse_ = planner.build(in_role(columns, "TRANSFORM_COLUMNS"), "inverse_columns");
      filtered_.emplace(planner, work.axes[0], tuning.fft_plane_group, 2 * tuning.fft_columns);
      filter_lines_ = {work.axes[1].length * block, blocks_};
    }
    filter_ = planner.build(
        in_role(*filtered_, work.rank == 2 ? "FILTER_COLUMNS" : "FILTER_PLANES"), "filter_spectra");
    filter_values_ = filtered_->groups_for(filter_lines_[0]) * filter_lines_[1] *
                     filtered_->slots() * filtered_->transforms();
  }

  [[nodiscard]] int64_t tile_bytes() const override {
    return blocks_ * block_pitch_ * (is_double_ ? 32 : 16);
  }
  [[nodiscard]] int64_t filter_bytes(int64_t kernels) const override {
    return (kernels + idle_filters_) * filter_values_ * (is_double_ ? 16 : 8);
  }

  void to_spectra(const Runner& runner, const Slab& slab, const TiledGrid& grid,
                  const Memory& spectra) override {
    rows_.launch(runner, to_spectra_, {slab.rows / rows_per_transform_, slab.planes, slab.tiles},
                 slab.first_tile, slab.first_plane, slab.rows, grid.cells, grid.tiling, spectra,
                 plane_pitch_, block_pitch_);
    transform_columns(runner, forward_, slab, slab.first_plane + slab.planes - 1, spectra);
  }

  void filter(const Runner& runner, int64_t first_tile, int64_t tiles, int32_t cells_in,
              int32_t cells_out, const Memory& spectra, const Filter& filter) override {
    filtered_->launch(runner, filter_, {filter_lines_[0], filter_lines_[1], tiles}, spectra,
                      plane_pitch_, block_pitch_, column_count_,
                      static_cast<int32_t>(filter_lines_[0]), cells_in, cells_out, first_tile,
                      filter.per_kernel, filter.spectra, Real{filter.prepare, is_double_});
  }

  void to_rows(const Runner& runner, const Slab& slab, const Memory& spectra, const TiledGrid& out,
               const Filter& filter) override {
    transform_columns(runner, inverse_, slab, slab.first_plane, spectra);
    rows_.launch(runner, to_rows_, {slab.rows / rows_per_transform_, slab.planes, slab.tiles},
                 slab.first_tile, slab.first_plane + slab.planes - 1, slab.rows, out.cells,
                 out.tiling, filter.per_kernel, filter.gains, spectra, plane_pitch_, block_pitch_);
  }

  void filter_lines(const Runner& runner, int64_t first, int64_t count, const TiledGrid& grid,
                    const TiledGrid& out, const Filter& filter) override {
    rows_.launch(runner, filter_, {count, 1, 1}, first, first + count, grid.cells, grid.tiling,
                 out.cells, out.tiling, filter.per_kernel, filter.gains, filter.spectra,
                 Real{filter.prepare, is_double_}, roots_);
  }

 private:
  void lay_out(const compute_convolve_work& work, const Tuning& tuning) {
    column_count_ = static_cast<int32_t>(spectrum_columns(work));
    blocks_ = divide_up(column_count_, tuning.fft_block);
    const int64_t plane = work.axes[work.rank - 2].length / 2 * tuning.fft_block;
    const int64_t block = plane * (work.rank == 3 ? work.axes[0].length : 1);
    // Kernels index a tile's spectra in 32 bits.
    if (blocks_ * block > INT32_MAX) {
      fail(COMPUTE_OUT_OF_MEMORY,
           "out of memory: a transform of {} cells is over the limit of 2^33", 4 * blocks_ * block);
    }
    plane_pitch_ = static_cast<int32_t>(plane);
    block_pitch_ = static_cast<int32_t>(block);
  }

  void transform_columns(const Runner& runner, Kernel& kernel, const Slab& slab, int32_t plane,
                         const Memory& spectra) {
    if (!columns_) return;
    columns_->launch(runner, kernel, {column_count_, slab.planes, slab.tiles}, spectra,
                     plane_pitch_, block_pitch_, column_count_, plane, slab.rows);
  }

  bool is_double_;
  int64_t rows_per_transform_;
  Schedule rows_;
  std::optional<Schedule> columns_;   // In 3-D.
  std::optional<Schedule> filtered_;  // The first axis, unless it is the only one.
  Kernel to_spectra_, forward_, filter_, inverse_, to_rows_;
  int32_t column_count_ = 0;
  int32_t plane_pitch_ = 0;
  int32_t block_pitch_ = 0;
  int64_t blocks_ = 0;
  std::array<int64_t, 2> filter_lines_{};
  int64_t filter_values_ = 0;  // Of one kernel.
  int64_t idle_filters_ = 0;
  Memory roots_;
};

}  // namespace

std::unique_ptr<Transforms> transforms_in_groups(Planner& planner,
                                                 const compute_convolve_work& work) {
  return std::make_unique<GroupTransforms>(planner, work);
}

}  // namespace libcompute::opencl
