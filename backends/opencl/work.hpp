// What each workload's host file builds on: a Planner while planning, and a Runner while running.
#pragma once

#include <initializer_list>
#include <string_view>

#include "base/error.hpp"
#include "base/support.hpp"
#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

// The most groups that every GPU takes along a launch's second and third dimensions.
inline constexpr int64_t max_down = 65535;

struct Define {
  std::string_view name;
  std::string value;

  Define(std::string_view key, int64_t number) : name(key), value(std::to_string(number)) {}
  Define(std::string_view key, std::string text) : name(key), value(std::move(text)) {}
};

// The text and options of a program: common.cl, any `written` text, then the named files of
// kernels/.
struct Program {
  std::vector<std::string_view> files;
  std::vector<Define> defines;
  bool is_double = false;
  std::string written;
};

// As OpenCL C has it, with a vector of two for a complex type.
const char* type_name(compute_dtype dtype);

// A kernel whose first two parameters are its launch's first item and the end of all items.
struct LinearKernel {
  Kernel kernel;
  int64_t group = 1;
};

class Planner {
 public:
  Planner(Queue& queue, const compute_work& work);

  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }

  template <class Descriptor>
  [[nodiscard]] const Descriptor& descriptor() const {
    require_known(work_.descriptor, sizeof(Descriptor));
    return *static_cast<const Descriptor*>(work_.descriptor);
  }
  [[nodiscard]] const compute_array& operand(int64_t index) const { return work_.operands[index]; }
  // In elements.
  [[nodiscard]] int64_t offset(int64_t index) const {
    return operand(index).offset / element_bytes(operand(index).dtype);
  }

  [[nodiscard]] bool may_use_native_math() const {
    return work_.mode == COMPUTE_MODE_FAST && queue_.hardware().profile->accurate_native_math;
  }

  // These obey both the profile and the device.
  [[nodiscard]] int64_t group_size(int64_t wanted) const;
  [[nodiscard]] int64_t local_bytes() const;
  // Cells that one launch may cover and still end in a fraction of a second.
  [[nodiscard]] int64_t launch_cells() const;

  [[nodiscard]] Kernel build(const Program& program, const std::string& name) const;
  // Defines GROUP too.
  [[nodiscard]] LinearKernel build_linear(Program program, const std::string& name,
                                          int64_t group) const;
  [[nodiscard]] LinearKernel build_linear(const Program& program, const std::string& name) const {
    return build_linear(program, name, tuning_.group);
  }

  Memory scratch(int64_t bytes);
  Memory upload(const void* data, int64_t bytes);
  [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] int64_t scratch_room() const { return work_.scratch_limit - scratch_bytes_; }

 private:
  static void require_known(const void* sized, size_t known);

  Queue& queue_;
  const compute_work& work_;
  Tuning tuning_;
  int64_t scratch_bytes_ = 0;
};

class Runner {
 public:
  explicit Runner(Queue& queue, compute_progress progress = nullptr, void* user = nullptr)
      : queue_(queue), progress_(progress), user_(user) {}

  [[nodiscard]] Queue& queue() const { return queue_; }

  // A runner whose reports cover share `index` of `count` equal shares of this one's.
  [[nodiscard]] Runner part(int64_t index, int64_t count) const {
    Runner part = *this;
    part.share_ /= static_cast<double>(count);
    part.start_ += part.share_ * static_cast<double>(index);
    return part;
  }

  // Where someone is listening: waits for the launches so far, unless they are the last, reports,
  // and stops if told to.
  void reached(int64_t done, int64_t total) const;

  // `across` by `down` groups of `group` items.
  template <class... Arguments>
  void launch(Kernel& kernel, int64_t group, int64_t across, int64_t down,
              const Arguments&... arguments) const {
    launch_3d(kernel, group, {across, down, 1}, arguments...);
  }

  template <class... Arguments>
  void launch_3d(Kernel& kernel, int64_t group, std::array<int64_t, 3> groups,
                 const Arguments&... arguments) const {
    kernel.set_all(arguments...);
    const auto size = [](int64_t n) { return static_cast<size_t>(n); };
    queue_.launch(kernel, std::array{size(groups[0] * group), size(groups[1]), size(groups[2])},
                  std::array{size(group), size(1), size(1)});
  }

  // One launch over all `items`, for a step that is known to be short.
  template <class... Arguments>
  void over(LinearKernel& linear, int64_t items, const Arguments&... arguments) const {
    launch(linear.kernel, linear.group, divide_up(items, linear.group), 1, int64_t{0}, items,
           arguments...);
  }

  // Launches of up to about `most` items, with a report after each.
  template <class... Arguments>
  void in_pieces(LinearKernel& linear, int64_t items, int64_t most,
                 const Arguments&... arguments) const {
    const int64_t piece = round_up(std::max<int64_t>(most, 1), linear.group);
    for (int64_t first = 0; first < items; first += piece) {
      const int64_t count = std::min(piece, items - first);
      launch(linear.kernel, linear.group, divide_up(count, linear.group), 1, first, items,
             arguments...);
      reached(first + count, items);
    }
  }

 private:
  Queue& queue_;
  compute_progress progress_;
  void* user_;
  double start_ = 0;
  double share_ = 1;
};

// A planned workload. `operands` are as in work.h.
class Work {
 public:
  virtual ~Work() = default;
  virtual void run(std::span<const cl_mem> operands, const Runner& runner) = 0;
  // As the plugin table's plan_replace.
  virtual void replace(cl_mem /*kernel*/, bool /*conjugate*/, const Runner& /*runner*/) {
    fail(COMPUTE_UNSUPPORTED, "this work has no kernel that can be replaced");
  }
};

}  // namespace libcompute::opencl
