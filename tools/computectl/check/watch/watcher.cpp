#include "check/watch/watcher.hpp"

#include <fmt/format.h>
#include <sys/time.h>

#include <chrono>
#include <csignal>
#include <cstring>

namespace computectl::check {
namespace {

// The kernel's calls, and signals, carry no pointer to it.
Watcher* active = nullptr;

// A work-item that may be waiting for another makes way after so many accesses.
constexpr uint32_t time_slice = 256;

Shape coordinates_of(int64_t index, const Shape& sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
}

void set_alarm(double seconds) {
  const auto microseconds = static_cast<int64_t>(1e6 * seconds);
  const itimerval alarm{.it_value = {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_REAL, &alarm, nullptr);
}

}  // namespace

Watcher::Watcher(const Launch& launch, const Library& library, std::vector<Region> regions,
                 Plan given)
    : launch(launch),
      library(library),
      plan(std::move(given)),
      ordering(product_of(plan.group_size)),
      memory(std::move(regions), ordering, launch.traits.may_wait),
      size_(product_of(plan.group_size)),
      fibers_(size_, [this] { serve_items(); }),
      stack_marks_(fibers_.memory().size() / 8 + 1),
      lane_values_(size_),
      item_coordinates_(library.symbol<unsigned>("computectl_item")),
      group_coordinates_(library.symbol<unsigned>("computectl_group")),
      entry_(library.symbol<void(void**)>("computectl_entry")) {
  for (uint32_t item = 0; item < size_; ++item) {
    idle_fibers_.push_back(size_ - 1 - item);
    std::ranges::copy(coordinates_of(item, plan.group_size), coordinates_.emplace_back().begin());
  }
}

void Watcher::connect() {
  active = this;
  const bool sees_accesses = plan.watches || launch.traits.may_wait;
  *library.symbol<WatcherCalls>("computectl_watcher") = {
      .ignored = sees_accesses ? reinterpret_cast<uintptr_t>(fibers_.memory().data()) : 0,
      .ignored_bytes = sees_accesses ? fibers_.memory().size() : ~0UL,
      .sees_gaps = plan.watches && !launch.is_cuda,
      .access =
          [](uintptr_t address, size_t bytes, unsigned kind, const void* site) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be no object's.
            active->access(reinterpret_cast<std::byte*>(address), bytes, kind, site);
          },
      .odd =
          [](int what, long value, const char* type, const void* site) {
            const uint32_t offset = active->offset_of(site);
            // nvcc aligns a private array as its uses need, and the host's compiler may not.
            const std::span<std::byte> stacks = active->fibers_.memory();
            if (what == odd_alignment && active->launch.is_cuda &&
                value - reinterpret_cast<uintptr_t>(stacks.data()) < stacks.size())
              return;
            if (!active->oddities.contains({what, offset}))
              active->oddities[{what, offset}] = {active->here(active->ordering.running, offset),
                                                  value, type};
          },
      .barrier =
          [](int fences, int vote, const void* site) {
            active->wait(State::at_barrier, fences, vote, site);
            return active->votes_;
          },
      .meet =
          [](uint64_t mask, uint64_t value, const void* site) {
            active->wait(State::at_meeting, mask, value, site);
            return active->items_[active->ordering.running].met;
          },
      .lane_value = [](int lane, const void* site) { return active->lane_value(lane, site); },
      .fence = [] { active->ordering.fence(); },
      .stop =
          [](const char* deed, const void* site) {
            active->end_run(Stop::Kind::crash, deed, active->offset_of(site));
          }};
  std::ranges::copy(plan.groups, library.symbol<unsigned>("computectl_groups"));
  std::ranges::copy(plan.group_size, library.symbol<unsigned>("computectl_group_size"));
  *library.symbol<uintptr_t>("__asan_shadow_memory_dynamic_address") =
      reinterpret_cast<uintptr_t>(stack_marks_.data()) -
      reinterpret_cast<uintptr_t>(fibers_.memory().data()) / 8;
  *library.symbol<unsigned>("computectl_axes") = launch.global.size();

  static const Pages signal_stack(1 << 18);
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_size = 1 << 18};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGALRM})
    sigaction(number, &action, nullptr);
}

