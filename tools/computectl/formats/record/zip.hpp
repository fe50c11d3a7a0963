// Zip archives, through libzip.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace computectl {

// The most that any archive may unpack to.
inline constexpr int64_t max_archive_bytes = int64_t{1} << 34;

// Contents by name.
using ZipEntries = std::map<std::string, std::string>;

std::string zip_archive(const ZipEntries& entries);
// Packs the files of these names under `folder` into a new file.
void zip_files(const std::string& folder, const std::vector<std::string>& names,
               const std::string& path);

bool is_zip_file(const std::string& path);

struct Archive;

// Entries are unpacked when they are asked for. Their names are never used as paths.
class ZipReader {
 public:
  // Both refuse an archive that is truncated or too large. `name` starts each message.
  explicit ZipReader(const std::string& path);
  ZipReader(std::string bytes, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::map<std::string, int64_t>& sizes() const { return sizes_; }
  void require_at_most(int64_t unpacked_bytes) const;
  // Refuses an entry that is damaged.
  [[nodiscard]] std::string read(const std::string& entry) const;

 private:
  void list();

  std::string name_;
  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<Archive> archive_;
  std::map<std::string, int64_t> sizes_;
};

}  // namespace computectl
