// Running the seeded cases on a device.
#include <array>

#include "common/commands.hpp"
#include "common/report.hpp"
#include "compare/compare.hpp"
#include "formats/base/output_file.hpp"

namespace computectl {
namespace {

using libcompute::Mode;

constexpr std::array modes{Mode::reproducible, Mode::fast, Mode::library};

bool names_case(const std::string& word, const std::string& name) {
  return name == word || name.starts_with(word + "/");
}

}  // namespace

CaseFilter filter_for(const std::vector<std::string>& words) {
  std::vector<std::string> mode_words;
  std::vector<std::string> case_words;
  const auto cases = words.empty() ? std::vector<libcompute::CaseInfo>() : libcompute::cases();
  for (const std::string& word : words) {
    const bool is_mode = std::ranges::any_of(modes, [&](Mode m) { return word == mode_name(m); });
    if (!is_mode &&
        std::ranges::none_of(cases, [&](auto& c) { return names_case(word, c.name); })) {
      reject("'{}' names no mode, workload or case", word);
    }
    (is_mode ? mode_words : case_words).push_back(word);
  }
  return [=](const RecordedCase& entry) {
    const auto allows = [](const std::vector<std::string>& some, const std::string& name) {
      return some.empty() ||
             std::ranges::any_of(some, [&](auto& w) { return names_case(w, name); });
    };
    return allows(mode_words, entry.mode) && allows(case_words, entry.name);
  };
}

Record record_device(const libcompute::Device& device, const std::string& profile,
                     const CaseFilter& wanted) {
  Record record{compute_version(),
                compute_numerics_revision(),
                device_json(device.info()),
                {{"profile", profile}, {"environment", driver_environment()}},
                flaw_names(device.flaws())};
  const auto cases = libcompute::cases();
  for (const Mode mode : modes) {
    for (const libcompute::CaseInfo& info : cases) {
      RecordedCase entry{mode_name(mode), info.name, info.input_digest};
      if ((mode == Mode::library && info.has_library_mode == 0) || !wanted(entry)) continue;
      const StatusLine status(
          fmt::format("{} {}", record.device["name"].get<std::string>(), entry.key()));
      try {
        entry.output =
            libcompute::run_case({.devices = {device}, .mode = mode, .profile = profile}, info);
      } catch (const libcompute::Error& error) {
        if (error.status() == COMPUTE_INVALID_ARGUMENT) throw;
        entry.error = error.what();
        entry.skipped =
            error.status() == COMPUTE_UNSUPPORTED || error.status() == COMPUTE_NO_DEVICE;
      }
      record.cases.push_back(entry);
    }
  }
  return record;
}

ExitStatus run_record(const Common& common, const RecordArguments& arguments) {
  const OutputFile file(arguments.output);
  const CaseFilter wanted = filter_for(arguments.only);
  const Record record = record_device(open_device(common.device), common.profile, wanted);
  int outputs = 0;
  int errors = 0;
  for (const RecordedCase& entry : record.cases) {
    outputs += entry.output ? 1 : 0;
    errors += entry.output || entry.skipped ? 0 : 1;
    if (!entry.output) fmt::print(stderr, "{} has no output: {}\n", entry.key(), entry.error);
  }
  if (outputs + errors == 0) reject("none of the chosen cases runs on this device");
  file.write(encode_record(record));
  if (common.json) {
    print_json({{"output", file.path()},
                {"device", record.device},
                {"outputs", outputs},
                {"errors", errors}});
  } else {
    fmt::print("{}: {} outputs of {}\n", file.path(), outputs, device_title(record.device));
  }
  return errors == 0 ? exit_ok : exit_check_failed;
}

}  // namespace computectl
