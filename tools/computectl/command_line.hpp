#pragma once

#include "process/team.hpp"

namespace computectl {

// Parses the arguments, runs the command, and prints any error.
ExitStatus run_command_line(int argc, char** argv, Team& team);

}  // namespace computectl
