#include "engine/call.hpp"

#include "devices/cache.hpp"

namespace libcompute::core {
namespace {

// A job and its plan, taken from the cache or made anew.
class Lease {
 public:
  Lease(std::shared_ptr<Device> device, const Request& request, const Settings& settings) {
    // A memory limit is for all that the device holds.
    if (device && settings.memory_limit == Settings().memory_limit) {
      device_ = std::move(device);
      key_ = fmt::format("{} {} {} {}", settings.mode, settings.precision, settings.profile,
                         request.key());
      prepared_ = std::static_pointer_cast<Prepared>(cache::take(*device_, key_));
    }
    if (!prepared_) {
      prepared_ = std::make_shared<Prepared>(Prepared{request.job(settings.precision)});
      for (const Operand& output : prepared_->job->outputs)
        prepared_->suggested.push_back(output.given);
      prepared_->host_bytes = (1 << 14) + 3 * request.option_array_bytes();
    }
    for (Operand& input : prepared_->job->inputs) input.given = request.array(input.given.name);
    prepared_->is_kept = device_ != nullptr;
  }

  Prepared* operator->() const { return prepared_.get(); }
  Prepared& operator*() const { return *prepared_; }

  // Only after a success, since a failure may have left the plan in any state.
  void keep() {
    if (!device_) return;
    const int64_t bytes =
        prepared_->host_bytes + (prepared_->plan ? prepared_->plan->scratch_bytes() : 0);
    cache::keep(device_, std::move(key_), bytes, std::move(prepared_));
  }

