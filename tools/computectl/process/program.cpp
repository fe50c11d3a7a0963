#include "process/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/shared_file.hpp"

namespace computectl {

Printed run_program(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) pointers[at] = words[at].data();
  std::string locale = "LC_ALL=C";
  std::vector<char*> variables{locale.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LC_ALL=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  const SharedFile output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDERR_FILENO);
  pid_t child = -1;
  int status =
      posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) return {false, words[0] + " is not installed"};
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {status == 0, read_shared_text(output.descriptor())};
}

}  // namespace computectl
