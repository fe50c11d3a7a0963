// Whatever the .npy reader accepts must survive being written and read again.
#include <sstream>

#include "formats/npy/npy.hpp"
#include "fuzz.hpp"

namespace {

libcompute::Array read(const std::string& bytes) {
  std::istringstream stream(bytes);
  return computectl::read_npy(stream, "input");
}

std::string written(const libcompute::Array& array) {
  return computectl::npy_preamble(array) +
         std::string(reinterpret_cast<const char*>(array.memory().data()), array.bytes());
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const auto array = fuzz::unless_refused([&] { return read({data, size}); });
  if (array) fuzz::require(written(read(written(*array))) == written(*array));
  return 0;
}
