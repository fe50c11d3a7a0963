#include "command_line.hpp"
#include "process/worker.hpp"

int main(int argc, char** argv) {
  using namespace computectl;
  if (argc == 3 && argv[1] == worker_flag) serve(argv[2]);
  Team alone;
  return run_command_line(argc, argv, alone);
}
