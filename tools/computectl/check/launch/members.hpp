// The members of a kernel's struct, which tell padding from a member that was forgotten.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

// Whether its name is one such as `pad`, `_pad2` or `unused`.
bool is_padding(std::string_view member);

// Less those that are named as padding. `code` is preprocessed, and the compiler lays it out.
std::vector<Member> members_of(const libcompute::Device& device, Launch launch, Phrase code,
                               const std::string& type);

}  // namespace computectl::check
