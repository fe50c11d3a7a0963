// A record of either format, or a manifest inside a sound archive, is either refused or is whole.
#include "formats/record/program_record.hpp"
#include "formats/record/record.hpp"
#include "fuzz.hpp"

using namespace computectl;

namespace {

// What a replay relies on.
void walk(const ProgramRecord& record) {
  for (const RecordedLaunch& launch : record.launches) {
    fuzz::require(&record.launch(launch.number) == &launch);
    static_cast<void>(record.data(record.sources.at(launch.source).files.at(0).text));
    for (const RecordedArgument& argument : launch.arguments) {
      if (argument.kind != "memory") continue;
      const RecordedMemory& memory = launch.memories.at(argument.memory);
      const int64_t bytes = std::ssize(record.data(memory.before));
      fuzz::require(argument.offset + argument.bytes <= bytes &&
                    overlap_of(memory.unset, {{0, bytes}}) == memory.unset);
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::string bytes(data, size);
  // Checksums would keep nearly every changed manifest from its parser.
  if (!bytes.starts_with("PK"))
    bytes = zip_archive({{manifest_name, bytes}, {"data/a", std::string(16, 'a')}});
  if (const auto record = fuzz::unless_refused([&] { return decode_record({bytes, "input"}); }))
    fuzz::require(decode_record({encode_record(*record), "copy"}).cases.size() ==
                  record->cases.size());
  fuzz::unless_refused([&] {
    walk(ProgramRecord({bytes, "input"}));
    return true;
  });
  return 0;
}
