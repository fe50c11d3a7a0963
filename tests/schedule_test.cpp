#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "engine/schedule.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace libcompute::core;

namespace {

constexpr int64_t all_cells = int64_t{1} << 22;

struct Simulation {
  std::vector<int64_t> cells;  // By device.
  double seconds = 0;
};

// Devices of these speeds, whose every piece runs out of memory with this chance.
Simulation simulate(const std::vector<double>& rates, double failure, unsigned seed) {
  const Layout out = Layout::dense(COMPUTE_FLOAT32, {4096, 1024});
  const Cutter cutter(out, std::vector<Cut>(2), 1024);
  Schedule schedule(cutter, Box::of(out.shape), rates.size(),
                    [](size_t, const Box&) { return true; });
  std::mt19937 random(seed);
  std::vector<std::optional<Box>> pieces(rates.size());
  std::vector<double> ends(rates.size());
  Simulation result;
  const auto seconds_of = [&](size_t n) {
    return static_cast<double>(pieces[n]->count()) / rates[n];
  };
  const auto start = [&](size_t n) {
    pieces[n] = schedule.take(n);
    ends[n] = pieces[n] ? result.seconds + seconds_of(n) : INFINITY;
  };
  for (size_t n = 0; n < rates.size(); ++n) start(n);
  while (std::isfinite(std::ranges::min(ends))) {
    const size_t n = std::ranges::min_element(ends) - ends.begin();
    result.seconds = ends[n];
    if (!std::bernoulli_distribution(failure)(random) || !schedule.take_back(n, *pieces[n]))
      schedule.finish(n, *pieces[n], seconds_of(n));
    start(n);
  }
  for (size_t n = 0; n < rates.size(); ++n) result.cells.push_back(schedule.cells_done(n));
  return result;
}

}  // namespace

TEST_CASE("devices share a job by their speed, and a slow one does not delay it") {
  for (const double ratio : {1.0, 3.0, 50.0, 1000.0}) {
    CAPTURE(ratio);
    const Simulation run = simulate({1, ratio}, 0, 1);
    CHECK(run.cells[0] + run.cells[1] == all_cells);
    CHECK(run.seconds < 1.05 * all_cells / (1 + ratio));
  }
}

TEST_CASE("no piece is lost, whenever a device runs out of memory") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const Simulation run = simulate({1, 1.0 + seed % 4}, 0.03, seed);
    REQUIRE(run.cells[0] + run.cells[1] == all_cells);
  }
}

TEST_CASE("a device takes back its own piece after a faster one has stopped") {
  const Layout out = Layout::dense(COMPUTE_FLOAT32, {all_cells});
  const Cutter cutter(out, {{}}, 1);
  Schedule schedule(cutter, Box::of(out.shape), 2, [](size_t, const Box&) { return true; });
  for (int piece = 0; piece < 2; ++piece) schedule.finish(0, *schedule.take(0), 1);
  const Box late = *schedule.take(0);
  while (const auto box = schedule.take(1)) schedule.finish(1, *box, 1e-9);
  REQUIRE(schedule.take_back(0, late));
  while (const auto box = schedule.take(0)) schedule.finish(0, *box, 1);
  CHECK(schedule.cells_done(0) + schedule.cells_done(1) == all_cells);
}