 private:
  std::shared_ptr<Device> device_;
  std::string key_;
  std::shared_ptr<Prepared> prepared_;
};

// The call on host arrays, for all that needs the host: a refusal, a mending, a verification, or an
// output or figure that it derives.
void call_by_way_of_host(const Devices& devices, const Request& request, const Settings& settings,
                         compute_report& report) {
  const std::shared_ptr<Job> job = request.job(settings.precision);
  request.bind_outputs(*job);
  for (Operand& input : job->inputs) {
    if (input.given.buffer != nullptr) fetch(input.given);
  }
  std::vector<std::pair<Argument, Array>> results;
  for (Operand& output : job->outputs) {
    if (output.given.buffer == nullptr) continue;
    results.emplace_back(output.given, Array(output.dense));
    output.given = Argument::of(output.given.name, results.back().second);
  }
  Prepared prepared{job};
  call_on_host(devices, prepared, settings, report);
  for (auto& [given, values] : results) {
    // What lies between the elements stays as it is.
    Argument fetched = given;
    const Array span = fetch(fetched);
    copy(values, fetched.host());
    given.buffer->write(given.offset + given.layout.lowest(), span.data(), span.count());
  }
}

// Says whether that was all. If not, the inputs are as they were.
bool call_on_buffers(const std::shared_ptr<Device>& device, Prepared& prepared,
                     const Settings& settings, compute_report* report) {
  const Job& job = *prepared.job;
  if (settings.verify || job.is_too_large() || (report != nullptr && job.outputs.size() > 1) ||
      std::ranges::any_of(std::span(job.outputs).subspan(1), &Operand::is_wanted) ||
      std::ranges::any_of(job.inputs, &Operand::is_narrowed))
    return false;
  const Argument& out = job.outputs[0].given;
  std::vector<std::unique_ptr<Buffer>> uploads;
  std::vector<Buffer*> buffers;
  Plan::Places places{.converts = true, .screens = true};
  for (const Operand& input : job.inputs) {
    places.dense_at.push_back(input.given.buffer != nullptr ? std::nullopt
                                                            : std::optional<int64_t>(0));
    buffers.push_back(input.given.buffer);
    if (input.given.buffer == nullptr) {
      buffers.back() = uploads
                           .emplace_back(std::make_unique<Buffer>(device, input.dense.bytes(),
                                                                  Buffer::Reuse::yes))
                           .get();
      buffers.back()->write(0, input.given.host().as(input.dense).data(), input.dense.bytes());
    }
    places.stages_output |=
        Plan::would_race(job, buffers.size() - 1, input.given, *buffers.back(), out, *out.buffer);
  }
  places.dense_at.emplace_back();
  buffers.push_back(out.buffer);
  // Such a plan depends on where each array starts in its buffer.
  for (const Operand& input : job.inputs)
    places.identity.push_back(input.given.buffer != nullptr ? input.given.offset : -1);
  places.identity.insert(places.identity.end(), {out.offset, places.stages_output ? 1 : 0});
  places.identity.insert(places.identity.end(), out.layout.strides.begin(),
                         out.layout.strides.end());
  Plan& plan = prepared.plan_for(device, settings, places);
  if (!plan.can_screen() || !plan.run_screened(buffers, Plan::IfDoubtful::stop)) return false;
  if (report != nullptr) plan.report(*report);
  return true;
}

void require_buffers_of(const Devices& devices, const Job& job, const Settings& settings) {
  const Argument& out = job.outputs[0].given;
  for (const auto* operands : {&job.inputs, &job.outputs}) {
    for (const Operand& operand : *operands) {
      const Argument& given = operand.given;
      if (given.buffer == nullptr) continue;
      if (out.buffer == nullptr)
        reject("{} is in a buffer, so out must be in one too", given.title());
      if (devices.size() > 1 || settings.sink != nullptr || settings.parts > 1)
        reject("a call on buffers takes one device, and no sink or parts");
      Plan::require_room(given, given.buffer, *devices[0], operands == &job.outputs);
    }
  }
}

std::optional<Request> follow_up(const Request& request, const std::string& output) {
  const auto make = request.workload().follow_up;
  return make != nullptr ? make(request, output) : std::nullopt;
}

void call_once(const Devices& devices, const Request& request, const Settings& settings,
               compute_report* report) {
  if (settings.memory_limit != Settings().memory_limit) cache::clear();
  Lease prepared(devices.size() == 1 ? devices[0] : nullptr, request, settings);
  Job& job = *prepared->job;
  for (size_t n = 0; n < job.outputs.size(); ++n)
    job.outputs[n] = {prepared->suggested[n], job.outputs[n].dense};
  request.bind_outputs(job);
  require_buffers_of(devices, job, settings);
  compute_report unused{};
  if (job.outputs[0].given.buffer == nullptr) {
    call_on_host(devices, *prepared, settings, report != nullptr ? *report : unused);
  } else {
    bool is_done = false;
    cache::with_room([&] { is_done = call_on_buffers(devices[0], *prepared, settings, report); });
    if (!is_done)
      call_by_way_of_host(devices, request, settings, report != nullptr ? *report : unused);
  }
  prepared.keep();
}

}  // namespace

Array fetch(Argument& argument) {
  const int64_t lowest = argument.layout.lowest();
  Array span(Layout::dense(COMPUTE_UINT8,
                           {argument.layout.count() > 0 ? argument.layout.highest() - lowest : 0}));
  argument.buffer->read(argument.offset + lowest, span.data(), span.count());
  argument.owner = span;
  argument.data = span.data();
  argument.offset = -lowest;
  argument.buffer = nullptr;
  return span;
}

Layout output_of(const std::shared_ptr<Device>& device, const Request& request,
                 const Settings& settings, std::string_view name) {
  if (const auto later = name != "out" ? follow_up(request, std::string(name)) : std::nullopt)
    return output_of(device, *later, {.mode = settings.mode, .profile = settings.profile}, "out");
  Lease prepared(device, request, settings);
  const auto found = std::ranges::find(prepared->suggested, name, &Argument::name);
  if (found == prepared->suggested.end()) reject("there is no output '{}'", name);
  Layout layout = found->layout;
  prepared.keep();
  return layout;
}

void call(const Devices& devices, const Request& request, const Settings& settings,
          compute_report* report) {
  follow_up(request, "out");
  std::vector<Request> later;
  std::vector<Operand> outputs;
  for (const Item& item : request.workload().items) {
    if (request.workload().follow_up == nullptr || item.role != COMPUTE_ROLE_OUTPUT ||
        !request.optional(item.name))
      continue;
    const Argument given = request.array(item.name);
    if (given.buffer == nullptr) outputs.push_back({given, {}, true});
    const std::optional<Request> next = follow_up(request, item.name);
    if (!next) continue;
    if (settings.sink != nullptr) reject("with a sink, {} needs a call of its own", item.name);
    // So that a mistake in it leaves all the outputs as they were.
    next->bind_outputs(*next->job(COMPUTE_PRECISION_OF_INPUT));
    later.push_back(*next);
  }
  if (later.empty()) return call_once(devices, request, settings, report);
  require_apart(outputs);

  struct Stages {
    Progress progress;
    double done, count;
  } stages{settings.progress, 0, static_cast<double>(1 + later.size())};
  Settings own = settings;
  own.progress = {[](void* user, double done) {
                    const auto& [progress, before, count] = *static_cast<Stages*>(user);
                    return progress.callback != nullptr
                               ? progress.callback(progress.user, (before + done) / count)
                               : 0;
                  },
                  &stages};
  call_once(devices, request, own, report);
  own.precision = COMPUTE_PRECISION_OF_INPUT;
  for (const Request& next : later) {
    ++stages.done;
    call_once(devices, next, own, nullptr);
  }
}

}  // namespace libcompute::core
