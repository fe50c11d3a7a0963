#include "engine/host_call.hpp"

#include <cstring>

#include "devices/cache.hpp"
#include "engine/split_call.hpp"

namespace libcompute::core {
namespace {

// Copying less than this costs no time, and spares the kernels that unusual offsets would need.
constexpr int64_t least_wrapped_bytes = int64_t{1} << 16;

// Copying this much beside other inputs is quicker than a transfer of its own.
constexpr int64_t most_packed_bytes = int64_t{1} << 15;

// The host checks arrays of up to this size sooner than a device could answer.
constexpr int64_t most_unscreened_bytes = int64_t{1} << 20;

// Where the device finds one dense host array.
struct Residence {
  Array array;
  std::shared_ptr<Buffer> buffer;
  int64_t offset = 0;

  [[nodiscard]] uintptr_t begin() const {
    return reinterpret_cast<uintptr_t>(array.data()) - offset;
  }
  [[nodiscard]] uintptr_t end() const { return begin() + offset + array.layout().bytes(); }
};

// Lends the array to the device if that can work in it; otherwise there is no buffer yet. Kernels
// take a buffer's start to be aligned and cope with any offset, so the buffer starts a little
// early.
Residence lend(const std::shared_ptr<Device>& device, const Array& array, bool writable,
               std::span<const Residence> others) {
  const int64_t bytes = array.layout().bytes();
  const int64_t offset = reinterpret_cast<uintptr_t>(array.data()) % COMPUTE_WRAP_ALIGNMENT;
  if (bytes < least_wrapped_bytes || offset % element_bytes(array.dtype()) != 0) return {array};
  Residence own{array, nullptr, offset};
  for (const Residence& other : others) {
    if (!other.buffer || other.end() <= own.begin() || own.end() <= other.begin()) continue;
    // OpenCL leaves buffers over the same host memory undefined.
    const bool same = other.array.data() == array.data() && other.end() == own.end();
    return same ? other : Residence{array};
  }
  own.buffer = Buffer::wrap(device, array.data() - offset, offset + bytes, writable);
  return own.buffer ? own : Residence{array};
}

// Keeps the spares only if they all hold their operands, with little to spare. Gives that surplus.
int64_t fit_spares(Spares& spares, const Job& job) {
  const size_t count = job.inputs.size() + 1;
  int64_t surplus = 0;
  bool fit = spares.size() == count;
  for (size_t n = 0; fit && n < count; ++n) {
    const int64_t bytes = (n < job.inputs.size() ? job.inputs[n] : job.outputs[0]).dense.bytes();
    fit = spares[n]->bytes() >= bytes && spares[n]->bytes() <= bytes + bytes / 16;
    surplus += spares[n]->bytes() - bytes;
  }
  if (!fit) spares.clear();
  return fit ? surplus : 0;
}

// Puts the inputs that have no buffer yet side by side in one, if they are small.
void pack(const std::shared_ptr<Device>& device, std::span<Residence> inputs, Buffer::Reuse reuse) {
  int64_t bytes = 0;
  std::vector<std::pair<Residence*, int64_t>> packed;
  for (Residence& input : inputs) {
    const int64_t size = round_up(input.array.layout().bytes(), COMPUTE_WRAP_ALIGNMENT);
    if (!input.buffer && size <= most_packed_bytes)
      packed.emplace_back(&input, std::exchange(bytes, bytes + size));
  }
  if (packed.size() < 2) return;
  const Array all(Layout::dense(COMPUTE_UINT8, {bytes}));
  const auto buffer = std::make_shared<Buffer>(device, bytes, reuse);
  for (const auto& [input, offset] : packed) {
    std::copy_n(input->array.data(), input->array.layout().bytes(), all.data() + offset);
    *input = {input->array, buffer, offset};
  }
  buffer->write(0, all.data(), bytes);
}

// A job's work on dense host arrays, from when it is queued until its output is collected.
class Launch {
 public:
  // With `settings.check_values`, it waits for a screening. `prepared` and `spares` may be null.
  Launch(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
         Prepared* prepared, Settings settings, Inputs inputs, const Array& out, Spares* spares) {
    Plan::Places places{.screens = std::exchange(settings.check_values, true)};
    settings.verify = false;
    // A callback makes the backend wait between launches, which calms a driver's hang detection.
    if (settings.progress.callback == nullptr)
      settings.progress = {[](void*, double) { return 0; }};
    for (const Array& input : inputs) operands_.push_back(lend(device, input, false, operands_));
    const int64_t out_bytes = job->outputs[0].dense.bytes();
    operands_.push_back(out.layout().bytes() == out_bytes ? lend(device, out, true, operands_)
                                                          : Residence{out});
    const bool is_kept = prepared != nullptr && prepared->is_kept;
    const Buffer::Reuse reuse = is_kept ? Buffer::Reuse::yes : Buffer::Reuse::no;
    if (is_kept && out.count() > 0) pack(device, std::span(operands_).first(inputs.size()), reuse);
    for (const Residence& operand : operands_) places.dense_at.emplace_back(operand.offset);
    Spares kept = spares != nullptr ? std::exchange(*spares, {}) : Spares();
    settings.memory_limit -= fit_spares(kept, *job);
    const auto allocate = [&](size_t operand, int64_t bytes) {
      return kept.empty() ? std::make_shared<Buffer>(device, bytes, reuse) : kept[operand];
    };
    plan_ = prepared != nullptr ? &prepared->plan_for(device, settings, places)
                                : &own_plan_.emplace(device, job, settings, places);
    if (out.count() == 0) return;

    Residence& result = operands_.back();
    std::vector<Buffer*> buffers;
    for (Residence& input : std::span(operands_).first(inputs.size())) {
      if (!input.buffer) {
        input.buffer = allocate(buffers.size(), input.array.layout().bytes());
        input.buffer->write(0, input.array.data(), input.array.layout().bytes());
        if (!result.buffer && job->works_in_place(buffers.size())) result.buffer = input.buffer;
      }
      buffers.push_back(input.buffer.get());
    }
    if (!result.buffer) result.buffer = allocate(buffers.size(), out_bytes);
    buffers.push_back(result.buffer.get());
    is_checked_ = plan_->run_screened(buffers, Plan::IfDoubtful::go_on);
  }

