// The CPU backend with one fault, which the environment variable FAULT names. Its device is
// faulty:0 or, with FAULT_NAME=cpu, cpu:0.
#include <dlfcn.h>
#include <libcompute/plugin.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <random>

#include "base/support.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): named by the plugin interface.
struct compute_plugin_plan {
  compute_plugin_plan* inner;
  compute_plugin_queue* queue;
  int64_t out_index;
  compute_array out;
  std::vector<uint8_t> first_result;
};

namespace {

using namespace libcompute;
using Bytes = std::vector<uint8_t>;

const compute_plugin& cpu() {
  static const compute_plugin* const table = reinterpret_cast<decltype(&compute_plugin_entry)>(
      dlsym(dlopen(CPU_PLUGIN, RTLD_NOW), "compute_plugin_entry"))();
  return *table;
}

bool has(const char* fault) { return environment("FAULT") == fault; }

// True only for the first caller among all processes that share the file FAULT_MARKER.
bool first_time() {
  FILE* marker = std::fopen(environment("FAULT_MARKER").c_str(), "wx");
  return marker != nullptr && std::fclose(marker) == 0;
}

void flush_denormals(Bytes& bytes) {
  for (size_t at = 0; at < bytes.size(); at += 4) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[at], 4);
    if ((bits & 0x7f800000) == 0) bits &= 0x80000000;
    std::memcpy(&bytes[at], &bits, 4);
  }
}

// Spoils `result`, given what the output held before the run.
void spoil(compute_plugin_plan& plan, Bytes& result, const Bytes& before) {
  static std::mt19937 chance(1);
  const int64_t size = element_bytes(plan.out.dtype);
  const int64_t count = std::ssize(result) / size;
  if (has("skip-tail")) {
    // A grid that is rounded down, but has at least one block.
    const int64_t covered = std::min(std::max<int64_t>(count / 256, 1) * 256, count) * size;
    std::copy(before.begin() + covered, before.end(), result.begin() + covered);
  }
  if (has("nan")) std::fill(result.begin(), result.end(), 0xff);
  if (has("never-run")) result = before;
  if (has("flip-bit") || (has("intermittent") && chance() % 50 == 0) ||
      (has("flip-once") && first_time())) {
    result[count / 2 * size] ^= 1;
  }
  if (has("stale") && plan.first_result.empty()) plan.first_result = result;
  if (has("stale")) result = plan.first_result;
  if (has("overrun")) result.insert(result.end(), size, 0);
  if (has("flush-denormals") && plan.out.dtype == COMPUTE_FLOAT32) flush_denormals(result);
}

compute_status plan_create(compute_plugin_queue* queue, const compute_work* work,
                           compute_plugin_plan** plan) {
  if (has("no-workloads")) return COMPUTE_UNSUPPORTED;
  if (has("library-crash") && work->mode == COMPUTE_MODE_LIBRARY) std::abort();
  compute_plugin_plan* inner = nullptr;
  // As from another version of the core, whose descriptor has one member more or less.
  struct {
    compute_scale_work known;
    int64_t added;
  } other{};
  compute_work passed = *work;
  if (has("zero-member") || has("unknown-member") || has("missing-member")) {
    other = {*static_cast<const compute_scale_work*>(work->descriptor),
             has("unknown-member") ? 1 : 0};
    other.known.size = has("missing-member") ? sizeof other.known - 8 : sizeof other;
    passed.descriptor = &other;
  }
  const compute_status status = cpu().plan_create(queue, &passed, &inner);
  const bool is_last =
      work->workload == COMPUTE_WORK_SCALE || work->workload == COMPUTE_WORK_EVALUATE;
  // A step of the fast field has no output of a known shape to spoil.
  const bool is_step = work->workload == COMPUTE_WORK_FIELD_STEP;
  const int64_t index = work->workload == COMPUTE_WORK_FIELD ? work->operand_count - 2
                        : is_last || is_step                 ? work->operand_count - 1
                                                             : 1;
  if (status == COMPUTE_OK)
    *plan = new compute_plugin_plan{inner, queue, is_step ? -1 : index, work->operands[index], {}};
  return status;
}

