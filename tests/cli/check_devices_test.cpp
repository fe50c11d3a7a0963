// `computectl check` with a second device, which the mock plugin supplies. It is no CPU, and so is
// treated as a GPU would be.
#include "support/check.hpp"

using namespace tests;

namespace {

struct TwoDevices : Folder {
  // MOCK is defined only on the device that rounds otherwise.
  TwoDevices() {
    write("devices.cl", R"(
#ifndef MOCK
#define MOCK 0
#endif
#define SIN(x) (sin(x) * (1 + MOCK * 0x1p-22f))
#define KERNEL(name) __kernel void name(__global float* out, __global const float* in)
#define I get_global_id(0)
KERNEL(sine) { out[I] = SIN(in[I]); }
KERNEL(noise) { out[I] = fmod(43758.5453f * SIN(in[I]), 1.0f); }
KERNEL(other) { out[I] = in[I] + (I >= 48 ? MOCK : 0); }
)");
  }

  nlohmann::json report(const std::string& command, int status) const {
    const Outcome outcome = run(command + " --no-oclgrind --json", with_fault("other-rounding"));
    REQUIRE_MESSAGE(outcome.status == status, outcome.out << outcome.err);
    return nlohmann::json::parse(outcome.out);
  }

  nlohmann::json report_on(const std::string& kernel, int status) const {
    return report(
        "check devices.cl --device cpu:0 --global 64 --local 64 --arg 'out:float32[64]' "
        "--arg 'in:random:float32[64]' --kernel " +
            kernel,
        status);
  }
};

}  // namespace

TEST_CASE_FIXTURE(TwoDevices, "another device's rounding is a note, even when it is magnified") {
  CHECK(contains(report_on("sine", 0)["notes"].dump(), "on faulty:0. That is rounding: built-in"));
  CHECK(contains(report_on("noise", 0)["notes"].dump(), "the last digits of the inputs moves it"));

  // Whether the CPU device fuses products depends on the processor.
  const auto chaos =
      report(check_fixture +
                 "correct.cl --kernel mandelbrot --global 16,16 --local 8,8 --device "
                 "cpu:0 --arg 'out:int32[16,16]' --arg float32:0.007",
             0);
  CHECK((contains(chaos["notes"].dump(), "agree with contraction off") ||
         contains(chaos["tried"].dump(), "on faulty:0: the same bits")));
}

TEST_CASE_FIXTURE(TwoDevices, "any other difference between devices is a finding") {
  const auto findings = report_on("other", 1)["findings"];
  REQUIRE(kinds_in(findings) == "device-dependent");
  CHECK(contains(findings[0]["where"], "differ on faulty:0: the tail, [48:64]"));
}

TEST_CASE_FIXTURE(TwoDevices, "an endless loop gets no further than the CPU") {
  const std::string launch =
      " --kernel suffix_sums --global 64 --arg 'out:float32[64]' --arg 'in:random:float32[64]' "
      "--device faulty:0";
  const auto hung = report(check_fixture + "buggy.cl --deadline 1s" + launch, 1);
  REQUIRE(kinds_in(hung["findings"]) == "hang");
  CHECK(hung["findings"][0]["device"] == "cpu:0");
  CHECK(contains(hung["not_tried"].dump(), "Any run on faulty:0"));

  const std::string mended = check_fixture + "mended.cl" + launch;
  CHECK(report(mended, 0)["tried"][0] == "Each run on cpu:0 first");
  CHECK(report(mended + " --no-rehearsal", 0)["not_tried"][0] ==
        "A rehearsal on a CPU device: --no-rehearsal");
}

TEST_CASE_FIXTURE(TwoDevices, "the rehearsal's compiler speaks for one that gives no warning") {
  write("quiet.cl", R"(#ifdef MOCK
#pragma clang diagnostic ignored "-Wuninitialized"
#endif
__kernel void k(__global int* out) { int sum; *out = sum; }
)");
  const auto findings =
      report("check quiet.cl --kernel k --global 1 --arg 'inout:zeros:int32[1]' --device faulty:0",
             1)["findings"];
  REQUIRE(kinds_in(findings) == "uninitialised-read");
  CHECK(contains(findings.dump(), "`sum` is not set"));
}
