// What the compiler recorded of a kernel's types, variables and lines, as binutils read it out.
#pragma once

#include <map>

#include "check/launch/launch.hpp"

namespace computectl::check {

class DebugInfo {
 public:
  // An entry's offset, or 0 for void.
  using TypeId = int64_t;

  struct Named {
    std::string name;
    TypeId type = 0;
    int64_t offset = 0;  // Of a variable in the library, or a member in its struct.
    bool in_function = false;
  };

  explicit DebugInfo(const std::string& library);

  // Of the function whose code starts at `offset`.
  [[nodiscard]] std::vector<Named> parameters(int64_t offset) const;
  // Those that have one place for the whole run.
  [[nodiscard]] std::vector<Named> variables() const;
  // The innermost members of a struct, by names such as "box.corner". None for another type.
  [[nodiscard]] std::vector<Named> members(TypeId type) const;

  [[nodiscard]] std::string name_of(TypeId type) const;
  // 0 if there is none such.
  [[nodiscard]] TypeId type_named(const std::string& name) const;
  // Unless `padded`, a vector of three has no room for a fourth lane.
  [[nodiscard]] int64_t bytes_of(TypeId type, bool padded = true) const;
  // Of a number, or of a vector's lanes. 0 for a struct, a pointer or void.
  [[nodiscard]] compute_dtype dtype_of(TypeId type) const;
  [[nodiscard]] bool is_const(TypeId type) const;
  [[nodiscard]] std::optional<TypeId> pointee(TypeId type) const;
  // What is left of a type without its array bounds.
  [[nodiscard]] TypeId element_of(TypeId type) const;

 private:
  struct Entry {
    std::string tag;
    std::map<std::string, std::string> attributes;
    std::vector<TypeId> children;
    TypeId parent = 0;
  };

  [[nodiscard]] const Entry& at(TypeId id) const;
  // From its declaration, if the entry is a definition that lacks it.
  [[nodiscard]] std::string text(TypeId id, const std::string& attribute) const;
  [[nodiscard]] int64_t number(TypeId id, const std::string& attribute) const;
  // Without typedefs and qualifiers.
  [[nodiscard]] TypeId plain(TypeId type) const;

  std::map<TypeId, Entry> entries_{{0, {}}};
};

// The innermost line outside `own_folder` and the system's, for the call that returns to `offset`.
std::pair<std::string, int64_t> line_at(const std::string& library, int64_t offset,
                                        const std::string& own_folder);

}  // namespace computectl::check
