// The worker's side of a burn-in.
#include <fmt/format.h>

#include <chrono>
#include <random>
#include <thread>

#include "burn/burn.hpp"
#include "burn/reference.hpp"
#include "kernel_sources.hpp"

namespace computectl {
namespace {

constexpr int64_t unit_slots = 4096;
constexpr int64_t most_faults = 64;

// The rest of the time, the load comes and goes, since a power supply fails at the steps.
constexpr double steady_share = 0.75;
constexpr std::array pulse_seconds{0.02, 0.05, 0.1, 0.3, 1.0};
constexpr double round_seconds = 0.25;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Load {
 public:
  Load(const libcompute::Device& device, const Counters& idle, bool all_memory)
      : device_(device),
        info_(device.info()),
        shape_{.wide_side = info_.has_float64 != 0 ? 2U : 0U},
        kernel_(device, libcompute::kernel_source("probe_burn"), "burn", options()),
        expected_(device, 4 * BurnShape::group * sizeof(uint64_t)),
        units_(device, std::vector<uint32_t>(unit_slots)),
        faults_(device, std::vector<uint64_t>(4 * (most_faults + 1))) {
    burn.has_float64 = info_.has_float64 != 0;
    burn.device_units = groups_ = info_.compute_units;
    draw();
    allocate(idle, all_memory);
    calibrate();
  }

  // Queues launches on fresh data for about that long, and calls `meanwhile` while they run.
  void round(double seconds, const std::function<void()>& meanwhile) {
    const auto count = std::max<int64_t>(std::lround(seconds / launch_seconds_), 1);
    for (int64_t n = 0; n < count; ++n) launch();
    meanwhile();
    draw();
    burn.operations += static_cast<double>(count * groups_) * shape_.operations();
  }

  void collect(bool pulsed) {
    std::vector<uint64_t> log(4 * (most_faults + 1));
    faults_.read(log);
    burn.fault_count = static_cast<int64_t>(log[0]);
    for (auto at = std::ssize(burn.faults); at < std::min(burn.fault_count, most_faults); ++at) {
      const uint64_t* fault = &log[4 * (at + 1)];
      const auto unit = static_cast<int64_t>(fault[1]);
      burn.faults.push_back({static_cast<int64_t>(fault[0]), unit < unit_slots - 1 ? unit : -1,
                             fault[2], static_cast<int64_t>(fault[3]), burn.seconds, pulsed});
    }
    std::vector<uint32_t> seen(unit_slots);
    units_.read(seen);
    burn.units.clear();
    for (int64_t unit = 0; unit < unit_slots - 1; ++unit) {
      if (seen[unit] != 0) burn.units.push_back(unit);
    }
  }

  Burn burn;

 private:
  struct Chunk {
    libcompute::Buffer buffer;
    int64_t start, bytes;
    uint32_t pattern = 0;  // 0 before the first.
  };

  [[nodiscard]] std::string options() const {
    const bool is_nvidia = std::string_view(info_.platform).starts_with("NVIDIA");
    return fmt::format(
        "-DGROUP={} -DSIDE={} -DWIDE_SIDE={} -DSTEPS={} -DUNITS={} -DMOST_FAULTS={}{}{}",
        BurnShape::group, shape_.side, shape_.wide_side, shape_.steps, unit_slots, most_faults,
        info_.has_float64 != 0 ? " -DHAS_DOUBLE" : "",
        is_nvidia                        ? " -DUNIT_BY_PTX"
        : info_.kind == COMPUTE_KIND_CPU ? " -DUNIT_BY_CORE"
                                         : "");
  }

  // The write waits for the launches that use the old answers.
  void draw() {
    seed_ = chance_();
    expected_.write(burn_folds(shape_, seed_));
    device_.finish();
  }

  // A device that shares the host's memory must leave that to others.
  void allocate(const Counters& idle, bool all_memory) {
    const bool has_own = info_.shares_host_memory == 0;
    const double free = idle.contains("free_bytes") ? idle.at("free_bytes")
                                                    : static_cast<double>(info_.memory_bytes);
    const int64_t most =
        std::min<int64_t>(info_.max_buffer_bytes, has_own ? 1 << 30 : 1 << 24) / 16 * 16;
    auto wanted = static_cast<int64_t>(0.9 * free) / 16 * 16;
    if (!has_own || !all_memory) wanted = std::min(wanted, has_own ? most : 4 * most);
    for (int64_t start = 0; start < wanted; start += most) {
      try {
        const int64_t bytes = std::min(most, wanted - start);
        chunks_.push_back({libcompute::Buffer(device_, bytes), start, bytes});
        // A driver may find the memory only when a kernel first uses it.
        next_ = chunks_.size() - 1;
        launch();
        device_.finish();
      } catch (const libcompute::Error& error) {
        if (error.status() != COMPUTE_OUT_OF_MEMORY || start == 0) throw;
        if (chunks_.back().start == start) chunks_.pop_back();
        return;
      }
    }
  }

  // The card draws most while memory and arithmetic are both busy. So a launch gets the groups that
  // make it twice as long as its chunk alone would take.
  void calibrate() {
    const auto timed = [&] {
      next_ = 0;
      const double start = now();
      launch();
      device_.finish();
      return now() - start;
    };
    groups_ = 16 * info_.compute_units;
    const double wanted = 2 * std::min(timed(), timed());
    for (int tries = 0; tries < 20 && (launch_seconds_ = timed()) < 0.95 * wanted; ++tries)
      groups_ = std::lround(static_cast<double>(groups_) * std::min(wanted / launch_seconds_, 2.0));
  }

  void launch() {
    Chunk& chunk = chunks_[next_++ % chunks_.size()];
    const uint32_t pattern = std::max<uint32_t>(chance_(), 1);
    kernel_.launch({groups_ * BurnShape::group}, {BurnShape::group}, seed_, expected_, units_,
                   faults_, chunk.buffer, static_cast<uint32_t>(chunk.bytes / 16),
                   static_cast<uint64_t>(chunk.start), chunk.pattern, pattern);
    if (std::exchange(chunk.pattern, pattern) != 0)
      burn.memory_bytes = std::max(burn.memory_bytes, chunk.start + chunk.bytes);
  }

  libcompute::Device device_;
  libcompute::DeviceInfo info_;
  BurnShape shape_;
  libcompute::Kernel kernel_;
  libcompute::Buffer expected_, units_, faults_;
  std::vector<Chunk> chunks_;
  size_t next_ = 0;
  std::mt19937 chance_{std::random_device()()};
  uint32_t seed_ = 0;
  int64_t groups_ = 0;
  double launch_seconds_ = 0;
};

}  // namespace

void burn_task(const Json& request, const Emit& emit) {
  const libcompute::Device device(request["device"].get<std::string>());
  const auto counters = [&] { return read_counters(device.info(), request["root"]); };
  const double seconds = request["seconds"];
  const Counters idle = counters();
  Load load(device, idle, request["all_memory"]);
  Burn& burn = load.burn;
  burn.samples = {{0, false, idle}};
  const double start = now();
  // A long burn keeps a few thousand samples.
  const double sample_seconds = std::max(round_seconds, seconds / 4000);
  double next_sample = 0;
  for (size_t pulse = 0; burn.seconds < seconds;) {
    const bool pulsed = burn.seconds >= steady_share * seconds;
    const double length = std::min(
        pulsed ? pulse_seconds[pulse++ / 4 % pulse_seconds.size()] : round_seconds, seconds / 8);
    load.round(length, [&] {
      if (now() - start < next_sample) return;
      burn.samples.push_back({now() - start, pulsed, counters()});
      next_sample += sample_seconds;
    });
    burn.seconds = now() - start;
    if (!pulsed) burn.steady_rate = burn.operations / burn.seconds;
    load.collect(pulsed);
    if (burn.seconds + (pulsed ? length : 0) >= seconds) {
      burn.seconds = std::max(burn.seconds, seconds);
      burn.samples.push_back({burn.seconds, true, counters()});
    }
    emit({{"burn", Json(nlohmann::json(burn))}});
    burn.samples.clear();
    if (pulsed) std::this_thread::sleep_for(std::chrono::duration<double>(length));
  }
}

}  // namespace computectl
