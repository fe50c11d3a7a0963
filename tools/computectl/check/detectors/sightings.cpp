#include "check/detectors/sightings.hpp"

#include <fmt/format.h>

#include "check/report/causes.hpp"

namespace computectl::check {
namespace {

constexpr size_t most_lines = 4;
// Each costs a run of addr2line.
constexpr size_t most_sites = 12;

Shape global_id(const Watcher& watcher, const Stamp& stamp) {
  auto [id, group] = watcher.place_of(stamp);
  for (size_t axis = 0; axis < id.size(); ++axis)
    id[axis] += group[axis] * watcher.plan.group_size[axis];
  id.resize(watcher.launch.global.size());
  return id;
}

std::string who(const Watcher& watcher, const Stamp& stamp) {
  if (!watcher.launch.is_cuda) return "work-item " + sizes_text(global_id(watcher, stamp));
  auto [id, group] = watcher.place_of(stamp);
  id.resize(watcher.launch.global.size());
  group.resize(id.size());
  return fmt::format("thread {} of block {}", sizes_text(id), sizes_text(group));
}

std::string item_text(const Region& region, int64_t item) {
  const bool is_scalar = !region.argument && region.bytes == region.item_bytes && item == 0;
  return is_scalar ? region.name : fmt::format("{}[{}]", region.name, item);
}

const char* verb_of(const Stamp& stamp) {
  return (stamp.kind & access_atomic) != 0   ? "atomically updates"
         : (stamp.kind & access_writes) != 0 ? "writes"
                                             : "reads";
}

bool has_line(const std::vector<SourceLine>& lines, const SourceLine& line) {
  return std::ranges::any_of(lines, [&](const SourceLine& other) {
    return other.line == line.line && other.file == line.file;
  });
}

// With atomics, two who both pass the test might count or queue something twice.
bool is_marked(const Launch& launch, const Region& region) {
  return region.only_marks && !region.is_local && !region.starts_unset && !launch.traits.atomics &&
         !region.conflicts.empty();
}

class Bugs {
 public:
  explicit Bugs(const Watcher& watcher) : watcher_(watcher), launch_(watcher.launch) {}

  // The races in which work-items test a word and then all set it alike, as a search marks nodes.
  std::vector<Finding> markings() {
    for (const Region& region : watcher_.memory.regions) {
      if (is_marked(launch_, region)) add_races(region);
    }
    return found_;
  }

  std::vector<Finding> all() {
    if (watcher_.divergence) {
      // A race on a flag that a condition or a loop tests may be why the work-items part.
      for (const Region& region : watcher_.memory.regions) {
        if (region.is_local && region.bytes == region.item_bytes &&
            (launch_.traits.open_loops || launch_.traits.tested.contains(region.name)))
          add_races(region);
      }
      found_.push_back(divergence(*watcher_.divergence));
      return found_;
    }
    for (const Region& region : watcher_.memory.regions) add_strays(region);
    for (const auto& [key, oddity] : watcher_.oddities) add_oddity(key.first, oddity);
    if (watcher_.stop && watcher_.stop->kind == Stop::Kind::wild_access) {
      add(watcher_.stop->deed.starts_with("writes") ? Bug::stray_write : Bug::stray_read, "",
          {line_of(watcher_, watcher_.stop->where, watcher_.stop->deed)});
    }
    for (const Region& region : watcher_.memory.regions) {
      if (!is_marked(launch_, region)) add_races(region);
    }
    return found_;
  }

 private:
  // The first cause of a bug stands, and `lines` count only if one of them is new.
  Finding& add(Bug bug, const std::string& cause, const std::vector<SourceLine>& lines,
               const Region* region = nullptr) {
    auto finding = std::ranges::find(found_, bug, &Finding::bug);
    if (finding == found_.end()) finding = found_.insert(finding, {.bug = bug, .cause = cause});
    if (region != nullptr && region->argument &&
        std::ranges::count(finding->arguments, region->name) == 0)
      finding->arguments.push_back(region->name);
    if (finding->lines.size() < most_lines &&
        !std::ranges::all_of(
            lines, [&](const SourceLine& line) { return has_line(finding->lines, line); }))
      finding->lines.insert(finding->lines.end(), lines.begin(), lines.end());
    return *finding;
  }

