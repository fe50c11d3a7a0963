// The commands on text and raw files, and what they leave behind when they cannot finish.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "formats/base/output_file.hpp"
#include "support/command.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {}  // namespace

TEST_CASE_FIXTURE(Folder, "every command reads text, in any locale") {
  write("grid.csv", "1,5;2;3\n4;5;6\n");
  write("row.txt", "2 4 8\n");
  write("column.txt", "Le\n1\n2\n2\n");
  write("one.txt", "1\n");
  succeed("stencil grid.csv -o out.csv" + on_host, "LC_ALL=de_DE.UTF-8");
  CHECK(read("out.csv") == "2.0,1.5,2.0\n1.5,1.5,2.0\n");
  succeed("stencil /dev/stdin -o out.csv" + on_host, "cat row.txt |");
  CHECK(read("out.csv") == "4,2,4\n");
  succeed("scale grid.csv --by row.txt --over column.txt -o out.csv" + on_host);
  CHECK(read("out.csv") == "3.0,4.0,12.0\n8.0,10.0,24.0\n");
  succeed("convolve row.txt one.txt -o out.npy" + on_host);
  CHECK(relative_l2(load("out.npy"), array_of<double>({1, 3}, {2, 4, 8})) < 1e-15);

  write("source.txt", "2 4 7\n");
  succeed("field --targets row.txt --sources source.txt --weights one.txt --k 1 -o out.npy" +
          on_host);
  const std::complex<double> i(0, 1);
  CHECK(relative_l2(load("out.npy"), array_of<std::complex<double>>({1}, {std::exp(i) / i})) <
        1e-15);
}

TEST_CASE_FIXTURE(Folder, "a row is not convolved with a column by mistake") {
  write("row.txt", "2 4 8\n");
  write("column.txt", "1\n1\n");
  check_fails(2, "save both as rows", "convolve row.txt column.txt -o out.csv" + on_host);
  write("taps.txt", "1 1\n");
  succeed("convolve row.txt taps.txt -o out.csv" + on_host);
  CHECK(read("out.csv") == "2.0,6.0,12.0\n");
}

TEST_CASE_FIXTURE(Folder, "raw binary is read in either order, and must have the stated size") {
  write("a:b.img", {1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 1});
  succeed("scale 'a:b.img:int16[2,3]' --by 1 -o out.csv" + on_host);
  CHECK(read("out.csv") == "1.0,2.0,3.0\n4.0,5.0,262.0\n");
  succeed("scale 'a:b.img:int16[2, 3]F' --by 1 -o out.csv" + on_host);
  CHECK(read("out.csv") == "1.0,3.0,5.0\n2.0,4.0,262.0\n");
  const auto refused = [&](const std::string& words, const std::string& ending) {
    check_fails(2, words, "stencil 'a:b.img" + ending + "' -o new.npy" + on_host);
  };
  refused("give the type and shape", "");
  refused("needs 4000000000000 bytes", ":float32[1000000,1000000]");
  refused("longer than its type and shape say", ":int16[2,2]");
  refused("one of float32, float64", ":float[3,1]");
  refused("whole numbers", ":int16[2x3]");
  refused("more than 8 dimensions", ":int16[1,1,1,1,1,1,1,2,3]");
  refused("]F for Fortran order", ":int16[2,3]C");
}

TEST_CASE_FIXTURE(Folder, "a file that really is too large is refused at once") {
  write("sparse.img", "");
  fs::resize_file(path("sparse.img"), int64_t{1} << 40);
  check_fails(2, "the limit is 17179869184 elements",
              "stencil 'sparse.img:uint8[1048576,1048576]' -o out.npy" + on_host);
}

TEST_CASE_FIXTURE(Folder, "an unsuitable output is refused before the device is opened") {
  save("cube.npy", random_array(COMPUTE_FLOAT32, {2, 2, 3}, 0, 1, 1));
  const std::string scale = "scale cube.npy --by 2 --device amd:7 -o ";
  check_fails(2, "a table has two dimensions at most", scale + "out.csv");
  check_fails(2, "a raster has rows and columns", scale + "out.asc");
  check_fails(2, "written as .npy, .csv, .tif or .asc", scale + "out.xlsx");
  check_fails(2, "plots are written as .png", scale + "out.npy --plot out.jpg");
  check_fails(2, "cannot write nowhere/out.png", scale + "out.npy --plot nowhere/out.png");
  write("point.csv", "1,2,3\n");
  write("weight.csv", "1\n");
  check_fails(2, "the result is complex",
              "field --targets cube.npy --sources point.csv --weights weight.csv --k 1 -o out.asc");
}

TEST_CASE_FIXTURE(Folder, "a result does not appear if its plot cannot be written") {
  write("grid.csv", "1,2,3\n");
  check_fails(2, "cannot write out.png", "stencil grid.csv -o out.csv --plot out.png" + on_host,
              "ulimit -f 1;");
}

TEST_CASE_FIXTURE(Folder, "Ctrl-C between the files of a group leaves the folder as it was") {
  write("a", "old");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, SIG_DFL);
    try {
      computectl::OutputGroup group;
      group.add(computectl::OutputFile(path("a")), "new");
      raise(SIGINT);
      group.add(computectl::OutputFile(path("b")), "new");
      group.commit();
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGINT));
  CHECK(read("a") == "old");
  CHECK(std::distance(fs::directory_iterator(path("")), {}) == 1);
}
