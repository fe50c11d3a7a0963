// The OpenCL objects that libcompute has no handles for, made on a device's own queue.
#pragma once

#include <memory>

#include "check/launch/launch.hpp"

namespace computectl::check {

// A cl_mem or a cl_sampler.
using Handle = std::shared_ptr<void>;

Handle make_image(const libcompute::Device& device, const Argument& argument);
Handle make_sampler(const libcompute::Device& device, const Argument& argument);
void write_image(const libcompute::Device& device, const Handle& image, const ImageLayout& layout,
                 const void* pixels);
void read_image(const libcompute::Device& device, const Handle& image, const ImageLayout& layout,
                void* pixels);

// A part of a buffer, from any offset that the driver allows.
libcompute::Buffer sub_buffer(const libcompute::Device& device, const libcompute::Buffer& parent,
                              int64_t offset, int64_t bytes);

}  // namespace computectl::check
