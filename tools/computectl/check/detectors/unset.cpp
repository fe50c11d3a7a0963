// Whether a recorded launch depends on the bytes of its buffers that its program never set.
#include <fmt/format.h>

#include "check/detectors/examination.hpp"

namespace computectl::check {

Ranges restore_untouched(const Argument& argument, std::span<const Array> poisoned) {
  Ranges untouched;
  std::vector<std::span<std::byte>> runs;
  for (const Array& array : poisoned) runs.push_back(array.memory());
  const Array plain = zeros_like(argument.array);
  const std::span<std::byte> before = plain.memory();
  std::ranges::copy(argument.array.memory(), before.begin());
  clear_padding(argument, plain);
  // Whole elements, since a product of poison and a power of two keeps most of its bytes.
  const int64_t step = argument.record ? 1 : compute_dtype_size(argument.array.dtype());
  for (const auto& [begin, end] : argument.unset) {
    for (int64_t at = begin, stop = 0; at < end; at = stop) {
      stop = std::min(at - at % step + step, end);
      bool kept = true;
      for (size_t run = 0; run < runs.size(); ++run)
        kept &= std::count(&runs[run][at], &runs[run][stop - 1] + 1, std::byte{poisons[run]}) ==
                stop - at;
      if (!kept) continue;
      for (const std::span<std::byte> run : runs) std::copy_n(&before[at], stop - at, &run[at]);
      if (untouched.empty() || untouched.back()[1] != at) untouched.push_back({at, at});
      untouched.back()[1] = stop;
    }
  }
  return untouched;
}

void poison_unset_bytes(Examination& exam) {
  Finding finding{.bug = Bug::stale_output};
  for (const size_t index : exam.launch.buffers()) {
    const Argument& argument = exam.launch.arguments[index];
    if (argument.unset.empty() || !exam.steady) continue;
    std::vector<Contents> runs;
    std::vector<Array> own;
    own.reserve(poisons.size());
    for (const uint8_t poison : poisons)
      own.push_back(runs.emplace_back(exam.run(
          {.title = "a run with poison in unset memory", .poison = poison, .only = index}))[index]);
    restore_untouched(argument, own);
    exam.emit({{"tried", "3 poisons in the memory that the program never set"}});
    const auto changed = std::ranges::find_if(
        runs, [&](const Contents& run) { return !exam.changed(exam.first, run).empty(); });
    if (changed == runs.end()) continue;
    for (const size_t output : exam.changed(exam.first, *changed)) {
      const std::string& name = exam.launch.arguments[output].name;
      finding.add(
          name,
          differing(exam.first[output], (*changed)[output])
              .describe(name, fmt::format("depends/depend on what `{}` held before anything set it",
                                          argument.name)));
    }
    const int64_t size = compute_dtype_size(argument.array.dtype());
    finding.cause = fmt::format(
        "the kernel reads elements of `{}` that neither the host nor an earlier launch wrote, "
        "within [{}:{}]. A new buffer "
        "often holds zeros, but no driver promises that. Fill it first, as with "
        "clEnqueueFillBuffer.",
        argument.name, argument.unset.front()[0] / size,
        (argument.unset.back()[1] + size - 1) / size);
  }
  if (!finding.evidence.empty()) exam.emit(event_of(finding));
}

}  // namespace computectl::check
