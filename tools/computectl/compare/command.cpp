// Works out what the two sides are, and pairs their outputs.
#include <fmt/ranges.h>

#include <filesystem>

#include "common/commands.hpp"
#include "compare/compare.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/output_file.hpp"
#include "formats/dataset.hpp"

namespace computectl {
namespace {

using namespace libcompute;

bool names_device(const std::string& word) {
  if (word.find_first_of("./") != std::string::npos) return false;
  return word == "auto" || std::ranges::any_of(devices(), [&](const DeviceInfo& info) {
           return info.name == word || info.name == word + ":0";
         });
}

// A device is given its record when it is first compared.
struct Side {
  std::string name;
  std::optional<Device> device;
  std::optional<Record> record;
  std::optional<Dataset> array;
  std::optional<Collection> collection;
  std::optional<ProgramRecord> program;

  // Some rasters are folders, as in the Zarr format.
  void take_as_raster() try {
    array = read_dataset(name);
    collection.reset();
  } catch (const libcompute::Error&) {  // It stays a folder with no arrays.
  }

  explicit Side(std::string given) : name(std::move(given)) {
    std::error_code error;
    if (std::filesystem::is_directory(name, error) && !names_device(name)) {
      collection = folder_collection(name);
      if (collection->arrays.empty()) take_as_raster();
    } else if (name.find_first_of("./[") == std::string::npos &&
               !std::filesystem::is_regular_file(name, error)) {
      device = open_device(name);
      if (std::filesystem::is_directory(name, error))
        fmt::print(stderr, "Taking {0} as a device; for the folder, write ./{0}\n", name);
    } else if (!is_zip_file(name)) {
      array = read_dataset(name);
    } else if (const ZipReader archive(name); !archive.sizes().contains(manifest_name)) {
      collection = npz_collection(archive);
    } else if (read_manifest(archive)["format"] == program_format) {
      program.emplace(archive);
    } else {
      record = decode_record(archive);
    }
  }

  [[nodiscard]] std::string kind() const {
    return array        ? "an array file"
           : collection ? "a folder or .npz file"
           : program    ? "a record of a program"
                        : "a device or a record of the seeded cases";
  }

  [[nodiscard]] std::string title() const {
    if (array)
      return fmt::format("{}, {} {}", name, compute_dtype_name(array->array.dtype()),
                         shape_text(array->array.shape()));
    if (collection)
      return fmt::format("{}, with {} array{}", name, collection->arrays.size(),
                         collection->arrays.size() == 1 ? "" : "s");
    if (program) return program->title();
    return (device ? "" : name + ", a record of ") + device_title(record->device);
  }

