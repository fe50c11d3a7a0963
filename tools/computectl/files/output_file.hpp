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

 private:
  friend class OutputGroup;
  [[noreturn]] void fail(int error) const;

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
  // For a file that would describe what was there before.
  void remove(const std::string& path) { stale_.push_back(path); }
  void commit();

 private:
  class DeferredSignals;

  std::unique_ptr<DeferredSignals> deferred_;
  std::vector<std::pair<OutputFile, std::string>> temporaries_;
  std::vector<std::string> stale_;
};

}  // namespace computectl