  [[nodiscard]] Finding divergence(const Divergence& seen) const {
    Finding finding{.bug = Bug::divergence,
                    .cause = seen.in_warp ? absent_lane_cause : divergence_cause};
    const std::string other = who(watcher_, seen.other);
    finding.lines.push_back(line_of(
        watcher_, seen.waiting,
        "waits here for " + other + (seen.other.site == 0 ? ", which has left the kernel" : "")));
    if (seen.other.site != 0)
      finding.lines.push_back(line_of(watcher_, seen.other, "waits here instead"));
    return finding;
  }

  void add_strays(const Region& region) {
    std::set<std::pair<bool, bool>> described;
    for (size_t count = 0; const auto& [key, stray] : region.strays) {
      if (++count > most_sites) break;
      const bool before = !key.first;
      const bool writes = (stray.access.kind & access_writes) != 0;
      const int64_t reach = region.reach[writes ? 1 : 0][before ? 1 : 0];
      const bool is_buffer = region.argument && !region.is_local;
      const std::string cause =
          is_buffer ? stray_cause(launch_, *region.argument, before, reach,
                                  global_id(watcher_, stray.access))
                    : array_stray_cause(launch_,
                                        {region.name, region.bytes, region.item_bytes,
                                         region.is_local, before, region.reach[1][0] > 0},
                                        product_of(watcher_.plan.group_size));
      const SourceLine line =
          line_of(watcher_, stray.access,
                  fmt::format("{} {}", verb_of(stray.access), item_text(region, stray.item)));
      stray_lines_.push_back(line);
      Finding& finding = add(!is_buffer ? Bug::stray_in_group
                             : writes   ? Bug::stray_write
                                        : Bug::stray_read,
                             cause, {line}, &region);
      // For an OpenCL kernel's buffers, the device's guard bands speak.
      if ((is_buffer && !launch_.is_cuda) || !described.emplace(before, writes).second) continue;
      finding.evidence.push_back(fmt::format(
          "The kernel {} up to {} {} of `{}`, which has {}", writes ? "writes" : "reads",
          counted((reach + region.item_bytes - 1) / region.item_bytes, "element"),
          before ? "before the start" : "past the end", region.name,
          region.bytes / region.item_bytes));
    }
  }

  void add_oddity(int what, const Oddity& oddity) {
    if (what == odd_alignment) {
      add(Bug::crash, misaligned_cause,
          {line_of(watcher_, oddity.where, "makes an access that is not aligned")});
    } else if (what == odd_private) {
      add(Bug::stray_in_group, "",
          {line_of(watcher_, oddity.where,
                   (oddity.value & access_writes) != 0 ? "writes outside a private array"
                                                       : "reads outside a private array")});
    } else if (what == odd_index) {
      const SourceLine line =
          line_of(watcher_, oddity.where,
                  fmt::format("uses the index {} in an array of {}", oddity.value,
                              std::atol(&oddity.type[oddity.type.find('[') + 1])));
      if (!has_line(stray_lines_, line)) add(Bug::stray_in_group, "", {line});
    }
  }

