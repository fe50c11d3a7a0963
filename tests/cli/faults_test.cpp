// Each injected fault must be caught by the whole self-test, and named for what it is.
#include <nlohmann/json.hpp>

#include "support/command.hpp"

using namespace tests;
using Json = nlohmann::json;

namespace {

Json device_report(const std::string& fault, const std::string& options, int status = 1) {
  const Outcome outcome =
      Folder().run("selftest --json --device faulty " + options, with_fault(fault));
  REQUIRE_MESSAGE(outcome.status == status, fault << ": " << outcome.err);
  return Json::parse(outcome.out)["devices"][0];
}

Json first_with(const Json& device, const char* outcome) {
  for (const Json& check : device["checks"]) {
    if (check["outcome"] == outcome) return check;
  }
  FAIL("no check has the outcome " << outcome);
  return {};
}

// The first failure, which is the one that the user is shown.
Json check_caught(const std::string& fault, const std::string& layer, const std::string& diagnosis,
                  const std::string& options = "", const std::string& persistence = "permanent") {
  const Json device = device_report(fault, options);
  Json check = first_with(device, "fail");
  INFO(fault << ": " << check.dump());
  CHECK(device["passed"] == false);
  CHECK(device["layer_at_fault"] == layer);
  CHECK(check["diagnosis"] == diagnosis);
  CHECK(check["persistence"] == persistence);
  return check;
}

}  // namespace

TEST_CASE("wrong outputs") {
  check_caught("skip-tail", "workloads", "unwritten-tail");
  const Json tail = check_caught("skip-tail", "scenarios", "unwritten-tail", "--only scale-tail");
  CHECK(contains(tail["detail"], "the tail, [:, :, 1488:1500]"));
  const Json flipped = check_caught("flip-bit", "workloads", "flipped-bit");
  CHECK(contains(flipped["detail"], "0x"));
  check_caught("stale", "repeatability", "stale-output");
  check_caught("overrun", "workloads", "out-of-bounds");
  check_caught("never-run", "workloads", "never-ran");
}

TEST_CASE("an error in one run of fifty") {
  const Json device = device_report("intermittent", "");
  for (const Json& check : device["checks"]) {
    if (check["outcome"] == "fail") CHECK(check["persistence"] == "intermittent");
  }
  check_caught("intermittent", "repeatability", "unrepeatable", "--only repeatability/passes",
               "intermittent");
}

TEST_CASE("faults below the workloads are laid to their own layer") {
  check_caught("flush-denormals", "arithmetic", "flushed-denormals");
  check_caught("flush-denormals", "workloads", "flushed-denormals", "--only scale/denormal");
  const std::string lower =
      "--only driver,memory,arithmetic/contraction,compiler/loop-bounds,local-memory";
  check_caught("wrapped-addresses", "memory", "wrong-values", "--only driver,memory");
  check_caught("contraction", "arithmetic", "contraction", lower);
  check_caught("short-loop", "compiler", "wrong-values", lower);
  CHECK(device_report("lost-barrier", lower)["layer_at_fault"] == "local-memory");
}

TEST_CASE("a crash and a hang are results") {
  const Json crash = check_caught("crash", "workloads", "crash");
  CHECK(contains(crash["detail"], "Aborted"));
  CHECK(contains(crash["detail"], "the mock driver gives up"));
  check_caught("hang", "workloads", "hang", "--only scale --deadline 3s");

  const Json once = device_report("crash-once", "--only scale");
  CHECK(first_with(once, "fail")["persistence"] == "intermittent");
  CHECK(once["checks"].back()["outcome"] == "pass");
  CHECK(once["not_run"] == 0);
}

TEST_CASE("the other devices still run") {
  const Outcome outcome =
      Folder().run("selftest --json --device all --only scale-tail", with_fault("crash"));
  CHECK(outcome.status == 1);
  const Json devices = Json::parse(outcome.out)["devices"];
  REQUIRE(devices.size() >= 2);
  CHECK(devices[0]["name"] == "faulty:0");
  for (const Json& device : devices) CHECK(device["passed"] == (device["name"] != "faulty:0"));
}

TEST_CASE("the replay command fails in the same way, alone") {
  const Json check = check_caught("flip-bit", "workloads", "flipped-bit", "--only convolve");
  const std::string replay = check["replay"];
  const Outcome again = Folder().run(replay.substr(replay.find(' ')), with_fault("flip-bit"));
  CHECK(again.status == 1);
  CHECK(contains(again.out, check["detail"]));
  CHECK(contains(again.out, "1 failed\n"));
}

TEST_CASE("known answers catch a flipped bit on a host with no CPU device") {
  const Folder folder;
  // A plugin's name is taken by the first file that offers it, so this one hides the CPU's.
  const Outcome outcome = folder.run("selftest --json --device cpu --only convolve/same",
                                     "FAULT_NAME=cpu " + with_fault("flip-bit"));
  CHECK(outcome.status == 1);
  CHECK(first_with(Json::parse(outcome.out)["devices"][0], "fail")["diagnosis"] == "other-bits");
}

TEST_CASE("a fault that our kernels do not depend on is a warning") {
  const Json sine =
      device_report("vector-sin", "--only arithmetic/vector/sin,arithmetic/float32/sin", 0);
  CHECK(first_with(sine, "warning")["name"] == "arithmetic/vector/sin");
  const Json library = device_report("library-crash", "--only libraries/scale,scale-tail", 0);
  CHECK(first_with(library, "warning")["diagnosis"] == "crash");
  CHECK(library["not_run"] == 0);
}

TEST_CASE("a NaN from ordinary inputs is laid to the device") {
  const Folder folder;
  folder.save("grid.npy", random_array(COMPUTE_FLOAT32, {20, 3}, 0, 1, 1));
  folder.save("weights.npy", random_array(COMPUTE_FLOAT32, {20}, 0, 1, 1));
  for (const std::string command :
       {"convolve grid.npy grid.npy",
        "field --targets grid.npy --sources grid.npy --weights weights.npy --k 1"}) {
    folder.check_fails(1, "the device computed wrongly", command + " --device faulty -o out.npy",
                       with_fault("nan"));
  }
}

TEST_CASE("--verify fails on one wrong bit, and writes nothing") {
  const Folder folder;
  folder.save("grid.npy", random_array(COMPUTE_FLOAT32, {20, 20}, 0, 1, 1));
  folder.check_fails(
      1, "faulty:0 disagrees with cpu:0: 1 of 400 elements differ; the worst, out[10, 0]",
      "convolve grid.npy grid.npy --device faulty --verify -o out.npy", with_fault("flip-bit"));
}
