// Sides that hold several arrays: folders, .npz files, and records of programs.
#include <fmt/ranges.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "common/errors.hpp"
#include "compare/compare.hpp"
#include "formats/base/text.hpp"
#include "formats/npy/npy.hpp"

namespace computectl {
namespace {

// Arrays stay in memory only for a page's heat maps, so only the first few that differ do.
void add_finding(Findings& findings, const std::string& name, Finding finding) {
  constexpr int64_t most_kept = 8;
  finding.name = name;
  if (finding.verdict == Verdict::identical || findings.count(finding.verdict) >= most_kept) {
    finding.a.reset();
    finding.b.reset();
  }
  findings.cases.push_back(std::move(finding));
}

void add_missing(Findings& findings, const std::string& name, bool is_in_a) {
  findings.cases.push_back(
      {name, Verdict::different, is_in_a ? "it is only in A" : "it is only in B"});
}

// Text, dates and structs count by their bytes.
Dataset npz_entry(const ZipReader& archive, const std::string& entry) {
  const std::string label = fmt::format("{} in {}", entry, archive.name());
  std::istringstream stream(archive.read(entry));
  try {
    return {label, read_npy(stream, label)};
  } catch (const libcompute::Error&) {
    return {label, array_of_bytes(std::as_bytes(std::span(stream.view())), COMPUTE_UINT8)};
  }
}

compute_dtype dtype_named(const std::string& type) {
  const std::map<std::string, compute_dtype> types{
      {"float", COMPUTE_FLOAT32}, {"double", COMPUTE_FLOAT64}, {"int", COMPUTE_INT32},
      {"uint", COMPUTE_UINT32},   {"short", COMPUTE_INT16},    {"ushort", COMPUTE_UINT16},
      {"long", COMPUTE_INT64},    {"ulong", COMPUTE_UINT64}};
  const auto found = types.find(type.substr(0, type.find_first_of("0123456789*")));
  return found != types.end() ? found->second : COMPUTE_UINT8;
}

struct Output {
  const ProgramRecord* record;
  const RecordedMemory* memory;
  compute_dtype dtype;
};

std::map<std::pair<int64_t, std::string>, Output> outputs_of(const ProgramRecord& record) {
  std::map<std::pair<int64_t, std::string>, Output> outputs;
  for (const RecordedLaunch& launch : record.launches) {
    for (const RecordedArgument& argument : launch.arguments) {
      if (!launch.finished || argument.kind != "memory" || !argument.writable) continue;
      outputs[{launch.number,
               fmt::format("launch {}, {}, {}", launch.number, launch.kernel, argument.name)}] = {
          &record, &launch.memories[argument.memory], dtype_named(argument.type)};
    }
  }
  return outputs;
}

Finding compare_outputs(const Output& a, const Output& b,
                        const libcompute::CompareOptions& options) {
  std::string own = a.record->data(a.memory->after);
  const std::string theirs = b.record->data(b.memory->after);
  // Bytes that were unset on both sides, and stayed as they were, hold nothing.
  if (const Ranges unset = overlap_of(a.memory->unset, b.memory->unset); !unset.empty()) {
    const std::string own_before = a.record->data(a.memory->before);
    const std::string their_before = b.record->data(b.memory->before);
    for (const auto& [begin, end] : unset) {
      for (int64_t at = begin; at < end; ++at)
        own[at] =
            own[at] == own_before[at] && theirs[at] == their_before[at] ? theirs[at] : own[at];
    }
  }
  return compare_arrays("", array_of_bytes(std::as_bytes(std::span(own)), a.dtype),
                        array_of_bytes(std::as_bytes(std::span(theirs)), b.dtype), options);
}

// Calls `both` for each key that the two maps share, and lists the rest as missing.
template <class Map, class Name, class Both>
Findings pair_up(const Map& a, const Map& b, const Name& name_of, const Both& both) {
  Findings findings;
  Map all = a;
  all.insert(b.begin(), b.end());
  for (const auto& entry : all) {
    const auto& key = entry.first;
    if (a.contains(key) && b.contains(key)) {
      add_finding(findings, name_of(key), both(findings, key));
    } else {
      add_missing(findings, name_of(key), a.contains(key));
    }
  }
  return findings;
}

}  // namespace

Collection npz_collection(const ZipReader& archive) {
  Collection collection;
  const auto shared = std::make_shared<ZipReader>(archive);
  for (const auto& entry : archive.sizes()) {
    const std::string& name = entry.first;
    if (name.ends_with(".npy")) {
      collection.arrays[name.substr(0, name.size() - 4)] = [=] { return npz_entry(*shared, name); };
    } else if (!name.ends_with('/')) {
      collection.others.push_back(name);
    }
  }
  if (collection.arrays.empty())
    reject("{} is a zip archive, but not a record, and it holds no .npy file", archive.name());
  return collection;
}

Collection folder_collection(const std::string& path) {
  namespace fs = std::filesystem;
  const std::set<std::string> known{".npy", ".csv", ".tsv", ".tif", ".tiff", ".asc", ".grd",
                                    ".img", ".hgt", ".bil", ".flt", ".nc",   ".vrt"};
  Collection collection;
  std::error_code error;
  for (fs::recursive_directory_iterator at(path, error), end; !error && at != end;
       at.increment(error)) {
    const std::string file = at->path();
    const std::string name = at->path().lexically_relative(path);
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (extension_of(file) == ".npz") {
      for (const auto& [inner, read] : npz_collection(ZipReader(file)).arrays)
        collection.arrays[fmt::format("{}/{}", name, inner)] = read;
    } else if (known.contains(extension_of(file))) {
      collection.arrays[name] = [file] { return read_dataset(file); };
    } else if (!at->is_directory(error) || at->is_symlink(error)) {
      collection.others.push_back(name);
      error.clear();
    }
  }
  if (error) reject("cannot read all of the folder {}: {}", path, error.message());
  std::ranges::sort(collection.others);
  return collection;
}

Findings compare_collections(const Collection& a, const Collection& b,
                             const libcompute::CompareOptions& options) {
  Findings findings = pair_up(
      a.arrays, b.arrays, std::identity(), [&](Findings& all, const std::string& name) -> Finding {
        try {
          const Findings one = compare_files(a.arrays.at(name)(), b.arrays.at(name)(), options);
          for (const std::string& note : one.notes)
            all.notes.push_back(fmt::format("{}: {}", name, note));
          return one.cases[0];
        } catch (const libcompute::Error& error) {
          return {name, Verdict::different, error.what()};
        }
      });
  if (findings.cases.empty()) reject("neither side holds an array file");
  for (const Collection* side : {&a, &b}) {
    const std::vector<std::string>& others = side->others;
    if (others.empty()) continue;
    findings.notes.push_back(fmt::format(
        "not compared in {}, as no array files by their names: {}{}", side == &a ? "A" : "B",
        fmt::join(std::span(others).first(std::min<size_t>(others.size(), 5)), ", "),
        others.size() > 5 ? fmt::format(" and {} more", others.size() - 5) : ""));
  }
  return findings;
}

Findings compare_programs(const ProgramRecord& a, const ProgramRecord& b,
                          const libcompute::CompareOptions& options) {
  const auto own = outputs_of(a);
  const auto theirs = outputs_of(b);
  Findings findings = pair_up(
      own, theirs, [](const auto& key) { return key.second; },
      [&](Findings&, const auto& key) {
        return compare_outputs(own.at(key), theirs.at(key), options);
      });
  if (findings.cases.empty()) reject("neither record has a launch with an output");
  findings.notes.emplace_back(
      "a difference in one launch spreads to those after it; replay runs each from its own inputs");
  return findings;
}

}  // namespace computectl