  [[nodiscard]] std::string race_cause(const Region& region) const {
    const RaceFacts& facts = region.facts;
    const std::string& name = region.name;
    if (!facts.lacks_barrier) {
      return fmt::format(
          "the barrier between these accesses lacks the flag for `{}`, which is CLK_{}_MEM_FENCE.",
          name, region.is_local ? "LOCAL" : "GLOBAL");
    }
    const char* fence = launch_.is_cuda ? "__threadfence()" : "mem_fence(CLK_GLOBAL_MEM_FENCE)";
    if (facts.updates && launch_.traits.may_wait && launch_.traits.atomics && !region.is_local) {
      return fmt::format(
          "several work-items update the same element of `{}`, and no fence orders them. Use an "
          "atomic operation. Or, if a lock is meant to guard it, put {} after taking that and "
          "before releasing it.",
          name, fence);
    }
    const bool has_lanes =
        region.argument && !region.is_local
            ? region.item_bytes > compute_dtype_size(lane_dtype(
                                      launch_.arguments[*region.argument].array.dtype())) &&
                  !launch_.arguments[*region.argument].record
            : region.item_bytes >= 16;
    if (facts.updates && has_lanes && !launch_.is_cuda) {
      return fmt::format(
          "several work-items update the same vector of `{}`. A store to one component may rewrite "
          "them all, so give each vector to one work-item, or store through a pointer to scalars.",
          name);
    }
    if (facts.updates_at_once) {
      return fmt::format(
          "several work-items update the same element of `{}` at once, and one overwrites what "
          "another "
          "wrote. No barrier helps: use an atomic operation, or give each element to one "
          "work-item.",
          name);
    }
    if (facts.stores_at_once) {
      return fmt::format(
          "several work-items store different values to the same element of `{}`. Its index does "
          "not "
          "tell them apart, as when it has the wrong row length or leaves out an id.",
          name);
    }
    if (facts.distance == 3 && facts.mixes_atomics) {
      return fmt::format(
          "`{}` is set or read without an atomic while other work-groups update it. Nothing orders "
          "the "
          "work-groups of a launch: clear a sum before the launch, and read it afterwards.",
          name);
    }
    if (facts.distance == 3 && region.argument && !region.starts_unset) {
      return fmt::format(
          "`{}` is updated in place, so a work-item may read a neighbour before or after that is "
          "overwritten. Read from one buffer and write to another; a barrier does not help across "
          "work-groups.",
          name);
    }
    if (facts.distance == 3) {
      return fmt::format(
          "one work-group reads a part of `{}` that another writes. Nothing orders the work-groups "
          "of a "
          "launch, and a barrier waits only within one: use two launches.{}",
          name,
          launch_.traits.atomics
              ? fmt::format(
                    " If an atomic is meant to say that the data is ready, put {} before it.",
                    fence)
              : "");
    }
    if (launch_.is_cuda && facts.distance == 1 && product_of(watcher_.plan.group_size) >= 32)
      return lockstep_cause;
    if (facts.updates) return group_race_cause;
    return region.is_local ? missing_barrier_cause
                           : fmt::format(
                                 "work-items read parts of `{}` that others in their work-group "
                                 "write, with no barrier "
                                 "between. Add one, or write to another buffer.",
                                 name);
  }

  void add_races(const Region& region) {
    std::vector<Conflict> conflicts;
    for (const auto& entry : region.conflicts) conflicts.push_back(entry.second);
    std::ranges::sort(conflicts, {}, &Conflict::number);
    conflicts.resize(std::min(conflicts.size(), most_sites / 2));
    for (auto [writing, other, item, number] : conflicts) {
      if ((writing.kind & access_writes) == 0) std::swap(writing, other);
      const SourceLine write = line_of(
          watcher_, writing, fmt::format("{} {}", verb_of(writing), item_text(region, item)));
      const bool is_copy =
          launch_.traits.copy_lines.contains(write.line) && region.facts.distance < 3;
      add(region.is_local ? Bug::group_race : Bug::watched_race,
          is_copy ? unawaited_copy_cause : race_cause(region),
          {write,
           line_of(watcher_, other, fmt::format("{} it, in no fixed order", verb_of(other)))},
          &region);
    }
  }