void Watcher::on_signal(int number) {
  if (active != nullptr && active->in_kernel_) {
    active->end_run(number == SIGALRM ? Stop::Kind::hang : Stop::Kind::crash,
                    number == SIGALRM
                        ? "is still running"
                        : fmt::format("dies of signal {} ({})", number, strsignal(number)),
                    active->last_site_);
  }
  if (number == SIGALRM) return set_alarm(0.001);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void Watcher::run(const std::vector<std::vector<std::byte>>& parameters) {
  // They lie beside the stacks, where no access is watched.
  auto** const values = reinterpret_cast<void**>(fibers_.memory().data());
  std::byte* next = fibers_.memory().data() + Fibers::spare_bytes / 4;
  for (size_t index = 0; index < parameters.size(); ++index) {
    values[index] = next;
    std::ranges::copy(parameters[index], next);
    next += (parameters[index].size() + 127) / 128 * 128;
  }
  connect();
  run_groups();
  set_alarm(0);
  active = nullptr;
}

void Watcher::run_groups() {
  const auto start = std::chrono::steady_clock::now();
  const int64_t count = plan.group_count;
  double alarm_set = 0;
  for (int64_t done = 0; done < count && !stop; ++done) {
    const double elapsed =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const double budget = plan.seconds / 2;
    const bool too_long = elapsed > budget / 8 && elapsed * count > budget * done;
    if (plan.watches && done > 0 && (too_long || (done + 2) * size_ > UINT32_MAX)) {
      // The last group is the one that meets the data's end. It might wait for those left out.
      if (launch.traits.may_wait) return;
      done = count - 1;
    }
    if (done == 0 || elapsed > alarm_set + plan.seconds / 64) {
      set_alarm(plan.seconds);
      alarm_set = elapsed;
    }
    run_group(plan.reversed ? count - 1 - done : done);
  }
}

void Watcher::run_group(int64_t group) {
  groups_run.push_back(group);
  std::ranges::copy(coordinates_of(group, plan.groups), group_coordinates_);
  ordering.begin_group();
  items_.assign(size_, {});
  for (const Region& region : memory.regions) {
    if (region.is_local) std::memset(region.start, plan.local_fill, region.bytes);
  }
  for (bool goes_on = true; goes_on; goes_on = hold_meetings() || release_barrier()) {
    for (turn_ = 0; turn_ < size_; ++turn_) {
      const uint32_t index = plan.reversed ? size_ - 1 - turn_ : turn_;
      Item& item = items_[index];
      if (item.state == State::fresh) {
        item.fiber = idle_fibers_.back();
        idle_fibers_.pop_back();
      } else if (item.state != State::ready) {
        continue;
      }
      enter(index);
      fibers_.resume(item.fiber);
      in_kernel_ = false;
      if (stop) return;
    }
  }
}

void Watcher::enter(uint32_t item) {
  ordering.running = item;
  items_[item].state = State::ready;
  std::ranges::copy(coordinates_[item], item_coordinates_);
}

void Watcher::serve_items() {
  while (true) {
    in_kernel_ = true;
    entry_(reinterpret_cast<void**>(fibers_.memory().data()));
    in_kernel_ = false;
    memory.settle();
    Item& item = items_[ordering.running];
    item.state = State::finished;
    const uint32_t next = ordering.running + (plan.reversed ? -1 : 1);
    if (next < size_ && items_[next].state == State::fresh) {
      items_[next].fiber = item.fiber;
      ++turn_;
      enter(next);
    } else {
      idle_fibers_.push_back(item.fiber);
      fibers_.suspend();
    }
  }
}

bool Watcher::hold_meetings() {
  bool goes_on = false;
  for (uint32_t warp = 0; 32 * warp < size_; ++warp) {
    const std::span<Item> lanes =
        std::span(items_).subspan(32 * warp, std::min(32U, size_ - 32 * warp));
    const auto lanes_that = [&](const auto& test) {
      uint32_t mask = 0;
      for (size_t lane = 0; lane < lanes.size(); ++lane) mask |= test(lanes[lane]) ? 1U << lane : 0;
      return mask;
    };
    const uint32_t alive =
        lanes_that([](const Item& item) { return item.state != State::finished; });
    // Lanes count as converged once no other can catch up with them.
    for (const bool converging : {false, true}) {
      const bool any_ready =
          lanes_that([](const Item& item) { return item.state == State::ready; }) != 0;
      for (size_t lane = 0; lane < lanes.size() && !(converging && any_ready); ++lane) {
        const Item& item = lanes[lane];
        if (item.state != State::at_meeting || (item.mask == converged_lanes) != converging)
          continue;
        const uint32_t came = lanes_that([&](const Item& other) {
          return other.state == State::at_meeting && other.mask == item.mask &&
                 (!converging || other.site == item.site);
        });
        if (converging || (item.mask & alive & ~came) == 0) release_lanes(warp, came);
      }
    }
    goes_on |= lanes_that([](const Item& item) { return item.state == State::ready; }) != 0;
  }
  return goes_on;
}

void Watcher::release_lanes(uint32_t warp, uint32_t lanes) {
  Item* const items = &items_[32 * warp];
  const uint64_t mask = items[__builtin_ctz(lanes)].mask;
  const uint32_t met = mask == converged_lanes ? lanes : lanes & mask;
  std::array<uint64_t, 32> values{};
  for (uint32_t left = lanes; left != 0; left &= left - 1)
    values[__builtin_ctz(left)] = items[__builtin_ctz(left)].value;
  for (uint32_t left = lanes; left != 0; left &= left - 1) {
    const int lane = __builtin_ctz(left);
    items[lane].state = State::ready;
    items[lane].met = met;
    lane_values_[32 * warp + lane] = values;
  }
  ordering.meet(warp, met);
}

// No work-item can go on by itself. Where they wait in vain, they are let go all the same.
bool Watcher::release_barrier() {
  auto waiting = std::ranges::find(items_, State::at_meeting, &Item::state);
  const bool in_warp = waiting != items_.end();
  if (!in_warp) waiting = std::ranges::find(items_, State::at_barrier, &Item::state);
  if (waiting == items_.end()) return false;
  const Item first = *waiting;
  const uint32_t index = waiting - items_.begin();
  votes_ = 0;
  for (uint32_t other = 0; other < size_; ++other) {
    Item& item = items_[other];
    const bool finished = item.state == State::finished;
    const bool is_awaited =
        !in_warp || (other / 32 == index / 32 && (first.mask >> other % 32 & 1) != 0 && !finished);
    if (!divergence && is_awaited &&
        (item.state != first.state || item.site != first.site || item.mask != first.mask))
      divergence = {here(index, first.site), here(other, finished ? 0 : item.site), in_warp};
    if (item.state != first.state) continue;
    votes_ += static_cast<int>(item.value);
    item.state = State::ready;
    item.met = 0;
  }
  if (!in_warp) ordering.barrier(static_cast<int>(first.mask));
  return true;
}

void Watcher::access(std::byte* address, int64_t bytes, unsigned kind, const void* site) {
  last_site_ = offset_of(site);
  const bool writes = (kind & access_writes) != 0;
  if (launch.traits.may_wait && (!writes || (kind & access_atomic) != 0) &&
      ++accesses_ % time_slice == 0)
    wait(State::ready, 0, 0, site);
  if (!plan.watches) return;
  in_kernel_ = false;
  // OpenCL's instrumentation does not say what is volatile.
  if (!launch.is_cuda && launch.traits.may_wait && !writes) kind |= access_volatile;
  if (!memory.access(address, bytes, ordering.stamp(kind, last_site_)) &&
      (address < library.base || address + bytes > library.end)) {
    end_run(Stop::Kind::wild_access,
            fmt::format("{} far outside every array", writes ? "writes" : "reads"), last_site_);
  }
  in_kernel_ = true;
}

void Watcher::wait(State state, uint64_t mask, uint64_t value, const void* site) {
  in_kernel_ = false;
  memory.settle();
  Item& item = items_[ordering.running];
  last_site_ = offset_of(site);
  item = {state, item.fiber, last_site_, mask, value, item.met};
  fibers_.suspend();
  in_kernel_ = true;
}

uint64_t Watcher::lane_value(int lane, const void* site) {
  if ((items_[ordering.running].met >> lane & 1) != 0) return lane_values_[ordering.running][lane];
  const uint64_t mask = items_[ordering.running].mask;
  std::optional<Stamp>& first =
      mask == converged_lanes || (mask >> lane & 1) != 0 ? absent_lane_read : masked_lane_read;
  if (!first) first = here(ordering.running, offset_of(site));
  return plan.local_fill * 0x0101010101010101UL;
}

void Watcher::end_run(Stop::Kind kind, std::string deed, uint32_t site) {
  in_kernel_ = false;
  stop = {kind, std::move(deed), here(ordering.running, site)};
  fibers_.suspend();
}

Stamp Watcher::here(uint32_t item, uint32_t site) const {
  return {.item = static_cast<uint32_t>(groups_run.size() - 1) * size_ + item + 1, .site = site};
}

std::pair<Shape, Shape> Watcher::place_of(const Stamp& stamp) const {
  return {coordinates_of((stamp.item - 1) % size_, plan.group_size),
          coordinates_of(groups_run[(stamp.item - 1) / size_], plan.groups)};
}

}  // namespace computectl::check
