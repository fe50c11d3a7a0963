// The self-test's results for Prometheus, and as a page with a burn-in's charts.
#include <fmt/format.h>

#include <ctime>

#include "common/markup.hpp"
#include "formats/base/text.hpp"
#include "selftest/selftest.hpp"

namespace computectl {
namespace {

std::string labels_of(const DeviceResult& result) {
  std::string labels;
  for (const std::string key : {"name", "model", "uuid", "pci_address"}) {
    labels += fmt::format("{}{}=\"", labels.empty() ? "" : ",", key == "name" ? "device" : key);
    for (const char c : key == "name"             ? result.name
                        : result.device.is_null() ? ""
                                                  : result.device.value(key, ""))
      labels += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    labels += '"';
  }
  return labels;
}

std::string chart(const Burn& burn, const std::string& counter, const char* title) {
  std::vector<std::pair<double, double>> points;
  double top = 0;
  double pulses_from = burn.seconds;
  for (const BurnSample& sample : burn.samples) {
    if (!sample.counters.contains(counter)) continue;
    top = std::max(top, points.emplace_back(sample.seconds, sample.counters.at(counter)).second);
    if (sample.pulsed) pulses_from = std::min(pulses_from, sample.seconds);
  }
  if (top <= 0) return "";
  const std::vector<double> limit = burn.steady("power_limit_watts");
  const bool has_limit = counter == "power_watts" && !limit.empty();
  if (has_limit) top = std::max(top, limit.back());
  std::string scales;
  for (int n = 0; n <= 5; ++n) {
    scales += fmt::format(
        R"(<path d="M50 {0}h740M{1} 10v140" stroke="#ccd3dd"/><text x="44" y="{0}" dy="4">{2:.0f}</text><text x="{1}" y="168" dx="8">{3:.1f} s</text>)",
        150 - 28 * n, 50 + 148 * n, top * n / 5, burn.seconds * n / 5);
  }
  if (has_limit) {
    scales += fmt::format(R"(<path d="M50 {:.1f}h740" stroke="#566173" stroke-dasharray="6"/>)",
                          150 - 140 * limit.back() / top);
  }
  const auto x = [&](double seconds) { return 50 + 740 * seconds / burn.seconds; };
  std::string line;
  for (const auto& [seconds, value] : points)
    line += fmt::format("{:.1f},{:.1f} ", x(seconds), 150 - 140 * value / top);
  std::string faults;
  for (const BurnFault& fault : burn.faults)
    faults += fmt::format("M{:.1f} 10v140", x(fault.seconds));
  return fmt::format(
      R"(<h3>{0}</h3><svg viewBox="0 0 800 175" role="img" aria-label="{0}" font-size="12">
<rect x="{1:.1f}" y="10" width="{2:.1f}" height="140" fill="#eef1f6"/><g text-anchor="end">{5}</g>
<path d="{3}" stroke="#c22"/><polyline points="{4}" fill="none" stroke="#2b5cab" stroke-width="1.5"/></svg>
)",
      title, x(pulses_from), 790 - x(pulses_from), faults, line, scales);
}

}  // namespace

std::string prometheus_text(const std::vector<DeviceResult>& results) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& help, const auto& value_of) {
    std::string lines;
    for (const DeviceResult& result : results) {
      if (const std::optional<double> value = value_of(result))
        lines += fmt::format("computectl_{}{{{}}} {}\n", name, labels_of(result), *value);
    }
    if (!lines.empty())
      text += fmt::format("# HELP computectl_{0} {1}.\n# TYPE computectl_{0} gauge\n{2}", name,
                          help, lines);
  };
  using Result = const DeviceResult&;
  const auto of_burn = [](auto value_of) {
    return [=](Result result) {
      return result.burn.seconds > 0 ? std::optional<double>(value_of(result.burn)) : std::nullopt;
    };
  };
  add("selftest_passed", "1 if the device passed the self-test",
      [](Result result) { return result.passed() ? 1 : 0; });
  add("selftest_timestamp_seconds", "When the self-test ended",
      [](Result) { return std::time(nullptr); });
  add("selftest_failed_checks", "The checks that failed",
      [](Result result) { return result.count(COMPUTE_CHECK_FAIL); });
  add("selftest_warnings", "The checks that warned",
      [](Result result) { return result.count(COMPUTE_CHECK_WARN); });
  add("burn_interrupted", "1 if a signal stopped the burn-in before its time", [](Result result) {
    return result.burn.interrupted   ? std::optional(1.0)
           : result.burn.seconds > 0 ? std::optional(0.0)
                                     : std::nullopt;
  });
  add("burn_faults", "Wrong results under load",
      of_burn([](const Burn& burn) { return burn.fault_count; }));
  add("burn_compute_units", "The compute units seen at work", [](Result result) {
    return result.burn.units.empty() ? std::nullopt
                                     : std::optional<double>(result.burn.units.size());
  });
  add("burn_operations_per_second", "The speed under steady load",
      of_burn([](const Burn& burn) { return burn.steady_rate; }));
  for (const CounterKind& kind : counter_kinds) {
    constexpr std::array ways{"at its highest under steady load", "at its lowest under steady load",
                              "new during the burn-in"};
    add(std::string("burn_") + kind.name, fmt::format("{}, {}", kind.help, ways.at(kind.figure)),
        [&](Result result) -> std::optional<double> {
          const std::vector<double> values = result.burn.steady(kind.name);
          if (values.empty()) return std::nullopt;
          if (kind.figure == CounterKind::growth) return result.burn.growth(kind.name);
          return kind.figure == CounterKind::lowest ? values.front() : values.back();
        });
  }
  return text;
}

std::string selftest_html(const std::vector<DeviceResult>& results, const std::string& summary) {
  std::string html(selftest_page_start);
  for (const Line& line : lines_of(summary))
    html += fmt::format("<p><b>{}</b></p>\n", escaped(std::string(line.text)));
  for (const DeviceResult& result : results) {
    html += fmt::format("<h2>{}</h2>\n<p>{}</p>\n<p>{}</p>\n<p><b>{}</b></p>\n",
                        escaped(result.title()), escaped(result.card()), result.limit(),
                        escaped(result.conclusion()));
    for (const CheckResult& check : result.checks) {
      if (!check.is_fault()) continue;
      html += fmt::format("<p><b>{} {}</b>: {}</p>\n",
                          check.outcome == COMPUTE_CHECK_FAIL ? "FAIL" : "WARNING",
                          escaped(check.name), escaped(check.detail));
    }
    if (result.burn.seconds == 0) continue;
    const std::string charts = chart(result.burn, "power_watts", "Power, W") +
                               chart(result.burn, "temperature_celsius", "Temperature, C") +
                               chart(result.burn, "clock_mhz", "Clock, MHz");
    html += fmt::format("<p>{}</p>\n{}<p>{}</p>\n", escaped(burn_summary(result.burn)), charts,
                        charts.empty() ? "The device has no counters to chart."
                                       : "The load is pulsed in the shaded part. A dashed line "
                                         "marks the power limit, and a red one a fault.");
  }
  return html + "</body></html>\n";
}

}  // namespace computectl
