// Works out what the two sides are, and pairs their outputs.
#include <fmt/ranges.h>

#include <fstream>

#include "common/commands.hpp"
#include "compare/compare.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/output_file.hpp"
#include "formats/dataset.hpp"

namespace computectl {
namespace {

using namespace libcompute;

// Exactly one of the three is set, until a device is recorded.
struct Side {
  std::string name;
  std::optional<Device> device;
  std::optional<Record> record;
  std::optional<Dataset> array;

  explicit Side(std::string given) : name(std::move(given)) {
    std::error_code error;
    const bool is_file = std::filesystem::is_regular_file(name, error);
    std::ifstream file(name, std::ios::binary);
    if (name.find_first_of("./[") == std::string::npos && !is_file) {
      device = open_device(name);
    } else if (is_file && file.get() == 'P' && file.get() == 'K') {
      record = decode_record(InputFile(name).bytes(), name);
    } else {
      array = read_dataset(name);
    }
  }

  [[nodiscard]] std::string title() const {
    if (array)
      return fmt::format("{}, {} {}", name, compute_dtype_name(array->array.dtype()),
                         shape_text(array->array.shape()));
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
    if (!side->device) continue;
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

}  // namespace

ExitStatus run_compare(const Common& common, const CompareArguments& arguments) {
  std::optional<OutputFile> html;
  if (arguments.html) html.emplace(*arguments.html, OutputRole::side);
  for (const std::string& input : {arguments.a, arguments.b}) Ledger::enter_input(input, input);
  if (html) withdraw_page(*html);
  const CaseFilter chosen = filter_for(arguments.only);
  Side a(arguments.a);
  Side b(arguments.b);
  const bool tolerant = arguments.rtol || arguments.atol || arguments.ulp;
  if (a.array.has_value() != b.array.has_value()) {
    reject("{} is an array file and {} is not; an array can only be compared with another",
           (a.array ? a : b).name, (a.array ? b : a).name);
  }
  if (tolerant && !a.array)
    reject("--rtol, --atol and --ulp are for array files; each case has its own error bound");

  const CompareOptions options{tolerant ? Accept::tolerance : Accept::same_bits,
                               arguments.rtol.value_or(0), arguments.atol.value_or(0),
                               arguments.ulp.value_or(0)};
  Findings findings = a.array ? compare_files(*a.array, *b.array, options)
                              : compare_records(a, b, common.profile, chosen);
  findings.sides = {a.title(), b.title()};
  Ledger::require_unchanged_inputs();
  if (html) html->write(findings_html(findings));
  common.json ? print_json(findings_json(findings)) : print_findings(findings, arguments.verbose);
  return findings.count(Verdict::different) == 0 ? exit_ok : exit_check_failed;
}

}  // namespace computectl
