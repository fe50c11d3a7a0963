#include <nlohmann/json.hpp>

#include "support/command.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

struct WithGrid : Folder {
  WithGrid() { save("grid.npy", array_of<float>({2, 3}, {1, 2, 3, 4, 5, 6})); }

  void check_result() const {
    CHECK(vector_of<float>(load("out.npy")) == std::vector<float>{2, 1, 2, 1, 1, 2});
  }
};

const std::string stencil_command = "stencil grid.npy -o out.npy --device cpu";

}  // namespace

TEST_CASE("every command's help has an example") {
  const Folder folder;
  for (const std::string name : {"devices", "doctor", "record", "compare", "selftest", "bench",
                                 "field", "stencil", "fill", "scale", "convolve"}) {
    CHECK(contains(folder.succeed("--help").out, name));
    CHECK(contains(folder.succeed(name + " --help").out, "Example:\n  computectl " + name));
  }
}

TEST_CASE_FIXTURE(WithGrid, "the report names the device and what was verified") {
  const auto report = nlohmann::json::parse(succeed(stencil_command + " --verify --json").out);
  CHECK(report["device"] == "cpu:0");
  CHECK(report["verification"]["device"] == "reference");
  CHECK(report["verification"]["elements"] == 6);
  check_result();
  CHECK(contains(succeed("stencil grid.npy -o out.npy").err, "sing "));
}

TEST_CASE_FIXTURE(WithGrid, "a typed factor takes the precision of the blocks") {
  succeed("scale grid.npy --by -3 --over 0.1 -o out.npy --device cpu");
  CHECK(load("out.npy").values<float>()[2] == -3 / 0.1F * 3);
  succeed("scale grid.npy --by 1+2j -o out.npy --device cpu");
  CHECK(load("out.npy").values<std::complex<float>>()[2] == std::complex<float>(3, 6));
}

TEST_CASE_FIXTURE(Folder, "a line takes its kernel from a row or a column of text") {
  save("line.npy", array_of<double>({3}, {1, 0, 2}));
  write("row.csv", "1,2,1\n");
  write("column.csv", "1\n2\n1\n");
  for (const std::string kernel : {"row.csv", "column.csv"}) {
    succeed("convolve line.npy " + kernel + " -o out.npy --device cpu");
    CHECK(vector_of<double>(load("out.npy")) == std::vector<double>{2, 3, 4});
  }
}

TEST_CASE_FIXTURE(Folder, "two real columns of weights are two fields, with a note") {
  write("points.csv", "0,0,0\n3,4,0\n6,8,0\n");
  write("weights.txt", "1 2\n3 4\n5 6\n");
  const Outcome outcome = succeed(
      "field --targets points.csv --sources points.csv --weights weights.txt --k 0 --form green -o "
      "out.npy --device reference");
  CHECK(contains(outcome.err, "gave two fields"));
  CHECK(load("out.npy").shape() == Shape{3, 2});
}

TEST_CASE_FIXTURE(WithGrid, "bad usage and input give status 2, the cause, and no file") {
  save("complex.npy", random_array(COMPUTE_COMPLEX64, {2, 3}, 0, 1, 1));
  save("line.npy", array_of<float>({2}, {1, 0}));
  write("cut.npy", read("grid.npy").substr(0, 135));
  write("text.npy", "1 2 3\n4 5 6\n");
  check_fails(2, "Usage", "");
  check_fails(2, "--output is required", "stencil grid.npy");
  check_fails(2, "--mode", stencil_command + " --mode quick");
  check_fails(2, "absent.npy: No such file", "stencil absent.npy -o out.npy");
  check_fails(2, "cut.npy is truncated", "stencil cut.npy -o out.npy");
  check_fails(2, "text.npy is not a .npy file", "stencil text.npy -o out.npy");
  check_fails(2, "grid (line.npy) has shape (2,)", "stencil line.npy --size 3x3 -o out.npy");
  check_fails(2, "grid (complex.npy) has type complex64", "stencil complex.npy -o out.npy");
  check_fails(2, "over[1] is 0 (line.npy)",
              "scale grid.npy --by 2 --over line.npy --batch-axis first -o out.npy");
  check_fails(2, "--k is '1,5'",
              "field --targets grid.npy --sources grid.npy --weights line.npy --k 1,5 -o out.npy");
  check_fails(2, "cannot write nowhere/out.npy", "stencil grid.npy -o nowhere/out.npy");
  save("wide.npy", array_of<int64_t>({1, 2}, {INT64_MIN + 2, 5}));
  check_fails(2, "float64 holds exactly",
              "stencil wide.npy --nodata -9223372036854775806 -o out.npy");
  check_fails(2, "--size is '3x'", stencil_command + " --size 3x");
  check_fails(2, "only one of", stencil_command + " --size 3 --neighbours 4");
  check_fails(2, "value needs edge to be constant", stencil_command + " --value 3");
  check_fails(2, "both name out.npy", "fill grid.npy -o out.npy --depth ./out.npy");
  check_fails(2, "would replace the input", "compare grid.npy line.npy --html grid.npy");
  check_fails(2, "names no check", "selftest --only nothing");
  check_fails(2, "there is no row 'nothing'", "bench --only nothing");
}

