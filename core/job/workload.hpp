// What a workload states once about itself. The C functions, the command line, the bindings, the
// self-test and the tests of all workloads work from this.
#pragma once

#include <libcompute/request.h>

#include "job/job.hpp"
#include "job/report.hpp"

namespace libcompute::core {

class Request;

// Where an option lies in its workload's struct of compute.h, in bytes.
struct Member {
  size_t offset = 0;  // 0 for an array that the typed functions take as an argument.
  // Of the has_NAME flag of a number, or the count of a list of indices, or the depth of a window,
  // which its one side for all axes follows. 0 is none.
  size_t extra = 0;
};

struct Item : compute_item {
  Member member;

  static Item input(const char* name, int32_t type, const char* help) {
    return {{name, help, "", COMPUTE_ROLE_INPUT, type, 1}};
  }
  static Item option(const char* name, int32_t type, Member member, const char* help,
                     const char* words = "") {
    return {{name, help, words, COMPUTE_ROLE_OPTION, type}, member};
  }
  static Item output(const char* name, const char* help, Member member = {}) {
    return {{name, help, "", COMPUTE_ROLE_OUTPUT, COMPUTE_TYPE_ARRAY, member.offset == 0 ? 1 : 0},
            member};
  }
  static Item figure(const Figure& figure) {
    const int32_t type =
        figure.merge == COMPUTE_MERGE_COUNT ? COMPUTE_TYPE_INTEGER : COMPUTE_TYPE_REAL;
    return {{figure.name, figure.help, "", COMPUTE_ROLE_FIGURE, type, 1}};
  }

  [[nodiscard]] Item needed(bool is_needed) const {
    Item item = *this;
    item.required = is_needed ? 1 : 0;
    return item;
  }
  [[nodiscard]] bool is_array() const {
    return type <= COMPUTE_TYPE_MASK || type == COMPUTE_TYPE_NAMED;
  }
};

// An input or option of a seeded case.
struct Value {
  const char* name;
  const char* word = nullptr;
  Array array;

  Value(const char* key, const char* text) : name(key), word(text) {}
  Value(const char* key, Array values) : name(key), array(std::move(values)) {}
  Value(const char* key, std::complex<double> number);
  Value(const char* key, const Shape& integers);
};
using Values = std::vector<Value>;

// A workload's cases cover awkward sizes, every type and every route through its kernels. Records
// store outputs under their names, so a case that changes its inputs needs a new name.
struct Case {
  std::string name;                // "workload/case"
  std::function<Values()> values;  // The same on every host.
  // A bound on the relative L2 error of this case, in unit roundoffs, beside the job's own
  // worst-case bound. 0 is none.
  double typical_error = 0;
  bool also_in_library_mode = false;
  int32_t precision = COMPUTE_PRECISION_OF_INPUT;
  bool has_denormals = false;  // In float32.

  [[nodiscard]] Case with_denormals() const {
    Case marked = *this;
    marked.has_denormals = true;
    return marked;
  }
};

struct Workload : compute_workload {
  size_t options_size;
  // Those without a member are in the order of the typed functions' arguments.
  std::vector<Item> items;
  std::shared_ptr<Job> (*make)(const Request& request, int32_t precision);
  std::vector<Case> cases;
  // Where the device makes a further output from `out`: the request whose `out` that is. For "out"
  // itself it refuses what no output of the request would use.
  std::optional<Request> (*follow_up)(const Request& request, const std::string& output) = nullptr;
  // The option whose array a plan can exchange for another.
  const char* replaceable = nullptr;
};

}  // namespace libcompute::core