compute_status plan_run(compute_plugin_plan* plan, compute_plugin_memory* const* operands,
                        compute_progress progress, void* user) {
  if (has("crash") || (has("crash-once") && first_time())) {
    std::fputs("the mock driver gives up\n", stderr);
    std::abort();
  }
  while (has("hang")) pause();
  if (plan->out_index < 0) return cpu().plan_run(plan->inner, operands, progress, user);
  int64_t bytes = element_bytes(plan->out.dtype);
  for (int axis = 0; axis < plan->out.rank; ++axis) bytes *= plan->out.shape[axis];
  compute_plugin_memory* out = operands[plan->out_index];
  Bytes before(bytes);
  Bytes result(bytes);
  cpu().read(plan->queue, out, plan->out.offset, before.data(), bytes);
  const compute_status status = cpu().plan_run(plan->inner, operands, progress, user);
  if (status != COMPUTE_OK) return status;
  cpu().read(plan->queue, out, plan->out.offset, result.data(), bytes);
  spoil(*plan, result, before);
  return cpu().write(plan->queue, out, plan->out.offset, result.data(), std::ssize(result));
}

// Faults of the compiler and of memory, as changes to the probes' source.
compute_status kernel_build(compute_plugin_queue* queue, const char* source, const char* name,
                            const char* options, compute_plugin_kernel** kernel) {
  if (has("other-language")) std::abort();
  std::string text = source;
  const auto rewrite = [&](const char* fault, std::string_view from, const char* to) {
    const size_t at = text.find(from);
    if (has(fault) && at != std::string::npos) text.replace(at, from.size(), to);
  };
  rewrite("wrapped-addresses", "words[index] =", "words[index & 0x7fffff] =");
  rewrite("contraction", "out[1] = a * b + c", "out[1] = fma(a, b, c)");
  rewrite("short-loop", "transform(in, out, bounds[0])", "transform(in, out, bounds[0] / 2)");
  rewrite("lost-barrier", "barrier(CLK_LOCAL_MEM_FENCE);", "");
  rewrite("vector-sin", "OUT(0, sin(a))", "OUT(0, sin(a) + (LANES > 1 ? 0x1p-16f : 0))");
  // No fault at all, but a device that rounds otherwise. Sources can tell by the macro.
  if (has("other-rounding")) text.insert(0, "#pragma OPENCL FP_CONTRACT OFF\n#define MOCK 1\n");
  if (has("ignored-line-directives")) {
    for (size_t at = text.find("#line "); at != std::string::npos; at = text.find("#line "))
      text.replace(at, 2, "//");
    text.insert(0, "#line 1 \"<kernel>\"\n");
  }
  std::string flags = options;
  if (has("flush-denormals")) flags += " -cl-denorms-are-zero";
  if (has("cache-without-logs") && std::getenv("CUDA_CACHE_DISABLE") == nullptr) flags += " -w";
  return cpu().kernel_build(queue, text.c_str(), name, flags.c_str(), kernel);
}

compute_status describe(int64_t index, compute_device_info* info) {
  const compute_status status = cpu().describe(index, info);
  info->kind = COMPUTE_KIND_ACCELERATOR;
  set_text(info->model, "<script>alert(\"x\")</script> & '\x01\xff'");
  return status;
}

}  // namespace

const compute_plugin* compute_plugin_entry() {
  static compute_plugin table = cpu();
  table.name = environment("FAULT_NAME") == "cpu" ? "cpu" : "faulty";
  table.version += has("wrong-version") ? 1 : 0;
  table.describe = describe;
  table.plan_create = plan_create;
  table.plan_run = plan_run;
  table.plan_replace = nullptr;
  table.plan_release = [](compute_plugin_plan* plan) {
    cpu().plan_release(plan->inner);
    delete plan;
  };
  table.plan_scratch_bytes = [](compute_plugin_plan* plan) {
    return cpu().plan_scratch_bytes(plan->inner);
  };
  table.kernel_build = kernel_build;
  if (has("other-language")) table.source_language = "CUDA";
  return &table;
}
