#include "check/run/opencl_objects.hpp"

#include <CL/cl.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <libcompute/opencl.hpp>

namespace computectl::check {
namespace {

// The backend has loaded it. computectl does not link it, so that `doctor` runs without it.
#define OPENCL(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

void require_success(cl_int code, const std::string& what,
                     compute_status status = COMPUTE_UNSUPPORTED) {
  if (code != CL_SUCCESS)
    throw libcompute::Error(status, fmt::format("the driver refuses {} (code {})", what, code));
}

cl_context context_of(const libcompute::Device& device) {
  cl_context context = nullptr;
  OPENCL(clGetCommandQueueInfo)
  (libcompute::opencl_queue(device), CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
  return context;
}

Handle owned(cl_mem memory) { return std::shared_ptr<_cl_mem>(memory, OPENCL(clReleaseMemObject)); }

std::array<size_t, 3> region_of(const ImageLayout& layout) {
  std::array<size_t, 3> region{};
  std::ranges::copy(layout.region, region.begin());
  return region;
}

constexpr std::array<size_t, 3> origin{};

}  // namespace

Handle make_image(const libcompute::Device& device, const Argument& argument) {
  const ImageLayout& layout = argument.image;
  const auto [width, height, depth] = region_of(layout);
  const cl_image_format format{layout.order, layout.channel};
  cl_image_desc description{layout.type, width, height, depth,
                            layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? height : depth};
  const std::string title = fmt::format("the format or size of the image `{}`", argument.name);
  std::optional<libcompute::Buffer> store;
  if (layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    description.buffer = libcompute::opencl_memory(store.emplace(device, argument.array.bytes()));
  cl_int code = CL_SUCCESS;
  cl_mem image = OPENCL(clCreateImage)(context_of(device), CL_MEM_READ_WRITE, &format, &description,
                                       nullptr, &code);
  require_success(code, title);
  Handle handle = std::shared_ptr<_cl_mem>(image, [store](cl_mem own) {
    OPENCL(clReleaseMemObject)
    (own);
  });
  size_t pixel_bytes = 0;
  OPENCL(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, nullptr);
  require_success(std::cmp_equal(pixel_bytes * width * height * depth, argument.array.bytes())
                      ? CL_SUCCESS
                      : CL_INVALID_IMAGE_SIZE,
                  title);
  return handle;
}

Handle make_sampler(const libcompute::Device& device, const Argument& argument) {
  const std::span<uint32_t> settings = argument.array.values<uint32_t>();
  cl_int code = CL_SUCCESS;
  cl_sampler sampler =
      OPENCL(clCreateSampler)(context_of(device), settings[0], settings[1], settings[2], &code);
  require_success(code, fmt::format("the sampler `{}`", argument.name));
  return std::shared_ptr<_cl_sampler>(sampler, OPENCL(clReleaseSampler));
}

void write_image(const libcompute::Device& device, const Handle& image, const ImageLayout& layout,
                 const void* pixels) {
  require_success(OPENCL(clEnqueueWriteImage)(
                      libcompute::opencl_queue(device), static_cast<cl_mem>(image.get()), CL_TRUE,
                      origin.data(), region_of(layout).data(), 0, 0, pixels, 0, nullptr, nullptr),
                  "to write an image", COMPUTE_DEVICE_ERROR);
}

void read_image(const libcompute::Device& device, const Handle& image, const ImageLayout& layout,
                void* pixels) {
  require_success(OPENCL(clEnqueueReadImage)(
                      libcompute::opencl_queue(device), static_cast<cl_mem>(image.get()), CL_TRUE,
                      origin.data(), region_of(layout).data(), 0, 0, pixels, 0, nullptr, nullptr),
                  "to read an image", COMPUTE_DEVICE_ERROR);
}

libcompute::Buffer sub_buffer(const libcompute::Device& device, const libcompute::Buffer& parent,
                              int64_t offset, int64_t bytes) {
  const cl_buffer_region region{static_cast<size_t>(offset), static_cast<size_t>(bytes)};
  cl_int code = CL_SUCCESS;
  cl_mem part = OPENCL(clCreateSubBuffer)(libcompute::opencl_memory(parent), 0,
                                          CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
  require_success(code, "the offset between two sub-buffers that overlap");
  const Handle held = owned(part);
  return libcompute::adopt_buffer(device, part);
}

}  // namespace computectl::check
