// Times warm plans on data that are resident on the device, and checks every output.
#include <chrono>
#include <cstring>

#include "commands/bench_rows.hpp"
#include "commands/commands.hpp"
#include "commands/report.hpp"

namespace computectl {
namespace {

using namespace libcompute;

// The median time of a call, in milliseconds, over batches that each end in one sync.
double median_ms(const Device& device, const std::function<void()>& call) {
  const auto time_batch = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    device.finish();
    const std::chrono::duration<double, std::milli> elapsed =
        std::chrono::steady_clock::now() - start;
    return elapsed.count() / calls;
  };
  constexpr double batch_ms = 20;
  time_batch(1);
  const double estimate = time_batch(1);
  const int calls = std::clamp(static_cast<int>(batch_ms / estimate), 1, 200);
  std::vector<double> times(estimate > 10 * batch_ms ? 3 : 11);
  for (double& time : times) time = time_batch(calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// One row's data on the device, with the verified output that every timed run must equal.
class Trial {
 public:
  Trial(Device device, Mode mode, BenchWork work)
      : device_(std::move(device)),
        mode_(mode),
        work_(std::move(work)),
        expected_(work_.plan ? Array(work_.out.dtype(), work_.out.shape()) : work_.inputs[0]),
        got_(work_.out.dtype(), work_.out.shape()) {
    for (const Array& input : work_.inputs) buffers_.emplace_back(device_, input.memory());
    buffers_.emplace_back(device_, work_.out.bytes());
    if (!work_.plan) return;
    const Plan checked = work_.plan({.devices = {device_}, .mode = mode_, .verify = true});
    checked.run(buffers_);
    buffers_.back().read(expected_.memory());
    const Report report = checked.report();
    verification_ = std::string(report.verified_on) + ": " + report.verification;
    if (work_.error) error_ = work_.error(expected_);
  }

  Json measure(const std::string& name, const std::string& profile) {
    std::memset(got_.memory().data(), 0xff, got_.bytes());
    buffers_.back().write(got_.memory());
    double ms = 0;
    if (work_.plan) {
      const Plan plan = work_.plan({.devices = {device_}, .mode = mode_, .profile = profile});
      ms = median_ms(device_, [&] { plan.run(buffers_); });
    } else {
      ms = median_ms(device_, [&] { buffers_[0].copy_to(buffers_[1], got_.bytes()); });
    }
    buffers_.back().read(got_.memory());
    if (std::memcmp(got_.memory().data(), expected_.memory().data(), got_.bytes()) != 0) {
      throw Error(COMPUTE_CHECK_FAILED,
                  fmt::format("{}: the timed runs' output differs from the verified one", name));
    }

    Json row{{"name", name},
             {"ms", ms},
             {"work", work_.description},
             {"profile", profile},
             {"verification", verification_}};
    int64_t bytes = work_.out.bytes();
    for (const Array& input : work_.inputs) bytes += input.bytes();
    if (work_.streams) row["gb_per_s"] = static_cast<double>(bytes) / ms / 1e6;
    if (error_) row["error"] = *error_;
    return row;
  }

 private:
  Device device_;
  Mode mode_;
  BenchWork work_;
  Array expected_;
  Array got_;
  std::vector<Buffer> buffers_;
  std::string verification_ = "the input";
  std::optional<double> error_;
};

std::vector<BenchRow> select_rows(const std::vector<std::string>& only, Mode mode,
                                  const DeviceInfo& info) {
  std::vector<BenchRow> rows = bench_rows();
  std::string names;
  for (const BenchRow& row : rows) names += (names.empty() ? "" : ", ") + row.name;
  for (const std::string& name : only) {
    if (std::none_of(rows.begin(), rows.end(), [&](auto& row) { return row.name == name; })) {
      reject("there is no row '{}'; the rows are {}", name, names);
    }
  }
  std::erase_if(rows, [&](const BenchRow& row) {
    if (!only.empty()) return std::find(only.begin(), only.end(), row.name) == only.end();
    return (mode == Mode::library && !row.has_library_mode) ||
           (row.needs_float64 && info.has_float64 == 0);
  });
  return rows;
}

void print_row(const Json& row) {
  std::string figure;
  if (row.contains("gb_per_s")) figure = fmt::format("{:.0f} GB/s", row["gb_per_s"].get<double>());
  if (row.contains("error")) figure = fmt::format("error {:.1e}", row["error"].get<double>());
  const auto profile = row["profile"].get<std::string>();
  fmt::print("{:<14} {:>10.4f}  {:<14} {}{}\n", row["name"].get<std::string>(),
             row["ms"].get<double>(), figure, row["work"].get<std::string>(),
             profile.empty() ? "" : "  [" + profile + "]");
  std::fflush(stdout);
}

}  // namespace

ExitStatus run_bench(const Common& common, const BenchArguments& arguments) {
  const Device device = open_device(common.device);
  const DeviceInfo info = device.info();
  const std::vector<BenchRow> rows = select_rows(arguments.only, common.mode, info);
  const bool reduced = info.kind != COMPUTE_KIND_GPU || info.max_buffer_bytes < (int64_t{3} << 29);
  std::vector<std::string> profiles = arguments.profiles;
  if (profiles.empty()) profiles.emplace_back();

  if (!common.json) fmt::print("{:<14} {:>10}  {:<14} {}\n", "ROW", "MS", "", "WORK");
  Json results = Json::array();
  for (const BenchRow& row : rows) {
    Trial trial(device, common.mode, row.make(reduced));
    for (const std::string& profile : profiles) {
      results.push_back(trial.measure(row.name, profile));
      if (!common.json) print_row(results.back());
    }
  }
  if (common.json) {
    print_json(
        {{"device", device_json(info)}, {"mode", mode_name(common.mode)}, {"rows", results}});
  }
  return exit_ok;
}

}  // namespace computectl
