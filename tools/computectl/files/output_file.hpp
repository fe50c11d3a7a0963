// An output file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>

namespace computectl {

class OutputFile {
 public:
  // Refuses a path that cannot be written, before any work is spent on it. Creates nothing.
  explicit OutputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // On failure, a file that was there before stays as it was.
  void write(std::initializer_list<std::span<const std::byte>> parts) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::filesystem::path target_;  // With symbolic links followed.
};

}  // namespace computectl
