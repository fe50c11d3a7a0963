// A file on its way to a name. However the process ends before that, nothing is left of it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace computectl {

[[noreturn]] void reject_output(const std::string& name, int error);

// A file that is written in pieces, in any order.
class PieceWriter {
 public:
  PieceWriter() = default;
  PieceWriter(const PieceWriter&) = delete;
  PieceWriter& operator=(const PieceWriter&) = delete;
  virtual ~PieceWriter() = default;

  virtual void write_at(int64_t position, std::span<const std::byte> bytes) = 0;
  // Has the pieces reach the file's server, and reports any that did not.
  virtual void finish() = 0;
};

// Removes all whose path begins with `path`, when this object or the process ends.
class Remover {
 public:
  // `name` is for messages.
  Remover(std::string path, const std::string& name);
  Remover(const Remover&) = delete;
  Remover& operator=(const Remover&) = delete;
  ~Remover();

 private:
  pid_t shell_ = -1;
  int lifeline_ = -1;  // The shell acts when this is closed.
};

// A new folder that only this user can open.
struct ScratchFolder {
  ScratchFolder();

  std::string path;
  Remover remover;
};

class Temporary final : public PieceWriter {
 public:
  enum class Naming { none, for_other_processes };

  // `name` is for messages. If `model` exists, no more people get access than have it there.
  Temporary(std::string name, std::filesystem::path target, const std::filesystem::path& model,
            Naming naming);
  ~Temporary() override;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  // Fails at once, and not at the end, if the disk is too small.
  void allocate(int64_t bytes) const;
  void write_at(int64_t position, std::span<const std::byte> bytes) override;
  void finish() override;
  // Takes the place of the target.
  void install() const;

 private:
  std::string name_;
  std::filesystem::path target_;
  std::string path_;  // Hidden, beside the target. It exists only while there is a remover.
  int descriptor_ = -1;
  std::optional<Remover> remover_;
};

}  // namespace computectl
