#include "check/detectors/simulator_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "check/launch/members.hpp"
#include "check/report/causes.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

// One instruction of one work-item.
struct Access {
  std::string_view item;  // As "3,0,0".
  std::string_view instruction;
  std::string_view file;
  int64_t line = 0;
};

// A headline, and the indented lines under it.
struct Entry {
  std::string_view headline;
  std::vector<Access> accesses;  // Two for a race.
};

bool mentions(std::string_view text, std::string_view words) { return text.find(words) != npos; }

// What lies between `open` and the next `close`, or the end.
std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const size_t start = text.find(open);
  if (start == npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

std::vector<Entry> entries_of(std::string_view log) {
  std::vector<Entry> entries;
  Access access;
  std::string_view previous;
  for (const Line& line : lines_of(log)) {
    const std::string_view text = trimmed(line.text);
    if (!is_blank(line.text[0])) {
      entries.push_back({text});
      access = {};
    } else if (!entries.empty()) {
      if (mentions(text, "Global(")) access.item = between(text, "Global(", ")");
      if (text.starts_with("At line ") && text.ends_with(':')) {
        access.instruction = previous;
        access.line = parse_integer(between(text, "At line ", " ")).value_or(0);
        access.file = between(text.substr(0, text.size() - 1), ") of ", "\n");
        entries.back().accesses.push_back(std::exchange(access, {}));
      }
    }
    previous = text;
  }
  return entries;
}

bool only_reads(const Access& access) {
  return mentions(access.instruction, " = load ") || mentions(access.instruction, "vload");
}

// A compare-and-swap loop starts from a plain read, and a read before atomic_min saves work.
bool is_read_before_atomic(const Entry& entry) {
  const auto checks_again = [](const Access& access) {
    return mentions(access.instruction, "cmpxchg") || mentions(access.instruction, "atomic_min") ||
           mentions(access.instruction, "atomic_max") || mentions(access.instruction, "atom_min") ||
           mentions(access.instruction, "atom_max");
  };
  return std::ranges::any_of(entry.accesses, only_reads) &&
         std::ranges::any_of(entry.accesses, checks_again);
}

class LogReader {
 public:
  LogReader(const Launch& launch, const Source& source) : launch_(launch), source_(source) {}

  Simulated read(const std::string& log) {
    for (const Entry& entry : entries_of(log)) {
      ++result_.reports;
      add(entry);
    }
    // What a stray or early read fetches is unset, and the simulator objects to each use of it.
    if (std::ranges::any_of(result_.findings, [](const Finding& finding) {
          return finding.bug == Bug::stray_read || finding.bug == Bug::stray_in_group ||
                 finding.bug == Bug::group_race;
        })) {
      std::erase_if(result_.findings, [](const Finding& f) { return f.bug == Bug::stale_private; });
    }
    return result_;
  }

 private:
  struct Place {
    size_t argument;
    int64_t item;
  };

  // An address is a buffer's number, from 1, over 48 bits of offset.
  [[nodiscard]] std::optional<Place> place_of(std::string_view headline) const {
    const std::string_view digits = between(headline, "global memory address 0x", " ");
    uint64_t address = 0;
    std::from_chars(digits.begin(), digits.end(), address, 16);
    const uint64_t number = (address + (uint64_t{1} << 47)) >> 48;
    const std::vector<size_t> buffers = launch_.buffers();
    if (number < 1 || number > buffers.size()) return std::nullopt;
    const auto offset = static_cast<int64_t>(address - (number << 48));
    const int64_t size = launch_.arguments[buffers[number - 1]].item_bytes;
    return Place{buffers[number - 1], (offset < 0 ? offset - size + 1 : offset) / size};
  }

  // Of a struct that is stored whole, Oclgrind gives the size, and not which bytes are unset.
  [[nodiscard]] bool copies_padding(const Entry& entry) const {
    if (entry.accesses.empty() || !mentions(entry.accesses[0].instruction, "llvm.memcpy"))
      return false;
    return std::ranges::none_of(launch_.arguments, [&](const Argument& argument) {
      return !may_have_padding(argument) &&
             mentions(entry.accesses[0].instruction, fmt::format(", i64 {},", argument.item_bytes));
    });
  }

  [[nodiscard]] std::string who(const Access& access) const {
    std::string_view item = access.item;
    if (item.empty()) return "the group";
    for (size_t axes = 3; axes > launch_.global.size(); --axes)
      item = item.substr(0, item.rfind(','));
    return fmt::format("work-item {}", item);
  }

  void add(const Entry& entry) {
    const std::string_view headline = entry.headline;
    if (mentions(headline, "FATAL ERROR")) {
      result_.gave_up = true;
    } else if (headline.starts_with("Invalid read of") ||
               headline.starts_with("Invalid write of")) {
      add_stray(entry);
    } else if (mentions(headline, "data race")) {
      add_race(entry);
    } else if (mentions(headline, "exceeds static array size")) {
      record(entry, Bug::stray_in_group, small_array_cause, [&](const Access&) {
        return fmt::format("uses the index {} in an array of {}", between(headline, "(", ")"),
                           between(headline, "size (", ")"));
      });
    } else if (mentions(headline, "divergence")) {
      record(entry, Bug::group_race,
             "not all work-items of a group reach the same barrier, as after an early return or "
             "inside an if. Let all of them pass it, and guard only the loads and stores.",
             [](const Access&) { return "does not arrive here as one"; });
    } else if (mentions(headline, "ninitialized") && !copies_padding(entry)) {
      record(entry, Bug::stale_private, unset_variable_cause, [&](const Access&) {
        return fmt::format("{} a value that was never set", mentions(headline, "written") ? "stores"
                                                            : mentions(headline, "Controlflow")
                                                                ? "branches on"
                                                                : "indexes with");
      });
    } else if (mentions(headline, "aligned")) {
      record(entry, Bug::crash,
             "a pointer is cast to a wider type at an address that is no multiple of its size, "
             "which is fatal on most GPUs. Use vload and vstore there.",
             [](const Access&) { return "makes an access that is not aligned"; });
    }
  }

  void add_stray(const Entry& entry) {
    const bool writes = entry.headline.starts_with("Invalid write");
    const char* verb = writes ? "writes" : "reads";
    const std::optional<Place> place = place_of(entry.headline);
    if (!place) {
      return record(entry, Bug::stray_in_group, small_array_cause, [&](const Access&) {
        return fmt::format("{} outside an array in {} memory", verb,
                           between(entry.headline, " at ", " "));
      });
    }
    const std::string& name = launch_.arguments[place->argument].name;
    record(
        entry, writes ? Bug::stray_write : Bug::stray_read,
        stray_cause(launch_, place->argument, place->item < 0, 0),
        [&](const Access&) { return fmt::format("{} {}[{}]", verb, name, place->item); }, name);
  }

  void add_race(const Entry& entry) {
    const std::optional<Place> place = place_of(entry.headline);
    const std::string name = place ? launch_.arguments[place->argument].name : "";
    if (is_read_before_atomic(entry)) {
      result_.read_before_atomics.insert(name);
      return;
    }
    const std::string target =
        place ? fmt::format("{}[{}]", name, place->item) : "an element of local memory";
    const bool updates = entry.headline.starts_with("Write-write") && entry.accesses.size() == 2 &&
                         entry.accesses[0].line == entry.accesses[1].line;
    const std::string cause =
        place     ? race_cause(launch_, place->argument)
        : updates ? "several work-items write the same element of local memory. Use an atomic "
                    "operation, or give each element to one work-item."
                  : missing_barrier_cause;
    record(
        entry, place ? Bug::simulated_race : Bug::group_race, cause,
        [&](const Access& access) {
          return fmt::format("{} {}", only_reads(access) ? "reads" : "writes",
                             &access == entry.accesses.data() ? target : "it, in no fixed order");
        },
        name);
  }

  // Keeps an entry if it is the first of its bug at its lines. `what` gives an access's predicate.
  template <class What>
  void record(const Entry& entry, Bug bug, const std::string& cause, const What& what,
              const std::string& argument = "") {
    constexpr size_t most_lines = 4;
    auto finding = std::ranges::find(result_.findings, bug, &Finding::bug);
    if (finding == result_.findings.end()) {
      finding =
          result_.findings.insert(finding, {.bug = bug, .cause = cause, .device = "Oclgrind"});
    }
    if (!argument.empty() && std::ranges::count(finding->arguments, argument) == 0) {
      finding->arguments.push_back(argument);
    }
    bool is_new = false;
    for (const Access& access : entry.accesses) {
      is_new |= seen_.emplace(bug, access.file, access.line).second;
    }
    if (!is_new || finding->lines.size() >= most_lines) return;
    for (const Access& access : entry.accesses) {
      const std::string file(access.file);
      finding->lines.push_back(
          {file, access.line, source_.line(file, access.line), who(access) + ' ' + what(access)});
    }
  }

  static constexpr const char* small_array_cause =
      "an index passes the end of an array in the kernel. A local array, and a local:BYTES, must "
      "be large enough for the local size and any halo.";

  const Launch& launch_;
  const Source& source_;
  Simulated result_;
  std::set<std::tuple<Bug, std::string_view, int64_t>> seen_;
};

}  // namespace

Simulated read_simulator_log(const std::string& log, const Launch& launch, const Source& source) {
  return LogReader(launch, source).read(log);
}

}  // namespace computectl::check
