// The input and output of `computectl check`: sources, arguments, expectations and saved arrays.
#include "support/check.hpp"

using namespace tests;

namespace {

struct WithSaxpy : Folder {
  WithSaxpy() { save("x.npy", array_of<float>({4}, {1, 2, 3, 4})); }

  const std::string program = check_fixture + "mended.cl" + on_test_device();
  const std::string saxpy = program + " --kernel saxpy --global 4";
  const std::string whole =
      saxpy + " --arg 'out:float32[4]' --arg in:x.npy --arg float32:0.5 --arg int32:4";
};

}  // namespace

TEST_CASE_FIXTURE(WithSaxpy, "a build error shows the compiler's log, with the file's own lines") {
  write("bad.h", "\n\nfloat twice(float x) { return 2 * y; }\n");
  write("bad.cl",
        "#if 0\n#include \"bad.h\"\n#endif\n#include \"bad.h\"\n__kernel void k() { z; }\n");
  const Outcome outcome = run("check bad.cl --kernel k --global 1" + on_test_device());
  CHECK(outcome.status == 2);
  for (const char* words : {"does not build", "bad.h:3:", "'y'", "bad.cl:5:", "'z'"}) {
    CHECK_MESSAGE(contains(outcome.err, words), outcome.err);
  }
  check_fails(2, "no kernel named 'axpy'; it has ", program + " --kernel axpy --global 4");
  check_fails(2, "absent.cl", "check absent.cl --kernel k --global 1");
}

TEST_CASE_FIXTURE(WithSaxpy, "a wrong argument count or type names the parameter") {
  const std::string arrays = saxpy + " --arg 'out:float32[4]' --arg in:x.npy";
  check_fails(2, "4 parameters and was given 3: there is no --arg for `n`",
              arrays + " --arg float32:1");
  check_fails(2, "--arg int32:7 is one too many", whole + " --arg int32:7");
  check_fails(2, "parameter 2, `float a`: it takes float32, not int32",
              arrays + " --arg int32:1 --arg int32:4");
  check_fails(2, "`int n`: it takes int32, not int64", arrays + " --arg float32:1 --arg int64:4");
  check_fails(2, "`int n`: it takes int32, not uint32",
              arrays + " --arg float32:1 --arg uint32:3000000000");
  check_fails(2, "`float a`: it takes a value", arrays + " --arg in:x.npy --arg int32:4");
  const std::string values = " --arg float32:1 --arg int32:4";
  check_fails(2, "`__global float* out`: it takes float32, not float64",
              saxpy + " --arg 'out:float64[4]' --arg in:x.npy" + values);
  check_fails(2, "`__global float* out`: it takes an array",
              saxpy + " --arg local:16 --arg in:x.npy" + values);
  check_fails(2, "`__global const float* x`: the kernel cannot write to it",
              saxpy + " --arg 'out:float32[4]' --arg inout:x.npy" + values);
}

TEST_CASE_FIXTURE(WithSaxpy, "typedefs, structs and vectors are checked too") {
  const auto particles = [&](const char* structs, const char* vectors, const char* reals) {
    return fmt::format(
        "{}correct.cl{} --kernel particles --global 4 --arg 'out:{}' --arg 'out:{}' "
        "--arg 'in:random:{}' --arg float32:1,2,3",
        check_fixture, on_test_device(), structs, vectors, reals);
  };
  check_fails(2, "it has 20 bytes, and each Particle takes 8",
              particles("uint8[4,5]", "float32[4,4]", "float32[4]"));
  check_fails(2, "a vector of three has room for four",
              particles("uint8[4,8]", "float32[3,3]", "float32[4]"));
  check_fails(2, "* in`: it takes float32, not float64",
              particles("uint8[4,8]", "float32[4,4]", "float64[4]"));
}

