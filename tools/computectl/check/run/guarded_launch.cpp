#include "check/run/guarded_launch.hpp"

#include <chrono>

namespace computectl::check {

uint8_t Trial::fill_of(Area area, size_t index) const {
  const bool band = area == Area::guard_before || area == Area::guard_after;
  const bool chosen = region == area || region == Area::all || (band && region == Area::guards);
  return chosen && only.value_or(index) == index ? poison : 0;
}

void announce_build(const Emit& emit, double deadline) {
  // A deadline that suits a short kernel must not make a slow compiler look hung.
  emit({{"stage", "compiling"}, {"compiling", true}, {"deadline", std::max(deadline, 120.0)}});
}

// A stray index is seldom further out than the array is long, or than the launch is large.
int64_t GuardedLaunch::band_of(size_t index) const {
  constexpr int64_t least = 1 << 18;
  constexpr int64_t most = 1 << 23;
  const Argument& argument = launch_.arguments[index];
  if (argument.image.type != 0) return 0;
  const int64_t launched = std::min(launch_.items(), most) * argument.item_bytes;
  const int64_t bytes = std::clamp(std::max(argument.array.bytes(), launched), least, most);
  return bytes - bytes % COMPUTE_PART_ALIGNMENT;
}

void GuardedLaunch::load(size_t index, const Trial& trial) {
  const Argument& argument = launch_.arguments[index];
  const int64_t band = band_of(index);
  const auto fill = [&](Area area, int64_t offset, int64_t bytes) {
    write(index, offset, std::vector<std::byte>(bytes, std::byte{trial.fill_of(area, index)}));
  };
  fill(Area::guard_before, -band, band);
  fill(Area::guard_after, argument.array.bytes(), band);
  if (argument.has_values()) {
    write(index, 0, argument.array.memory());
  } else {
    fill(Area::outputs, 0, argument.array.bytes());
  }
  if (trial.fill_of(Area::outputs, index) == 0 || argument.image.type != 0) return;
  for (const auto& [begin, end] : argument.unset) fill(Area::outputs, begin, end - begin);
}

void GuardedLaunch::unload(size_t index, const Trial& trial, Outcome& outcome) {
  const Argument& argument = launch_.arguments[index];
  const Array& array = outcome.contents[index] = zeros_like(argument.array);
  read(index, 0, array.memory());
  clear_padding(argument, array);

  std::vector<uint8_t> band(band_of(index));
  for (const bool before : {true, false}) {
    read(index, before ? -std::ssize(band) : array.bytes(),
         std::as_writable_bytes(std::span(band)));
    const uint8_t fill = trial.fill_of(before ? Area::guard_before : Area::guard_after, index);
    if (band == std::vector<uint8_t>(band.size(), fill)) continue;
    const auto changed = [&](uint8_t byte) { return byte != fill; };
    const int64_t reach = before ? band.end() - std::find_if(band.begin(), band.end(), changed)
                                 : band.rend() - std::find_if(band.rbegin(), band.rend(), changed);
    outcome.damage.push_back(
        {index, before, reach, reach > std::ssize(band) - argument.item_bytes});
  }
}

bool GuardedLaunch::builds(Build build) try {
  prepare(build);
  return true;
} catch (const libcompute::Error&) {
  return false;
}

Outcome GuardedLaunch::run(const Trial& trial) {
  prepare(trial.build);
  emit_({{"stage", trial.title},
         {"poisoned", trial.poison != 0},
         {"reversed", trial.build.reversed},
         {"lagging", trial.build.lag != Lag::none},
         {"deadline", deadline_}});
  Outcome outcome;
  for (const Argument& argument : launch_.arguments) outcome.contents.push_back(argument.array);
  for (const size_t index : launch_.buffers()) load(index, trial);
  const auto start = std::chrono::steady_clock::now();
  execute(trial);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (trial.global.empty()) quickest_ = std::min(quickest_, time.count());
  for (const size_t index : launch_.buffers()) unload(index, trial, outcome);
  return outcome;
}

}  // namespace computectl::check
