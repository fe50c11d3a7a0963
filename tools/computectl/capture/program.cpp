#include "capture/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>

#include "capture/spool.hpp"
#include "common/errors.hpp"
#include "process/program.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

constexpr const char* layers_variable = "OPENCL_LAYERS";

fs::path own_library(const char* name) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libcompute" / name;
}

void put_first(const char* variable, const std::string& entry) {
  const char* others = std::getenv(variable);
  setenv(variable, (others != nullptr && *others != 0 ? entry + ':' + others : entry).c_str(), 1);
}

bool takes_layers(const fs::path& loader) {
  std::ostringstream bytes;
  bytes << std::ifstream(loader, std::ios::binary).rdbuf();
  return bytes.view().find(layers_variable) != std::string_view::npos;
}

// The CUDA toolkit's loader takes no layers, and on a host that has it, it is the one that is
// found.
void mend_loader(const std::string& spool) {
  const std::string listed =
      run_program({"env", "LD_TRACE_LOADED_OBJECTS=1", "LD_PRELOAD=libOpenCL.so.1", "true"}).text;
  std::smatch found;
  if (!std::regex_search(listed, found, std::regex(R"(libOpenCL\.so\.1 => (.+) \()")) ||
      takes_layers(found.str(1)))
    return;
  for (const fs::path& other : {own_library("libOpenCL.so.1"), fs::path(OPENCL_LOADER)}) {
    if (!takes_layers(other)) continue;
    fs::create_directory(spool + "/loader");
    for (const char* name : {"/loader/libOpenCL.so.1", "/loader/libOpenCL.so"})
      fs::create_symlink(other, spool + name);
    put_first("LD_LIBRARY_PATH", spool + "/loader");
    return fmt::print(
        stderr, "computectl: {} cannot record, so the program gets {}, which lists GPUs first\n",
        found.str(1), other.string());
  }
}

// A signal that would end this process is the program's to act on.
int run_to_end(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  sigset_t awaited;
  sigset_t usual;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    sigaddset(&awaited, number);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &usual);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &usual);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = -1;
  const int error =
      posix_spawnp(&child, pointers[0], nullptr, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) reject("cannot run {}: {}", words[0], std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    // A terminal's signals reach the program by themselves.
    if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
        signal.si_code != SI_KERNEL)
      kill(child, signal.si_signo);
  }
  return status;
}

}  // namespace

int run_under_layer(const std::vector<std::string>& words, const std::string& spool) {
  const fs::path layer = own_library("computectl-capture.so");
  if (!fs::exists(layer))
    reject("this install lacks {}, which recording a program needs", layer.string());
  mend_loader(spool);
  // The first layer is the nearest to the driver.
  put_first(layers_variable, layer);
  setenv(capture::spool_variable, spool.c_str(), 1);
  // A program that comes from one of these caches has no source.
  setenv("PYOPENCL_NO_CACHE", "1", 1);
  setenv("LIBCOMPUTE_CACHE_DIR", "off", 1);
  return run_to_end(words);
}

}  // namespace computectl
