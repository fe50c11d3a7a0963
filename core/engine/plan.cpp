#include "engine/plan.hpp"

#include <array>

#include "engine/call.hpp"
#include "engine/host_call.hpp"
#include "engine/repack.hpp"

namespace libcompute::core {
namespace {

void require_plannable(const Argument& view, const Layout& dense, bool converts) {
  if (view.layout.dtype != dense.dtype && !converts) {
    reject("{} has type {}; a plan converts nothing, and this one needs {}", view.title(),
           dtype_name(view.layout.dtype), dtype_name(dense.dtype));
  }
  const int64_t size = element_bytes(view.layout.dtype);
  const auto misaligned = [&](int64_t bytes) { return bytes % size != 0; };
  if (misaligned(view.offset) ||
      std::any_of(view.layout.strides.begin(), view.layout.strides.end(), misaligned)) {
    reject("{} has an offset or stride that is no multiple of its {}-byte elements", view.title(),
           size);
  }
}

// The buffer of `b` starts `apart` bytes after that of `a`.
bool overlap(const Argument& a, const Argument& b, int64_t apart) {
  return a.layout.count() > 0 && b.layout.count() > 0 &&
         a.offset + a.layout.lowest() < apart + b.offset + b.layout.highest() &&
         apart + b.offset + b.layout.lowest() < a.offset + a.layout.highest();
}

}  // namespace

bool may_overlap(const Argument& a, const Argument& b) {
  if (a.buffer == nullptr || b.buffer == nullptr)
    return a.data != nullptr && b.data != nullptr && may_overlap(a.host(), b.host());
  const std::optional<int64_t> apart = a.buffer->distance_to(*b.buffer);
  return apart && overlap(a, b, *apart);
}

// Threads take turns with a plan. Its progress callback would wait for itself.
class Plan::Turn {
 public:
  explicit Turn(Plan& plan) : plan_(plan) {
    if (plan_.holder_ == std::this_thread::get_id()) {
      reject(
          "the plan is running; its progress callback can neither run it nor ask for its report");
    }
    plan_.mutex_.lock();
    plan_.holder_ = std::this_thread::get_id();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    plan_.holder_ = std::thread::id();
    plan_.mutex_.unlock();
  }

