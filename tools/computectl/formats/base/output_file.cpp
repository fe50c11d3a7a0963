#include "formats/base/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>

#include "common/errors.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

using Parts = std::initializer_list<std::span<const std::byte>>;

// Also closes the descriptor, which is when a network file system reports its errors.
void write_all(int descriptor, Parts parts, const std::string& name) {
  if (descriptor < 0) reject_output(name, errno);
  int error = 0;
  for (std::span<const std::byte> part : parts) {
    while (!part.empty() && error == 0) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      if (written >= 0) part = part.subspan(written);
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error != 0) reject_output(name, error);
}

// Holds back the signals that would end the process between two files of a group.
class DeferredSignals {
 public:
  DeferredSignals() {
    received = 0;
    struct sigaction deferring {};
    deferring.sa_handler = [](int number) { received = number; };
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &deferring, &previous_[i]);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
    if (received != 0) raise(received.load());
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  static inline std::atomic<int> received = 0;
  std::array<struct sigaction, signals.size()> previous_{};
};

}  // namespace

OutputFile::OutputFile(std::string path, OutputRole role) : path_(std::move(path)) {
  if (path_.empty()) reject("the output's name is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) reject_output(path_, EISDIR);
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) reject_output(path_, errno);
  if (fs::is_other(status)) return;

  target_ = fs::absolute(path_);
  for (int links = 0; fs::is_symlink(target_, error); ++links) {
    if (links == 40) reject_output(path_, ELOOP);
    target_ = target_.parent_path() / fs::read_symlink(target_);
  }
  if (access(target_.parent_path().c_str(), W_OK | X_OK) != 0) reject_output(path_, errno);
  Ledger::enter_output(path_, target_, role);
}

void OutputFile::write(Parts parts) const {
  OutputGroup group;
  group.add(*this, parts);
  group.commit();
}

void OutputFile::withdraw_report(std::string_view start, std::string_view unfinished) const {
  std::string found(start.size(), '\0');
  std::ifstream(target_, std::ios::binary).read(found.data(), std::ssize(found));
  if (found == start) write(unfinished);
}

// A limit on a file's size is then reported through the write that fails.
OutputGroup::OutputGroup() { std::signal(SIGXFSZ, SIG_IGN); }

void OutputGroup::add(const OutputFile& file, Parts parts) {
  write_all(file.is_regular() ? dup(reserve(file, Temporary::Naming::none).descriptor())
                              : open(file.path().c_str(), O_WRONLY | O_CLOEXEC),
            parts, file.path());
}

void OutputGroup::add_sidecar(const fs::path& path, const OutputFile& owner,
                              std::string_view bytes) {
  const Temporary& temporary =
      temporaries_.emplace_back(path, path, owner.target(), Temporary::Naming::none);
  write_all(dup(temporary.descriptor()), {std::as_bytes(std::span(bytes))}, path);
}

Temporary& OutputGroup::reserve(const OutputFile& file, Temporary::Naming naming) {
  return temporaries_.emplace_back(file.path(), file.target(), file.target(), naming);
}

// In reverse, so that the file added first appears only once its companions are there.
void OutputGroup::commit() {
  Ledger::require_unchanged_inputs();
  const DeferredSignals deferred;
  for (; !temporaries_.empty(); temporaries_.pop_back()) temporaries_.back().install();
  for (const fs::path& path : stale_) {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) continue;
    reject("{} describes the file that was replaced, and cannot be removed: {}", path.string(),
           std::strerror(errno));
  }
}

}  // namespace computectl