  // Whether a screening showed that the values need no check.
  [[nodiscard]] bool is_checked() const { return is_checked_; }

  void collect(compute_report* report, int64_t skipped = 0, Spares* spares = nullptr) const {
    const auto& [out, buffer, offset] = operands_.back();
    if (out.count() == 0) return;
    buffer->read(offset + skipped, out.data(), out.layout().bytes());
    if (report != nullptr) plan_->report(*report);
    if (spares == nullptr || buffer->device().info().shares_host_memory != 0) return;
    for (const Residence& operand : operands_) spares->push_back(operand.buffer);
  }

 private:
  std::vector<Residence> operands_;
  std::optional<Plan> own_plan_;
  Plan* plan_;
  bool is_checked_ = false;
};

}  // namespace

Plan& Prepared::plan_for(const std::shared_ptr<Device>& device, Settings settings,
                         const Plan::Places& wanted) {
  settings.verify = false;
  if (!plan || wanted != places) {
    plan = nullptr;
    plan = std::make_unique<Plan>(device, job, settings, wanted);
    places = wanted;
  }
  plan->listen(settings.progress);
  return *plan;
}

void execute(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             Settings settings, Inputs inputs, const Array& out, compute_report* report,
             int64_t skipped, Spares* spares) {
  settings.check_values = false;
  Launch(device, job, nullptr, std::move(settings), inputs, out, spares)
      .collect(report, skipped, spares);
}

namespace {

void call_whole(const std::shared_ptr<Device>& device, Prepared& prepared, const Settings& settings,
                compute_report& report) {
  const std::shared_ptr<const Job> job = prepared.job;
  const Array destination = job->outputs[0].given.host();
  const std::vector<Array> inputs = host_inputs(*job);

  // An input that is also the output must survive verification, and a refusal of the result.
  const Layout& dense = job->outputs[0].dense;
  const bool direct = destination.layout().matches(dense) && destination.is_aligned() &&
                      std::none_of(inputs.begin(), inputs.end(), [&](const Array& input) {
                        return may_overlap(input, destination);
                      });
  const Array out = direct ? Array(dense, destination.data()) : Array(dense);
  // A repeated call starts at once. The device screens large arrays, which costs more to prepare
  // than one call could gain, and the host checks small ones while the device works.
  const bool is_eager = prepared.is_kept && prepared.plan && device->info().shares_host_memory == 0;
  Settings own = settings;
  // Screening needs another plan, and a composite's first run costs far more than the host's
  // checks.
  own.check_values = is_eager && array_bytes(*job) > most_unscreened_bytes &&
                     dynamic_cast<const Composite*>(job.get()) == nullptr;
  std::optional<Launch> launch;
  const auto start = [&] { launch.emplace(device, job, &prepared, own, inputs, out, nullptr); };
  const auto complete = [&] {
    if (!launch) start();
    launch->collect(settings.reports ? &report : nullptr);
    // Mending may need their memory.
    launch.reset();
    if (!prepared.is_kept) prepared.plan = nullptr;
  };
  if (is_eager) start();
  if (is_eager && launch->is_checked()) {
    complete();
  } else {
    job->run_checked(inputs, out, complete, helpers_for(device, settings));
  }
  if (settings.verify) verify(*device, job, settings, inputs, out, report);
  const bool derives =
      settings.reports || std::ranges::count(job->outputs, true, &Operand::is_wanted) > 1;
  const std::vector<Array> derived =
      derives ? job->derive(inputs, out, report) : std::vector<Array>();
  for (size_t n = 1; n < job->outputs.size(); ++n) {
    if (job->outputs[n].is_wanted) copy(derived[n - 1], job->outputs[n].given.host());
  }
  if (!direct) copy(out, destination);
}

// Where the pieces of an output go. Later pieces still read the inputs, so one that overlaps them
// is made in an array of its own.
class Destination {
 public:
  Destination(const Operand& output, const Job& job, const Settings& settings) {
    if (settings.sink != nullptr || !output.is_wanted) return;
    place_ = given_ = output.given.host();
    const auto overlaps = [&](const Operand& input) {
      return may_overlap(input.given.host(), given_);
    };
    if (std::ranges::none_of(job.inputs, overlaps)) return;
    place_ = Array(output.dense);
    // What this part leaves out must stay as it is.
    if (settings.parts > 1) copy(given_, place_);
  }