TEST_CASE_FIXTURE(WithSaxpy, "bad specifications and sizes are refused") {
  check_fails(2, "must be one of in:FILE", saxpy + " --arg 1500");
  check_fails(2, "names the type 'float'", saxpy + " --arg float:1");
  check_fails(2, "is no value of the type int8", saxpy + " --arg int8:300");
  check_fails(2, "is no value of the type int32", saxpy + " --arg int32:1.5");
  check_fails(2, "needs a type and a shape", saxpy + " --arg out:float32");
  check_fails(2, "is empty", saxpy + " --arg 'out:float32[0]'");
  check_fails(2, "a range that uint8 can hold", saxpy + " --arg 'in:random:uint8[4]:0:300'");
  check_fails(2, "a number of bytes", saxpy + " --arg local:many");
  check_fails(2, "write in:random:float32[4]", saxpy + " --arg 'in:float32[4]'");
  check_fails(2, "it is no pointer", saxpy + " --arg null --arg null --arg null --arg null");
  check_fails(2, "y.npy", saxpy + " --arg in:y.npy");
  check_fails(2, "one to three positive whole numbers", program + " --kernel saxpy --global 4,0");
  check_fails(2, "the same number of axes", whole + " --local 2,2");
  check_fails(2, "no multiple of the local size 3; round it up to 6", whole + " --local 3");
  check_fails(2, "must be a duration", whole + " --deadline soon");
  check_fails(3, "there is no device",
              check_fixture + "mended.cl --kernel saxpy --global 4 --device amd:99");

  const std::string sums = program + " --kernel group_sums --arg 'out:float32[1]' --arg in:x.npy";
  check_fails(2, "a group holds at most", sums + " --arg local:16 --global 65536 --local 65536");
  check_fails(2, "bytes of local memory", sums + " --arg local:1000000000 --global 4 --local 4");
  check_fails(2, "reqd_work_group_size(64,1,1)",
              check_fixture +
                  "correct.cl --kernel group_max --global 64 --local 32 --arg "
                  "'out:int32[2]' --arg 'in:random:int32[64]'" +
                  on_test_device());
}

TEST_CASE_FIXTURE(WithSaxpy, "outputs are saved, and held to expectations") {
  save("right.npy", array_of<double>({4}, {1.5, 2, 2.5, 3 + 1e-7}));
  save("wrong.npy", array_of<float>({4}, {1.5, 2, 2.75, 3}));
  const std::string quick = whole + " --no-watcher";
  succeed(quick + " --expect 0=right.npy --save 'new folder'");
  CHECK(vector_of<float>(load("new folder/out.npy")) == std::vector<float>{1.5, 2, 2.5, 3});

  const Outcome wrong = run(quick + " --expect out=wrong.npy --json");
  CHECK(wrong.status == 1);
  const auto report = nlohmann::json::parse(wrong.out);
  CHECK(report["passed"] == false);
  REQUIRE(kinds_in(report["findings"]) == "wrong-result");
  CHECK(contains(report["findings"][0]["where"], "[2] is 2.5 and should be 2.75"));
  succeed(quick + " --expect out=wrong.npy --atol 0.3");

  save("short.npy", array_of<float>({2}, {1, 2}));
  check_fails(2, "the shape (2,), and `out` has (4,)", whole + " --expect 0=short.npy");
  check_fails(2, "parameter 1, `x`, is no output", whole + " --expect 1=right.npy");
  check_fails(2, "from 0 to 3", whole + " --expect 4=right.npy");
  check_fails(2, "cannot make the folder", whole + " --save x.npy");
}

TEST_CASE_FIXTURE(WithSaxpy, "sources may be from Windows, and include files from anywhere") {
  write("my kernels/near.h",
        "#pragma once\r\n#include <far.h>\r\nvoid put(__global int* out) {\r\n"
        "  out[get_global_id(0)] = FAR * SCALE;\r\n}");
  write("other headers/far.h", "#ifndef FAR\n#define FAR 7\n#include \"far.h\"\n#endif\n");
  write("my kernels/a b.cl",
        "\xEF\xBB\xBF// Gr\xF6\xDF"
        "e\r\n#include \"near.h\"\r\n#include \"near.h\" // Again.\r\n"
        "/*\r\n#include \"absent.h\"\r\n*/\r\n__kernel void fill(__global int* out) { put(out); "
        "}\r\n");
  const Outcome outcome = run(
      "check -I 'other headers' -D 'SCALE=(1 + 2)' 'my kernels/a b.cl' --kernel fill --global 4 "
      "--arg 'out:int32[3]' --save . --json" +
      on_test_device());
  REQUIRE_MESSAGE(outcome.status == 1, outcome.err);
  CHECK(vector_of<int32_t>(load("out.npy")) == std::vector<int32_t>{21, 21, 21});
  const auto findings = nlohmann::json::parse(outcome.out)["findings"];
  REQUIRE(kinds_in(findings) == "out-of-bounds");
  CHECK(findings[0]["lines"] == nlohmann::json::parse(R"([{"file": "my kernels/near.h", "line": 4,
    "text": "out[get_global_id(0)] = FAR * SCALE;", "what": "work-item 3 writes out[3]"}])"));
}

TEST_CASE_FIXTURE(WithSaxpy, "a pointer may be null") {
  write("optional.cl",
        "kernel void k(global int* out, global const int* in) { *out = in ? *in : 3; }");
  succeed("check optional.cl --kernel k --global 1 --arg 'out:int32[1]' --arg null --save ." +
          on_test_device());
  CHECK(vector_of<int32_t>(load("out.npy")) == std::vector{3});
}

