#include "formats/base/input_file.hpp"

#include <cstring>
#include <filesystem>

#include "common/errors.hpp"
#include "formats/base/ledger.hpp"
#include "formats/base/limits.hpp"

namespace computectl {

namespace fs = std::filesystem;

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  std::error_code error;
  if (fs::is_directory(path_, error)) reject("cannot read {}: it is a directory", path_);
  file_.open(path_, std::ios::binary);
  if (!file_) reject("cannot read {}: {}", path_, std::strerror(errno));
  Ledger::enter_input(path_, path_);
  if (fs::is_regular_file(path_, error)) size_ = static_cast<int64_t>(fs::file_size(path_, error));
  append(start_, 4096);
}

void InputFile::append(std::string& bytes, int64_t count) {
  const size_t before = bytes.size();
  bytes.resize(before + count);
  bytes.resize(before + file_.read(bytes.data() + before, count).gcount());
  if (file_.bad()) reject("cannot read {}: {}", path_, std::strerror(errno));
}

std::string InputFile::bytes() {
  constexpr int64_t chunk = 1 << 20;
  const auto require_room = [this](int64_t size) {
    if (size <= max_buffered_bytes) return;
    reject("{} is too large; text and pipes are limited to {} GiB, so save it as a .npy file",
           path_, max_buffered_bytes >> 30);
  };
  require_room(size_);
  std::string whole = start_;
  whole.reserve(size_ + chunk);
  while (file_) {
    append(whole, chunk);
    require_room(std::ssize(whole));
  }
  return whole;
}

std::istream& InputFile::seekable() {
  if (!is_regular()) {
    buffered_.str(bytes());
    return buffered_;
  }
  file_.clear();
  return file_.seekg(0);
}

}  // namespace computectl
