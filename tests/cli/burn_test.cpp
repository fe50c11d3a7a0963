// `computectl selftest --burn`, the cards' counters, and the reports for clusters.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "support/command.hpp"

using namespace tests;

namespace {

struct Burning : Folder {
  [[nodiscard]] nlohmann::json report(const std::string& options, const std::string& prefix,
                                      int status) const {
    const Outcome outcome = run("selftest --only driver --json " + options, prefix);
    REQUIRE_MESSAGE(outcome.status == status, outcome.out << outcome.err);
    return nlohmann::json::parse(outcome.out)["devices"][0];
  }

  // Each fault needs a cache of its own, since programs are kept by their unspoilt source.
  const std::string faulty = "LD_PRELOAD=" MOCKS_FOLDER "/libmock_faulty_unit.so ";
  const std::string as_card =
      "OCL_ICD_VENDORS=libpocl.so.2 MOCK_BUS=0x3b LD_PRELOAD=" MOCKS_FOLDER "/libmock_device.so ";
  const std::string as_nvidia = as_card + "MOCK_VENDOR_ID=0x10de LD_LIBRARY_PATH=" MOCKS_FOLDER " ";
};

}  // namespace

TEST_CASE_FIXTURE(Burning, "a sound device passes, and a faulty unit or word is named") {
  const auto sound = report("--device cpu --burn 1s", "", 0)["burn"];
  CHECK(sound["fault_count"] == 0);
  CHECK(sound["operations"] > 0);

  const int64_t byte = sound["memory_bytes"].get<int64_t>() - 32;
  const auto word =
      report("--device cpu --burn 1s",
             faulty + fmt::format("LIBCOMPUTE_CACHE_DIR=word FAULTY_BYTE={}", byte), 1);
  CHECK(word["layer_at_fault"] == "burn");
  CHECK(contains(
      word["checks"].dump(),
      fmt::format("The word at byte {} of the {} tested had bit 5 wrong", byte, byte + 32)));

  if (!have_or_skip(!sound["units"].empty(), "this processor does not name its cores")) return;
  // The faults come at random, one in a few seconds. A thread may change cores before it reports.
  const int64_t unit = sound["units"].back();
  const std::string named = fmt::format("float32 work on compute unit {} had bit 17 wrong", unit);
  Outcome outcome;
  for (int tries = 0; tries < 40 && !contains(outcome.out, named); ++tries)
    outcome = run("selftest --device cpu --only driver --burn 3s",
                  faulty + fmt::format("LIBCOMPUTE_CACHE_DIR=unit FAULTY_UNIT={}", unit));
  CHECK_MESSAGE(contains(outcome.out, named), outcome.out);
  CHECK(outcome.status == 1);
}

TEST_CASE_FIXTURE(Burning, "NVML's counters are reported, and a new uncorrected error fails") {
  const Outcome sound =
      succeed("selftest --only driver --burn 2s --prometheus m.prom --html p.html", as_nvidia);
  CHECK(contains(sound.out, "PCI 0000:3b:00.0"));
  CHECK(contains(sound.out, "a median of 630 W (90% of the limit), up to 71 C"));
  CHECK(contains(read("m.prom"), "pci_address=\"0000:3b:00.0\"} 1\n"));
  CHECK(contains(read("m.prom"), "# TYPE computectl_burn_power_watts gauge\n"));
  CHECK(contains(read("p.html"), "<polyline"));

  const auto hot = report("--burn 0.3s", as_nvidia + "MOCK_NVML=hot", 0);
  CHECK(hot["burn"]["memory_bytes"] == 9 << 20);
  CHECK(hot["checks"].back()["diagnosis"] == "throttled");
  const std::string both =
      report("--burn 0.3s --prometheus m.prom", as_nvidia + "MOCK_NVML=ecc,hot", 1)["checks"]
          .back()["detail"];
  CHECK(contains(both, "2 new errors that ECC could not correct. Heat or"));
  // The card had counted three of each kind before.
  CHECK(std::regex_search(read("m.prom"), std::regex("_corrected_errors.*\\} 0\n")));
  CHECK(std::regex_search(read("m.prom"), std::regex("_uncorrected_errors.*\\} 2\n")));
  CHECK(report("--burn 0.3s", as_nvidia + "MOCK_NVML=lost", 0)["checks"].back()["diagnosis"] ==
        "counters-lost");
}

