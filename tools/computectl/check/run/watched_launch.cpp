#include "check/run/watched_launch.hpp"

#include "check/launch/signature.hpp"

namespace computectl::check {
namespace {

// A hook cannot prevent an access. One that strays further than this ends the run.
constexpr int64_t buffer_margin = 1 << 26;

Shape in_three_axes(Shape sizes) {
  sizes.resize(3, 1);
  return sizes;
}

}  // namespace

WatchedLaunch::WatchedLaunch(const Launch& launch, double deadline, Emit emit, bool watches)
    // The watcher keeps the deadline itself, for each group. The supervisor's is a last resort.
    : GuardedLaunch(launch, 3 * deadline + 10, std::move(emit)),
      watches_(watches),
      seconds_(deadline) {
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    if (launch.arguments[index].is_buffer() || launch.arguments[index].role == Role::local)
      buffers_.emplace(index, launch.arguments[index].array.bytes() + 2 * buffer_margin);
  }
}

std::byte* WatchedLaunch::start_of(size_t index) const {
  return buffers_.at(index).data() + buffer_margin;
}

const Library& WatchedLaunch::library(Build build) { return loaded(build).library; }

WatchedLaunch::Loaded& WatchedLaunch::loaded(Build build) {
  build = {.optimised = build.optimised, .poisoned_variables = build.poisoned_variables};
  if (!libraries_.contains(build)) {
    announce_build(emit_, deadline_);
    Loaded fresh{Library(launch_, build)};
    for (const DebugInfo::Named& variable : fresh.library.variables()) {
      const std::byte* start = fresh.library.base + variable.offset;
      fresh.initial.emplace_back(start, start + fresh.library.types.bytes_of(variable.type));
    }
    libraries_.emplace(build, std::move(fresh));
  }
  return libraries_.at(build);
}

std::vector<Region> WatchedLaunch::regions_of(Loaded& loaded) {
  std::vector<Region> regions;
  for (const auto& [index, pages] : buffers_) {
    const Argument& argument = launch_.arguments[index];
    regions.push_back(
        {argument.name, start_of(index), argument.array.bytes(), argument.item_bytes, buffer_margin,
         buffer_margin, index, argument.role == Role::local, argument.role == Role::in,
         !argument.has_values() || argument.unset == Ranges{{0, argument.array.bytes()}}});
  }
  const Library& library = loaded.library;
  const auto item_bytes = [&](DebugInfo::TypeId type) {
    return std::max<int64_t>(library.types.bytes_of(library.types.element_of(type)), 1);
  };
  for (size_t at = 0; const DebugInfo::Named& variable : library.variables()) {
    const std::vector<std::byte>& initial = loaded.initial[at++];
    const bool is_local = launch_.is_cuda ? launch_.shared.contains(variable.name)
                                          : variable.in_function && !library.is_constant(variable);
    const int64_t gap = -std::ssize(initial) & (variable_spacing - 1);
    regions.push_back({variable.name, library.base + variable.offset, std::ssize(initial),
                       item_bytes(variable.type), variable_spacing / 4, gap * 2 / 3, std::nullopt,
                       is_local, library.is_constant(variable), is_local});
    std::ranges::copy(initial, regions.back().start);
    for (const Argument& argument : launch_.arguments) {
      if (argument.is_symbol && argument.name == variable.name)
        std::ranges::copy(argument.array.memory(), regions.back().start);
    }
  }
  if (!launch_.dynamic.empty()) {
    regions.push_back({launch_.dynamic, library.symbol<std::byte>("computectl_shared"),
                       launch_.dynamic_bytes,
                       item_bytes(library.types.type_named(launch_.dynamic + "_computectl")),
                       variable_spacing / 4, most_dynamic_bytes, std::nullopt, true, false, true});
  }
  return regions;
}

void WatchedLaunch::execute(const Trial& trial) {
  Launch sizes{.global = launch_.global,
               .local = launch_.local.empty() ? fitting_group(launch_.global, 256) : launch_.local};
  Watcher::Plan plan{.groups = in_three_axes(sizes.groups()),
                     .group_size = in_three_axes(sizes.local),
                     .reversed = trial.build.reversed,
                     .watches = watches_ && !first,
                     .local_fill = trial.fill_of(Area::local),
                     .seconds = seconds_};
  plan.group_count =
      product_of(trial.global.empty() ? sizes.global : trial.global) / product_of(sizes.local);
  Loaded& built = loaded(trial.build);
  last = std::make_shared<Watcher>(launch_, built.library, regions_of(built), plan);
  last_title = trial.title;
  if (!first) first = last;
  last->run(
      launch_.packed([&](size_t index) { return reinterpret_cast<uintptr_t>(start_of(index)); }));
  if (last->stop) throw Stopped(*last->stop);
}

}  // namespace computectl::check
