// The supervisor's side of a burn-in.
#include "burn/burn.hpp"

#include <fmt/format.h>

#include <csignal>

namespace computectl {
namespace {

volatile std::sig_atomic_t stop_asked = 0;

class CaughtSignals {
 public:
  CaughtSignals() : interrupt_(std::signal(SIGINT, note)), terminate_(std::signal(SIGTERM, note)) {}
  CaughtSignals(const CaughtSignals&) = delete;
  CaughtSignals& operator=(const CaughtSignals&) = delete;
  ~CaughtSignals() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }

 private:
  static void note(int /*number*/) { stop_asked = 1; }

  void (*interrupt_)(int);
  void (*terminate_)(int);
};

struct Interruption {};

}  // namespace

std::vector<double> Burn::steady(const std::string& counter) const {
  std::vector<double> values;
  for (const BurnSample& sample : samples) {
    if (sample.seconds > 0 && !sample.pulsed && sample.counters.contains(counter))
      values.push_back(sample.counters.at(counter));
  }
  std::ranges::sort(values);
  return values;
}

double Burn::growth(const std::string& counter) const {
  double grown = 0;
  for (const BurnSample& sample : samples) {
    if (sample.counters.contains(counter) && samples[0].counters.contains(counter))
      grown = sample.counters.at(counter) - samples[0].counters.at(counter);
  }
  return grown;
}

ExitReason run_burn(const BurnRequest& request, Burn& burn) {
  const CaughtSignals caught;
  const StatusLine status;
  const auto listen = [&](const Json& event) {
    // Each event has the totals so far, and only the samples that are new.
    auto news = nlohmann::json(event["burn"]).get<Burn>();
    burn.samples.insert(burn.samples.end(), news.samples.begin(), news.samples.end());
    news.samples = std::move(burn.samples);
    burn = std::move(news);
    StatusLine::show(fmt::format("{} burn: {:.0f} of {:.0f} s, {} faults", request.device,
                                 burn.seconds, request.seconds, burn.fault_count));
    if (stop_asked != 0) throw Interruption();
  };
  ExitReason reason;
  try {
    reason = run_isolated({{"task", "burn"},
                           {"device", request.device},
                           {"seconds", request.seconds},
                           {"all_memory", request.all_memory},
                           {"root", request.root}},
                          request.deadline, listen);
  } catch (const Interruption&) {
  } catch (const libcompute::Error& error) {
    reason = {"driver-error", error.what()};
  }
  // The signal may have reached the worker too.
  burn.interrupted = stop_asked != 0;
  return burn.interrupted ? ExitReason() : reason;
}

}  // namespace computectl
