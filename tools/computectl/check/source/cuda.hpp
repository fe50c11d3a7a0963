// From a CUDA file as people have it, to the code that one kernel needs.
#pragma once

#include "check/source/source.hpp"
#include "check/source/traits.hpp"

namespace computectl::check {

struct CudaCode {
  std::string for_gpu;
  // Shared variables have become static ones, and the dynamic ones refer to computectl_shared.
  std::string for_cpu;
  std::set<std::string> shared;      // The static ones' names.
  std::set<std::string> dynamic;     // Those of the `extern __shared__` arrays.
  std::vector<std::string> missing;  // Headers that were taken to be empty.
  Traits traits;
};

// Refuses a kernel that is not there, and one that uses what cannot run on the CPU.
CudaCode read_cuda(const Compiler& compiler, const Source& source, const std::string& kernel,
                   const std::string& scratch);

// An expression, for a name that `read_cuda` has accepted.
std::string address_of_kernel(const std::string& kernel);

// The -std flag for the source.
std::string standard_of(const Source& source);

}  // namespace computectl::check
