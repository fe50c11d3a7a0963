#include "formats/record/record.hpp"

#include <set>
#include <sstream>

#include "common/errors.hpp"
#include "formats/npy/npy.hpp"

namespace computectl {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t max_cases_bytes = 256 << 20;

int64_t whole_number(const nlohmann::json& manifest, const char* key, const std::string& name) {
  if (!manifest.at(key).is_number_integer())
    reject("{} has a damaged manifest: {} is not a whole number", name, key);
  return manifest.at(key).get<int64_t>();
}

void require_shallow(const nlohmann::json& json, int levels, const std::string& name) {
  if (!json.is_structured()) return;
  if (levels == 0) reject("{} has a damaged manifest: it is nested too deeply", name);
  for (const auto& inner : json) require_shallow(inner, levels - 1, name);
}

Record read_record(const ZipReader& archive) {
  const std::string& name = archive.name();
  const nlohmann::json manifest = read_manifest(archive);
  if (manifest["format"] != cases_format) reject("{} is a record of a program", name);
  archive.require_at_most(max_cases_bytes);
  Record record{manifest.at("libcompute"), whole_number(manifest, "numerics_revision", name),
                manifest.at("device"), manifest.at("options"), manifest.at("arithmetic_flaws")};
  for (const char* key : {"name", "model", "platform", "driver"})
    record.device.at(key).get<std::string>();
  std::set<std::string> keys;
  for (const auto& listed : manifest.at("cases")) {
    RecordedCase entry{listed.at("mode"),         listed.at("name"),
                       listed.at("input_digest"), std::nullopt,
                       listed.value("error", ""), listed.value("skipped", false)};
    if (!keys.insert(entry.key()).second)
      reject("{} is damaged: it lists {} twice", name, entry.key());
    if (entry.error.empty()) {
      const std::string file = entry.key() + ".npy";
      if (!archive.sizes().contains(file))
        reject("{} is damaged: it lacks the output {}", name, entry.key());
      std::istringstream stream(archive.read(file));
      entry.output = read_npy(stream, fmt::format("{} in {}", file, name));
    }
    record.cases.push_back(entry);
  }
  return record;
}

}  // namespace

std::string encode_record(const Record& record) {
  ZipEntries entries;
  Json cases = Json::array();
  for (const RecordedCase& entry : record.cases) {
    Json listed{{"mode", entry.mode}, {"name", entry.name}, {"input_digest", entry.input_digest}};
    if (entry.output) {
      const auto data = entry.output->memory();
      entries[entry.key() + ".npy"] =
          npy_preamble(*entry.output)
              .append(reinterpret_cast<const char*>(data.data()), data.size());
    } else {
      listed.update({{"error", entry.error}, {"skipped", entry.skipped}});
    }
    cases.push_back(listed);
  }
  const Json manifest{{"format", cases_format},
                      {"libcompute", record.version},
                      {"numerics_revision", record.numerics_revision},
                      {"device", record.device},
                      {"options", record.options},
                      {"arithmetic_flaws", record.arithmetic_flaws},
                      {"cases", cases}};
  entries[manifest_name] = manifest.dump(1, ' ', false, Json::error_handler_t::replace);
  return zip_archive(entries);
}

nlohmann::json read_manifest(const ZipReader& archive) try {
  const std::string& name = archive.name();
  if (!archive.sizes().contains(manifest_name))
    reject("{} is a zip archive but not a record: it has no {}", name, manifest_name);
  if (archive.sizes().at(manifest_name) > max_manifest_bytes)
    reject("{} has a manifest of more than {} MiB, the limit", name, max_manifest_bytes >> 20);
  nlohmann::json manifest = nlohmann::json::parse(archive.read(manifest_name));
  // Copying JSON recurses, so its depth is bounded here.
  require_shallow(manifest, 16, name);
  const int64_t format = whole_number(manifest, "format", name);
  if (format > program_format) {
    reject("{} has record format {}, and this computectl reads up to format {}; use a newer one",
           name, format, program_format);
  }
  if (format < 1) reject("{} has the impossible record format {}", name, format);
  return manifest;
} catch (const Json::exception& error) {
  reject("{} has a damaged manifest: {}", archive.name(), error.what());
}

Record decode_record(const ZipReader& archive) try {
  return read_record(archive);
} catch (const Json::exception& error) {
  reject("{} has a damaged manifest: {}", archive.name(), error.what());
}

}  // namespace computectl
