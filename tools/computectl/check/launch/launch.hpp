// The launch under examination: a kernel, its sizes and its arguments.
#pragma once

#include <functional>

#include "check/source/source.hpp"
#include "check/source/traits.hpp"
#include "common/report.hpp"
#include "formats/base/cells.hpp"
#include "formats/record/launches.hpp"
#include "process/shared_file.hpp"

namespace computectl::check {

enum class Role { in, inout, out, local, value, alias };

// Of a struct.
struct Member {
  std::string name;
  int64_t offset = 0;
  int64_t bytes = 0;
  compute_dtype floats = 0;  // Its lanes' type, if they are floats.
};

struct Argument {
  Role role = Role::value;
  // An output's elements are not set, and local memory is so many bytes that are not.
  Array array{COMPUTE_UINT8, {0}};
  std::string spec;  // As the user wrote it.
  bool random = false;
  bool is_symbol = false;  // It is the value of a CUDA variable, and no parameter.

  // From the kernel's signature.
  std::string name;
  std::string passed_as;  // The parameter's type, or for a pointer a pointer to void.
  // A struct that CUDA passes by value may take an argument for each member.
  size_t parameter = 0;
  int64_t offset = 0;
  int64_t item_bytes = 1;  // Of the type that the parameter points to.
  bool record = false;     // That type is a struct, so the array's own type says little.
  Shape padding;           // The offsets in an item that hold nothing. They are read back as 0.
  std::vector<Member> members;  // Of an output's struct, where they are known.

  // What the order of atomic additions can change an element by, once it is seen to matter.
  double sum_error = 0;

  // Arguments that share memory are one buffer, which is the `owner` of the aliases. Each points to
  // `view_bytes` of it from `view_start` on; 0 bytes are all of it.
  size_t owner = 0;
  int64_t view_start = 0, view_bytes = 0;

  // The rest is for the launches of a record, whose arrays are bytes until the signature types
  // them.
  bool is_recorded = false;
  bool is_sampler = false;
  bool is_fixed_point = false;  // Its integers are rounded reals: halves, or normalised pixels.
  ImageLayout image;
  Ranges unset;                     // What nothing had set before the launch.
  Array after{COMPUTE_UINT8, {0}};  // What it held afterwards. Workers do not get this.

  [[nodiscard]] bool is_null() const { return spec == "null"; }
  [[nodiscard]] bool is_buffer() const { return role == Role::in || is_output(); }
  [[nodiscard]] bool is_output() const { return role == Role::out || role == Role::inout; }
  [[nodiscard]] bool has_values() const { return role != Role::out && role != Role::local; }
};

// What each argument holds after a run. Only the buffers' entries mean anything.
using Contents = std::vector<Array>;

// What a worker learns by reading the source.
struct Reading {
  Traits traits;
  Compiler compiler;             // For the watcher. Its program is empty if there is none.
  std::string version;           // Changes whenever an included file does.
  std::set<std::string> shared;  // The names of CUDA's shared variables.
  std::string dynamic;           // That of an `extern __shared__` array.
};

// For CUDA too, the sizes count work-items.
struct Launch : Reading {
  bool is_cuda = false;
  Source source;
  std::string scratch;  // A folder that lasts for the whole check.
  std::string kernel;
  Shape global;
  Shape local;  // Empty leaves it to the driver.
  int64_t dynamic_bytes = 0;
  std::vector<Argument> arguments;
  Shape parameter_bytes;
  std::string recorded_on;  // The device that left each buffer's `after`, if one did.

  [[nodiscard]] int64_t items() const;
  // The indices of the arguments that are buffers.
  [[nodiscard]] std::vector<size_t> buffers() const;
  // Whether it has rough built-ins or interpolates images, or lets the compiler reorder
  // floating-point arithmetic.
  [[nodiscard]] bool is_rough() const;
  // The number of groups along each axis, for a launch with `local` sizes.
  [[nodiscard]] Shape groups() const;
  // The bytes of each parameter, given the address of each argument that is memory.
  [[nodiscard]] std::vector<std::vector<std::byte>> packed(
      const std::function<uint64_t(size_t)>& address_of) const;
};

// Other inputs for a run.
enum class Change { none, nudged, reversed, negated, magnified };
struct Variation {
  Change change = Change::none;
  size_t argument = 0;  // The one that is magnified.
};

Json reading_json(const Reading& reading);
Reading reading_in(const Json& json);

int64_t product_of(const Shape& shape);
// "256", or "16,16" as --local takes it.
std::string sizes_text(const Shape& sizes);
Array zeros_like(const Array& array);
// Zeroes the bytes that hold nothing.
void clear_padding(const Argument& argument, const Array& array);

// The bulk of a launch, in files that workers inherit.
class SharedLaunch {
 public:
  explicit SharedLaunch(const Launch& launch);
  // Once the arguments have their final form. Workers that start before this get none.
  void send_arrays(const Launch& launch);
  // What `receive_launch` takes.
  [[nodiscard]] Json describe(const Launch& launch) const;

 private:
  SharedFile source_;
  SharedFile arrays_;
  bool has_arrays_ = false;
};
Launch receive_launch(const Json& description);

// A run's contents, through a shared file.
void send_contents(int descriptor, const Launch& launch, const Contents& contents);
Contents receive_contents(int descriptor, const Launch& launch);

// From the text of --arg. Reads or makes the values too. `index` seeds random ones.
Argument parse_argument(const std::string& spec, size_t index);

Shape parse_sizes(const std::string& text, const char* option);

}  // namespace computectl::check
