// The self-test's results for Prometheus, and as a page with a burn-in's charts.
#include <fmt/format.h>

#include <ctime>

#include "common/markup.hpp"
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
  const auto x = [&](double seconds) { return 50 + 740 * seconds / burn.seconds; };
  std::string line;
  for (const auto& [seconds, value] : points)
    line += fmt::format("{:.1f},{:.1f} ", x(seconds), 150 - 140 * value / top);
  std::string faults;
  for (const BurnFault& fault : burn.faults)
    faults += fmt::format("M{:.1f} 10v140", x(fault.seconds));
  return fmt::format(
      R"(<h3>{0}</h3><svg viewBox="0 0 800 175" role="img" aria-label="{0}" font-size="12">
<rect x="{1:.1f}" y="10" width="{2:.1f}" height="140" fill="#eef1f6"/><path d="M50 10v140h740" fill="none" stroke="#566173"/>
<path d="{3}" stroke="#c22"/><polyline points="{4}" fill="none" stroke="#2b5cab" stroke-width="1.5"/>
<g text-anchor="end"><text x="44" y="15">{5:.0f}</text><text x="44" y="154">0</text><text x="790" y="168">{6:.0f} s</text></g></svg>
)",
      title, x(pulses_from), 790 - x(pulses_from), faults, line, top, burn.seconds);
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
  add("burn_interrupted", "1 if the burn-in was stopped before its time", [](Result result) {
    return result.burn.interrupted   ? std::optional(1.0)
           : result.burn.seconds > 0 ? std::optional(0.0)
                                     : std::nullopt;
  });
  add("burn_faults", "Wrong results under load",
      of_burn([](const Burn& burn) { return burn.fault_count; }));
  add("burn_compute_units", "The compute units seen at work",
      of_burn([](const Burn& burn) { return burn.units.size(); }));
  add("burn_operations_per_second", "The speed under steady load",
      of_burn([](const Burn& burn) { return burn.steady_rate; }));
  for (const CounterKind& kind : counter_kinds) {
    add(std::string("burn_") + kind.name,
        std::string(kind.help) + ", at its highest under steady load", [&](Result result) {
          const std::vector<double> values = result.burn.steady(kind.name);
          return values.empty() ? std::nullopt : std::optional(values.back());
        });
  }
  return text;
}

std::string selftest_html(const std::vector<DeviceResult>& results) {
  std::string html(selftest_page_start);
  for (const DeviceResult& result : results) {
    html += fmt::format("<h2>{}: {}</h2>\n<p>{}</p>\n", escaped(result.title()),
                        result.passed() ? "passed" : "FAILED", escaped(result.card()));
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
                        charts.empty()
                            ? "The device has no counters to chart."
                            : "The load is pulsed in the shaded part. A red line marks a fault.");
  }
  return html + "</body></html>\n";
}

}  // namespace computectl
