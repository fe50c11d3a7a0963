#include "formats/record/record.hpp"

#include <set>
#include <sstream>

#include "common/errors.hpp"
#include "formats/npy/npy.hpp"
#include "formats/record/zip.hpp"

namespace computectl {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* manifest_name = "manifest.json";

Json parse_manifest(const ZipEntries& entries, const std::string& name) {
  const auto found = entries.find(manifest_name);
  if (found == entries.end()) {
    reject("{} is a zip archive but not a record: it has no {}", name, manifest_name);
  }
  // Copying JSON recurses, so its depth is bounded here.
  return Json::parse(found->second, [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) reject("{} has a damaged manifest: it is nested too deeply", name);
    return true;
  });
}

Record read_record(const ZipEntries& entries, const std::string& name) {
  const Json manifest = parse_manifest(entries, name);
  const auto whole_number = [&](const char* key) {
    if (!manifest.at(key).is_number_integer())
      reject("{} has a damaged manifest: {} is not a whole number", name, key);
    return manifest.at(key).get<int64_t>();
  };
  const int64_t format = whole_number("format");
  if (format > record_format) {
    reject("{} has record format {}, and this computectl reads up to format {}; use a newer one",
           name, format, record_format);
  }
  if (format < 1) reject("{} has the impossible record format {}", name, format);
  Record record{manifest.at("libcompute"), whole_number("numerics_revision"), manifest.at("device"),
                manifest.at("options"), manifest.at("arithmetic_flaws")};
  for (const char* key : {"name", "model", "platform", "driver"})
    record.device.at(key).get<std::string>();
  std::set<std::string> keys;
  for (const Json& listed : manifest.at("cases")) {
    RecordedCase entry{listed.at("mode"),         listed.at("name"),
                       listed.at("input_digest"), std::nullopt,
                       listed.value("error", ""), listed.value("skipped", false)};
    if (!keys.insert(entry.key()).second)
      reject("{} is damaged: it lists {} twice", name, entry.key());
    if (entry.error.empty()) {
      const auto found = entries.find(entry.key() + ".npy");
      if (found == entries.end())
        reject("{} is damaged: it lacks the output {}", name, entry.key());
      std::istringstream stream(found->second);
      entry.output = read_npy(stream, fmt::format("{} in {}", found->first, name));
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
  const Json manifest{{"format", record_format},
                      {"libcompute", record.version},
                      {"numerics_revision", record.numerics_revision},
                      {"device", record.device},
                      {"options", record.options},
                      {"arithmetic_flaws", record.arithmetic_flaws},
                      {"cases", cases}};
  entries[manifest_name] = manifest.dump(1, ' ', false, Json::error_handler_t::replace);
  return zip_archive(entries);
}

Record decode_record(const std::string& bytes, const std::string& name) {
  try {
    return read_record(unzip_archive(bytes, name), name);
  } catch (const Json::exception& error) {
    reject("{} has a damaged manifest: {}", name, error.what());
  }
}

}  // namespace computectl
