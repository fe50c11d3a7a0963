// A record of a program's launches, opened for reading.
#pragma once

#include "formats/base/cells.hpp"
#include "formats/record/launches.hpp"
#include "formats/record/zip.hpp"

namespace computectl {

class ProgramRecord : public ProgramManifest {
 public:
  // Refuses any other file, and a manifest that contradicts itself or the archive.
  explicit ProgramRecord(ZipReader archive);

  [[nodiscard]] const std::string& name() const { return archive_.name(); }
  [[nodiscard]] std::string data(const std::string& digest) const;
  // Refuses a number that was not kept.
  [[nodiscard]] const RecordedLaunch& launch(int64_t number) const;
  // "app.npz, a record of app on H100".
  [[nodiscard]] std::string title() const;

 private:
  void require(bool holds, const std::string& otherwise) const;
  void require_data(const std::string& digest, std::optional<int64_t> bytes) const;
  void validate(const RecordedLaunch& launch) const;

  ZipReader archive_;
};

// A sentence for each kernel and reason for which launches could not be captured.
std::vector<std::string> losses_in(const ProgramManifest& manifest);

// The bytes as a vector of that type, or of uint8 if they are no whole number of its elements.
Array array_of_bytes(std::span<const std::byte> bytes, compute_dtype dtype);

}  // namespace computectl
