// The members of a kernel's struct, which tell padding from a member that was forgotten.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

// Less those that are named as padding. Empty if macros or an alias hide the definition.
std::vector<Member> members_of(const libcompute::Device& device, Launch launch,
                               const std::string& type);

// Whether a copy of a whole struct can hold unset bytes although every member was set.
bool may_have_padding(const Argument& argument);

}  // namespace computectl::check
