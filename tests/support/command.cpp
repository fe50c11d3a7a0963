#include "support/command.hpp"

#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "formats/npy/npy.hpp"

namespace tests {

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "libcompute-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  root_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

bool Folder::has(const std::string& name) const { return fs::exists(root_ / name); }

std::string Folder::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(root_ / name, std::ios::binary).rdbuf();
  return text.str();
}

void Folder::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << bytes;
}

Array Folder::load(const std::string& name) const { return computectl::read_npy(path(name)); }

void Folder::save(const std::string& name, const Array& array) const {
  computectl::write_npy(computectl::OutputFile(path(name)), array);
}

Outcome Folder::run(const std::string& arguments, const std::string& prefix) const {
  const Folder logs;
  const std::string line = fmt::format("cd '{}' && {} '{}' {} >'{}' 2>'{}'", root_.string(), prefix,
                                       COMPUTECTL, arguments, logs.path("out"), logs.path("err"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, logs.read("out"), logs.read("err")};
}

Outcome Folder::succeed(const std::string& arguments, const std::string& prefix) const {
  Outcome outcome = run(arguments, prefix);
  REQUIRE_MESSAGE(outcome.status == 0, arguments << "\n" << outcome.out << outcome.err);
  return outcome;
}

void Folder::check_fails(int status, const std::string& words, const std::string& arguments,
                         const std::string& prefix) const {
  const auto entries = [&] { return std::distance(fs::directory_iterator(root_), {}); };
  const auto before = entries();
  const Outcome outcome = run(arguments, prefix);
  INFO(arguments << "\n" << outcome.err << "expected: " << words);
  CHECK(outcome.status == status);
  CHECK(contains(outcome.err, words));
  CHECK(entries() == before);
}

}  // namespace tests