 private:
  Plan& plan_;
};

Plan::Plan(std::shared_ptr<Device> device, std::shared_ptr<const Job> job, Settings settings,
           const Places& places)
    : device_(std::move(device)), job_(std::move(job)), settings_(std::move(settings)) {
  if (settings_.mode == COMPUTE_MODE_LIBRARY && !job_->has_library_mode()) {
    fail(COMPUTE_UNSUPPORTED, "library mode exists only for convolve and scale");
  }
  const auto next_at = [&] {
    return places.dense_at.empty() ? std::nullopt : places.dense_at[slots_.size()];
  };
  for (const Operand& input : job_->inputs)
    slots_.push_back(make_slot(input, next_at(), false, places));
  slots_.push_back(make_slot(job_->outputs[0], next_at(), true, places));
  if (job_->outputs[0].dense.count() == 0) return;
  screens_ = places.screens && std::ranges::none_of(job_->inputs, &Operand::is_narrowed);

  int64_t bytes = 0;
  for (const Slot& slot : slots_) {
    placements_.push_back({slot.dense, slot.staging ? 0 : slot.view.offset});
    if (slot.staging || (!places.dense_at.empty() && places.dense_at[placements_.size() - 1]))
      bytes += slot.dense.bytes();
    if (slot.staging) scratch_bytes_ += slot.dense.bytes() + slot.repack->scratch_bytes();
  }
  prepare_screening();
  tally_layout_ = job_->tally(settings_.mode);
  if (tally_layout_) {
    tally_ = std::make_unique<Buffer>(device_, tally_layout_->bytes());
    placements_.push_back({*tally_layout_, 0});
  }
  if (bytes > settings_.memory_limit) {
    fail(COMPUTE_OUT_OF_MEMORY, "the arrays need {} bytes on the device; the memory limit is {}",
         bytes, settings_.memory_limit);
  }
  Settings remaining = settings_;
  scratch_limit_ = remaining.memory_limit -= bytes;
  executable_ = device_->prepare(job_, placements_, remaining);
  scratch_bytes_ += tally_ ? tally_->bytes() : 0;
}

void Plan::prepare_screening() {
  const std::optional<Screen> screen = screens_ ? job_->screen(settings_.mode) : std::nullopt;
  needs_no_checks_ = screen && !screen->passes;
  screening_ =
      screen && screen->passes
          ? Screening::of(device_, *screen, std::span(placements_).first(slots_.size()), settings_)
          : nullptr;
}

// `array` is in a buffer.
void Plan::pass_on(const Argument& array, const Replacement& way) {
  const Placement from{way.from, array.offset + way.from_offset};
  if (!inlet_.staging) {
    auto staging = std::make_unique<Buffer>(device_, way.bytes);
    if (way.to.bytes() < way.bytes)
      staging->write(0, std::vector<std::byte>(way.bytes).data(), way.bytes);
    inlet_.staging = std::move(staging);
  }
  if (!inlet_.repack || from.offset != inlet_.from.offset ||
      !from.layout.matches(inlet_.from.layout)) {
    inlet_.repack =
        device_->prepare(std::make_shared<RepackJob>(way.from, way.to),
                         std::array{from, Placement{way.to}}, {.profile = settings_.profile});
    inlet_.from = from;
  }
  inlet_.repack->run(std::array{array.buffer, inlet_.staging.get()}, {});
  executable_->replace(*inlet_.staging, way.conjugates);
}

void Plan::replace(Argument array, const std::function<std::shared_ptr<Job>(Argument)>& job_with) {
  const Turn turn(*this);
  if (array.buffer != nullptr) {
    require_room(array, array.buffer, *device_, false);
    require_plannable(array, array.layout, true);
  }
  if (!executable_) return;
  const bool can_pass =
      settings_.mode != COMPUTE_MODE_LIBRARY && device_->plugin().plan_replace != nullptr;
  const auto passes = [&](const Argument& given) {
    const std::optional<Replacement> way =
        can_pass ? job_->replacement(given.layout) : std::nullopt;
    if (way) pass_on(given, *way);
    return way.has_value();
  };
  if (array.buffer != nullptr && !settings_.verify && !settings_.check_values && passes(array))
    return;

  if (array.buffer != nullptr) fetch(array);
  const std::shared_ptr<const Job> job = job_with(array);
  const Array values = array.host().as(job->outputs[0].dense.dtype);
  Buffer uploaded(device_, values.layout().bytes(), Buffer::Reuse::yes);
  uploaded.write(0, values.data(), uploaded.bytes());
  if (!passes({.name = array.name, .layout = values.layout(), .buffer = &uploaded})) {
    Settings remaining = settings_;
    remaining.memory_limit = scratch_limit_;
    executable_ = device_->prepare(job, placements_, remaining);
  }
  screening_ = nullptr;
  job_ = job;
  prepare_screening();
}

Plan::Slot Plan::make_slot(const Operand& operand, std::optional<int64_t> dense_at, bool is_output,
                           const Places& places) const {
  Slot slot{operand.given, operand.dense, nullptr, nullptr};
  slot.view.data = nullptr;
  slot.view.owner = {};
  if (dense_at) {
    slot.view.layout = operand.dense;
    slot.view.offset = *dense_at;
  }
  require_plannable(slot.view, slot.dense, places.converts);
  const bool must_stage = is_output && places.stages_output;
  if (slot.dense.count() == 0 || (slot.view.layout.matches(slot.dense) && !must_stage)) return slot;

  std::array ends{Placement{slot.view.layout, slot.view.offset}, Placement{slot.dense, 0}};
  if (is_output) std::swap(ends[0], ends[1]);
  Settings plain;
  plain.profile = settings_.profile;
  slot.staging = std::make_unique<Buffer>(device_, slot.dense.bytes());
  slot.repack =
      device_->prepare(std::make_shared<RepackJob>(ends[0].layout, ends[1].layout), ends, plain);
  return slot;
}

void Plan::require_room(const Argument& view, const Buffer* buffer, const Device& device,
                        bool is_output) {
  if (buffer == nullptr) reject("the buffer for {} is null", view.title());
  if (&buffer->device() != &device) {
    reject("the buffer for {} belongs to another device handle ({})", view.title(),
           buffer->device().name());
  }
  const int64_t lowest = view.offset + view.layout.lowest();
  const int64_t highest = view.offset + view.layout.highest();
  if (view.layout.count() > 0 && (lowest < 0 || highest > buffer->bytes())) {
    reject("{} spans bytes {} to {} of a buffer of {}", view.title(), lowest, highest,
           buffer->bytes());
  }
  if (is_output && buffer->read_only()) reject("the buffer for {} is read-only", view.title());
}

bool Plan::would_race(const Job& job, size_t input, const Argument& view, const Buffer& buffer,
                      const Argument& out, const Buffer& out_buffer) {
  const std::optional<int64_t> apart = buffer.distance_to(out_buffer);
  if (!apart || !overlap(view, out, *apart)) return false;
  return !job.works_in_place(input) || view.offset != *apart + out.offset ||
         !view.layout.matches(out.layout);
}

void Plan::check_buffers(std::span<Buffer* const> buffers) const {
  if (buffers.size() != slots_.size()) {
    std::string names;
    for (const Slot& slot : slots_) names += (names.empty() ? "" : ", ") + slot.view.name;
    reject("the plan takes {} buffers ({}), not {}", slots_.size(), names, buffers.size());
  }
  for (size_t i = 0; i < slots_.size(); ++i)
    require_room(slots_[i].view, buffers[i], *device_, i + 1 == slots_.size());
  const Slot& out = slots_.back();
  for (size_t i = 0; i + 1 < slots_.size(); ++i) {
    const Argument& view = slots_[i].view;
    if (!slots_[i].staging && !out.staging &&
        would_race(*job_, i, view, *buffers[i], out.view, *buffers.back())) {
      reject("{} overlaps {} in one buffer; give it memory of its own", out.view.title(),
             view.title());
    }
  }
}

// Work in place is judged by its inputs alone, and so before it starts.
bool Plan::launch(std::span<Buffer* const> buffers, std::optional<IfDoubtful> screened) {
  if (!executable_) return true;
  std::vector<Buffer*> operands;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    operands.push_back(slot.staging ? slot.staging.get() : buffers[i]);
    if (slot.staging && i + 1 < slots_.size()) {
      slot.repack->run(std::array{buffers[i], slot.staging.get()}, {});
    }
  }
  if (tally_) operands.push_back(tally_.get());
  Screening* const screening = screened ? screening_.get() : nullptr;
  const bool stops = screened == IfDoubtful::stop;
  const bool judges_first = screening != nullptr && stops && !screening->needs_output();
  if (screening != nullptr) screening->begin(operands);
  if (judges_first && !screening->passes(operands)) return false;
  executable_->run(operands, settings_.progress);
  const bool passes = screening == nullptr || judges_first || screening->passes(operands);
  if (const Slot& out = slots_.back(); out.staging && (passes || !stops)) {
    out.repack->run(std::array{out.staging.get(), buffers.back()}, {});
  }
  has_run_ = true;
  return passes;
}

