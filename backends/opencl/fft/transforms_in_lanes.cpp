// A convolution's passes with 8 transforms in each work-item's vector lanes, as suits a CPU.
#include <cmath>

#include "opencl/fft/transforms.hpp"

namespace libcompute::opencl {
namespace {

constexpr int64_t lanes = 8;
// Lines through the planes go in runs, so that a visit to a page takes several cache lines.
constexpr int64_t plane_run = 8;
// PoCL hands a thread one group more than its equal share, so it needs many small ones.
constexpr int64_t workers_per_unit = 8;

// As in convolve_cpu.cl.
enum class Role : int64_t { to_spectra, to_rows, forward, inverse, filter, filter_lines };

struct Pass {
  Role role;
  Packing packing{};
  int64_t first_tile = 0;
  int64_t per_kernel = 0;
  int64_t tasks = 0;
  int64_t first_line = 0;
  int64_t lines = 1;
  int64_t run = 1;
  int64_t cells_in = 0;
  int64_t cells_out = 0;
  int64_t blocks = 0;
  int64_t block_pitch = 0;
  int64_t line_pitch = 0;
  int64_t cell_pitch = 1;
  int64_t workspace_slots = 0;
};

// The twiddles of butterfly j, formed by the very products that fft.cl takes.
template <class Real>
void add_twiddles(std::vector<Real>& table, const compute_convolve_axis& axis, int64_t radix,
                  int64_t done, int64_t j) {
  std::array<std::array<Real, 2>, 16> w{};
  for (int64_t r = 1; r < radix; ++r) {
    if ((r & (r - 1)) == 0) {
      const int64_t n = r * j * (axis.length / (done * radix)) % axis.length;
      w[r] = {static_cast<Real>(axis.roots[2 * n]), static_cast<Real>(axis.roots[2 * n + 1])};
    } else {
      const int64_t low = r == 3 ? 1 : r == 12 ? 4 : r % 4;
      const auto& a = w[r - low];
      const auto& b = w[low];
      w[r] = {std::fma(a[0], b[0], -(a[1] * b[1])), std::fma(a[0], b[1], a[1] * b[0])};
    }
    table.insert(table.end(), w[r].begin(), w[r].end());
  }
}

// One axis's part of the Transform of fft_cpu.cl.
struct Tables {
  std::array<int32_t, 4> radices;  // And the length.
  Memory twiddles, slots;

  Tables(Planner& planner, const compute_convolve_axis& axis)
      : radices{static_cast<int32_t>(axis.radices[0]), static_cast<int32_t>(axis.radices[1]),
                static_cast<int32_t>(axis.radices[2]), static_cast<int32_t>(axis.length)},
        twiddles(is_double(planner.operand(0).dtype) ? upload_twiddles<double>(planner, axis)
                                                     : upload_twiddles<float>(planner, axis)) {
    const auto [first, middle, last, count] = radices;
    const int32_t block = middle * last;
    std::vector<int32_t> table(count + round_up(count, lanes), block);
    for (int32_t n = 0; n < count; ++n) {
      table[n] = n % first * (block + 1) + n / first % middle * last + n / first / middle;
      table[count + n] = n + n / block;
    }
    slots = planner.upload(table.data(), 4 * std::ssize(table));
  }

  [[nodiscard]] int64_t length() const { return radices[3]; }
  [[nodiscard]] int64_t slot_count() const { return length() + radices[0]; }

  template <class Real>
  static Memory upload_twiddles(Planner& planner, const compute_convolve_axis& axis) {
    const auto [first, middle, last] =
        std::array{axis.radices[0], axis.radices[1], axis.radices[2]};
    std::vector<Real> table;
    for (int64_t j = 0; j < first; ++j) add_twiddles(table, axis, middle, first, j);
    for (int64_t n = 0; n < first * middle; ++n)
      add_twiddles(table, axis, last, first * middle, n % middle * first + n / middle);
    for (int64_t j = 0; j < last; ++j) add_twiddles(table, axis, middle, last, j);
    for (int64_t j = 0; j < last * middle; ++j) add_twiddles(table, axis, first, last * middle, j);
    return planner.upload(table.data(), table.size() * sizeof(Real));
  }
};

class LaneTransforms final : public Transforms {
 public:
  LaneTransforms(Planner& planner, const compute_convolve_work& work)
      : is_double_(is_double(planner.operand(0).dtype)),
        packing_(packing_of(work)),
        kernel_(planner.build({{"dft", "fft_cpu", "tiles", "halves", "convolve_cpu"},
                               {{"LANES", lanes}, {"EDGED", 1}},
                               is_double_},
                              "convolve_pass")),
        workers_(workers_per_unit * std::max(planner.queue().hardware().info.compute_units, 1)) {
    const RowAxis across(work);
    if (work.in_halves != 0) roots_ = upload_reals(planner, across.own_roots);
    for (int64_t n = 0; n < work.rank; ++n) {
      axes_.emplace_back(planner, n + 1 < work.rank ? work.axes[n] : across);
      slots_ = std::max(slots_, axes_.back().slot_count() * (n + 2 < work.rank ? plane_run : 1));
    }
    workspaces_ = planner.scratch(workers_ * slots_ * slot_bytes());
    if (work.rank == 1) return;
    blocks_ = divide_up(spectrum_columns(work), lanes);
    // Odd pitches keep the blocks and the planes out of each other's cache sets.
    plane_pitch_ = round_up(work.axes[work.rank - 2].length, 2 * lanes) + 1;
    block_pitch_ = is_3d() ? plane_pitch_ * axes_[0].length() + 1 : plane_pitch_;
  }

