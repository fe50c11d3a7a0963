// Whether the outputs keep, or depend on, what they held before the launch.
#include <fmt/ranges.h>

#include <numeric>

#include "check/detectors/examination.hpp"
#include "check/report/causes.hpp"

namespace computectl::check {
namespace {

// Which bytes of an output held each poison after the run with that poison.
std::vector<bool> kept_bytes(const Examination& exam, const std::vector<Contents>& poisoned,
                             size_t index) {
  const std::span<std::byte> plain = exam.first[index].memory();
  std::vector<bool> kept(plain.size());
  std::array<const std::byte*, poisons.size()> runs{};
  for (size_t run = 0; run < runs.size(); ++run) runs[run] = poisoned[run][index].memory().data();
  for (size_t at = 0; at < plain.size(); ++at) {
    bool same = plain[at] == std::byte{0};
    for (size_t run = 0; same && run < runs.size(); ++run) {
      same = runs[run][at] == std::byte{poisons[run]};
    }
    kept[at] = same;
  }
  return kept;
}

Trial output_trial(size_t run) {
  return {.title = "a run with poison in the outputs", .poison = poisons[run]};
}

// The offsets at which no struct was written, unless they make up a member, or the whole struct.
Shape unwritten_offsets(const std::vector<bool>& kept, const Argument& argument) {
  const int64_t item_bytes = argument.item_bytes;
  Shape offsets;
  for (int64_t offset = 0; offset < item_bytes; ++offset) {
    size_t at = offset;
    while (at < kept.size() && kept[at]) at += item_bytes;
    if (at >= kept.size()) offsets.push_back(offset);
  }
  if (std::ssize(offsets) == item_bytes) return {};
  for (const Member& member : argument.members) {
    const auto inside = [&](int64_t at) {
      return at >= member.offset && at < member.offset + member.bytes;
    };
    if (std::ranges::count_if(offsets, inside) == member.bytes) std::erase_if(offsets, inside);
  }
  return offsets;
}

void report_unwritten(Examination& exam, const std::map<size_t, std::vector<bool>>& kept) {
  Finding finding{.bug = Bug::unwritten};
  for (const auto& entry : kept) {
    const size_t index = entry.first;
    const Argument& argument = exam.launch.arguments[index];
    const int64_t size = compute_dtype_size(argument.array.dtype());
    const int64_t item = argument.item_bytes;
    // Padding counts as written or not with the item that it belongs to.
    std::vector<bool> bytes = entry.second;
    Shape members(item);
    std::iota(members.begin(), members.end(), 0);
    std::erase_if(members,
                  [&](int64_t at) { return std::ranges::count(argument.padding, at) > 0; });
    for (const int64_t offset : argument.padding) {
      for (size_t at = 0; at < bytes.size(); at += item)
        bytes[at + offset] = bytes[at + members[0]];
    }
    const Marks marks(argument.array, [&](int64_t at) {
      return std::count(bytes.begin() + at * size, bytes.begin() + (at + 1) * size, true) > 0;
    });
    if (marks.count() == 0) continue;
    const std::string where = marks.describe(argument.name, "was/were never written");
    const std::string excuse = unwritten_excuse(exam.launch, index, marks, exam.first);
    if (!excuse.empty()) {
      exam.emit(
          event_of(Note{"partial-output", fmt::format("{}. {}.", where, excuse), argument.name}));
      continue;
    }
    finding.add(argument.name, where);
    if (finding.cause.empty())
      finding.cause = unwritten_cause(exam.launch, index, marks, exam.first);
  }
  if (!finding.evidence.empty()) exam.emit(event_of(finding));
}

}  // namespace

std::vector<Contents> poison_outputs(Examination& exam) {
  std::vector<Argument>& arguments = exam.launch.arguments;
  if (std::ranges::count(arguments, Role::out, &Argument::role) == 0) return {};
  std::vector<Contents> poisoned;
  for (size_t run = 0; run < poisons.size(); ++run) poisoned.push_back(exam.run(output_trial(run)));
  for (size_t index = 0; index < arguments.size(); ++index) {
    Argument& argument = arguments[index];
    if (argument.role != Role::out || !argument.record) continue;
    const Shape found = unwritten_offsets(kept_bytes(exam, poisoned, index), argument);
    if (found.empty()) continue;
    argument.padding.insert(argument.padding.end(), found.begin(), found.end());
    for (const Contents& contents : poisoned) clear_padding(argument, contents[index]);
    exam.emit({{"padding", argument.padding}, {"argument", index}});
    exam.emit(event_of(Note{
        "padding",
        fmt::format("No struct of `{}` had its bytes {} written. They are taken to be padding.",
                    argument.name, fmt::join(found, ", ")),
        argument.name}));
  }
  return poisoned;
}

void judge_outputs(Examination& exam, const std::vector<Contents>& poisoned) {
  if (poisoned.empty()) return;
  std::map<size_t, std::vector<bool>> kept;
  for (const size_t index : exam.launch.buffers()) {
    if (exam.launch.arguments[index].role == Role::out)
      kept[index] = kept_bytes(exam, poisoned, index);
  }
  const auto ignore_kept = [&](const Contents& contents) {
    for (const auto& [index, bytes] : kept) {
      const std::span<std::byte> memory = contents[index].memory();
      for (size_t at = 0; at < bytes.size(); ++at)
        memory[at] = bytes[at] ? std::byte{0} : memory[at];
    }
  };
  Taint taint;
  for (size_t run = 0; run < poisons.size(); ++run) {
    ignore_kept(poisoned[run]);
    add_taint(exam, output_trial(run), poisoned[run], taint, ignore_kept);
  }
  if (!taint.empty()) {
    Finding finding{
        Bug::stale_output, describe_taint(exam, taint, "what the outputs held before the launch"),
        "the kernel adds to an output, or otherwise reads it, before anything has set it. Start "
        "from a private sum of 0 and store that, or have the host zero the buffer and say so with "
        "inout:zeros: in place of out:."};
    for (const auto& entry : taint) {
      finding.arguments.push_back(exam.launch.arguments[entry.first].name);
      // Elements that nothing was added to are part of the same mistake.
      kept.erase(entry.first);
    }
    exam.emit(event_of(finding));
  }
  report_unwritten(exam, kept);
  exam.emit({{"tried", "3 poisons in the outputs"}});
}

}  // namespace computectl::check
