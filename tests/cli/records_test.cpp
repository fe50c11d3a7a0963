// `record` and `compare`.
#include "formats/record/record.hpp"
#include "formats/record/zip.hpp"
#include "support/command.hpp"

using namespace tests;
using computectl::ZipReader;
using Json = nlohmann::json;

namespace {

// Some of the cases as an NVIDIA H100 computed them, in numerics revisions 1, 2 and 4.
const std::array<std::string, 2> old_fixtures{FIXTURES_FOLDER "/h100-format-1.npz",
                                              FIXTURES_FOLDER "/h100-revision-2.npz"};
const std::string fixture = FIXTURES_FOLDER "/h100-revision-4.npz";
const std::string few = " --only reproducible,convolve/same,stencil/nodata";

struct WithRecord : Folder {
  WithRecord() { succeed("record --device cpu -o cpu.npz" + few); }

  // Saves a changed copy as changed.npz.
  void change(const std::function<void(computectl::Record&)>& edit) const {
    computectl::Record record = computectl::decode_record(ZipReader(path("cpu.npz")));
    edit(record);
    write("changed.npz", computectl::encode_record(record));
  }

  [[nodiscard]] Json report(const std::string& arguments, int status,
                            const std::string& prefix = "") const {
    const Outcome outcome = run("compare --json " + arguments, prefix);
    REQUIRE_MESSAGE(outcome.status == status, outcome.out << outcome.err);
    return Json::parse(outcome.out);
  }
};

void nudge(computectl::Record& record) {
  float& value = record.cases.back().output->values<float>()[7];
  value = std::nextafter(value, 1e9F);
}

}  // namespace

TEST_CASE_FIXTURE(WithRecord, "a record of format 1 and an older revision still opens whole") {
  for (const std::string& old_fixture : old_fixtures) {
    const Json found = report("'" + old_fixture + "' cpu:0", 0);
    CHECK(contains(found["notes"][0], "numerics revision"));
    CHECK(found["cases"].size() == computectl::decode_record(ZipReader(old_fixture)).cases.size());
    for (const Json& entry : found["cases"]) {
      CHECK((entry["verdict"] == "identical" || entry["verdict"] == "within the bound"));
    }
  }
}

TEST_CASE_FIXTURE(WithRecord, "the CPU has the bits of the H100's record") {
  const Json found = report("'" + fixture + "' cpu:0", 0);
  CHECK(contains(found["a"], "H100"));
  CHECK(found["notes"].empty());
  CHECK(found["cases"].size() == computectl::decode_record(ZipReader(fixture)).cases.size());
  std::map<std::string, int> inexact;
  for (const Json& entry : found["cases"]) {
    const std::string name = entry["name"];
    if (entry["verdict"] == "identical") continue;
    CHECK(entry["verdict"] == "within the bound");
    ++inexact[name.substr(0, name.find('/'))];
  }
  CHECK(inexact["reproducible"] == 0);
  CHECK(inexact["fast"] > 0);
  CHECK(inexact["library"] > 0);
}

TEST_CASE_FIXTURE(WithRecord, "one bit is a difference in reproducible mode") {
  CHECK(report("cpu.npz cpu", 0)["cases"].size() == 2);
  const Json found = report("faulty cpu.npz", 1, with_fault("flip-bit"))["cases"][0];
  CHECK(found["verdict"] == "different");
  CHECK(found["pattern"]["kind"] == "one-element");
  CHECK(found["ulp_histogram"]["1"] == 1);
  CHECK(report("faulty cpu" + few, 1, with_fault("skip-tail"))["cases"][1]["reference"]["nearer"] ==
        "B");
}

TEST_CASE_FIXTURE(WithRecord,
                  "another numerics revision is compared within the bound, and says so") {
  change(nudge);
  CHECK(report("cpu.npz changed.npz", 1)["cases"][1]["verdict"] == "different");
  change([](computectl::Record& record) {
    nudge(record);
    ++record.numerics_revision;
  });
  const Json found = report("cpu.npz changed.npz", 0);
  CHECK(found["cases"][1]["verdict"] == "within the bound");
  CHECK(contains(found["notes"][0], "numerics revision"));
  CHECK(contains(run("compare cpu.npz changed.npz").out, "compared within the error bound"));
  change([](computectl::Record& record) {
    record.cases.back().output->values<float>()[7] += 1;
    ++record.numerics_revision;
  });
  CHECK(report("cpu.npz changed.npz", 1)["cases"][1]["verdict"] == "different");
}

