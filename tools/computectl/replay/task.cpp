// The worker's side of a replay: each launch from its recorded inputs, against its recorded
// outputs.
#include <fmt/format.h>

#include "check/detectors/examination.hpp"
#include "check/detectors/rounding.hpp"
#include "check/launch/reading.hpp"
#include "check/launch/recorded.hpp"
#include "replay/replay.hpp"

namespace computectl {
namespace {

using check::Contents;
using check::Launch;

// "12 of 4096 in `out`".
std::string extent_of(const Launch& launch, const check::Differences& found, bool gross) {
  const auto& [index, comparison] = *found.begin();
  return fmt::format("{} of {} in `{}`{}", gross ? comparison.outside : comparison.differing,
                     comparison.count, launch.arguments[index].name,
                     gross || is_integer(launch.arguments[index].array.dtype())
                         ? ""
                         : ", " + check::size_of_difference(comparison));
}

class Replayer {
 public:
  Replayer(const Json& request, Emit emit)
      : record_(ZipReader(request["record"].get<std::string>())),
        device_(request["device"].get<std::string>()),
        request_(request),
        emit_(std::move(emit)) {
    emit_({{"device", device_json(device_.info())}});
  }

  Replayed replay(int64_t number) {
    const RecordedLaunch& recorded = record_.launch(number);
    Launch launch = check::recorded_launch(record_, recorded, request_["scratch"]);
    Replayed row{number};
    for (const size_t index : launch.buffers()) {
      const RecordedMemory& memory = recorded.memories[recorded.arguments[index].memory];
      if (memory.left_by != 0)
        launch.arguments[index].unset =
            overlap_of(memory.unset, left_unset_[{memory.left_by, memory.object}]);
      if (!launch.arguments[index].unset.empty()) row.unset[index] = launch.arguments[index].unset;
    }
    emit_({{"started", Json(nlohmann::json(row))}});
    try {
      run(recorded, launch, row);
    } catch (const libcompute::Error& error) {
      if (error.status() == COMPUTE_DEVICE_ERROR) throw;  // The context may be spoilt.
      row.verdict = Verdict::not_compared;
      row.remark =
          error.status() == COMPUTE_BUILD_FAILED ? "the kernel does not build here" : error.what();
      if (error.status() == COMPUTE_BUILD_FAILED) row.detail = error.what();
    }
    return row;
  }

 private:
  struct Known {
    check::Reading reading;
    Json signature;
    std::shared_ptr<check::OpenClLaunch::Built> built =
        std::make_shared<check::OpenClLaunch::Built>();
  };

  const Known& known(const RecordedLaunch& recorded, Launch& launch) {
    const std::string key =
        fmt::format("{} {} {}", recorded.source, recorded.kernel, Json(recorded.offset).dump());
    if (!known_.contains(key)) {
      check::announce_build(emit_, request_["seconds"]);
      const std::string code = check::read_opencl(device_, launch);
      known_.emplace(
          key, Known{launch, check::describe_kernel(device_, launch, check::tokens_in(code))});
    }
    return known_.at(key);
  }

  void run(const RecordedLaunch& recorded, Launch& launch, Replayed& row) {
    const Known& kernel = known(recorded, launch);
    static_cast<check::Reading&>(launch) = kernel.reading;
    check::bind_arguments(kernel.signature, launch);
    check::OpenClLaunch guarded(device_, launch, request_["seconds"], emit_, kernel.built);
    check::require_fit(device_.info(), guarded.kernel({}), launch);
    const check::Outcome first = guarded.run({.title = "the run from the recorded inputs"});
    if (!recorded.finished) {
      row.plain = row.verdict = Verdict::different;
      row.remark = "it ends here, and did not end in the record";
      return;
    }
    const Contents theirs = check::recorded_contents(launch);
    const check::Differences gross = check::differences(launch, first.contents, theirs, true);
    const check::Differences any =
        gross.empty() ? check::differences(launch, first.contents, theirs, false) : gross;
    row.plain = row.verdict = !gross.empty() ? Verdict::different
                              : any.empty()  ? Verdict::identical
                                             : Verdict::within_bound;
    if (!any.empty()) row.remark = extent_of(launch, any, !gross.empty());
    if (!gross.empty() || request_["varies"] == false) return;
    const std::string hidden =
        !first.damage.empty()
            ? fmt::format("it writes outside `{}`", launch.arguments[first.damage[0].argument].name)
            : vary(recorded, launch, guarded, first.contents);
    if (!hidden.empty()) std::tie(row.verdict, row.remark) = std::pair(Verdict::different, hidden);
  }

  // Two devices can agree by luck. So the launch runs again with poison in all memory that it has
  // no right to read, and then also in reverse order. Gives what changed, if anything.
  std::string vary(const RecordedLaunch& recorded, const Launch& launch,
                   check::OpenClLaunch& guarded, const Contents& first) {
    const check::Traits& traits = launch.traits;
    const bool reverses = !traits.sees_lanes && !traits.may_wait && !traits.atomics &&
                          guarded.builds({.reversed = true});
    std::vector<Contents> runs;
    runs.reserve(check::poisons.size());
    for (const uint8_t poison : check::poisons) {
      runs.push_back(guarded
                         .run({.title = "a run with poison in unset memory",
                               .build = {.reversed = reverses && runs.size() == 1},
                               .region = check::Area::all,
                               .poison = poison})
                         .contents);
    }
    for (const size_t index : launch.buffers()) {
      const std::array own{runs[0][index], runs[1][index], runs[2][index]};
      const int64_t object = recorded.memories[recorded.arguments[index].memory].object;
      left_unset_[{recorded.number, object}] =
          check::restore_untouched(launch.arguments[index], own);
    }
    for (const size_t run : {0, 2, 1}) {
      if (const check::Differences gross = check::differences(launch, runs[run], first, true);
          !gross.empty())
        return extent_of(launch, gross, true) +
               (run == 1 && reverses ? ", in another order or with other values in unset memory"
                                     : ", with other values in unset memory");
    }
    return "";
  }

  ProgramRecord record_;
  libcompute::Device device_;
  Json request_;
  Emit emit_;
  std::map<std::string, Known> known_;
  std::map<std::pair<int64_t, int64_t>, Ranges> left_unset_;  // By launch and buffer.
};

}  // namespace

void replay_task(const Json& request, const Emit& emit) {
  Replayer replayer(request, emit);
  for (const int64_t number : Json::parse(read_shared_text(request["numbers"])))
    emit({{"row", Json(nlohmann::json(replayer.replay(number)))}});
}

}  // namespace computectl
