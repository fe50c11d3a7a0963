// A launch's arguments, and the contents of their memory.
#include "capture/layer/layer.hpp"

namespace computectl::capture {
namespace {

ImageLayout layout_of(cl_mem image, cl_mem_object_type type) {
  const auto size = [&](cl_image_info name) {
    return std::max<int64_t>(ask<size_t>(next->clGetImageInfo, image, name), 1);
  };
  const auto format = ask<cl_image_format>(next->clGetImageInfo, image, CL_IMAGE_FORMAT);
  return {type,
          format.image_channel_order,
          format.image_channel_data_type,
          {size(CL_IMAGE_WIDTH),
           size(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT),
           size(type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH)}};
}

std::vector<uint8_t> settings_of(cl_sampler sampler) {
  std::vector<uint8_t> bytes;
  for (const cl_sampler_info name :
       {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE})
    std::ranges::copy(ask<std::array<uint8_t, 4>>(next->clGetSamplerInfo, sampler, name),
                      std::back_inserter(bytes));
  return bytes;
}

}  // namespace

Snapshot::Snapshot(cl_command_queue queue, cl_kernel kernel,
                   const std::vector<GivenArgument>& given, RecordedLaunch& launch)
    : queue_(queue), launch_(launch) {
  for (cl_uint index = 0; index < ask<cl_uint>(next->clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
       ++index) {
    const auto about = next->clGetKernelArgInfo;
    RecordedArgument& argument = launch.arguments.emplace_back();
    argument.name = ask<std::string>(about, kernel, index, CL_KERNEL_ARG_NAME);
    argument.type = ask<std::string>(about, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    if (index >= given.size() || !given[index].is_set)
      throw Obstacle("`" + argument.name +
                     "` is in shared virtual memory, or was not set by clSetKernelArg");
    if (argument.type == "queue_t") throw Obstacle("it launches kernels from the device");
    const GivenArgument& value = given[index];
    const auto space = ask<cl_uint>(about, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    argument.bytes = static_cast<int64_t>(value.bytes);
    if (argument.type == "sampler_t") {
      argument.kind = "sampler";
      argument.value = settings_of(value.handle<cl_sampler>());
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
      argument.kind = "local";
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      argument.kind = "value";
      argument.value = value.value;
    } else if (value.handle<cl_mem>() == nullptr) {
      argument.kind = "null";
    } else {
      argument.kind = "memory";
      argument.writable =
          space != CL_KERNEL_ARG_ADDRESS_CONSTANT &&
          (argument.type.ends_with('*')
               ? (ask<cl_bitfield>(about, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER) &
                  CL_KERNEL_ARG_TYPE_CONST) == 0
               : ask<cl_uint>(about, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) !=
                     CL_KERNEL_ARG_ACCESS_READ_ONLY);
      add_memory(argument, value.handle<cl_mem>());
    }
  }
  join_overlaps();
}

// Until the overlaps are joined, each argument has a memory of its own.
void Snapshot::add_memory(RecordedArgument& argument, cl_mem object) {
  const auto about = next->clGetMemObjectInfo;
  const auto type = ask<cl_mem_object_type>(about, object, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_PIPE) throw Obstacle("`" + argument.name + "` is a pipe");
  RecordedMemory memory;
  Place place{object, 0, argument.writable};
  if (type == CL_MEM_OBJECT_BUFFER) {
    memory.bytes = static_cast<int64_t>(ask<size_t>(about, object, CL_MEM_SIZE));
    if (auto* parent = ask<cl_mem>(about, object, CL_MEM_ASSOCIATED_MEMOBJECT))
      place = {parent, static_cast<int64_t>(ask<size_t>(about, object, CL_MEM_OFFSET)),
               argument.writable};
  } else {
    memory.image = layout_of(object, type);
    memory.bytes =
        static_cast<int64_t>(ask<size_t>(next->clGetImageInfo, object, CL_IMAGE_ELEMENT_SIZE));
    for (const int64_t size : memory.image.region) memory.bytes *= size;
  }
  argument.bytes = memory.bytes;
  argument.memory = places_.size();
  places_.push_back(place);
  launch_.memories.push_back(memory);
}

void Snapshot::join_overlaps() {
  std::vector<RecordedArgument*> order;
  for (RecordedArgument& argument : launch_.arguments) {
    if (argument.kind == "memory") order.push_back(&argument);
  }
  const std::vector<Place> places = std::exchange(places_, {});
  const std::vector<RecordedMemory> memories = std::exchange(launch_.memories, {});
  std::ranges::sort(order, {}, [&](const RecordedArgument* one) {
    return std::pair(places[one->memory].object, places[one->memory].start);
  });
  for (RecordedArgument* argument : order) {
    const Place& own = places[argument->memory];
    if (places_.empty() || places_.back().object != own.object ||
        places_.back().start + launch_.memories.back().bytes <= own.start) {
      places_.push_back(own);
      launch_.memories.push_back(memories[argument->memory]);
    }
    places_.back().writable |= own.writable;
    argument->memory = places_.size() - 1;
    argument->offset = own.start - places_.back().start;
    int64_t& bytes = launch_.memories.back().bytes;
    bytes = std::max(bytes, argument->offset + argument->bytes);
  }
}

std::string Snapshot::read(size_t index) const {
  const RecordedMemory& memory = launch_.memories[index];
  const Place& place = places_[index];
  std::string bytes(memory.bytes, '\0');
  const auto read_buffer = [&](cl_mem buffer, int64_t start) {
    require(next->clEnqueueReadBuffer(queue_, buffer, CL_TRUE, start, bytes.size(), bytes.data(), 0,
                                      nullptr, nullptr),
            "reading its memory");
    return std::move(bytes);
  };
  const auto flags = ask<cl_mem_flags>(next->clGetMemObjectInfo, place.object, CL_MEM_FLAGS);
  if (memory.image.type == 0 && (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0)
    return read_buffer(place.object, place.start);
  // The rest goes by way of a buffer that the host may read.
  cl_int code = CL_SUCCESS;
  const std::unique_ptr<_cl_mem, cl_int (*)(cl_mem)> copy(
      next->clCreateBuffer(ask<cl_context>(next->clGetMemObjectInfo, place.object, CL_MEM_CONTEXT),
                           CL_MEM_READ_WRITE, bytes.size(), nullptr, &code),
      next->clReleaseMemObject);
  require(code, "making room for a copy");
  const std::array<size_t, 3> origin{};
  std::array<size_t, 3> region{};
  std::ranges::copy(memory.image.region, region.begin());
  require(memory.image.type == 0
              ? next->clEnqueueCopyBuffer(queue_, place.object, copy.get(), place.start, 0,
                                          bytes.size(), 0, nullptr, nullptr)
              : next->clEnqueueCopyImageToBuffer(queue_, place.object, copy.get(), origin.data(),
                                                 region.data(), 0, 0, nullptr, nullptr),
          "copying its memory");
  require(next->clFinish(queue_), "copying its memory");
  return read_buffer(copy.get(), 0);
}

void Snapshot::take_before() {
  int64_t room = spool->choice.max_bytes - spool->counters->bytes;
  const auto claim = [&](int64_t bytes) {
    room -= bytes;
    if (room < 0 || spool->counters->event_bytes > spool->choice.max_event_bytes)
      throw Obstacle("the record had no room left; raise --max-size, or choose fewer launches");
  };
  claim(0);
  for (size_t index = 0; index < places_.size(); ++index) {
    const int64_t bytes = launch_.memories[index].bytes;
    claim(places_[index].writable || bytes > spool->choice.max_bytes ? bytes : 0);
  }
  std::vector<std::string> contents;
  for (size_t index = 0; index < places_.size(); ++index) {
    claim(spool->has(digest_of(contents.emplace_back(read(index))))
              ? 0
              : launch_.memories[index].bytes);
  }
  for (size_t index = 0; index < places_.size(); ++index) {
    const Place& place = places_[index];
    launch_.memories[index].before = spool->store(contents[index]);
    note_unset(place.object, place.start, launch_.memories[index],
               place.writable ? launch_.number : 0);
  }
}

// Inputs too, since a kernel may cast `const` away, or stray into one.
std::vector<std::string> Snapshot::take_after() {
  std::vector<std::string> digests;
  for (size_t index = 0; index < places_.size(); ++index)
    digests.push_back(spool->store(read(index)));
  return digests;
}

}  // namespace computectl::capture
