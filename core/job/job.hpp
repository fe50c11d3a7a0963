// A validated request for one workload, with its arithmetic fixed. It knows no device and holds no
// operand data. Everything after validation is written once, against this interface.
#pragma once

#include <libcompute/work.h>

#include <functional>
#include <memory>
#include <optional>

#include "base/array.hpp"
#include "base/box.hpp"
#include "base/extremes.hpp"
#include "compare/difference.hpp"

namespace libcompute::core {

class Buffer;

// An array as the caller passed it.
struct Argument {
  std::string name;
  std::string label;
  Layout layout;
  std::byte* data = nullptr;
  int64_t offset = 0;
  Array owner;  // Keeps `data` alive, where the core made it.
  // A window has `layout.shape` cells from `origin` on, of an array whose own layout is `whole`.
  Shape origin;
  std::optional<Layout> whole;
  int32_t edge = COMPUTE_EDGE_IGNORE;
  Buffer* buffer = nullptr;  // Where it lies, in a call on a device's own memory.

  static Argument of(std::string name, const Array& array);

  // Beyond the array, its cells are as `gathered` gives them.
  [[nodiscard]] Argument window(const Box& box, int32_t rule = COMPUTE_EDGE_IGNORE) const;
  // In the whole array, as "[3, 4]", for `position` in a dense copy of this argument.
  [[nodiscard]] std::string index_text(const Layout& dense, int64_t position) const;

  // The name, and the label if there is one: "over (Le.npy)".
  [[nodiscard]] std::string title() const;
  // Refuses an argument without host data.
  [[nodiscard]] Array host() const;

  // These refuse with a message that ends in `need`.
  [[noreturn]] void reject_shape(std::string_view need) const;
  [[noreturn]] void reject_value(const Array& dense, int64_t position, std::string_view need) const;
  void require_real() const;
  // `dense` is this argument's data, converted.
  void require_finite(const Array& dense) const;
  // Refuses float64 values that single precision loses, if times `gain` they would be a result.
  void require_no_underflow(double gain) const;
  // Of the whole float64 array: whether any but 0 survives narrowing.
  [[nodiscard]] bool has_value_kept_in_single() const;
  // The caller's numbers in the layout of `dense`, if that has narrowed them; else `dense`.
  [[nodiscard]] Array before_narrowing(const Array& dense) const;
};

struct Operand {
  Argument given;
  Layout dense;            // The type and order in which kernels take it.
  bool is_wanted = false;  // An output that the caller has asked for.

  // Whether kernels take it in a type that cannot hold all of its values.
  [[nodiscard]] bool is_narrowed() const {
    const Dtype from = given.layout.dtype;
    return from != dense.dtype && !is_double(dense.dtype) &&
           (is_double(from) || (is_integer(from) && element_bytes(from) > 2));
  }
};

// One dense array per input.
using Inputs = std::span<const Array>;

class Job;
class SplitCall;

// A smaller job that gives `positions` of a larger one's output, with the same bits.
struct Sample {
  std::shared_ptr<const Job> job;
  std::vector<Array> inputs;
  std::vector<int64_t> positions;
  double relative_error = 0;  // If not 0, it gives them only to within this, in the L2 norm.
};

// The relative error up to which a value counts as right.
inline constexpr double three_digits = 1e-3;

// Whether narrowing to float32 leaves a value fewer than that.
bool is_lost_in_single(double value);

// Outputs against values that are known to be right.
struct DigitCount {
  int64_t checked = 0;
  int64_t lacking = 0;
  int64_t position = 0;  // Of the first that lacks digits, and its value if that can be known.
  std::optional<std::complex<double>> right;

  void add(const Array& out, int64_t at, std::optional<std::complex<double>> value);
};

// What a device's survey of the operands must show, for `run_checked` to have nothing to do. All
// the values that are surveyed must be finite. Of an input, `small` counts the zeros.
struct Screen {
  using Surveyed = std::span<const Extremes>;

  // Null if any values will do.
  std::function<bool(Surveyed inputs, Surveyed units, double bound)> passes;
  // Of the output, if that is surveyed too, and the least bound under which its cells are counted.
  std::optional<compute_survey_work> units;
  std::function<double(Surveyed inputs, const Extremes& output)> bound;

  static compute_survey_work one_unit(const Layout& dense) {
    const int64_t reals = dense.count() * (is_complex(dense.dtype) ? 2 : 1);
    return {sizeof(compute_survey_work), 1, {1, 1, reals}, {1, 1, std::max<int64_t>(reals, 1)}};
  }
};

// The copy that makes a new array of an option into the one that a plugin's `plan_replace` takes.
struct Replacement {
  Layout from;
  int64_t from_offset = 0;  // From the array's first element.
  Layout to;
  int64_t bytes = 0;  // Those that the copy leaves out are zero.
  bool conjugates = false;
};

// What a job may ask of the call that runs it.
struct Helpers {
  int32_t mode;
  // Runs another job, on its host arrays, on the same device.
  std::function<void(const std::shared_ptr<Job>&)> call;
  // Throws if the caller cancels.
  std::function<void()> poll;
};

class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  std::vector<Operand> inputs;
  // The device writes the first, and the host derives any others from it. Until bind_output,
  // `given` has the layout that suits the inputs.
  std::vector<Operand> outputs;
  // Whether this is one run of a CarriedSum. If so, its last input holds the totals so far.
  int32_t carry = COMPUTE_CARRY_NONE;