TEST_CASE_FIXTURE(WithRecord, "a record that cannot be trusted is refused with the reason") {
  const std::string whole = read("cpu.npz");
  for (const size_t size : {size_t{4}, whole.size() / 2, whole.size() - 1}) {
    write("cut.npz", whole.substr(0, size));
    check_fails(2, "cut.npz is truncated", "compare cut.npz cpu.npz --html out.html");
  }
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  write("flipped.npz", flipped);
  check_fails(2, "flipped.npz is damaged", "compare flipped.npz cpu.npz");

  const auto with_manifest = [&](const std::string& text) {
    write("other.npz", computectl::zip_archive({{"manifest.json", text}}));
  };
  with_manifest(R"({"format": 3})");
  check_fails(2, "other.npz has record format 3, and this computectl reads up to format 2",
              "compare cpu.npz other.npz");
  with_manifest(R"({"format": 1e30})");
  check_fails(2, "format is not a whole number", "compare cpu.npz other.npz");
  with_manifest(R"({"format": 1})");
  check_fails(2, "other.npz has a damaged manifest", "compare cpu.npz other.npz");
  write("other.npz", computectl::zip_archive({{"x.txt", ""}}));
  check_fails(2, "not a record", "compare cpu.npz other.npz");
  check_fails(2, "no case in common", "compare cpu.npz cpu.npz --only field");
  check_fails(2, "are for array files", "compare cpu.npz cpu.npz --ulp 1");
  check_fails(3, "there is no device amd:7", "compare cpu.npz amd:7");
}

TEST_CASE_FIXTURE(WithRecord, "array files must be identical unless a tolerance is given") {
  save("a.npy", array_of<float>({2, 2}, {1, 2, 3, 4}));
  save("f.npy", array_of<float>({2, 2}, {1, 3, 2, 4}, Order::fortran));
  save("b.npy", array_of<float>({2, 2}, {1, 2, 3, std::nextafter(4.0F, 5.0F)}));
  save("line.npy", array_of<float>({4}, {1, 2, 3, 4}));
  CHECK(report("a.npy f.npy", 0)["cases"][0]["verdict"] == "identical");
  CHECK(report("a.npy b.npy", 1)["cases"][0]["worst"]["index"] == "[1, 1]");
  for (const char* tolerance : {"--ulp 1", "--rtol 1e-6", "--atol 1e-6"}) {
    CHECK(report(std::string("a.npy b.npy ") + tolerance, 0)["cases"][0]["verdict"] ==
          "within the bound");
  }
  CHECK(contains(report("a.npy line.npy", 1)["cases"][0]["remark"], "(2, 2) and (4,)"));
  check_fails(2, "a.npy is an array file and cpu.npz is not", "compare a.npy cpu.npz");
  check_fails(2, "absent.npy: No such file", "compare a.npy absent.npy");
}

TEST_CASE_FIXTURE(WithRecord,
                  "folders and .npz files are matched by name, and a missing array differs") {
  for (const std::string side : {"a/", "b/", "c/"}) {
    write(side + "log.txt", side);
    write(side + "deep/table.csv", "1,2\n3,4\n");
    save(side + "x.npy", array_of<float>({2}, {1, side == "c/" ? 2.001F : 2}));
  }
  const Json same = report("a b", 0);
  CHECK(same["cases"].size() == 2);
  CHECK(contains(same["notes"][0], "log.txt"));
  CHECK(report("a c", 1)["cases"][1]["worst"]["index"] == "[1]");
  CHECK(report("a c --rtol 1e-3", 0)["agree"] == true);
  write("b/more.csv", "1\n");
  CHECK(report("a b", 1)["cases"][1]["remark"] == "it is only in B");
  write("a/more.csv", "");
  CHECK(contains(report("a b", 1)["cases"][1]["remark"], "a/more.csv"));

  write("one.npz",
        computectl::zip_archive({{"x.npy", read("a/x.npy")}, {"y.npy", read("a/x.npy")}}));
  write("two.npz",
        computectl::zip_archive(
            {{"x.npy", read("a/x.npy")}, {"y.npy", read("c/x.npy")}, {"z.npy", read("c/x.npy")}}));
  CHECK(run("compare one.npz two.npz --html page.html")
            .out.ends_with("Result: 1 identical, 2 different\n"));
  CHECK(contains(read("page.html"), "it is only in B"));
  check_fails(2, "a is a folder or .npz file and cpu.npz is not", "compare a cpu.npz");
}

TEST_CASE_FIXTURE(WithRecord,
                  "of three or more, those that agree are grouped and the odd one is named") {
  for (const int n : {0, 1, 2, 3})
    save(fmt::format("{}.npy", n), array_of<float>({1}, {n < 2 ? 1.0F : static_cast<float>(n)}));
  const Json found = report("2.npy 0.npy 1.npy --html page.html", 1);
  CHECK(found["groups"] == Json::parse(R"([["0.npy", "1.npy"], ["2.npy"]])"));
  CHECK(found["odd_ones_out"] == Json::array({"2.npy"}));
  CHECK(contains(read("page.html"), "the odd one out: 2.npy"));
  CHECK(report("0.npy 1.npy 2.npy 3.npy", 1)["odd_ones_out"].empty());
  // 2 is near both of the others, and they are not near each other.
  for (const std::string order : {"2.npy 1.npy 3.npy", "3.npy 2.npy 1.npy", "1.npy 3.npy 2.npy"}) {
    const Json chain = report(order + " --atol 1", 1);
    CHECK(chain["groups"].size() == 2);
    CHECK(chain["odd_ones_out"].empty());
  }
  CHECK(run("compare cpu.npz faulty cpu" + few, with_fault("flip-bit"))
            .out.ends_with("Result: the odd one out: faulty\n"));
  CHECK(succeed("compare cpu.npz cpu cpu.npz").out.ends_with("Result: all 3 agree\n"));
}