bool Plan::run_screened(std::span<Buffer* const> buffers, IfDoubtful choice) {
  check_buffers(buffers);
  const Turn turn(*this);
  return launch(buffers, choice) && can_screen();
}

void Plan::download(size_t slot, Buffer& buffer, const Array& array) const {
  const Argument& view = slots_[slot].view;
  const int64_t lowest = view.layout.lowest();
  const Layout& dense = slots_[slot].dense;
  if (view.layout.matches(dense)) {
    if (dense.count() > 0) buffer.read(view.offset, array.data(), dense.bytes());
    return;
  }
  const Array span(Layout::dense(COMPUTE_UINT8, {view.layout.highest() - lowest}));
  buffer.read(view.offset + lowest, span.data(), span.count());
  copy({view.layout, span.data() - lowest}, array);
}

void Plan::upload_output(const Array& out, Buffer& buffer) const {
  const Slot& slot = slots_.back();
  if (!slot.staging) return buffer.write(slot.view.offset, out.data(), slot.dense.bytes());
  slot.staging->write(0, out.data(), slot.dense.bytes());
  slot.repack->run(std::array{slot.staging.get(), &buffer}, {});
}

void Plan::run(std::span<Buffer* const> buffers) {
  check_buffers(buffers);
  const Turn turn(*this);
  const auto is_overwritten = [&](size_t i) {
    return !slots_.back().staging &&
           would_race(*job_, i, slots_[i].view, *buffers[i], slots_.back().view, *buffers.back());
  };
  bool keeps_inputs = true;
  for (size_t i = 0; i + 1 < slots_.size(); ++i) keeps_inputs &= !is_overwritten(i);
  const bool is_plain = !settings_.verify && !settings_.check_values;
  if ((is_plain || (can_screen() && keeps_inputs)) && launch(buffers, IfDoubtful::stop)) return;

  verification_ = {};
  std::vector<Array> inputs;
  for (size_t i = 0; i + 1 < slots_.size(); ++i)
    download(i, *buffers[i], inputs.emplace_back(slots_[i].dense));
  const Array out(slots_.back().dense);
  const auto launch_and_download = [&] {
    launch(buffers);
    download(slots_.size() - 1, *buffers.back(), out);
  };
  Settings remaining = settings_;
  remaining.memory_limit -= scratch_bytes();
  if (!settings_.check_values) {
    launch_and_download();
  } else if (job_->run_checked(inputs, out, launch_and_download, helpers_for(device_, remaining))) {
    upload_output(out, *buffers.back());
  }
  if (settings_.verify) verify(*device_, job_, settings_, inputs, out, verification_);
}

void Plan::report(compute_report& report) {
  const Turn turn(*this);
  device_->finish();
  set_text(report.verified_on, verification_.verified_on);
  set_text(report.verification, verification_.verification);
  report.verified_count = verification_.verified_count;
  report.verified_within_bound = verification_.verified_within_bound;
  report.scratch_bytes = scratch_bytes();
  if (tally_ && has_run_) {
    const Array tally(*tally_layout_);
    tally_->read(0, tally.data(), tally_layout_->bytes());
    job_->read_tally(tally, report);
  }
}

}  // namespace libcompute::core
