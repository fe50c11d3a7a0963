#include "formats/base/ledger.hpp"

#include "common/errors.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

bool are_one_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// The time of the last change of status is there for writers that put the other time back.
auto version_of(const struct stat& s) {
  return std::tie(s.st_dev, s.st_ino, s.st_size, s.st_mtim.tv_sec, s.st_mtim.tv_nsec,
                  s.st_ctim.tv_sec, s.st_ctim.tv_nsec);
}

}  // namespace

void Ledger::require_apart(const Input& input, const Output& output) {
  if (output.role == OutputRole::main || !are_one_file(input.path, output.target)) return;
  reject("{} would replace the input {}; give it another name", output.path, input.path);
}

void Ledger::enter_input(const std::string& path, const std::string& dataset) {
  Input input{path, dataset, {}};
  if (current == nullptr || stat(path.c_str(), &input.status) != 0) return;
  if (!S_ISREG(input.status.st_mode)) return;
  for (const Output& output : current->outputs_) require_apart(input, output);
  current->inputs_.push_back(input);
}

void Ledger::enter_output(const std::string& path, const fs::path& target, OutputRole role) {
  if (current == nullptr) return;
  const Output output{path, fs::weakly_canonical(target), role};
  for (const Output& other : current->outputs_) {
    if (other.target == output.target) reject("two outputs both name {}", other.path);
  }
  for (const Input& input : current->inputs_) require_apart(input, output);
  current->outputs_.push_back(output);
}

bool Ledger::uses_apart_from(const fs::path& path, const std::string& dataset) {
  if (current == nullptr) return false;
  const auto reads = [&](const Input& input) {
    return are_one_file(input.path, path) && !are_one_file(input.dataset, dataset);
  };
  const auto writes = [&](const Output& output) {
    return output.target == fs::weakly_canonical(path);
  };
  return std::ranges::any_of(current->inputs_, reads) ||
         std::ranges::any_of(current->outputs_, writes);
}

void Ledger::require_unchanged_inputs() {
  if (current == nullptr) return;
  for (const Input& input : current->inputs_) {
    struct stat now {};
    if (stat(input.path.c_str(), &now) != 0 || version_of(now) != version_of(input.status)) {
      reject("{}", changed_input(input.path));
    }
  }
}

std::string changed_input(const std::string& path) {
  return path + " changed during the run, so nothing was written; run again once it is complete";
}

}  // namespace computectl
