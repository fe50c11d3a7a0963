// The parts of `computectl replay`. docs/replay.md describes the command.
#pragma once

#include "check/launch/launch.hpp"
#include "check/options.hpp"
#include "check/report/findings.hpp"
#include "compare/compare.hpp"
#include "formats/base/temporary.hpp"
#include "formats/record/program_record.hpp"

namespace computectl {

inline constexpr VerdictNames replay_verdicts{"identical", "rounding only", "different",
                                              "not replayed"};

// What became of one launch.
struct Replayed {
  int64_t number = 0;
  // Of the run from the recorded inputs, and then also of those that vary what OpenCL leaves open.
  Verdict plain = Verdict::not_compared, verdict = Verdict::not_compared;
  std::string remark;
  std::string detail;  // The rest of a long message.
  // By argument: the bytes that neither the host nor an earlier launch had set.
  std::map<size_t, Ranges> unset;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replayed, number, plain, verdict, remark, detail, unset)

// Why one launch differs.
struct Explanation {
  int64_t number = 0;
  std::string where;
  std::vector<check::Finding> findings;
  std::vector<std::string> notes;
  std::optional<Finding> arrays;  // The output that differs, here and in the record.
};

class Replay {
 public:
  Replay(const std::string& path, std::string device, double deadline);

  // Runs the launches with these numbers, in child processes.
  void run(const std::vector<int64_t>& numbers, bool varies);
  // Examines those that differ, in order, until one does by more than rounding or the order of
  // atomics. The others get their verdicts revised.
  void explain();
  // A launch, with what `run` found to be unset before it.
  [[nodiscard]] check::Launch launch_of(const Replayed& row) const;

  [[nodiscard]] Findings findings() const;
  void print() const;
  [[nodiscard]] Json json() const;

  ProgramRecord record;
  Json device;
  std::vector<Replayed> rows;

 private:
  [[nodiscard]] Explanation examine(Replayed& row) const;
  [[nodiscard]] std::string explanation_text() const;

  std::string wanted_;
  double deadline_;
  ScratchFolder scratch_;
  std::optional<Explanation> explanation_;
};

// `computectl check RECORD --launch N`.
ExitStatus run_check_of_record(const Common& common, const check::Options& options);

}  // namespace computectl
