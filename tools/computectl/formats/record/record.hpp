// A device's outputs for the seeded cases, as a file. docs/compare.md describes the format.
#pragma once

#include <nlohmann/json.hpp>

#include "formats/base/cells.hpp"

namespace computectl {

inline constexpr int64_t record_format = 1;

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
// `name` starts each message.
Record decode_record(const std::string& bytes, const std::string& name);

}  // namespace computectl
