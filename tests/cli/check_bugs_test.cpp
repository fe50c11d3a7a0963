// `computectl check` on kernels with bugs.
#include <sstream>

#include "support/check.hpp"

using namespace tests;

TEST_CASE("each bug gets its finding, and no other") { run_check_cases(true, Aid::rehearsal); }

TEST_CASE("a GPU finds each bug with no CPU device to help" * doctest::skip(!testing_a_gpu())) {
  run_check_cases(true, Aid::none);
}

TEST_CASE("the watcher adds source lines, causes, and the bugs that only it can see") {
  run_check_cases(true, Aid::watcher);
}

TEST_CASE("the manual shows its kernels, and what check prints for them") {
  const std::string docs = FIXTURES_FOLDER "/../../docs/";
  const Folder folder;
  std::filesystem::copy(docs + "examples/check", folder.path(""));
  const std::string page = folder.read(docs + "check.md");
  const std::string prompt = "$ computectl ";
  int examples = 0;
  for (size_t at = page.find(prompt); at != std::string::npos; at = page.find(prompt, at)) {
    at += prompt.size();
    size_t end = page.find('\n', at);
    while (page[end - 1] == '\\') end = page.find('\n', end + 1);
    const std::string command = page.substr(at, end - at);
    const Outcome outcome = folder.run(command + " --device cpu:0");
    CHECK(outcome.status == 1);
    CHECK(outcome.out.substr(outcome.out.find('\n')) ==
          page.substr(end, page.find("```", end) - end));

    std::string verb;
    std::string file;
    std::istringstream(command) >> verb >> file;
    CHECK(contains(page, "```c\n" + folder.read(file) + "```"));
    ++examples;
  }
  CHECK(examples == 2);
}
