// The self-test on a sound device, and its verdicts.
#include <nlohmann/json.hpp>

#include "support/command.hpp"

using namespace tests;
using Json = nlohmann::json;

TEST_CASE("twenty clean runs raise no alarm") {
  // The libraries only ever warn, and take most of the time.
  const std::string command =
      "selftest --device faulty --json --only "
      "driver,memory,arithmetic,compiler,local-memory,workloads,scenarios,repeatability";
  for (int run = 0; run < 20; ++run) {
    const Json device =
        Json::parse(Folder().succeed(command, with_fault("none")).out)["devices"][0];
    CHECK(device["passed"] == true);
    for (const Json& check : device["checks"]) {
      const bool known_fault = (contains(check["name"], "arithmetic/vector/") ||
                                check["name"] == "compiler/local-scalar") &&
                               check["outcome"] == "warning";
      if (!known_fault) CHECK_MESSAGE(check["outcome"] == "pass", check.dump());
    }
  }
}

TEST_CASE("the faults of PoCL 3.1 are found") {
  const Outcome outcome =
      Folder().succeed("selftest --device cpu --only arithmetic/vector/sin,arithmetic/float32/sin");
  const std::string driver = Device("cpu").info().driver;
  if (!have_or_skip(driver.starts_with("3.1"), "the CPU device is not PoCL 3.1")) return;
  CHECK(contains(outcome.out, "WARNING arithmetic/vector/sin: wrong-values, permanent"));
  CHECK(contains(outcome.out, "1 warned, 1 passed"));
  CHECK(contains(outcome.out, "PASSED, with 1 warning"));
  CHECK(contains(Folder().succeed("selftest --device cpu --only compiler").out,
                 "WARNING compiler/local-scalar"));
}

TEST_CASE("nothing run is never a pass") {
  const Folder folder;
  const Outcome outcome = folder.run("selftest --device faulty --only scale-tail --junit r.xml",
                                     with_fault("no-workloads"));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "no check could run"));
  CHECK(contains(folder.read("r.xml"), "<failure"));
}

TEST_CASE("a warning for a crash is no pass either") {
  CHECK(Folder()
            .run("selftest --device faulty --only libraries/scale/scalar",
                 with_fault("library-crash"))
            .status == 1);
}

TEST_CASE("a missing device in a list leaves the others their report") {
  const Outcome outcome = Folder().run("selftest --json --device amd:7,cpu --only driver");
  CHECK(outcome.status == 3);
  const Json devices = Json::parse(outcome.out)["devices"];
  CHECK(devices[0]["checks"][0]["diagnosis"] == "no-device");
  CHECK(devices[1]["passed"] == true);
}

TEST_CASE("a soak repeats the checks and keeps a passing fault") {
  const Folder folder;
  const Outcome outcome = folder.run(
      "selftest --device faulty --only scale/4x4x1025 --soak 3s --json", with_fault("flip-once"));
  CHECK(outcome.status == 1);
  const Json check = Json::parse(outcome.out)["devices"][0]["checks"][0];
  CHECK(check["runs"] > 1);
  CHECK(check["faults"] == 1);
  CHECK(check["persistence"] == "intermittent");
  folder.check_fails(2, "--soak is 'soon'", "selftest --soak soon");
}

TEST_CASE("applications run the checks in their own process") {
  std::vector<std::string> events;
  SelftestOptions options{.only = "memory,runtime-loop-bound", .first = 1};
  options.on_start = [&](const Check& check) {
    events.push_back(fmt::format("{}/{}", check.index, check.count));
  };
  options.on_check = [&](const Check& check) { events.emplace_back(check.name); };
  CHECK(selftest(Device("cpu"), options));
  CHECK(events == std::vector<std::string>{"1/3", "memory/addresses", "2/3", "runtime-loop-bound"});
  CHECK_FALSE(selftest(Device("reference"), {.only = "compiler"}));
}
