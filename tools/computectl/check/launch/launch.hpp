// The launch under examination: a kernel, its sizes and its arguments.
#pragma once

#include "check/source/traits.hpp"
#include "common/report.hpp"
#include "formats/base/cells.hpp"
#include "process/shared_file.hpp"

namespace computectl::check {

enum class Role { in, inout, out, local, value };

// Of a struct.
struct Member {
  std::string name;
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct Argument {
  Role role = Role::value;
  // An output's elements are not set, and local memory is so many bytes that are not.
  Array array{COMPUTE_UINT8, {0}};
  std::string spec;  // As the user wrote it.
  bool random = false;

  // From the kernel's signature.
  std::string name;
  int64_t item_bytes = 1;  // Of the type that the parameter points to.
  bool record = false;     // That type is a struct, so the array's own type says little.
  Shape padding;           // The offsets in an item that hold nothing. They are read back as 0.
  std::vector<Member> members;  // Of an output's struct, where they are known.

  // What the order of atomic additions can change an element by, once it is seen to matter.
  double sum_error = 0;

  [[nodiscard]] bool is_buffer() const { return role != Role::local && role != Role::value; }
  [[nodiscard]] bool is_output() const { return role == Role::out || role == Role::inout; }
  [[nodiscard]] bool has_values() const { return role != Role::out && role != Role::local; }
};

// What each argument holds after a run. Only the buffers' entries mean anything.
using Contents = std::vector<Array>;

struct Launch {
  std::string source;
  std::string kernel;
  std::string options;  // For the compiler.
  Shape global;
  Shape local;  // Empty leaves it to the driver.
  std::vector<Argument> arguments;
  Traits traits;

  [[nodiscard]] int64_t items() const;
  // The indices of the arguments that are buffers.
  [[nodiscard]] std::vector<size_t> buffers() const;
  // Whether it has rough built-ins, or lets the compiler reorder floating-point arithmetic.
  [[nodiscard]] bool is_rough() const;
};

int64_t product_of(const Shape& shape);
// "256", or "16,16" as --local takes it.
std::string sizes_text(const Shape& sizes);
Array zeros_like(const Array& array);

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
