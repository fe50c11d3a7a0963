// A record, or a manifest inside a sound archive, is either refused or survives being written
// again.
#include "formats/record/record.hpp"
#include "formats/record/zip.hpp"
#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace computectl;
  std::string bytes(data, size);
  // Checksums would keep nearly every changed manifest from its parser.
  if (!bytes.starts_with("PK")) bytes = zip_archive({{"manifest.json", bytes}});
  const auto record = fuzz::unless_refused([&] { return decode_record(bytes, "input"); });
  if (record)
    fuzz::require(decode_record(encode_record(*record), "copy").cases.size() ==
                  record->cases.size());
  return 0;
}