  const Watcher& watcher_;
  const Launch& launch_;
  std::vector<Finding> found_;
  std::vector<SourceLine> stray_lines_;
};

// "The last 4 of each row of 100 elements", if that or a tail is all that was never read.
std::string unread_part(const Launch& launch, const Region& region) {
  const std::vector<bool>& read = region.items_read;
  const int64_t count = std::ssize(read);
  const int64_t first = std::ranges::find(read, false) - read.begin();
  // Another input may hold indices, or say what to skip.
  const bool may_gather = std::ranges::any_of(launch.arguments, [&](const Argument& other) {
    return other.is_buffer() && other.has_values() && is_integer(other.array.dtype()) &&
           other.name != region.name && other.array.count() > 1;
  });
  if (first == count || first == 0 || may_gather) return "";
  for (const int64_t length : row_lengths(launch, launch.arguments[*region.argument])) {
    int64_t at = first;
    while (at < count && read[at] == (at % length < first)) ++at;
    // Most of a row may be spare room, and one member of a struct may be all that is wanted.
    if (at < count || length <= first || count % length != 0 ||
        (length < count && 2 * first <= length))
      continue;
    return length == count
               ? fmt::format("The last {} of the {} elements", count - first, count)
               : fmt::format("In each row of {} elements, the last {}", length, length - first);
  }
  return "";
}

}  // namespace

SourceLine line_of(const Watcher& watcher, const Stamp& stamp, const std::string& deed) {
  const auto [file, line] = line_at(watcher.library.path, stamp.site, watcher.launch.scratch);
  return {file, line, "", who(watcher, stamp) + ' ' + deed};
}

std::vector<SourceLine> lines_of(const Watcher& watcher, const Region& region,
                                 const std::map<uint32_t, Sighting>& sightings, const char* deed) {
  std::vector<SourceLine> lines;
  for (size_t count = 0; const auto& [site, seen] : sightings) {
    if (++count > most_lines) break;
    const SourceLine line = line_of(watcher, seen.access,
                                    fmt::format(fmt::runtime(deed), item_text(region, seen.item)));
    if (!has_line(lines, line)) lines.push_back(line);
  }
  return lines;
}

std::vector<Finding> bugs_seen(const Watcher& watcher) { return Bugs(watcher).all(); }

std::vector<Finding> suspicions(const Watcher& watcher) {
  std::vector<Finding> found = Bugs(watcher).markings();
  for (Finding& marking : found) marking.bug = Bug::observed_race;
  for (const Region& region : watcher.memory.regions) {
    if (!region.is_local && !region.unset_reads.empty())
      found.push_back({.bug = Bug::stale_output,
                       .lines = lines_of(watcher, region, region.unset_reads,
                                         "reads {} before anything has set it")});
    if (!region.input_writes.empty())
      found.push_back({.bug = Bug::input_modified,
                       .lines = lines_of(watcher, region, region.input_writes, "writes {}")});
  }
  const auto add_undefined = [&](const Stamp& where, const std::string& deed) {
    const std::string cause =
        fmt::format("the kernel {}, which the language leaves undefined.", deed);
    for (const Bug bug : {Bug::optimiser_dependent, Bug::device_dependent})
      found.push_back({.bug = bug, .cause = cause, .lines = {line_of(watcher, where, deed)}});
  };
  for (const auto& [what, deed] :
       {std::pair(odd_overflow, "overflows a signed integer"),
        {odd_shift, "shifts by a type's whole width or more"},
        {odd_conversion, "converts a float to an integer that cannot hold it"}}) {
    const auto first = watcher.oddities.lower_bound({what, 0});
    if (first != watcher.oddities.end() && first->first.first == what)
      add_undefined(first->second.where, deed);
  }
  if (watcher.stop && !watcher.launch.is_cuda) {
    if (watcher.stop->deed.starts_with("divides"))
      add_undefined(watcher.stop->where, watcher.stop->deed);
    if (watcher.stop->kind == Stop::Kind::hang && watcher.stop->where.site != 0)
      found.push_back(
          {.bug = Bug::hang, .lines = {line_of(watcher, watcher.stop->where, watcher.stop->deed)}});
  }
  return found;
}

std::vector<Note> remarks(const Watcher& watcher) {
  std::vector<Note> notes;
  for (const Region& region : watcher.memory.regions) {
    const std::string unread = region.is_input && region.argument && watcher.ran_all()
                                   ? unread_part(watcher.launch, region)
                                   : "";
    if (!unread.empty()) {
      notes.push_back(
          {"unread-input",
           fmt::format("{} of `{}` are never read. Check whether a count is rounded down.", unread,
                       region.name),
           region.name});
    }
    if (is_marked(watcher.launch, region)) {
      notes.push_back(
          {"same-value",
           fmt::format("Some work-items test elements of `{}` while others set them. All store the "
                       "same value, so that is a bug only if the output shows it.",
                       region.name),
           region.name});
    }
    const bool is_given =
        std::ranges::count(watcher.launch.arguments, region.name, &Argument::name) > 0;
    if (watcher.launch.is_cuda && !is_given && !region.is_local && !region.is_input &&
        region.was_read && !region.was_written &&
        std::count(region.start, region.start + region.bytes, std::byte{0}) == region.bytes) {
      notes.push_back({"unset-symbol",
                       fmt::format("The kernel reads `{0}`, which holds zeros. If the host sets "
                                   "it, give its values with --symbol {0}=SPEC.",
                                   region.name),
                       region.name});
    }
  }
  return notes;
}

}  // namespace computectl::check
