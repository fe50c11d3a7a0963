// `record` and `compare`.
#include "formats/record/record.hpp"
#include "formats/record/zip.hpp"
#include "support/command.hpp"

using namespace tests;
using Json = nlohmann::json;

namespace {

// Some of the cases as an NVIDIA H100 computed them, in numerics revisions 1 and 2.
const std::string old_fixture = FIXTURES_FOLDER "/h100-format-1.npz";
const std::string fixture = FIXTURES_FOLDER "/h100-revision-2.npz";
const std::string few = " --only reproducible,convolve/same,stencil/nodata";

struct WithRecord : Folder {
  WithRecord() { succeed("record --device cpu -o cpu.npz" + few); }

  // Saves a changed copy as changed.npz.
  void change(const std::function<void(computectl::Record&)>& edit) const {
    computectl::Record record = computectl::decode_record(read("cpu.npz"), "cpu.npz");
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
  const Json found = report("'" + old_fixture + "' cpu:0", 0);
  CHECK(contains(found["notes"][0], "numerics revision"));
  CHECK(found["cases"].size() ==
        computectl::decode_record(read(old_fixture), old_fixture).cases.size());
  for (const Json& entry : found["cases"]) {
    CHECK((entry["verdict"] == "identical" || entry["verdict"] == "within the bound"));
  }
}

TEST_CASE_FIXTURE(WithRecord, "the CPU has the bits of the H100's record") {
  const Json found = report("'" + fixture + "' cpu:0", 0);
  CHECK(contains(found["a"], "H100"));
  CHECK(found["notes"].empty());
  CHECK(found["cases"].size() == computectl::decode_record(read(fixture), fixture).cases.size());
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
    computectl::ZipEntries entries = computectl::unzip_archive(whole, "cpu.npz");
    entries["manifest.json"] = text;
    write("other.npz", computectl::zip_archive(entries));
  };
  with_manifest(R"({"format": 2})");
  check_fails(2, "other.npz has record format 2, and this computectl reads up to format 1",
              "compare cpu.npz other.npz");
  with_manifest(R"({"format": 1e30})");
  check_fails(2, "format is not a whole number", "compare cpu.npz other.npz");
  with_manifest(R"({"format": 1})");
  check_fails(2, "other.npz has a damaged manifest", "compare cpu.npz other.npz");
  write("other.npz", computectl::zip_archive({{"x.npy", ""}}));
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
