// The command `evaluate`. The Python suite tests its arithmetic.
#include "support/command.hpp"

using namespace tests;

TEST_CASE("an expression of files and numbers has the same bits in pieces") {
  const Folder folder;
  folder.save("a.npy", random_array(COMPUTE_FLOAT32, {300, 200}, -1, 1, 1));
  folder.save("b.npy", random_array(COMPUTE_FLOAT32, {200}, 1, 2, 2));
  for (const std::string text : {"a * k / b", "sum(a * k / b)", "max(abs(a * k) / b)"}) {
    CAPTURE(text);
    const std::string command = "evaluate '" + text + "' a=a.npy b=b.npy k=1-2i --verify -o ";
    const Outcome whole = folder.succeed(command + "whole.npy", "timeout 300");
    const Outcome split = folder.succeed(command + "split.npy --memory-limit 100KB", "timeout 300");
    CHECK(same_bits(folder.load("whole.npy"), folder.load("split.npy")));
    CHECK(contains(split.out, " pieces"));
    for (const Outcome& outcome : {whole, split})
      CHECK(contains(outcome.out, "Value: ") == (text[0] != 'a'));
  }
}

TEST_CASE("a raster's missing cells stay missing") {
  const Folder folder;
  folder.write("a.asc",
               "ncols 3\nnrows 1\nxllcorner 5\nyllcorner 7\ncellsize 2\nNODATA_value -9\n1 -9 3\n");
  folder.succeed("evaluate 'a + 1' a=a.asc -o b.asc");
  CHECK(contains(folder.read("b.asc"), "xllcorner 5"));
  CHECK(contains(folder.succeed("evaluate 'sum(where(b == b, b, 10))' b=b.asc -o s.npy").out,
                 "Value: 16\n"));
}

TEST_CASE("mistakes in an expression or its names write nothing") {
  const Folder folder;
  folder.write("a.csv", "1,2,3\n");
  for (const auto& [arguments, words] : std::vector<std::pair<std::string, std::string>>{
           {"'a +' a=a.csv", "column 4"},
           {"a + 1 a=a.csv", "the expression one word in quotes"},
           {"a a=a.csv a=2", "a is given twice"},
           {"out out=a.csv", "cannot be a name"},
           {"a a=absent.npy", "absent.npy"}}) {
    folder.check_fails(2, words, "evaluate " + arguments + " -o out.npy");
  }
}
