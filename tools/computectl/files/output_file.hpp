// An output file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace computectl {

class OutputFile {
 public:
  // Refuses a path that cannot be written, before any work is spent on it. Creates nothing.
  explicit OutputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // On failure, a file that was there before stays as it was.
  void write(std::initializer_list<std::span<const std::byte>> parts) const;
  // Not a pipe or a device.
  [[nodiscard]] bool is_regular() const { return !target_.empty(); }
  [[noreturn]] void fail(int error) const;

 private:
  friend class OutputGroup;

  std::string path_;
  std::filesystem::path target_;  // With symbolic links followed.
};

// Files that belong together, such as a grid, its .prj and its plot. Nothing is replaced until all
// are written, so a failure or Ctrl-C before `commit` leaves the folder as it was.
class OutputGroup {
 public:
  OutputGroup();
  OutputGroup(const OutputGroup&) = delete;
  OutputGroup& operator=(const OutputGroup&) = delete;
  ~OutputGroup();

  void add(const OutputFile& file, std::initializer_list<std::span<const std::byte>> parts);
  void add(const OutputFile& file, std::string_view bytes) {
    add(file, {std::as_bytes(std::span(bytes))});
  }
  // Makes an empty file that takes this regular one's place at the commit, and gives its path.
  std::string reserve(const OutputFile& file);
  // Throws if a signal is waiting for a group to go, so that long work ends soon.
  static void require_uninterrupted();
  // For a file that would describe what was there before.
  void remove(const std::string& path) { stale_.push_back(path); }
  void commit();

 private:
  class DeferredSignals;

  int open_temporary(const OutputFile& file);

  std::unique_ptr<DeferredSignals> deferred_;
  std::vector<std::pair<OutputFile, std::string>> temporaries_;
  std::vector<std::string> stale_;
};

}  // namespace computectl
