// A program's OpenCL launches, as a record of format 2 lists them. docs/replay.md describes the
// format. Bulk data is named by its digest. The layer that captures launches shares this header.
#pragma once

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace computectl {

// Of bytes, as their begin and end. They are in order, and apart.
using Ranges = std::vector<std::array<int64_t, 2>>;

inline Ranges overlap_of(const Ranges& a, const Ranges& b) {
  Ranges both;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    const int64_t begin = std::max((*x)[0], (*y)[0]);
    const int64_t end = std::min((*x)[1], (*y)[1]);
    if (begin < end) both.push_back({begin, end});
    ++((*x)[1] == end ? x : y);
  }
  return both;
}

struct RecordedFile {
  std::string name;
  std::string text;
  std::map<std::string, size_t> includes;  // The program's files, by how this one names them.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedFile, name, text, includes)

struct RecordedSource {
  std::string options;
  std::vector<RecordedFile> files;  // The first is what the driver was given.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedSource, options, files)

// What follows each `#include` of a source: a name with its quotes or brackets, or else a macro.
inline std::vector<std::string_view> includes_in(std::string_view text) {
  std::vector<std::string_view> found;
  for (size_t at = 0; at < text.size();) {
    std::string_view line = text.substr(at, text.find('\n', at) - at);
    at += line.size() + 1;
    const auto skip = [&](std::string_view word) {
      line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
      const bool has = line.starts_with(word);
      line.remove_prefix(has ? word.size() : 0);
      return has;
    };
    if (!skip("#") || !skip("include") || !skip("") || line.empty()) continue;
    const size_t end = line.find(line[0] == '<' ? '>' : line[0] == '"' ? '"' : '\n', 1);
    found.push_back(end == std::string_view::npos ? line : line.substr(0, end + 1));
  }
  return found;
}

// In OpenCL's own codes. A buffer has the type 0.
struct ImageLayout {
  uint32_t type = 0, order = 0, channel = 0;
  std::array<int64_t, 3> region{};  // As clEnqueueReadImage takes it.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageLayout, type, order, channel, region)

// An image, or the part of a buffer that some arguments share.
struct RecordedMemory {
  int64_t object = 0;  // The same for each part of one buffer, if it has unset bytes.
  int64_t bytes = 0;
  std::string before, after;
  // What the host never wrote. If `left_by` numbers a launch, that one may have written some of it.
  Ranges unset;
  int64_t left_by = 0;
  ImageLayout image;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedMemory, object, bytes, before, after, unset, left_by,
                                   image)

struct RecordedArgument {
  std::string name, type;
  std::string kind;  // value, sampler, local, null, or memory.
  int64_t bytes = 0;
  // A sampler's are three uint32: normalised coordinates, addressing and filter.
  std::vector<uint8_t> value;
  size_t memory = 0;
  int64_t offset = 0;  // In that memory.
  bool writable = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedArgument, name, type, kind, bytes, value, memory, offset,
                                   writable)

struct RecordedLaunch {
  int64_t number = 0;  // From 1, among all of the program's launches.
  std::string kernel, source, device;
  std::vector<int64_t> global, local, offset;
  std::vector<RecordedArgument> arguments;
  std::vector<RecordedMemory> memories;
  bool finished = false;  // If not, its memories have no `after`.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedLaunch, number, kernel, source, device, global, local,
                                   offset, arguments, memories, finished)

struct KernelTally {
  int64_t launched = 0, kept = 0;
  // Launches that were chosen and could not be captured, by the reason.
  std::map<std::string, int64_t> lost;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelTally, launched, kept, lost)

struct ProgramManifest {
  int64_t format = 2;
  std::string libcompute, program;
  std::string ending;  // As "exited with 0".
  std::map<std::string, KernelTally> kernels;
  std::map<std::string, RecordedSource> sources;
  std::vector<RecordedLaunch> launches;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramManifest, format, libcompute, program, ending, kernels,
                                   sources, launches)

}  // namespace computectl