  [[nodiscard]] const Array& place() const { return place_; }
  void complete() const {
    if (place_.data() != given_.data()) copy(place_, given_);
  }

 private:
  Array given_;
  Array place_;
};

void call_in_pieces(const Devices& devices, const Job& job, const Settings& settings,
                    compute_report& report) {
  for (const Operand& input : job.inputs) std::ignore = input.given.host();
  std::vector<Destination> destinations;
  std::vector<Array> places;
  places.reserve(job.outputs.size());
  for (const Operand& output : job.outputs)
    places.push_back(destinations.emplace_back(output, job, settings).place());
  SplitCall call(devices, job, settings, places);
  job.run_in_pieces(call);
  report = call.report();
  for (const Destination& destination : destinations) destination.complete();
}

}  // namespace

void require_apart(std::span<const Operand> outputs) {
  for (size_t later = 1; later < outputs.size(); ++later) {
    const Argument& own = outputs[later].given;
    for (const Operand& earlier : outputs.first(outputs[later].is_wanted ? later : 0)) {
      if (earlier.is_wanted && share_memory(own.host(), earlier.given.host()))
        reject("{} overlaps {}; give it memory of its own", own.title(), earlier.given.title());
    }
  }
}

// The job's own launches have reported all of the progress, so these only listen for a cancel.
Helpers helpers_for(const std::shared_ptr<Device>& device, const Settings& settings) {
  const auto cancels = [](void* user, double /*done*/) {
    const Progress& progress = *static_cast<const Progress*>(user);
    return progress.callback != nullptr ? progress.callback(progress.user, 1) : 0;
  };
  return {settings.mode,
          [=](const std::shared_ptr<Job>& job) {
            Prepared prepared{job};
            Progress outer = settings.progress;
            compute_report unused{};
            call_on_host({device}, prepared,
                         {.memory_limit = settings.memory_limit,
                          .profile = settings.profile,
                          .progress = {cancels, &outer}},
                         unused);
          },
          [cancels, outer = settings.progress]() mutable {
            if (cancels(&outer, 1) != 0)
              fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
          }};
}

void call_on_host(const Devices& devices, Prepared& prepared, const Settings& settings,
                  compute_report& report) {
  const std::shared_ptr<const Job> job = prepared.job;
  const std::shared_ptr<Device>& first = devices.front();
  if (job->outputs[0].dense.count() == 0) return call_whole(first, prepared, settings, report);
  if (settings.sink == nullptr) require_apart(job->outputs);
  Settings alone = settings;
  alone.memory_limit = memory_of(*first, settings);
  if (devices.size() == 1 && settings.sink == nullptr && settings.parts == 1 &&
      !job->is_too_large() && arrays_fit(*job, *first, alone.memory_limit)) {
    try {
      return cache::with_room([&] { call_whole(first, prepared, alone, report = {}); });
    } catch (const Failure& failure) {
      if (failure.status() != COMPUTE_OUT_OF_MEMORY) throw;
    }
  }
  prepared.plan = nullptr;
  cache::clear();  // Pieces are sized for all of a device's memory.
  call_in_pieces(devices, *job, settings, report);
}

}  // namespace libcompute::core