  // Refuses an output of another type or shape.
  void bind_output(Argument out, size_t index = 0);

  [[nodiscard]] virtual int32_t workload() const = 0;
  // The struct from work.h. It may point into this job.
  [[nodiscard]] virtual std::shared_ptr<const void> descriptor(int32_t mode) const = 0;
  [[nodiscard]] virtual bool has_library_mode() const { return false; }
  // Whether the output may be this input.
  [[nodiscard]] virtual bool works_in_place(size_t /*input*/) const { return false; }

  // For an array of this layout in place of the workload's replaceable option. Without one, the
  // work is planned again.
  [[nodiscard]] virtual std::optional<Replacement> replacement(const Layout& /*given*/) const {
    return std::nullopt;
  }

  // The extra operand in which the device leaves figures for the report, if there is one.
  [[nodiscard]] virtual std::optional<Layout> tally(int32_t /*mode*/) const { return std::nullopt; }
  virtual void read_tally(const Array& /*tally*/, compute_report& /*report*/) const {}

  // Adds the figures that the host takes from a blocking call's result, and gives the outputs after
  // the first, with no elements where they are not wanted. The arrays may be a box of the whole.
  virtual std::vector<Array> derive(Inputs /*inputs*/, const Array& /*out*/,
                                    compute_report& /*report*/) const {
    return {};
  }

  // Refuses what would silently poison the result.
  virtual void check_inputs(Inputs inputs) const = 0;
  // Refuses a NaN or an infinity from finite inputs, where the workload never delivers one.
  virtual void check_output(Inputs /*inputs*/, const Array& /*out*/) const {}
  // Whether a result that passes through the host may be mended there.
  [[nodiscard]] virtual bool may_mend(int32_t /*mode*/) const { return false; }
  // Calls `launch`, which fills `out`, between those two checks. Says whether it mended `out`.
  virtual bool run_checked(Inputs arrays, const Array& out, const std::function<void()>& launch,
                           const Helpers& /*helpers*/) const {
    check_inputs(arrays);
    launch();
    check_output(arrays, out);
    return false;
  }
  // For inputs that are not narrowed. Without one, the host must see the values.
  [[nodiscard]] virtual std::optional<Screen> screen(int32_t /*mode*/) const {
    return std::nullopt;
  }
  // Fails with COMPUTE_CHECK_FAILED unless a route of its own finds the digits right. That is for
  // work in which two runs can agree and both be wrong. A piece gets its `share` of the effort.
  virtual void audit(Inputs /*inputs*/, const Array& /*out*/, double /*share*/) const {}

  // Computes the output, and the tally if given, on the host in higher precision.
  virtual void reference(Inputs inputs, const Array& out, const Array* tally) const = 0;
  // How far a correct output can lie from the exact one.
  [[nodiscard]] virtual Tolerance tolerance(Inputs /*inputs*/) const { return {}; }
  // How many times as far it can lie in fast mode.
  [[nodiscard]] virtual double fast_error_factor() const { return 1; }
  // A part of the work with about `effort` terms, if the whole has more.
  [[nodiscard]] virtual std::optional<Sample> sample(Inputs /*inputs*/, int64_t /*effort*/) const {
    return std::nullopt;
  }

  // Whether no device can take it as one piece, whatever its memory.
  [[nodiscard]] virtual bool is_too_large() const { return false; }
  // Does the work of a blocking call in pieces, with the same bits.
  virtual void run_in_pieces(SplitCall& /*call*/) const {
    fail(COMPUTE_INTERNAL_ERROR, "this work has no pieces");
  }

 protected:
  void add_input(Argument argument, Dtype dtype, Order order = Order::c);
  // `natural` is the order suggested to the caller, and `dense` the one that kernels write.
  void add_output(const char* name, Dtype dtype, const Shape& shape, Order natural, Order dense);
  // Blames the inputs if they are `extreme` enough to overflow, and otherwise the device.
  [[noreturn]] void reject_non_finite(const Array& out, int64_t position, bool extreme) const;
  [[noreturn]] void reject_digits(const DigitCount& digits, const Array& out,
                                  std::string_view advice) const;
  static const char* cancellation_advice(Dtype dtype);
};

// The job's inputs, taken from the host data it was given.
std::vector<Array> host_inputs(const Job& job);

}  // namespace libcompute::core
