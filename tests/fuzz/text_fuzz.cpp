// Whatever the table reader accepts must survive being written as .csv and read again.
#include "formats/text/table.hpp"
#include "formats/text/text_grid.hpp"
#include "formats/text/text_output.hpp"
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
  if (has_grid_header(bytes)) fuzz::unless_refused([&] { return read_text_grid(bytes, "input"); });
  return 0;
}
