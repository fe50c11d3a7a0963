// A device's outputs for the seeded cases, as a file. docs/compare.md describes the format.
#pragma once

#include <nlohmann/json.hpp>

#include "formats/base/cells.hpp"
#include "formats/record/zip.hpp"

namespace computectl {

// A record of the seeded cases has the first, and one of a program the second.
inline constexpr int64_t cases_format = 1;
inline constexpr int64_t program_format = 2;
inline constexpr const char* manifest_name = "manifest.json";
inline constexpr int64_t max_manifest_bytes = 256 << 20;

// Of either format. Refuses one that is missing, damaged or newer.
nlohmann::json read_manifest(const ZipReader& archive);

struct RecordedCase {
  std::string mode;
  std::string name;
  std::string input_digest;
  std::optional<Array> output;
  std::string error;     // Why there is no output.
  bool skipped = false;  // Whether that is because the device lacks a feature.

  [[nodiscard]] std::string key() const { return mode + "/" + name; }
};

struct Record {
  std::string version;
  int64_t numerics_revision = 0;
  nlohmann::ordered_json device;
  nlohmann::ordered_json options;
  std::vector<std::string> arithmetic_flaws;
  std::vector<RecordedCase> cases;
};

std::string encode_record(const Record& record);
Record decode_record(const ZipReader& archive);

}  // namespace computectl