TEST_CASE_FIXTURE(Burning, "amdgpu's counters are read from its files") {
  for (const auto& [name, text] :
       std::map<std::string, std::string>{{"hwmon/hwmon3/power1_average", "250000000"},
                                          {"hwmon/hwmon3/temp1_input", "64000"},
                                          {"hwmon/hwmon3/freq1_input", "2100000000"},
                                          {"current_link_width", "8"},
                                          {"max_link_width", "16"},
                                          {"mem_info_vram_total", "30000000"},
                                          {"mem_info_vram_used", "10000000"},
                                          {"ras/umc_err_count", "ue: 1\nce: 7"},
                                          {"ras/gfx_err_count", "ue: 0\nce: 2"}})
    write("sys/bus/pci/devices/0000:3b:00.0/" + name, text + '\n');
  const auto device = report("--burn 0.3s --root .", as_card, 0);
  const auto counters = device["burn"]["samples"][0]["counters"];
  CHECK(counters["power_watts"] == 250);
  CHECK(counters["temperature_celsius"] == 64);
  CHECK(counters["clock_mhz"] == 2100);
  CHECK(counters["corrected_errors"] == 9);
  CHECK(device["burn"]["memory_bytes"] == 18000000);
  CHECK(device["checks"].back()["diagnosis"] == "narrow-link");
}

TEST_CASE_FIXTURE(Burning, "an interrupted burn reports what it has") {
  succeed("selftest --device cpu --only driver --burn 0.1s");
  const auto device = report("--device cpu --burn 1h", "timeout --preserve-status -s INT 8", 0);
  CHECK(device["burn"]["interrupted"] == true);
  CHECK(device["burn"]["operations"] > 0);

  const Outcome two = run("selftest --device cpu:0,reference --only driver --burn 1h --junit r.xml",
                          "timeout --preserve-status -s TERM 8");
  CHECK(two.status == 1);
  CHECK(contains(two.out, "cpu:0 PASSED, as far as it got."));
  CHECK(contains(two.out, "reference NOT TESTED"));
  CHECK(contains(read("r.xml"), "<skipped message=\"it was interrupted after"));
}

TEST_CASE_FIXTURE(Burning, "a backend's name tests each of its devices, once") {
  const std::string two = "OCL_ICD_VENDORS=libpocl.so.2 POCL_DEVICES='basic basic'";
  const Outcome outcome = succeed("selftest --device cpu:1,cpu --only driver --json", two);
  const auto devices = nlohmann::json::parse(outcome.out)["devices"];
  REQUIRE(devices.size() == 2);
  CHECK(devices[1]["name"] == "cpu:0");
  CHECK(contains(succeed("selftest --device all --only driver", two).err, "No GPU was found"));
  CHECK(run("selftest --device nvidia --level quick", two).status == 3);
  CHECK(contains(succeed("selftest --device reference --level quick").out, "reference PASSED."));
}

TEST_CASE_FIXTURE(Burning, "the quick level has a short burn, and a missing device is no pass") {
  CHECK(contains(succeed("selftest --device cpu --level quick --prometheus m.prom").out,
                 "Burn of 0."));
  CHECK(run("selftest --device amd:9 --level quick --prometheus m.prom").status == 3);
  CHECK(contains(
      read("m.prom"),
      "computectl_selftest_passed{device=\"amd:9\",model=\"\",uuid=\"\",pci_address=\"\"} 0\n"));
}
