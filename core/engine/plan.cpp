#include "engine/plan.hpp"

#include <array>

#include "engine/host_call.hpp"
#include "engine/repack.hpp"

namespace libcompute::core {
namespace {

void require_plannable(const Argument& view, const Layout& dense) {
  if (view.layout.dtype != dense.dtype) {
    reject("{} has type {}; a plan converts nothing, and this one needs {}", view.title(),
           dtype_name(view.layout.dtype), dtype_name(dense.dtype));
  }
  const int64_t size = element_bytes(dense.dtype);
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
           std::span<const int64_t> dense_at)
    : device_(std::move(device)), job_(std::move(job)), settings_(std::move(settings)) {
  if (settings_.mode == COMPUTE_MODE_LIBRARY && !job_->has_library_mode()) {
    fail(COMPUTE_UNSUPPORTED, "library mode exists only for convolve and scale");
  }
  const auto next_at = [&] {
    return dense_at.empty() ? std::nullopt : std::optional(dense_at[slots_.size()]);
  };
  for (const Operand& input : job_->inputs) slots_.push_back(make_slot(input, next_at(), false));
  slots_.push_back(make_slot(job_->outputs[0], next_at(), true));
  if (job_->outputs[0].dense.count() == 0) return;

  std::vector<Placement> placements;
  int64_t bytes = 0;
  for (const Slot& slot : slots_) {
    placements.push_back({slot.dense, slot.staging ? 0 : slot.view.offset});
    if (slot.staging || !dense_at.empty()) bytes += slot.dense.bytes();
    if (slot.staging) scratch_bytes_ += slot.dense.bytes() + slot.repack->scratch_bytes();
  }
  tally_layout_ = job_->tally(settings_.mode);
  if (tally_layout_) {
    tally_ = std::make_unique<Buffer>(device_, tally_layout_->bytes());
    placements.push_back({*tally_layout_, 0});
  }
  if (bytes > settings_.memory_limit) {
    fail(COMPUTE_OUT_OF_MEMORY, "the arrays need {} bytes on the device; the memory limit is {}",
         bytes, settings_.memory_limit);
  }
  Settings remaining = settings_;
  remaining.memory_limit -= bytes;
  executable_ = device_->prepare(job_, placements, remaining);
  scratch_bytes_ += executable_->scratch_bytes() + (tally_ ? tally_->bytes() : 0);
}

Plan::Slot Plan::make_slot(const Operand& operand, std::optional<int64_t> dense_at,
                           bool is_output) const {
  Slot slot{operand.given, operand.dense, nullptr, nullptr};
  slot.view.data = nullptr;
  if (dense_at) {
    slot.view.layout = operand.dense;
    slot.view.offset = *dense_at;
  }
  require_plannable(slot.view, slot.dense);
  if (slot.view.layout.matches(slot.dense)) return slot;

  std::array ends{Placement{slot.view.layout, slot.view.offset}, Placement{slot.dense, 0}};
  if (is_output) std::swap(ends[0], ends[1]);
  Settings plain;
  plain.profile = settings_.profile;
  slot.staging = std::make_unique<Buffer>(device_, slot.dense.bytes());
  slot.repack =
      device_->prepare(std::make_shared<RepackJob>(ends[0].layout, ends[1].layout), ends, plain);
  return slot;
}

void Plan::check_buffers(std::span<Buffer* const> buffers) const {
  if (buffers.size() != slots_.size()) {
    std::string names;
    for (const Slot& slot : slots_) names += (names.empty() ? "" : ", ") + slot.view.name;
    reject("the plan takes {} buffers ({}), not {}", slots_.size(), names, buffers.size());
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Argument& view = slots_[i].view;
    if (buffers[i] == nullptr) reject("the buffer for {} is null", view.title());
    if (&buffers[i]->device() != device_.get()) {
      reject("the buffer for {} belongs to another device handle ({})", view.title(),
             buffers[i]->device().name());
    }
    const int64_t lowest = view.offset + view.layout.lowest();
    const int64_t highest = view.offset + view.layout.highest();
    if (view.layout.count() > 0 && (lowest < 0 || highest > buffers[i]->bytes())) {
      reject("{} spans bytes {} to {} of a buffer of {}", view.title(), lowest, highest,
             buffers[i]->bytes());
    }
  }
  const Slot& out = slots_.back();
  if (buffers.back()->read_only()) reject("the buffer for {} is read-only", out.view.title());
  for (size_t i = 0; i + 1 < slots_.size(); ++i) {
    const Argument& view = slots_[i].view;
    const std::optional<int64_t> apart = buffers[i]->distance_to(*buffers.back());
    if (!apart) continue;
    const bool in_place = i == 0 && job_->works_in_place() &&
                          view.offset == *apart + out.view.offset &&
                          view.layout.matches(out.view.layout);
    if (!in_place && !slots_[i].staging && !out.staging && overlap(view, out.view, *apart)) {
      reject("{} overlaps {} in one buffer; give it memory of its own", out.view.title(),
             view.title());
    }
  }
}

void Plan::launch(std::span<Buffer* const> buffers) {
  if (!executable_) return;
  std::vector<Buffer*> operands;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    operands.push_back(slot.staging ? slot.staging.get() : buffers[i]);
    if (slot.staging && i + 1 < slots_.size()) {
      slot.repack->run(std::array{buffers[i], slot.staging.get()}, {});
    }
  }
  if (tally_) operands.push_back(tally_.get());
  executable_->run(operands, settings_.progress);
  if (const Slot& out = slots_.back(); out.staging) {
    out.repack->run(std::array{out.staging.get(), buffers.back()}, {});
  }
  has_run_ = true;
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
  if (!settings_.verify && !settings_.check_values) return launch(buffers);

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
  remaining.memory_limit -= scratch_bytes_;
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
  report.scratch_bytes = scratch_bytes_;
  if (tally_ && has_run_) {
    const Array tally(*tally_layout_);
    tally_->read(0, tally.data(), tally_layout_->bytes());
    job_->read_tally(tally, report);
  }
}

}  // namespace libcompute::core
