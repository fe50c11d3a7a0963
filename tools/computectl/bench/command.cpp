// Times warm plans on data that are resident on the device, and checks every output.
#include <cstring>

#include "bench/rows.hpp"
#include "common/commands.hpp"
#include "common/report.hpp"

namespace computectl {
namespace {

using namespace libcompute;

// Outputs are poisoned and digested in pieces, so that the host needs no room for them.
constexpr int64_t piece_bytes = int64_t{1} << 25;

// One row's data, with the output that every timed run must give.
class Trial {
 public:
  Trial(Call call, BenchWork work, bool verify)
      : call_(std::move(call)),
        work_(std::move(work)),
        verify_(verify),
        out_(work_.request ? work_.request->output(call_) : work_.inputs[0]),
        piece_(std::min(out_.bytes(), piece_bytes)) {
    call_.memory_limit = work_.memory_limit;
    if (work_.is_call) {
      work_.request->set("out",
                         host_out_.emplace(out_.dtype(), out_.shape(), work_.inputs[0].order()));
      return;
    }
    for (const Array& input : work_.inputs) buffers_.emplace_back(device(), input.memory());
    buffers_.emplace_back(device(), out_.bytes());
    for (const libcompute::Request& request : work_.follow_ups)
      later_outs_.emplace_back(device(), request.output(call_).bytes());
  }

  Json measure(const std::string& name, const std::string& profile, Limits& limits) {
    Json row{{"name", name},
             {"ms", 0},
             {"work", work_.description},
             {"kind", work_.kind},
             {"shapes", work_.shapes},
             {"dtype", compute_dtype_name(work_.inputs[0].dtype())},
             {"mode", mode_name(call_.mode)},
             {"profile", profile}};
    Call call = call_;
    call.profile = profile;
    poison();
    const double ms = time(call, row);
    row["ms"] = ms;
    const size_t got = digest();
    // Only fast mode's bits may depend on the profile.
    if (!expected_ || call.mode == Mode::fast) establish(call, got);
    if (got != *expected_) {
      throw Error(COMPUTE_CHECK_FAILED,
                  fmt::format("the timed runs' output differs from the {} one",
                              verify_ ? "verified" : "first profile's"));
    }
    row["verification"] = verification_;
    if (error_) row["error"] = *error_;
    add_share(row, ms, limits);
    if (host_out_) add_transfer_rates(row);
    return row;
  }

 private:
  [[nodiscard]] const Device& device() const { return call_.devices[0]; }

  // Plans them, and gives what runs them.
  std::function<void()> follow_ups(const Call& call) {
    auto plans = std::make_shared<std::vector<Plan>>();
    for (const libcompute::Request& request : work_.follow_ups)
      plans->push_back(request.plan(call));
    return [this, plans] {
      for (size_t n = 0; n < plans->size(); ++n)
        (*plans)[n].run(std::vector{buffers_.back(), later_outs_[n]});
    };
  }

  double time(const Call& call, Json& row) {
    std::optional<Plan> plan;
    Report report{};
    std::function<void()> run = [&] { buffers_[0].copy_to(buffers_[1], out_.bytes()); };
    if (work_.is_call) {
      run = [&] { report = work_.request->run_into(call); };
    } else if (work_.request) {
      row["plan_ms"] = batch_ms(device(), [&] { plan = work_.request->plan(call); });
      run = [&, later = follow_ups(call)] {
        plan->run(buffers_);
        later();
      };
    }
    row["first_run_ms"] = batch_ms(device(), run);
    const double ms = median_ms(device(), run);
    row["scratch_bytes"] = (plan ? plan->report() : report).scratch_bytes;
    return ms;
  }

  // Sets what is expected, after a first timed run whose output had the digest `first`.
  void establish(Call call, size_t first) {
    if (work_.error) error_ = work_.error(buffers_.back());
    if (!verify_) {
      expected_ = first;
    } else if (!work_.request) {
      verification_ = "the input";
      expected_ = digest(work_.inputs[0]);
    } else {
      call.verify = true;
      poison();
      const std::optional plan =
          work_.is_call ? std::nullopt : std::optional(work_.request->plan(call));
      if (plan) plan->run(buffers_);
      follow_ups(call)();
      const Report report = plan ? plan->report() : work_.request->run_into(call);
      verification_ = std::string(report.verified_on) + ": " + report.verification;
      expected_ = digest();
    }
  }

  void poison() {
    const std::span<std::byte> memory = host_out_ ? host_out_->memory() : piece_;
    std::memset(memory.data(), 0xff, memory.size());
    for (int64_t at = 0; at < out_.bytes() && !host_out_; at += piece_bytes) {
      buffers_.back().write(memory.first(std::min(piece_bytes, out_.bytes() - at)), at);
    }
  }

  // Of a host array as large as the output, or else of the output's buffer.
  size_t digest(const std::optional<Array>& host) {
    size_t sum = 0;
    for (int64_t at = 0; at < out_.bytes(); at += piece_bytes) {
      const auto part = (host ? host->memory().subspan(at) : std::span(piece_))
                            .first(std::min(piece_bytes, out_.bytes() - at));
      if (!host) buffers_.back().read(part, at);
      const std::string_view text(reinterpret_cast<const char*>(part.data()), part.size());
      sum = 3 * sum + std::hash<std::string_view>()(text);
    }
    return sum;
  }
  size_t digest() { return digest(host_out_); }

