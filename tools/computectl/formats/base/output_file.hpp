// Output files, which appear whole or not at all.
#pragma once

#include <deque>
#include <initializer_list>

#include "formats/base/ledger.hpp"
#include "formats/base/temporary.hpp"

namespace computectl {

class OutputFile {
 public:
  // Refuses a path that cannot be written, before any work is spent on it. Creates nothing.
  explicit OutputFile(std::string path, OutputRole role = OutputRole::main);

  [[nodiscard]] const std::string& path() const { return path_; }
  // With symbolic links followed. Empty for a pipe or a device, which is written to, not replaced.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  [[nodiscard]] bool is_regular() const { return !target_.empty(); }

  // On failure, a file that was there before stays as it was.
  void write(std::initializer_list<std::span<const std::byte>> parts) const;
  void write(std::string_view bytes) const { write({std::as_bytes(std::span(bytes))}); }
  // An earlier run's report must not pass for this one's, however this one ends. If the file
  // starts as all such reports do, it becomes `unfinished`.
  void withdraw_report(std::string_view start, std::string_view unfinished) const;

 private:
  std::string path_;
  std::filesystem::path target_;
};

// Files that belong together, such as a grid, its .prj and its plot. Nothing is replaced until all
// are written, so a failure or a kill before `commit` leaves the folder as it was.
class OutputGroup {
 public:
  OutputGroup();

  void add(const OutputFile& file, std::initializer_list<std::span<const std::byte>> parts);
  void add(const OutputFile& file, std::string_view bytes) {
    add(file, {std::as_bytes(std::span(bytes))});
  }
  // A file that describes `owner`, and has the same access. A link at `path` is not followed.
  void add_sidecar(const std::filesystem::path& path, const OutputFile& owner,
                   std::string_view bytes);
  // An empty file that takes this regular one's place at the commit.
  Temporary& reserve(const OutputFile& file, Temporary::Naming naming);
  // For a file that would describe what was there before.
  void remove(const std::filesystem::path& path) { stale_.push_back(path); }
  void commit();

 private:
  std::deque<Temporary> temporaries_;
  std::vector<std::filesystem::path> stale_;
};

}  // namespace computectl
