// Zip archives, through libzip.
#pragma once

#include <map>
#include <string>

namespace computectl {

// Contents by name.
using ZipEntries = std::map<std::string, std::string>;

std::string zip_archive(const ZipEntries& entries);

// Refuses an archive that is truncated, damaged or over 256 MiB unpacked. `name` starts the
// message.
ZipEntries unzip_archive(const std::string& archive, const std::string& name);

}  // namespace computectl
