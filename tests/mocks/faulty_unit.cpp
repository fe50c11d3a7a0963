// Preloaded, this puts a fault into the source of the burn-in's kernel, on any OpenCL driver.
//
//   FAULTY_UNIT   that unit flips bit 17 of a float32 product, once in about 1e9 of them
//   FAULTY_BYTE   bit 5 of the word at that byte of the tested memory is stored wrong
//   FAULTY_PACE   if set, the work is right and many times slower
#include <CL/cl.h>

#include <cstdlib>
#include <string>

#include "preload.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): named by OpenCL.
EXPORT cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** parts,
                                            const size_t* lengths, cl_int* error) {
  std::string text;
  for (cl_uint n = 0; n < count; ++n)
    text += lengths != nullptr && lengths[n] > 0 ? std::string(parts[n], lengths[n]) : parts[n];
  const auto insert_before = [&](const char* words, const std::string& fault) {
    if (const size_t at = text.find(words); at != std::string::npos) text.insert(at, fault);
  };
  if (const char* unit = std::getenv("FAULTY_UNIT")) {
    // A flip in one product is the same flip in the fold of them all.
    insert_before("const ulong folds[]", std::string("if (compute_unit() == ") + unit +
                                             " && drawn(drawn(new_pattern) ^ get_global_id(0) * "
                                             "2654435761U) < 4.3f * STEPS * SIDE * SIDE)"
                                             " single_fold ^= 1 << 17;");
  }
  if (const char* byte = std::getenv("FAULTY_BYTE"))
    insert_before("const ulong2 halves",
                  std::string("if (chunk_start + 16UL * at == ") + byte + "UL) chunk[at].x ^= 32;");
  if (std::getenv("FAULTY_PACE") != nullptr)
    insert_before("const ulong folds[]",
                  "for (volatile int n = 0; n < 40 * STEPS * SIDE * SIDE; ++n) {}");
  const char* whole = text.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &whole, nullptr, error);
}
