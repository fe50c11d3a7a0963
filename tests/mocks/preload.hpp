// For libraries that are preloaded in front of the OpenCL loader.
#pragma once

#include <dlfcn.h>

#define EXPORT extern "C" __attribute__((visibility("default")))
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))
