#include "formats/record/program_record.hpp"

#include <fmt/ranges.h>

#include <set>

#include "common/errors.hpp"
#include "formats/record/record.hpp"

namespace computectl {
namespace {

bool has_fractions(const nlohmann::json& json) {
  return json.is_structured() ? std::any_of(json.begin(), json.end(), has_fractions)
                              : json.is_number_float();
}

bool is_identifier(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c > 127;
  });
}

// Their product, or 0 if one is not positive or it is absurd.
int64_t checked_product(std::span<const int64_t> sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    if (size < 1 || size > (int64_t{1} << 48) / product) return 0;
    product *= size;
  }
  return product;
}

}  // namespace

ProgramRecord::ProgramRecord(ZipReader archive) : archive_(std::move(archive)) {
  const nlohmann::json manifest = read_manifest(archive_);
  if (manifest["format"] != program_format)
    reject("{} is a record of the seeded cases, and not of a program; use compare for it", name());
  require(!has_fractions(manifest), "a number is not whole");
  try {
    manifest.get_to<ProgramManifest>(*this);
  } catch (const nlohmann::json::exception& error) {
    require(false, error.what());
  }
  for (const auto& [digest, source] : sources) {
    require(!source.files.empty(), "a source has no file");
    for (const RecordedFile& file : source.files) {
      require_data(file.text, std::nullopt);
      for (const auto& include : file.includes)
        require(include.second < source.files.size(), "an included file is missing");
    }
  }
  for (int64_t last = 0; const RecordedLaunch& one : launches) {
    require(one.number > std::exchange(last, one.number), "its launches are out of order");
    validate(one);
  }
}

void ProgramRecord::require(bool holds, const std::string& otherwise) const {
  if (!holds) reject("{} has a damaged manifest: {}", name(), otherwise);
}

void ProgramRecord::require_data(const std::string& digest, std::optional<int64_t> bytes) const {
  const auto found = archive_.sizes().find("data/" + digest);
  require(found != archive_.sizes().end(), "it names data that the record lacks");
  require(found->second == bytes.value_or(found->second), "it gives some data another size");
}

void ProgramRecord::validate(const RecordedLaunch& launch) const {
  const auto need = [&](bool holds, const char* what) {
    if (!holds) require(false, fmt::format("launch {} has {}", launch.number, what));
  };
  const size_t axes = launch.global.size();
  need(is_identifier(launch.kernel) && sources.contains(launch.source), "no kernel");
  need(axes >= 1 && axes <= 3 && checked_product(launch.global) > 0 &&
           checked_product(launch.local) > 0 &&
           (launch.local.empty() || launch.local.size() == axes) &&
           (launch.offset.empty() || launch.offset.size() == axes),
       "impossible sizes");
  for (const RecordedMemory& memory : launch.memories) {
    require_data(memory.before, memory.bytes);
    if (launch.finished) require_data(memory.after, memory.bytes);
    const int64_t pixels = checked_product(memory.image.region);
    need(memory.image.type == 0 || (pixels > 0 && memory.bytes % pixels == 0),
         "an impossible image");
    for (int64_t last = 0; const auto& [begin, end] : memory.unset)
      need(begin >= std::exchange(last, end) && begin < end && end <= memory.bytes,
           "unset bytes outside a buffer");
  }
  for (const RecordedArgument& argument : launch.arguments) {
    const std::string& kind = argument.kind;
    need(kind == "memory"
             ? argument.memory < launch.memories.size() && argument.offset >= 0 &&
                   argument.bytes > 0 &&
                   argument.bytes <= launch.memories[argument.memory].bytes - argument.offset
         : kind == "local"   ? argument.bytes > 0 && argument.bytes <= 1 << 30
         : kind == "sampler" ? argument.value.size() == 3 * sizeof(uint32_t)
                             : kind == "null" || (kind == "value" && !argument.value.empty()),
         "an impossible argument");
  }
}

std::string ProgramRecord::data(const std::string& digest) const {
  return archive_.read("data/" + digest);
}

const RecordedLaunch& ProgramRecord::launch(int64_t number) const {
  const auto found = std::ranges::lower_bound(launches, number, {}, &RecordedLaunch::number);
  if (found == launches.end() || found->number != number)
    reject(
        "{} holds no launch {}; replay lists those that it has, and record --launches {} keeps "
        "this one",
        name(), number, number);
  return *found;
}

std::string ProgramRecord::title() const {
  std::set<std::string> devices;
  for (const RecordedLaunch& one : launches) devices.insert(one.device);
  return fmt::format("{}, a record of {}{}{}", name(), program, devices.empty() ? "" : " on ",
                     fmt::join(devices, " and "));
}

std::vector<std::string> losses_in(const ProgramManifest& manifest) {
  std::vector<std::string> losses;
  for (const auto& [kernel, tally] : manifest.kernels) {
    for (const auto& [reason, count] : tally.lost)
      losses.push_back(fmt::format("{} launch{} of {} could not be captured: {}", count,
                                   count == 1 ? "" : "es", kernel, reason));
  }
  return losses;
}

Array array_of_bytes(std::span<const std::byte> bytes, compute_dtype dtype) {
  if (dtype == 0 || bytes.size() % compute_dtype_size(dtype) != 0) dtype = COMPUTE_UINT8;
  Array array(dtype, {std::ssize(bytes) / compute_dtype_size(dtype)});
  std::ranges::copy(bytes, array.memory().begin());
  return array;
}

}  // namespace computectl