  // The bytes are those that no method can avoid: each input read, and the output written, once.
  void add_share(Json& row, double ms, Limits& limits) const {
    if (work_.operations > 0) {
      const bool is_double = out_.dtype() == COMPUTE_COMPLEX128;
      const std::optional<double> rate = limits.fma_per_ms(is_double);
      if (!rate) return;
      row["limit"] = {{"name", is_double ? "float64 fma" : "float32 fma"},
                      {"giga_per_s", *rate / 1e6},
                      {"share", work_.operations / ms / *rate}};
      return;
    }
    int64_t bytes = out_.bytes();
    for (const Array& input : work_.inputs) bytes += input.bytes();
    const double rate = static_cast<double>(bytes) / ms;
    row["gb_per_s"] = rate / 1e6;
    row["limit"] = {{"name", "copy"},
                    {"giga_per_s", limits.copy_bytes_per_ms() / 1e6},
                    {"share", rate / limits.copy_bytes_per_ms()}};
  }

  // Transfers are most of a blocking call on a GPU.
  void add_transfer_rates(Json& row) const {
    const Buffer buffer(device(), host_out_->memory());
    const double megabytes = static_cast<double>(host_out_->bytes()) / 1e6;
    row["write_gb_per_s"] =
        megabytes / batch_ms(device(), [&] { buffer.write(host_out_->memory()); });
    row["read_gb_per_s"] =
        megabytes / batch_ms(device(), [&] { buffer.read(host_out_->memory()); });
  }

  Call call_;
  BenchWork work_;
  bool verify_;
  View out_;
  std::vector<std::byte> piece_;
  std::vector<Buffer> buffers_, later_outs_;
  std::optional<Array> host_out_;
  std::optional<size_t> expected_;
  std::string verification_ = "unverified";
  std::optional<double> error_;
};

std::vector<BenchRow> select_rows(const std::vector<std::string>& only, Mode mode,
                                  const DeviceInfo& info) {
  std::vector<BenchRow> all = bench_rows();
  if (only.empty()) {
    std::erase_if(all, [&](const BenchRow& row) {
      return !row.by_default || (mode == Mode::library && !row.has_library_mode) ||
             (row.needs_float64 && info.has_float64 == 0);
    });
    return all;
  }
  std::string names;
  for (const BenchRow& row : all) names += row.name + ", ";
  std::vector<BenchRow> rows;
  for (const std::string& name : only) {
    const auto row = std::find_if(all.begin(), all.end(), [&](auto& r) { return r.name == name; });
    if (row == all.end() && name.find(':') == std::string::npos) {
      reject("there is no row '{}'; the rows are {}and any like same:4000x3000:129x129", name,
             names);
    }
    rows.push_back(row != all.end() ? *row : convolution_row(name));
  }
  return rows;
}

void print_row(std::FILE* stream, const Json& row) {
  const auto number = [&](const char* key) { return row[key].get<double>(); };
  const auto text = [&](const char* key) { return row[key].get<std::string>(); };
  std::string figure;
  if (row.contains("gb_per_s")) figure = fmt::format("{:.1f} GB/s", number("gb_per_s"));
  if (row.contains("error")) figure = fmt::format("error {:.1e}", number("error"));
  const std::string share =
      row.contains("limit")
          ? fmt::format("{:3.0f}% of {}", 100 * row["limit"]["share"].get<double>(),
                        row["limit"]["name"].get<std::string>())
          : "";
  fmt::print(stream, "{:<14} {:>10.4f}  {:<19}  {:<14} {}{}{}\n", text("name"), number("ms"), share,
             figure, text("work"), text("profile").empty() ? "" : "  [" + text("profile") + "]",
             text("verification") == "unverified" ? "  (unverified)" : "");
  std::fflush(stream);
}

}  // namespace

ExitStatus run_bench(const Common& common, const BenchArguments& arguments) {
  if (!(arguments.size > 0 && arguments.size <= 1e6)) {
    reject("--size is {}; it must be above 0, and at most 1e6", arguments.size);
  }
  const Device device = open_device(common.device);
  Limits limits(device);
  const std::vector<BenchRow> rows = select_rows(arguments.only, common.mode, limits.info());
  std::vector<std::string> profiles = arguments.profiles;
  if (profiles.empty()) profiles.emplace_back();

  // Beside JSON, the table shows the progress.
  std::FILE* table = common.json ? stderr : stdout;
  fmt::print(table, "{:<14} {:>10}  {:<19}  {:<14} {}\n", "ROW", "MS", "SHARE OF THE LIMIT", "",
             "WORK");
  Json results = Json::array();
  Json failures = Json::array();
  ExitStatus status = exit_ok;
  for (const BenchRow& row : rows) {
    try {
      Trial trial({.devices = {device}, .mode = row.is_fast ? Mode::fast : common.mode},
                  row.make(limits, arguments.size), arguments.verify);
      for (const std::string& profile : profiles) {
        results.push_back(trial.measure(row.name, profile, limits));
        print_row(table, results.back());
      }
    } catch (const Error& error) {
      fmt::print(stderr, "computectl: {}: {}\n", row.name, error.what());
      failures.push_back({{"name", row.name}, {"message", error.what()}});
      if (status != exit_check_failed) status = exit_status_for(error.status());
    }
  }
  if (common.json) {
    print_json({{"device", device_json(limits.info())},
                {"mode", mode_name(common.mode)},
                {"size", arguments.size},
                {"rows", results},
                {"failures", failures}});
  }
  return status;
}

}  // namespace computectl