TEST_CASE_FIXTURE(WithGrid, "a missing device or driver gives status 3, the remedy, and no file") {
  check_fails(3, "there is no device amd:7", "stencil grid.npy -o out.npy --device amd:7");
  fs::create_directory(path("no-drivers"));
  const std::string no_drivers = "OCL_ICD_VENDORS=" + path("no-drivers");
  check_fails(3, "found no driver; install PoCL", stencil_command, no_drivers);
  if (Device("auto").info().kind == COMPUTE_KIND_CPU) {
    for (const char* command : {"stencil grid.npy -o out.npy", "selftest", "devices", "bench"}) {
      check_fails(3, "no OpenCL GPU or CPU device was found", command, no_drivers);
    }
  }
  succeed("stencil grid.npy -o out.npy --device reference", no_drivers);
  check_result();
}

TEST_CASE_FIXTURE(WithGrid, "auto never picks a simulator") {
  const std::string simulator = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
  if (!have_or_skip(fs::exists(simulator), "there is no oclgrind")) return;
  const std::string only_simulator = "OCL_ICD_VENDORS=" + simulator;
  const auto listing = nlohmann::json::parse(run("devices --json", only_simulator).out);
  CHECK(listing["devices"][0]["name"] == "generic:0");
  CHECK(listing["devices"][0]["kind"] == "simulator");
  CHECK(listing["auto"] != "generic:0");
  succeed("stencil grid.npy -o out.npy --device generic", only_simulator);
  check_result();
}

TEST_CASE_FIXTURE(WithGrid, "a failed write leaves the old file, and a link is followed") {
  save("grid.npy", random_array(COMPUTE_FLOAT32, {100, 100}, 0, 1, 1));
  write("out.npy", "old");
  const std::string command = "stencil grid.npy --device reference -o ";
  check_fails(2, "cannot write out.npy", command + "out.npy", "ulimit -f 8;");
  CHECK(read("out.npy") == "old");
  fs::create_symlink("out.npy", path("link.npy"));
  succeed(command + "link.npy");
  CHECK(fs::is_symlink(path("link.npy")));
  CHECK(load("out.npy").shape() == Shape{100, 100});
}

TEST_CASE_FIXTURE(WithGrid, "a damaged or unwritable kernel cache costs only time") {
  const std::string cache = "LIBCOMPUTE_CACHE_DIR=" + path("cache");
  succeed(stencil_command, cache);
  const std::vector<fs::path> entries(fs::directory_iterator(path("cache")), {});
  REQUIRE(entries.size() == 2);  // The stencil and the arithmetic probe.
  const auto written = fs::last_write_time(entries[0]);
  succeed(stencil_command, cache);
  CHECK(fs::last_write_time(entries[0]) == written);

  std::string flipped = read(entries[0]);
  flipped[flipped.size() / 2] ^= 1;
  write(entries[0], flipped);
  write(entries[1], "short");
  fs::remove(path("out.npy"));
  succeed(stencil_command, cache);
  check_result();
  CHECK(read(entries[0]) != flipped);
  CHECK(read(entries[1]) != "short");

  fs::remove(path("out.npy"));
  succeed(stencil_command, "LIBCOMPUTE_CACHE_DIR=" + path("grid.npy") + "/cache");
  check_result();
}

TEST_CASE_FIXTURE(WithGrid, "a file that is no plugin is skipped with a reason") {
  write("plugins/compute-backend-broken.so", "not a library");
  const Outcome listed = succeed("devices", "LIBCOMPUTE_PLUGIN_PATH=" + path("plugins"));
  CHECK(contains(listed.out, "cpu:0"));
  CHECK(contains(listed.err, "compute-backend-broken.so was rejected: it does not load"));
  CHECK(
      contains(succeed("devices", "LIBCOMPUTE_PLUGIN_PATH=plugins").err, "absolute folders only"));
}

TEST_CASE("bench gives a time and a share of the limit for each row that is asked for") {
  const auto rows =
      nlohmann::json::parse(Folder()
                                .succeed("bench --device cpu --size 0.0625 --json --only "
                                         "host-scale,copy,field,full:80x120:3x3")
                                .out)["rows"];
  REQUIRE(rows.size() == 4);
  for (const auto& row : rows) {
    CHECK(row["ms"] > 0);
    CHECK(row["limit"]["share"] > 0);
    CHECK(row["verification"] != "unverified");
  }
  CHECK(rows[0]["name"] == "host-scale");
  CHECK(rows[2]["limit"]["name"] == "float32 fma");
  CHECK(rows[2]["error"] < 2e-6);
  CHECK(rows[3]["shapes"].dump() == "[[20,30],[3,3]]");
  CHECK(rows[3]["scratch_bytes"] > 0);
}

TEST_CASE_FIXTURE(Folder, "bench names a bad row, and goes on after one that fails") {
  check_fails(2, "must be SHAPE:GRID:KERNEL", "bench --only same:10x10");
  check_fails(2, "has the size '10x'", "bench --only same:10x:3x3");
  check_fails(2, "method is 'slow'; it must be one of: auto, fft, direct",
              "bench --only same:9:3:slow");
  check_fails(2, "--size is 0", "bench --size 0");

  const std::string bench = "bench --size 0.001 --json --device faulty --only scale,copy";
  const Outcome spoilt = run(bench, with_fault("flip-bit"));
  CHECK(spoilt.status == 1);
  const auto report = nlohmann::json::parse(spoilt.out);
  CHECK(report["failures"][0]["name"] == "scale");
  CHECK(report["rows"][0]["name"] == "copy");

  const Outcome unverified = succeed(bench + " --no-verify", with_fault("flip-bit"));
  CHECK(nlohmann::json::parse(unverified.out)["rows"][0]["verification"] == "unverified");
}
