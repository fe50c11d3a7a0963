#pragma once

#include <optional>

#include "../request.h"
#include "device.hpp"

namespace libcompute {

enum class Mode : int32_t {
  reproducible = COMPUTE_MODE_REPRODUCIBLE,
  fast = COMPUTE_MODE_FAST,
  library = COMPUTE_MODE_LIBRARY
};

enum class Precision : int32_t {
  of_input = COMPUTE_PRECISION_OF_INPUT,
  float32 = COMPUTE_PRECISION_SINGLE,
  float64 = COMPUTE_PRECISION_DOUBLE
};

using Piece = compute_piece;

// As compute_call.
struct Call {
  std::vector<Device> devices{};
  Mode mode = Mode::reproducible;
  Precision precision = Precision::of_input;
  bool verify = false;
  bool check_values = false;
  int64_t memory_limit = 0;
  std::string profile{};
  std::function<bool(double done)> progress{};  // Return false to cancel.
  std::function<void(const Piece&)> sink{};     // With one, a Result has no elements.
  int64_t part = 0;
  int64_t parts = 0;
};

using Report = compute_report;

// As compute_report_merge.
inline void merge(Report& whole, const Report& part, int64_t elements) {
  detail::check(compute_report_merge(&whole, &part, elements));
}

// The output of a call that allocates it.
struct Result : Array {
  using Array::Array;
  Report report = detail::sized<Report>();
};

namespace detail {

// An argument as the C functions take it.
template <class T>
auto pointer(const T& value) {
  if constexpr (std::is_base_of_v<View, T>) {
    return &value.raw();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? &value->raw() : nullptr;
  } else {
    return &value;
  }
}

// A compute_call, and what it points to.
class RawCall {
 public:
  explicit RawCall(Call call) : call_(std::move(call)) {
    for (const Device& device : call_.devices) handles_.push_back(device.get());
    raw_.devices = handles_.empty() ? nullptr : handles_.data();
    raw_.device_count = std::ssize(handles_);
    raw_.mode = static_cast<int32_t>(call_.mode);
    raw_.precision = static_cast<int32_t>(call_.precision);
    raw_.verify = call_.verify ? 1 : 0;
    raw_.check_values = call_.check_values ? 1 : 0;
    raw_.memory_limit = call_.memory_limit;
    raw_.profile = call_.profile.c_str();
    raw_.user = &call_;
    raw_.part = call_.part;
    raw_.parts = call_.parts;
    if (call_.sink) {
      raw_.sink = [](void* user, const Piece* piece) {
        return run_callback([&] {
          static_cast<Call*>(user)->sink(*piece);
          return true;
        });
      };
    }
    if (!call_.progress) return;
    raw_.progress = [](void* user, double done) {
      return run_callback([&] { return static_cast<Call*>(user)->progress(done); });
    };
  }
  RawCall(const RawCall&) = delete;
  RawCall& operator=(const RawCall&) = delete;

  [[nodiscard]] const compute_call* get() const { return &raw_; }

 private:
  Call call_;
  std::vector<compute_device*> handles_;
  compute_call raw_ = sized<compute_call>();
};

}  // namespace detail

class Plan {
 public:
  // `make` is one of the compute_*_plan functions; use plan_field and its like instead.
  template <class Make, class... Arguments>
  Plan(const Call& call, Make make, const Arguments&... arguments)
      : call_(std::make_shared<detail::RawCall>(call)),
        handle_(detail::own(compute_plan_release, [&](compute_plan** plan) {
          return make(call_->get(), detail::pointer(arguments)..., plan);
        })) {}

  // The inputs' buffers, then the output's.
  void run(std::span<const Buffer> buffers) const {
    std::vector<compute_buffer*> raw;
    raw.reserve(buffers.size());
    for (const Buffer& buffer : buffers) raw.push_back(buffer.get());
    detail::check(compute_plan_run(get(), raw.data(), std::ssize(raw)));
  }
  void run(std::initializer_list<Buffer> buffers) const { run({buffers.begin(), buffers.size()}); }

  // As compute_plan_replace, with a host array or with one that lies in a buffer.
  void replace(const char* name, const View& array,
               const std::optional<Buffer>& buffer = {}) const {
    const compute_value value{name, nullptr, array.raw(), buffer ? buffer->get() : nullptr};
    detail::check(compute_plan_replace(get(), &value));
  }

  // Waits for the last run.
  [[nodiscard]] Report report() const {
    auto report = detail::sized<Report>();
    detail::check(compute_plan_report(get(), &report));
    return report;
  }

  [[nodiscard]] compute_plan* get() const { return handle_.get(); }

 private:
  std::shared_ptr<detail::RawCall> call_;
  std::shared_ptr<compute_plan> handle_;
};

namespace detail {

inline Result new_result(const Call& call, const View& out) {
  return call.sink ? Result(out, nullptr)
                   : Result(out.dtype(), out.shape(), static_cast<Order>(out.raw().order));
}

template <class Run, class... Arguments>
Report run_into(const Call& call, const MutableView& out, Run run, const Arguments&... arguments) {
  auto report = sized<Report>();
  check(run(RawCall(call).get(), pointer(arguments)..., &out.raw(), &report));
  return report;
}

template <class Describe, class Run, class... Arguments>
Result run_new(const Call& call, Describe describe, Run run, const Arguments&... arguments) {
  compute_array out{};
  check(describe(RawCall(call).get(), pointer(arguments)..., &out));
  Result result = new_result(call, View(out));
  result.report = run_into(call, result, run, arguments...);
  return result;
}

}  // namespace detail
}  // namespace libcompute
