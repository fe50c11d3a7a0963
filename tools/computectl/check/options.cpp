#include "check/options.hpp"

#include <CLI/CLI.hpp>

namespace computectl::check {

const char* const example =
    "saxpy.cl --kernel saxpy --global 1024 --local 256 \\\n"
    "      --arg 'out:float32[1000]' --arg in:x.npy --arg float32:0.5 --arg int32:1000\n"
    "  computectl check sum.cu --kernel 'sum<float>' --grid 8 --block 256 --shared 1024 \\\n"
    "      --arg 'out:float32[8]' --arg 'in:random:float32[2048]'\n"
    "  computectl check app.npz --launch 7\n\n"
    "One --arg for each parameter, in order:\n"
    "  out:TYPE[SHAPE]                 The kernel must write all of it. ]F is Fortran order\n"
    "  in:FILE, inout:FILE             An array that the kernel reads, or reads and writes\n"
    "  in:random:TYPE[SHAPE][:LO:HI]   Seeded values; also for inout\n"
    "  in:zeros:TYPE[SHAPE]            inout:zeros suits a sum, or a partly written output\n"
    "  local:BYTES                     OpenCL's local memory\n"
    "  same:INDEX                      The same buffer as that argument, counted from 0\n"
    "  null                            A null pointer\n"
    "  TYPE:VALUE[,VALUE...]           A scalar or a vector, as int32:1500";

void add_options(CLI::App& command, Common& common, Options& options) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    // An option that may be repeated takes one word each time, so the file may follow it.
    return command.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  add("source", options.file, "FILE",
      "OpenCL C source, CUDA C++ in a .cu file, or a program's record")
      ->required();
  add("--kernel", options.kernel, "NAME", "The kernel to run");
  add("--global", options.global, "X[,Y,Z]", "OpenCL: the work-items on each axis");
  add("--local", options.local, "X[,Y,Z]",
      "OpenCL: those of one group; default: the driver's choice");
  add("--grid", options.grid, "X[,Y,Z]", "CUDA: the blocks on each axis");
  add("--block", options.block, "X[,Y,Z]", "CUDA: the threads of one block");
  add("--shared", options.shared, "BYTES", "CUDA: the size of an extern __shared__ array");
  add("--symbol", options.symbols, "NAME=SPEC",
      "CUDA: what a __constant__ or __device__ variable holds");
  add("--arg", options.arguments, "SPEC", "The next argument; see below");
  add("-D", options.defines, "NAME[=VALUE]", "Define a macro");
  add("-I", options.folders, "FOLDER", "Look there too for #include files")
      ->check(CLI::ExistingDirectory.description(""));
  add("--build-options", options.build_options, "TEXT", "As --build-options=-cl-std=CL2.0");
  CLI::Option* launch = add("--launch", options.launch, "NUMBER",
                            "The launch of a record, in place of all the above");
  for (const char* name : {"--kernel", "--global", "--local", "--grid", "--block", "--shared",
                           "--symbol", "--arg", "-D", "-I", "--build-options"})
    launch->excludes(name);
  add("--expect", options.expectations, "INDEX=FILE", "What an argument must hold afterwards");
  add("--rtol", options.rtol, "NUMBER", "--expect accepts errors to atol + rtol |expected|");
  add("--atol", options.atol, "NUMBER", "See --rtol; default: what rounding explains");
  add("--save", options.save, "FOLDER", "Write each output there as NAME.npy");
  add("--device", common.device, "NAME", "auto, or a name such as nvidia:0");
  add("--deadline", options.deadline, "DURATION", "When a run counts as hung; default 30s");
  command.add_flag("--no-watcher", options.no_watcher,
                   "Do without the run on the CPU that watches each access");
  command.add_flag("--no-oclgrind")->group("");  // Always so.
  command.add_flag("--no-rehearsal", options.no_rehearsal,
                   "Run on a GPU without a try on the CPU first");
}

}  // namespace computectl::check
