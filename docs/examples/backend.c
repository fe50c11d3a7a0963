/* A backend from outside libcompute: the device loops:0 scales float32 blocks in a plain C loop.
 * docs/plugins.md walks through it. */
#include <libcompute/plugin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Errors ---- */

static _Thread_local const char* message = "";

static const char* last_error(void) { return message; }

static compute_status fail(compute_status status, const char* why) {
  message = why;
  return status;
}

static compute_status allocated(const void* memory) {
  return memory != NULL ? COMPUTE_OK : fail(COMPUTE_OUT_OF_MEMORY, "out of host memory");
}

/* ---- The device. Its work is done when a slot returns, so a queue needs no state. ---- */

static compute_status enumerate(int64_t* count) {
  *count = 1;
  return COMPUTE_OK;
}

static compute_status describe(int64_t index, compute_device_info* info) {
  strcpy(info->model, "Plain loops");
  strcpy(info->platform, "Example");
  strcpy(info->driver, "1.0");
  info->kind = COMPUTE_KIND_ACCELERATOR;
  info->compute_units = 1;
  info->memory_bytes = info->max_buffer_bytes = 1 << 30;
  return COMPUTE_OK;
}

static compute_status open_queue(int64_t index, compute_plugin_queue** queue) {
  *queue = NULL;
  return COMPUTE_OK;
}

static void close_queue(compute_plugin_queue* queue) {}

static compute_status finish(compute_plugin_queue* queue) { return COMPUTE_OK; }

/* ---- Memory ---- */

static char* at(compute_plugin_memory* memory, int64_t offset) { return (char*)memory + offset; }

static compute_status allocate(compute_plugin_queue* queue, int64_t bytes,
                               compute_plugin_memory** memory) {
  return allocated(*memory = malloc(bytes));
}

static void release(compute_plugin_memory* memory) { free(memory); }

static compute_status write_memory(compute_plugin_queue* queue, compute_plugin_memory* memory,
                                   int64_t offset, const void* data, int64_t bytes) {
  memcpy(at(memory, offset), data, bytes);
  return COMPUTE_OK;
}

static compute_status read_memory(compute_plugin_queue* queue, compute_plugin_memory* memory,
                                  int64_t offset, void* data, int64_t bytes) {
  memcpy(data, at(memory, offset), bytes);
  return COMPUTE_OK;
}

static compute_status copy(compute_plugin_queue* queue, compute_plugin_memory* from,
                           int64_t from_offset, compute_plugin_memory* to, int64_t to_offset,
                           int64_t bytes) {
  return write_memory(queue, to, to_offset, at(from, from_offset), bytes);
}

/* ---- The work ---- */

/* NOLINTNEXTLINE(readability-identifier-naming): named by plugin.h. */
struct compute_plugin_plan {
  compute_scale_work scale;
  compute_array operands[4]; /* blocks, by, perhaps over, and out */
};

static compute_status plan_create(compute_plugin_queue* queue, const compute_work* work,
                                  compute_plugin_plan** plan) {
  if (work->workload != COMPUTE_WORK_SCALE || work->mode == COMPUTE_MODE_LIBRARY ||
      work->operands[0].dtype != COMPUTE_FLOAT32) {
    return fail(COMPUTE_UNSUPPORTED, "this backend only scales float32 blocks, by its own loop");
  }
  if (!compute_is_known(work, sizeof *work) ||
      !compute_is_known(work->descriptor, sizeof(compute_scale_work))) {
    return fail(COMPUTE_UNSUPPORTED, "this backend was built for another version of libcompute");
  }
  if ((*plan = malloc(sizeof **plan)) != NULL) {
    (*plan)->scale = *(const compute_scale_work*)work->descriptor;
    memcpy((*plan)->operands, work->operands, work->operand_count * sizeof(compute_array));
  }
  return allocated(*plan);
}

/* An operand of rank 0 has one value for all indices. */
static float* element(const compute_plugin_plan* plan, compute_plugin_memory* const* operands,
                      int64_t operand, int64_t index) {
  const compute_array* view = &plan->operands[operand];
  return (float*)at(operands[operand], view->offset) + (view->rank > 0 ? index : 0);
}

static compute_status plan_run(compute_plugin_plan* plan, compute_plugin_memory* const* operands,
                               compute_progress progress, void* user) {
  const compute_scale_work* scale = &plan->scale;
  for (int64_t n = 0; n < scale->outer * scale->batch * scale->inner; ++n) {
    const int64_t block = n / scale->inner % scale->batch;
    float value = *element(plan, operands, 1, block);
    if (scale->has_over) value /= *element(plan, operands, 2, block);
    value *= *element(plan, operands, 0, n);
    *element(plan, operands, 2 + scale->has_over, n) = isnan(value) ? NAN : value;
  }
  if (progress != NULL && progress(user, 1) != 0) return fail(COMPUTE_CANCELLED, "cancelled");
  return COMPUTE_OK;
}

static void plan_release(compute_plugin_plan* plan) { free(plan); }

/* ---- The table ---- */

const compute_plugin* compute_plugin_entry(void) {
  static const compute_plugin table = {.version = COMPUTE_PLUGIN_VERSION,
                                       .size = sizeof(compute_plugin),
                                       .name = "loops",
                                       .last_error = last_error,
                                       .enumerate = enumerate,
                                       .describe = describe,
                                       .open = open_queue,
                                       .close = close_queue,
                                       .finish = finish,
                                       .allocate = allocate,
                                       .release = release,
                                       .write = write_memory,
                                       .read = read_memory,
                                       .copy = copy,
                                       .plan_create = plan_create,
                                       .plan_run = plan_run,
                                       .plan_release = plan_release};
  return &table;
}