TEST_CASE_FIXTURE(WithSaxpy, "the verdict says when no run was watched") {
  CHECK(succeed(whole + " --no-oclgrind").out.ends_with("\nNo findings.\n"));
  // PoCL needs the linker.
  std::filesystem::create_symlink("/usr/bin/ld", path("ld"));
  const Outcome bare = succeed(whole, "PATH=$PWD");
  CHECK(contains(unwrapped(bare.out), "it needs clang"));
  CHECK(contains(bare.out, "No findings. But no run was watched"));
  CHECK(nlohmann::json::parse(succeed(whole + " --no-watcher --json").out)["watched"] == "none");
}

TEST_CASE_FIXTURE(WithSaxpy,
                  "the compiler gets the file's own bytes, and its includes as they are now") {
  const std::string launch =
      " --kernel k --global 1 --arg 'out:int32[1]' --save ." + on_test_device();
  write("minus.cl", "kernel void k(global int* out) { *out = 3 \xE2\x88\x92 1; }\n");
  check_fails(2, "minus.cl:1:", "check minus.cl" + launch);
  write("wide.cl", std::string("\xFF\xFEk\0e\0", 6));
  check_fails(2, "save it as UTF-8", "check wide.cl" + launch);

  write("named.cl",
        "#define NAME \"value.h\"\n#include NAME\nkernel void k(global int* out) { *out = VALUE; "
        "}\n");
  for (const int32_t value : {1, 2}) {
    write("value.h", fmt::format("#define VALUE {}\n", value));
    succeed("check named.cl" + launch);
    CHECK(vector_of<int32_t>(load("out.npy")) == std::vector{value});
  }
}

TEST_CASE_FIXTURE(WithSaxpy, "a driver that miscompiles a correct kernel gets the blame") {
  write("relay.cl", R"(kernel void relay(global int* out, global const int* in, int turns) {
  local int baton;
  baton = 0;
  int sum = 0;
  for (int turn = 0; turn < turns; ++turn) {
    const int i = turn * get_local_size(0) + get_local_id(0), mine = out[i] = sum + in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) + 1 == get_local_size(0)) baton = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = baton;
  }
})");
  const Outcome outcome =
      run("check relay.cl --kernel relay --global 64 --local 64 --arg 'out:int32[256]' "
          "--arg 'in:random:int32[256]' --arg int32:4 --device cpu:0");
  const bool is_faulty = contains(outcome.out, "Language 3.1");
  CHECK_MESSAGE(contains(unwrapped(outcome.out), "the result on cpu:0 is the wrong one") ==
                    (outcome.status == 1),
                outcome.out);
  if (is_faulty) CHECK(outcome.status == 1);
}

TEST_CASE_FIXTURE(WithSaxpy, "the compiler's warnings keep to a line that has moved") {
  for (const int line : {1, 3}) {
    write("unset.cl", std::string(line - 1, '\n') +
                          "__kernel void k(__global int* out) { int x; *out = x; }\n");
    const Outcome outcome =
        run("check unset.cl --kernel k --global 1 --arg 'inout:zeros:int32[1]' --no-watcher "
            "--device cpu:0");
    CHECK(contains(outcome.out,
                   fmt::format("unset.cl:{}: the compiler says that `x` is not set", line)));
  }
}

TEST_CASE_FIXTURE(WithSaxpy, "--save replaces no file that the check reads") {
  save("out.npy", array_of<float>({4}, {9, 9, 9, 9}));
  check_fails(2, "would replace the input out.npy", whole + " --expect out=out.npy --save .");
  check_fails(2, "would replace the input out.npy",
              saxpy + " --arg inout:out.npy --arg in:x.npy --arg float32:1 --arg int32:4 --save .");
  CHECK(vector_of<float>(load("out.npy")) == std::vector<float>{9, 9, 9, 9});
}

TEST_CASE_FIXTURE(WithSaxpy, "atomics and large inputs do not excuse a wrong result") {
  write("tiny.cl",
        "__kernel void k(__global float* out, __global int* count, __global const float* x) {\n"
        "  atomic_inc(count);\n"
        "  out[get_global_id(0)] = -1e-12f * x[get_global_id(0)];\n"
        "}\n");
  save("right.npy", array_of<float>({4}, {1e-12F, 2e-12F, 3e-12F, 4e-12F}));
  const Outcome outcome =
      run("check tiny.cl --kernel k --global 4 --arg 'out:float32[4]' --arg 'inout:zeros:int32[1]' "
          "--arg in:x.npy --expect out=right.npy --no-watcher" +
          on_test_device());
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "wrong-result"));
}
