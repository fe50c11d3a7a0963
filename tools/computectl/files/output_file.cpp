#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "errors.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

using Parts = std::initializer_list<std::span<const std::byte>>;

// Writes and closes. Returns errno, or 0.
int write_all(int descriptor, Parts parts) {
  int error = 0;
  for (std::span<const std::byte> part : parts) {
    while (!part.empty() && error == 0) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      if (written >= 0) part = part.subspan(written);
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

}  // namespace

// Holds back the signals that would end the process while a temporary file exists.
class OutputGroup::DeferredSignals {
 public:
  DeferredSignals() {
    received = 0;
    for (size_t i = 0; i < signals.size(); ++i) {
      struct sigaction deferring {};
      deferring.sa_handler = [](int number) { received = number; };
      sigaction(signals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) sigaction(signals[i], &deferring, nullptr);
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
    if (interrupted()) raise(received.load());
  }

  // A size limit is reported through the failed write instead.
  static bool interrupted() { return received != 0 && received != SIGXFSZ; }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  static inline std::atomic<int> received = 0;
  std::array<struct sigaction, signals.size()> previous_{};
};

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) reject("the output's name is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) fail(EISDIR);
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) fail(errno);
  if (fs::is_other(status)) return;

  target_ = fs::absolute(path_);
  for (int links = 0; fs::is_symlink(target_, error); ++links) {
    if (links == 40) fail(ELOOP);
    target_ = target_.parent_path() / fs::read_symlink(target_);
  }
  if (access(target_.parent_path().c_str(), W_OK | X_OK) != 0) fail(errno);
}

void OutputFile::fail(int error) const {
  reject("cannot write {}: {}", path_, std::strerror(error));
}

void OutputFile::write(Parts parts) const {
  OutputGroup group;
  group.add(*this, parts);
  group.commit();
}

OutputGroup::OutputGroup() = default;

OutputGroup::~OutputGroup() {
  for (const auto& entry : temporaries_) unlink(entry.second.c_str());
}

void OutputGroup::add(const OutputFile& file, Parts parts) {
  // A device or a pipe is written to, not replaced.
  if (file.target_.empty()) {
    const int descriptor = open(file.path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (const int error = descriptor < 0 ? errno : write_all(descriptor, parts)) file.fail(error);
    return;
  }
  if (const int error = write_all(open_temporary(file), parts)) file.fail(error);
}

std::string OutputGroup::reserve(const OutputFile& file) {
  close(open_temporary(file));
  return temporaries_.back().second;
}

void OutputGroup::require_uninterrupted() {
  if (DeferredSignals::interrupted()) throw libcompute::Error(COMPUTE_CANCELLED, "interrupted");
}

int OutputGroup::open_temporary(const OutputFile& file) {
  if (!deferred_) deferred_ = std::make_unique<DeferredSignals>();
  std::string temporary = file.target_.parent_path() / ".computectl-XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) file.fail(errno);
  temporaries_.emplace_back(file, temporary);
  const mode_t mask = umask(0);
  umask(mask);
  struct stat old {};
  fchmod(descriptor, stat(file.target_.c_str(), &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask);
  return descriptor;
}

// In reverse, so that the file added first appears only once its companions are there.
void OutputGroup::commit() {
  if (!temporaries_.empty() && DeferredSignals::interrupted())
    temporaries_.front().first.fail(EINTR);
  for (; !temporaries_.empty(); temporaries_.pop_back()) {
    const auto& [file, temporary] = temporaries_.back();
    if (rename(temporary.c_str(), file.target_.c_str()) != 0) file.fail(errno);
  }
  for (const std::string& path : stale_) unlink(path.c_str());
  deferred_.reset();
}

}  // namespace computectl
