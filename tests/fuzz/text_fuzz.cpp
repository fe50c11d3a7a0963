// Whatever the table reader accepts must survive being written as .csv and read again.
#include "files/ascii_grid.hpp"
#include "files/table.hpp"
#include "files/text_output.hpp"
#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace computectl;
  const std::string bytes(data, size);
  for (const Want want : {Want::grid, Want::vector, Want::points}) {
    const auto array = fuzz::unless_refused([&] { return read_table(bytes, "input", want); });
    if (!array) continue;
    const std::string csv = csv_text(*array);
    fuzz::require(csv_text(read_table(csv, "output", Want::grid)) == csv);
  }
  if (starts_like_ascii_grid(bytes)) {
    fuzz::unless_refused([&] { return read_ascii_cells(bytes, {2, 2}, -9999, "input"); });
  }
  return 0;
}
