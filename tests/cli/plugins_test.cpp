// Plugins that differ from the core in their version or their language.
#include "support/command.hpp"

using namespace tests;

namespace {

struct WithBlocks : Folder {
  WithBlocks() { save("x.npy", array_of<float>({2, 2}, {1, 2, 3, 4})); }

  [[nodiscard]] Outcome scale_with(const std::string& fault) const {
    return run("scale x.npy --by 2 --device faulty --verify -o y.npy", with_fault(fault));
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithBlocks, "a descriptor is refused if it sets or lacks a member") {
  CHECK(scale_with("zero-member").status == 0);
  for (const char* fault : {"unknown-member", "missing-member"}) {
    const Outcome outcome = scale_with(fault);
    CHECK(outcome.status != 0);
    CHECK_MESSAGE(contains(outcome.err, "another version of libcompute"), outcome.err);
  }
}

// The mock aborts if it is given any source.
TEST_CASE_FIXTURE(WithBlocks, "a plugin for another language gets no OpenCL C") {
  CHECK(scale_with("other-language").status == 0);
  const Outcome outcome = run("selftest --json --device faulty --only arithmetic,scale-tail",
                              with_fault("other-language"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const auto report = nlohmann::json::parse(outcome.out);
  const auto& checks = report["devices"][0]["checks"];
  CHECK(checks.size() > 1);
  for (const auto& check : checks)
    CHECK(check["outcome"] == (check["name"] == "scale-tail" ? "pass" : "skipped"));
}