  [[nodiscard]] int64_t tile_bytes() const override {
    return blocks_ * block_pitch_ * slot_bytes();
  }
  [[nodiscard]] int64_t filter_bytes(int64_t kernels) const override {
    if (axes_.size() == 1)
      return kernels * axes_[0].length() * (packing_ == Packing::halves ? 2 : 1) * slot_bytes() /
             lanes;
    return kernels * blocks_ * axes_[0].length() * (is_3d() ? axes_[1].length() : 1) * slot_bytes();
  }

  void to_spectra(const Runner& runner, const Slab& slab, const TiledGrid& grid,
                  const Memory& spectra) override {
    launch(runner, rows_pass(Role::to_spectra, slab), axes_.back(), spectra, grid, {}, {});
    if (is_3d()) launch(runner, columns_pass(Role::forward, slab), axes_[1], spectra, {}, {}, {});
  }

  void filter(const Runner& runner, int64_t first_tile, int64_t tiles, int32_t cells_in,
              int32_t cells_out, const Memory& spectra, const Filter& filter) override {
    Pass pass{.role = Role::filter,
              .first_tile = first_tile,
              .cells_in = cells_in,
              .cells_out = cells_out};
    if (is_3d()) {
      pass.lines = axes_[1].length();
      pass.run = plane_run;
      pass.line_pitch = 1;
      pass.cell_pitch = plane_pitch_;
    }
    pass.tasks = tiles * blocks_ * divide_up(pass.lines, pass.run);
    launch(runner, pass, axes_[0], spectra, {}, {}, filter);
  }

  void to_rows(const Runner& runner, const Slab& slab, const Memory& spectra, const TiledGrid& out,
               const Filter& filter) override {
    if (is_3d()) launch(runner, columns_pass(Role::inverse, slab), axes_[1], spectra, {}, {}, {});
    launch(runner, rows_pass(Role::to_rows, slab), axes_.back(), spectra, {}, out, filter);
  }

  void filter_lines(const Runner& runner, int64_t first, int64_t count, const TiledGrid& grid,
                    const TiledGrid& out, const Filter& filter) override {
    const Slab slab{first, 1, 0, 1, static_cast<int32_t>(rows_per_transform() * count)};
    launch(runner, rows_pass(Role::filter_lines, slab), axes_[0], {}, grid, out, filter);
  }

 private:
  [[nodiscard]] int64_t rows_per_transform() const {
    return packing_ == Packing::row_pairs ? 2 : 1;
  }
  [[nodiscard]] bool is_3d() const { return axes_.size() == 3; }
  [[nodiscard]] int64_t slot_bytes() const { return lanes * (is_double_ ? 16 : 8); }

  [[nodiscard]] Pass rows_pass(Role role, const Slab& slab) const {
    return {.role = role,
            .first_tile = slab.first_tile,
            .tasks = slab.tiles * slab.planes * divide_up(slab.rows, rows_per_transform() * lanes),
            .first_line = slab.first_plane,
            .lines = slab.planes,
            .cells_in = slab.rows,
            .cells_out = slab.rows,
            .line_pitch = plane_pitch_};
  }

  [[nodiscard]] Pass columns_pass(Role role, const Slab& slab) const {
    Pass pass = rows_pass(role, slab);
    pass.tasks = slab.tiles * slab.planes * blocks_;
    (role == Role::forward ? pass.cells_out : pass.cells_in) = axes_[1].length();
    return pass;
  }

  void launch(const Runner& runner, Pass pass, const Tables& axis, const Memory& spectra,
              const TiledGrid& grid, const TiledGrid& out, const Filter& filter) {
    pass.packing = packing_;
    pass.per_kernel = filter.per_kernel;
    pass.blocks = blocks_;
    pass.block_pitch = block_pitch_;
    pass.workspace_slots = slots_;
    runner.launch(kernel_, 1, std::min(workers_, pass.tasks), 1, pass, axis.radices, axis.twiddles,
                  axis.slots, workspaces_, spectra, grid.cells, grid.tiling, out.cells, out.tiling,
                  filter.gains, filter.spectra, Real{filter.prepare, is_double_}, roots_);
  }

  bool is_double_;
  Packing packing_;
  Kernel kernel_;
  int64_t workers_;
  std::vector<Tables> axes_;
  int64_t slots_ = 0;  // In each worker's workspace.
  Memory workspaces_, roots_;
  int64_t blocks_ = 1;
  int64_t plane_pitch_ = 0;
  int64_t block_pitch_ = 0;
};

}  // namespace

std::unique_ptr<Transforms> transforms_in_lanes(Planner& planner,
                                                const compute_convolve_work& work) {
  return std::make_unique<LaneTransforms>(planner, work);
}

}  // namespace libcompute::opencl
