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
    const Outcome outcome = run(command + " --no-watcher --json", with_fault("other-rounding"));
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
  CHECK(findings[0]["cause"] == "");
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
  CHECK(report(mended + " --no-rehearsal", 0)["not_tried"][1] ==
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

TEST_CASE_FIXTURE(TwoDevices, "a compiler that ignores #line is given the files' own lines") {
  const std::string launch = " --kernel k --global 1 --device faulty:0 --no-rehearsal";
  const std::string ignoring = with_fault("ignored-line-directives");
  write("bad.h", "/*\n#line 70\n*/ float twice(float x) { return 2 * y; }\n");
  write("bad.cl",
        "#if 0\n#include \"bad.h\"\n#endif\n#include \"bad.h\"\n__kernel void k() { z; }\n");
  const std::string log = run("check bad.cl -D N=1" + launch, ignoring).err;
  for (const char* place : {"bad.h:3:", "bad.cl:5:"}) CHECK_MESSAGE(contains(log, place), log);
  CHECK(!contains(log, "<kernel>"));

  write("unset.cl", "\n__kernel void k(__global int* out) { int x; *out = x; }\n");
  CHECK(contains(
      run("check unset.cl --arg 'inout:zeros:int32[1]' --no-watcher" + launch, ignoring).out,
      "unset.cl:2: the compiler says that `x` is not set"));
}

TEST_CASE_FIXTURE(TwoDevices, "a driver's cache does not swallow the warnings") {
  write("unset.cl", "__kernel void k(__global int* out) { int x; *out = x; }\n");
  const Outcome outcome =
      run("check unset.cl --kernel k --global 1 --arg 'inout:zeros:int32[1]' --device faulty:0 "
          "--no-rehearsal --no-watcher",
          with_fault("cache-without-logs"));
  CHECK_MESSAGE(contains(outcome.out, "`x` is not set"), outcome.out);
}

TEST_CASE_FIXTURE(TwoDevices, "a GPU is spared the runs that a loop could make endless") {
  // None of the loops is entered. `n` is 0, and so is all of `flag`.
  const auto tried = [&](const std::string& loop) {
    write("loop.cl",
          "#define ONCE(x) do { x; } \\\n while (0)\n"
          "__kernel void k(volatile __global int* flag, int n) {\n"
          "  union { int i; float f; } old;\n"
          "  int seen = 0;\n"
          "  ONCE(barrier(CLK_GLOBAL_MEM_FENCE));\n"
          "  if (n > 0) { " +
              loop + " }\n}\n");
    const std::string list =
        report(
            "check loop.cl --kernel k --global 2 --local 2 --arg 'inout:zeros:int32[1]' "
            "--arg int32:0 --device faulty:0 --no-rehearsal",
            0)["tried"]
            .dump();
    INFO(loop << "\n" << list);
    CHECK(contains(list, "reverse order") == contains(list, "lag behind"));
    return contains(list, "reverse order");
  };
  for (const char* loop :
       {"for (int i = min(n, 2); i < n; i *= 2) atomic_inc(flag);",
        "do { old.i = *flag; } while (atomic_cmpxchg(flag, old.i, old.i + 1) != old.i);",
        "while (atomic_cmpxchg(flag, seen, seen + 1) != seen) { seen = *flag; }"}) {
    CHECK_MESSAGE(tried(loop), std::string(loop));
  }
  for (const char* loop :
       {"while (*flag < n) {}", "do { seen = atomic_cmpxchg(flag, n, n); } while (seen != n);",
        "for (int i = 0; *flag < n; ++i) {}", "for (; seen < n; seen = *flag) {}",
        "again: if (*flag < n) goto again;"}) {
    CHECK_MESSAGE(!tried(loop), std::string(loop));
  }
}
