// Which bytes of each buffer nothing has set. In any doubt, they count as set.
#include "capture/layer/layer.hpp"

namespace computectl::capture {
namespace {

struct Unset {
  int64_t object = 0;
  Ranges ranges;
  // The last captured launch that could write to the buffer, and the bytes that it was given.
  int64_t writer = 0;
  std::array<int64_t, 2> written{};
};

// A buffer or a sub-buffer.
struct View {
  std::shared_ptr<Unset> unset;
  int64_t start = 0, bytes = 0;
};

struct Buffers {
  std::mutex mutex;
  std::map<cl_mem, View> views;
};
Buffers& buffers = *new Buffers;

void follow(cl_mem buffer, const View& view) {
  const auto forget = [](cl_mem gone, void*) {
    const std::lock_guard lock(buffers.mutex);
    buffers.views.erase(gone);
  };
  if (next->clSetMemObjectDestructorCallback(buffer, forget, nullptr) != CL_SUCCESS) return;
  const std::lock_guard lock(buffers.mutex);
  buffers.views[buffer] = view;
}

cl_mem created(cl_mem buffer, cl_mem_flags flags, size_t size) {
  const auto bytes = static_cast<int64_t>(size);
  if (buffer != nullptr && (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) == 0)
    follow(buffer,
           {std::make_shared<Unset>(Unset{++spool->counters->objects, {{0, bytes}}}), 0, bytes});
  return buffer;
}

View view_of(cl_mem buffer) {
  const std::lock_guard lock(buffers.mutex);
  const auto found = buffers.views.find(buffer);
  return found != buffers.views.end() ? found->second : View();
}

void set_bytes(cl_mem buffer, size_t offset, size_t bytes) {
  constexpr size_t most_ranges = 1024;
  const View view = view_of(buffer);
  if (!view.unset) return;
  const int64_t begin = view.start + std::min<size_t>(offset, view.bytes);
  const int64_t end =
      std::min<int64_t>(begin + std::min<size_t>(bytes, view.bytes), view.start + view.bytes);
  const std::lock_guard lock(buffers.mutex);
  Ranges& ranges = view.unset->ranges;
  ranges = overlap_of(ranges, {{0, begin}, {end, INT64_MAX}});
  if (ranges.size() > most_ranges) ranges.clear();
}

}  // namespace

void take_as_set(cl_mem buffer) { set_bytes(buffer, 0, SIZE_MAX); }

void note_unset(cl_mem buffer, int64_t start, RecordedMemory& memory, int64_t writer) {
  const View view = view_of(buffer);
  if (!view.unset) return;
  const std::lock_guard lock(buffers.mutex);
  Unset& unset = *view.unset;
  const std::array span{start, start + memory.bytes};
  if (unset.writer != 0 && unset.written != span) {
    unset.ranges = overlap_of(unset.ranges, {{0, unset.written[0]}, {unset.written[1], INT64_MAX}});
    unset.writer = 0;
  }
  for (const auto& [begin, end] : overlap_of(unset.ranges, {span}))
    memory.unset.push_back({begin - start, end - start});
  if (memory.unset.empty()) return;
  memory.object = unset.object;
  memory.left_by = unset.writer;
  if (writer != 0) std::tie(unset.writer, unset.written) = std::pair(writer, span);
}

void hook_buffers(cl_icd_dispatch& table) {
  using Queue = cl_command_queue;
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t bytes, auto... rest) {
    return created(next->clCreateBuffer(context, flags, bytes, rest...), flags, bytes);
  };
  table.clCreateSubBuffer = [](cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                               const void* info, cl_int* code) {
    cl_mem part = next->clCreateSubBuffer(parent, flags, type, info, code);
    if (const View whole = view_of(parent); part != nullptr && whole.unset) {
      const auto* region = static_cast<const cl_buffer_region*>(info);
      follow(part, {whole.unset, static_cast<int64_t>(region->origin),
                    static_cast<int64_t>(region->size)});
    }
    return part;
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* layout, auto... rest) {
    if (layout != nullptr) take_as_set(layout->buffer);
    return next->clCreateImage(context, flags, format, layout, rest...);
  };
  table.clEnqueueWriteBuffer = [](Queue queue, cl_mem to, cl_bool blocks, size_t offset,
                                  size_t bytes, auto... rest) {
    set_bytes(to, offset, bytes);
    return next->clEnqueueWriteBuffer(queue, to, blocks, offset, bytes, rest...);
  };
  table.clEnqueueFillBuffer = [](Queue queue, cl_mem to, const void* pattern, size_t step,
                                 size_t offset, size_t bytes, auto... rest) {
    set_bytes(to, offset, bytes);
    return next->clEnqueueFillBuffer(queue, to, pattern, step, offset, bytes, rest...);
  };
  table.clEnqueueCopyBuffer = [](Queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                 size_t offset, size_t bytes, auto... rest) {
    set_bytes(to, offset, bytes);
    return next->clEnqueueCopyBuffer(queue, from, to, from_offset, offset, bytes, rest...);
  };
  table.clEnqueueMapBuffer = [](Queue queue, cl_mem to, cl_bool blocks, cl_map_flags flags,
                                size_t offset, size_t bytes, auto... rest) {
    if (flags != CL_MAP_READ) set_bytes(to, offset, bytes);
    return next->clEnqueueMapBuffer(queue, to, blocks, flags, offset, bytes, rest...);
  };
  table.clEnqueueWriteBufferRect = [](Queue queue, cl_mem to, auto... rest) {
    take_as_set(to);
    return next->clEnqueueWriteBufferRect(queue, to, rest...);
  };
  table.clEnqueueCopyBufferRect = [](Queue queue, cl_mem from, cl_mem to, auto... rest) {
    take_as_set(to);
    return next->clEnqueueCopyBufferRect(queue, from, to, rest...);
  };
  table.clEnqueueCopyImageToBuffer = [](Queue queue, cl_mem from, cl_mem to, auto... rest) {
    take_as_set(to);
    return next->clEnqueueCopyImageToBuffer(queue, from, to, rest...);
  };
}

}  // namespace computectl::capture