  [[nodiscard]] const RecordedCase* find(const std::string& key) const {
    const auto found = std::ranges::find(record->cases, key, &RecordedCase::key);
    return found != record->cases.end() ? &*found : nullptr;
  }
};

Finding compare_cases(const RecordedCase& a, const RecordedCase& b, bool promised,
                      const std::vector<CaseInfo>& known) {
  for (const RecordedCase* side : {&a, &b}) {
    if (side->output) continue;
    return {a.key(), side->skipped ? Verdict::not_compared : Verdict::different,
            fmt::format("{} has no output: {}", side == &a ? "A" : "B", side->error)};
  }
  if (a.input_digest != b.input_digest) {
    return {a.key(), Verdict::different, "the seeded inputs differ, so one host made them wrongly"};
  }
  const bool has_bound = std::ranges::any_of(known, [&](const CaseInfo& info) {
    const auto fits = [&](const Array& out) {
      return out.dtype() == info.out.dtype && out.shape() == View(info.out).shape();
    };
    return a.name == info.name && a.input_digest == info.input_digest && fits(*a.output) &&
           fits(*b.output);
  });
  const bool same_bits = promised && a.mode == "reproducible";
  Finding finding = compare_arrays(a.key(), *a.output, *b.output, {});
  if (finding.verdict == Verdict::identical) return finding;
  if (has_bound) {
    return compare_arrays(
        a.key(), *a.output, *b.output,
        {.accept = same_bits ? Accept::same_bits : Accept::bound, .case_name = a.name});
  }
  if (!same_bits && finding.remark.empty()) {
    finding.verdict = Verdict::not_compared;
    finding.remark = "the bits differ, and this version has no error bound for the case";
  }
  return finding;
}

// Why reproducible outputs need not have the same bits, if there is a reason.
std::vector<std::string> exemptions(const Record& a, const Record& b) {
  std::vector<std::string> notes;
  const char* consequence =
      "so reproducible outputs are compared within the error bound, not bit for bit";
  // Revision 3 changed only results that no seeded case has.
  const auto revision = [](const Record& of) {
    return of.numerics_revision == 3 ? 2 : of.numerics_revision;
  };
  if (revision(a) != revision(b)) {
    notes.push_back(fmt::format("A has numerics revision {} and B has {}, {}", a.numerics_revision,
                                b.numerics_revision, consequence));
  }
  for (const Record* side : {&a, &b}) {
    const char* letter = side == &a ? "A" : "B";
    if (side->device["name"] == "reference")
      notes.push_back(fmt::format("{} is the reference, {}", letter, consequence));
    if (side->arithmetic_flaws.empty()) continue;
    notes.push_back(fmt::format("{} is outside the promise ({}), {}", letter,
                                fmt::join(side->arithmetic_flaws, "; "), consequence));
  }
  return notes;
}

Findings compare_records(Side& a, Side& b, const std::string& profile, const CaseFilter& chosen) {
  for (Side* side : {&a, &b}) {
    const Side& other = side == &a ? b : a;
    if (!side->device || side->record) continue;
    side->record = record_device(*side->device, profile, [&](const RecordedCase& entry) {
      return chosen(entry) && (!other.record || other.find(entry.key()) != nullptr);
    });
  }
  Findings findings{{}, exemptions(*a.record, *b.record)};
  const bool promised = findings.notes.empty();
  const std::vector<CaseInfo> known = cases();
  for (const Side* side : {&a, &b}) {
    int unpaired = 0;
    for (const RecordedCase& entry : side->record->cases) {
      const RecordedCase* twin = (side == &a ? b : a).find(entry.key());
      if (chosen(entry) && twin == nullptr) ++unpaired;
      if (chosen(entry) && twin != nullptr && side == &a)
        findings.cases.push_back(compare_cases(entry, *twin, promised, known));
    }
    if (unpaired > 0)
      findings.notes.push_back(
          fmt::format("{} cases are only in {}", unpaired, side == &a ? "A" : "B"));
  }
  if (findings.count(Verdict::not_compared) == std::ssize(findings.cases)) {
    reject("{} and {} have no case in common that can be compared", a.name, b.name);
  }
  return findings;
}

// Comparing overwrites an array's missing cells.
Dataset own_copy(Dataset dataset, bool is_needed_again) {
  if (!is_needed_again) return dataset;
  const Array shared = std::exchange(
      dataset.array, Array(dataset.array.dtype(), dataset.array.shape(), dataset.array.order()));
  std::ranges::copy(shared.memory(), dataset.array.memory().begin());
  return dataset;
}

}  // namespace

ExitStatus run_compare(const Common& common, const CompareArguments& arguments) {
  std::optional<OutputFile> html;
  if (arguments.html) html.emplace(*arguments.html, OutputRole::side);
  for (const std::string& input : arguments.sides) Ledger::enter_input(input, input);
  if (html) withdraw_page(*html);
  const CaseFilter chosen = filter_for(arguments.only);
  std::vector<Side> sides(arguments.sides.begin(), arguments.sides.end());
  const Side& first = sides[0];
  for (const Side& side : sides) {
    if (side.kind() == first.kind()) continue;
    const bool leads = first.array || first.collection || first.program;
    reject("{} is {} and {} is not; {}", (leads ? first : side).name, (leads ? first : side).kind(),
           (leads ? side : first).name,
           first.program || side.program ? "to run a program's launches on a device, use replay"
                                         : "only two of a kind can be compared");
  }
  const bool tolerant = arguments.rtol || arguments.atol || arguments.ulp;
  if (tolerant && (first.device || first.record))
    reject("--rtol, --atol and --ulp are for array files; each case has its own error bound");

  const CompareOptions options{tolerant ? Accept::tolerance : Accept::same_bits,
                               arguments.rtol.value_or(0), arguments.atol.value_or(0),
                               arguments.ulp.value_or(0)};
  const bool are_many = sides.size() > 2;
  const auto compare_pair = [&](size_t one, size_t other) {
    Side& a = sides[one];
    Side& b = sides[other];
    Findings findings =
        a.array ? compare_files(own_copy(*a.array, are_many), own_copy(*b.array, are_many), options)
        : a.collection ? compare_collections(*a.collection, *b.collection, options)
        : a.program    ? compare_programs(*a.program, *b.program, options)
                       : compare_records(a, b, common.profile, chosen);
    findings.sides = {a.title(), b.title()};
    Ledger::require_unchanged_inputs();
    return findings;
  };
  if (are_many) {
    const Groups groups = group_sides(arguments.sides, compare_pair);
    if (html) html->write(findings_html(groups.merged()));
    common.json ? print_json(groups.json()) : groups.print(arguments.verbose);
    return groups.members.size() == 1 ? exit_ok : exit_check_failed;
  }
  const Findings findings = compare_pair(0, 1);
  if (html) html->write(findings_html(findings));
  common.json ? print_json(findings_json(findings)) : print_findings(findings, arguments.verbose);
  return findings.count(Verdict::different) == 0 ? exit_ok : exit_check_failed;
}

}  // namespace computectl
