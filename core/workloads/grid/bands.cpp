#include "workloads/grid/bands.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "base/flood.hpp"

namespace libcompute::core {
namespace {

int64_t rows_in_band(const SplitCall& call, const compute_grid& grid, int64_t bytes_per_cell) {
  constexpr int64_t most_cells = int64_t{1} << 26;
  const int64_t cells = std::min(call.memory() / bytes_per_cell, most_cells);
  return std::clamp<int64_t>(cells / round_up(grid.columns, 32) - 2, 1,
                             divide_up(grid.rows, std::ssize(call.devices())));
}

// Its space is claimed at once, since a mapping cannot report a full disk.
int temporary_file(int64_t bytes) {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "libcompute-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  const int error = file < 0 || unlink(path.c_str()) != 0 ? errno : posix_fallocate(file, 0, bytes);
  if (error == 0) return file;
  if (file >= 0) close(file);
  fail(COMPUTE_OUT_OF_MEMORY,
       "cannot make a temporary file of {} bytes as {}: {}; set TMPDIR to a folder with room",
       bytes, path, std::strerror(error));
}

}  // namespace

Bands::Bands(SplitCall& call, const compute_grid& grid, int64_t bytes_per_cell, int64_t passes)
    : call(call),
      rows(grid.rows),
      columns(grid.columns),
      band_rows(rows_in_band(call, grid, bytes_per_cell)),
      count(divide_up(rows, band_rows)),
      passes_(passes) {}

void* Bands::allocate(int64_t bytes) {
  const int file = call.settings().sink != nullptr ? temporary_file(bytes) : -1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
  if (file >= 0) close(file);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  mappings_.emplace_back(std::shared_ptr<void>(memory, [bytes](void* own) { munmap(own, bytes); }),
                         bytes);
  return memory;
}

void Bands::release() const {
  if (call.settings().sink == nullptr) return;
  for (const auto& [memory, bytes] : mappings_) madvise(memory.get(), bytes, MADV_DONTNEED);
}

void Bands::pause(double share) {
  release();
  const Progress& progress = call.settings().progress;
  if (progress.callback != nullptr &&
      progress.callback(progress.user, (static_cast<double>(passes_done_) + share) /
                                           static_cast<double>(passes_)) != 0)
    fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
}

void Bands::on_host(const std::function<void(const Band&)>& step) {
  for (int64_t index = 0; index < count; ++index) {
    step(at(index));
    pause(static_cast<double>(index + 1) / static_cast<double>(count));
  }
  end_pass();
}

void Bands::on_devices(const std::shared_ptr<const Job>& largest,
                       const std::function<void(const Stream&, const Band&)>& step) {
  Task task{Cutter(Layout::dense(COMPUTE_UINT8, {count}), std::vector<Cut>(1), 1),
            Box::of({count})};
  task.job_of = [&](const Box& box) { return box.count() == 1 ? largest : nullptr; };
  task.run = [&](const Stream& stream, const Box& box) {
    step(stream, at(box.begin[0]));
    release();
  };
  task.streams = 1;
  task.pass = passes_done_;
  task.passes = passes_;
  call.run(task);
  end_pass();
}

Box Bands::box_of(const Operand& operand, const Band& band) const {
  if (operand.dense.shape[0] == rows && operand.dense.order() == Order::c)
    return {{band.first, 0}, {band.end, columns}};
  return {{0, band.first}, {columns, band.end}};
}

Array Bands::read(const Operand& input, const Band& band) const {
  const Box box = box_of(input, band);
  return input.given.window(box).host().as(
      Layout::dense(input.dense.dtype, box.shape(), input.dense.order()));
}

Array Bands::blank(const Operand& output, const Band& band) const {
  return Array(
      Layout::dense(output.dense.dtype, box_of(output, band).shape(), output.dense.order()));
}

Outlets::Outlets(Bands& bands, const Operand& grid, const GridCells& cells,
                 const compute_fill_work& rules)
    : bands_(bands), rules_(rules), holes_(bands.scratch<uint8_t>(bands.rows * bands.columns)) {
  const int64_t columns = bands.columns;
  bands.on_host([&](const Band& band) {
    const Array ground = bands.read(grid, band);
    cells.check_narrowing(grid.given.window(bands.box_of(grid, band)), ground);
    visit_cell_type(ground.dtype(), [&]<class T>(T) {
      for (int64_t cell = band.first * columns; const T height : ground.values<const T>()) {
        const auto is_on_border = [&] {
          return cell < columns || cell >= std::ssize(holes_) - columns || (cell + 1) % columns < 2;
        };
        holes_[cell] = !is_missing(height, rules.grid)                         ? blocked<uint8_t>
                       : rules.holes == COMPUTE_HOLES_OUTLET || is_on_border() ? 0
                                                                               : unreached<uint8_t>;
        ++cell;
      }
    });
  });
  if (rules.outlets != nullptr || rules.holes == COMPUTE_HOLES_OUTLET) return;
  Flood(holes_, columns, rules.neighbours == 8, Counting<uint8_t, 0>()).run(bands.band_rows, [&] {
    bands.pause();
  });
}

Array Outlets::in(const Band& band) const {
  const int64_t columns = bands_.columns;
  Array mask(Layout::dense(COMPUTE_UINT8, {band.end - band.first, columns}));
  const std::span<uint8_t> marks = mask.values<uint8_t>();
  if (rules_.outlets != nullptr) {
    std::copy_n(rules_.outlets + band.first * columns, marks.size(), marks.begin());
    return mask;
  }
  std::ranges::fill(marks, 1);
  for (int64_t y = std::max<int64_t>(band.first, 1); y < std::min(band.end, bands_.rows - 1); ++y) {
    for (int64_t x = 1; x + 1 < columns; ++x) {
      const uint8_t* at = &holes_[y * columns + x];
      const uint8_t sides = std::min({at[-1], at[1], at[-columns], at[columns]});
      const uint8_t corners =
          std::min({at[-columns - 1], at[1 - columns], at[columns - 1], at[columns + 1]});
      marks[(y - band.first) * columns + x] =
          sides == 0 || (rules_.neighbours == 8 && corners == 0) ? 1 : 0;
    }
  }
  return mask;
}

}  // namespace libcompute::core
