// The OpenCL layer that captures a program's launches, and what its parts share. It runs inside
// that program, so it prints nothing, lets no exception out, and destroys nothing at exit.
#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "capture/spool.hpp"

namespace computectl::capture {

// The calls of the loader, or of the next layer.
extern const cl_icd_dispatch* next;

// Why a launch cannot be captured.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(cl_int code, const char* what) {
  if (code != CL_SUCCESS) throw Obstacle(what + (" failed with " + std::to_string(code)));
}

// `call` is a clGet...Info, and `keys` are its arguments before the size.
template <class Value, class Call, class... Keys>
Value ask(Call call, Keys... keys) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    require(call(keys..., 0, nullptr, &size), "a query");
    value.resize(size + 1);
    if (size > 0) require(call(keys..., size, value.data(), nullptr), "a query");
    value.resize(value.find('\0'));
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    require(call(keys..., sizeof value, &value, nullptr), "a query");
  }
  return value;
}

std::string digest_of(std::string_view bytes);

class Spool {
 public:
  explicit Spool(std::string folder);

  // Gives its digest.
  [[nodiscard]] std::string store(std::string_view bytes) const;
  [[nodiscard]] bool has(const std::string& digest) const;
  void tell(const nlohmann::json& event) const;
  // The place of a kernel's counter. The first to ask for it tells its name.
  [[nodiscard]] size_t slot_of(const std::string& name, const std::string& source) const;

  Choice choice;
  Counters* counters = nullptr;

 private:
  std::string folder_;
};
extern const Spool* spool;

// A program, as it was when it was built.
struct Source {
  RecordedSource listed;
  std::vector<std::string> texts;  // Of its files.
  std::string digest;
  std::string obstacle;
};
void hook_programs(cl_icd_dispatch& table);
std::shared_ptr<const Source> source_of(cl_program program);

// Follows which bytes of each buffer nothing has set.
void hook_buffers(cl_icd_dispatch& table);
// For a handle that need not be a buffer.
void take_as_set(cl_mem buffer);
// Fills in what is unset of a `memory` that begins at `start` of a buffer that is no sub-buffer.
// If the launch `writer` may write to it, that is kept for the next.
void note_unset(cl_mem buffer, int64_t start, RecordedMemory& memory, int64_t writer);

struct GivenArgument {
  bool is_set = false;
  size_t bytes = 0;
  std::vector<uint8_t> value;  // Empty if it was given as null.

  template <class Handle>
  [[nodiscard]] Handle handle() const {
    return value.size() == sizeof(void*) ? *reinterpret_cast<const Handle*>(value.data()) : nullptr;
  }
};

// Completes a launch with its arguments, and reads their memory before and after it.
class Snapshot {
 public:
  Snapshot(cl_command_queue queue, cl_kernel kernel, const std::vector<GivenArgument>& given,
           RecordedLaunch& launch);
  void take_before();
  // Gives the digests.
  std::vector<std::string> take_after();

 private:
  struct Place {
    cl_mem object;
    int64_t start;
    bool writable;
  };

  void add_memory(RecordedArgument& argument, cl_mem object);
  void join_overlaps();
  [[nodiscard]] std::string read(size_t index) const;

  cl_command_queue queue_;
  RecordedLaunch& launch_;
  std::vector<Place> places_;  // Of the launch's memories.
};

void hook_launches(cl_icd_dispatch& table);

}  // namespace computectl::capture
