// An input whose first bytes can be looked at before it is read, even if it is a pipe.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace computectl {

class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_regular() const { return size_ >= 0; }
  // The first 4096 bytes, or all of a shorter file.
  [[nodiscard]] const std::string& start() const { return start_; }

  // Both give the whole file, and only one of them may be called, once.
  std::string bytes();
  std::istream& seekable();

 private:
  void append(std::string& bytes, int64_t count);

  std::string path_;
  std::ifstream file_;
  int64_t size_ = -1;
  std::string start_;
  std::istringstream buffered_;
};

}  // namespace computectl
