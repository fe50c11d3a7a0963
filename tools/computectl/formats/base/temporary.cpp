#include "formats/base/temporary.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "common/errors.hpp"

namespace computectl {
namespace {

// Where the group or the access list cannot be kept, the mode narrows until no one gains.
void copy_access(const char* model, const struct stat& old, int descriptor) {
  const bool same_group =
      fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
  constexpr const char* acl = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(model, acl, list.data(), list.size());
  fremovexattr(descriptor, acl);  // One that the folder hands down.
  mode_t mode = old.st_mode & 0777;
  if (size > 0 && !(same_group && fsetxattr(descriptor, acl, list.data(), size, 0) == 0)) {
    mode &= 0700;
  }
  if (!same_group) mode = (mode & 0700) | (mode >> 3 & mode & 7) * 011;
  fchmod(descriptor, mode);
}

std::string new_folder() {
  std::string path =
      std::filesystem::canonical(std::filesystem::temp_directory_path()) / "computectl-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) reject_output(path, errno);
  return path;
}

}  // namespace

void reject_output(const std::string& name, int error) {
  reject("cannot write {}: {}", name, std::strerror(error));
}

Temporary::Temporary(std::string name, std::filesystem::path target,
                     const std::filesystem::path& model, Naming naming)
    : name_(std::move(name)), target_(std::move(target)) {
  std::random_device random;
  const std::filesystem::path folder = target_.parent_path();
  path_ = folder / fmt::format(".computectl-{:08x}{:08x}", random(), random());
  struct stat old {};
  const bool has_model = stat(model.c_str(), &old) == 0;
  const mode_t mode = has_model ? 0600 : 0666;
  if (naming == Naming::none) {
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
  // NFS, for one, has no files without a name.
  if (descriptor_ < 0) {
    remover_.emplace(path_, name_);
    descriptor_ = open(path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  }
  if (descriptor_ < 0) reject_output(name_, errno);
  if (has_model) copy_access(model.c_str(), old, descriptor_);
}

Temporary::~Temporary() { close(descriptor_); }

// A shell that outlives this process, even when its whole group is killed. The pattern also takes
// the lock files that MPI libraries name after the file.
Remover::Remover(std::string path, const std::string& name) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) reject_output(name, errno);
  lifeline_ = ends[1];
  std::string script = R"(read -r line; PATH=/usr/bin:/bin:$PATH; exec rm -rf -- "$0"*)";
  std::string shell = "sh";
  std::string flag = "-c";
  const std::array<char*, 5> words{shell.data(), flag.data(), script.data(), path.data()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&shell_, "/bin/sh", &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  if (error == 0) return;
  close(lifeline_);
  reject_output(name, error);
}

Remover::~Remover() {
  close(lifeline_);
  waitpid(shell_, nullptr, 0);
}

ScratchFolder::ScratchFolder() : path(new_folder()), remover(path, path) {}

void Temporary::allocate(int64_t bytes) const {
  if (fallocate(descriptor_, 0, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) {
    reject("cannot write {}, of {} bytes: {}", name_, bytes, std::strerror(errno));
  }
}

void Temporary::write_at(int64_t position, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), position);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) reject_output(name_, errno);
    bytes = bytes.subspan(written);
    position += written;
  }
}

// A network file system writes back, and reports its errors, at every close.
void Temporary::finish() {
  if (close(dup(descriptor_)) != 0) reject_output(name_, errno);
}

// A link replaces nothing, so a file without a name first takes the hidden one.
void Temporary::install() const {
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  const bool is_named =
      remover_ || linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (is_named && rename(path_.c_str(), target_.c_str()) == 0) return;
  const int error = errno;
  unlink(path_.c_str());
  reject_output(name_, error);
}

}  // namespace computectl
