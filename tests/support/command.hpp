// Running computectl as a user would, in a folder of the test's own.
#pragma once

#include "support/support.hpp"

namespace tests {

inline const std::string on_host = " --device reference";

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::string path(const std::string& name) const { return root_ / name; }
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& bytes) const;
  [[nodiscard]] Array load(const std::string& name) const;
  void save(const std::string& name, const Array& array) const;

  // `prefix` is shell text to put before the program, such as "NAME=value".
  [[nodiscard]] Outcome run(const std::string& arguments, const std::string& prefix = "") const;
  // Requires success.
  Outcome succeed(const std::string& arguments, const std::string& prefix = "") const;
  // Checks the status and the message, and that no file appeared.
  void check_fails(int status, const std::string& words, const std::string& arguments,
                   const std::string& prefix = "") const;

 private:
  std::filesystem::path root_;
};

// A prefix that gives the device faulty:0 this fault.
inline std::string with_fault(const std::string& fault) {
  return "LIBCOMPUTE_PLUGIN_PATH='" MOCKS_FOLDER "' FAULT_MARKER=marker FAULT=" + fault;
}

inline bool contains(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos;
}

}  // namespace tests
