// CUDA's types, markers, atomics and warp functions, for a kernel that is built for the CPU.
// Each function is inlined, so that what it does is laid to the line that calls it.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "contract.h"

// g++ makes no call for a struct that is copied into or out of a function, until that is inlined.
#define __global__ __attribute__((flatten))
#define __device__
#define __host__
#define __constant__ __attribute__((used))
#define __managed__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __builtin_assume(...)
#define CK_INLINE inline __attribute__((always_inline))

extern "C" {
extern char computectl_shared[];
uint64_t computectl_load(uintptr_t at, size_t bytes, unsigned kind);
void computectl_store(uintptr_t at, size_t bytes, uint64_t bits);
int computectl_barrier(int fences, int vote);
unsigned computectl_meet(uint64_t mask, uint64_t value);
uint64_t computectl_lane_value(int lane);
void computectl_fence();
void computectl_stop(const char* deed);
}

#define assert(...) ((__VA_ARGS__) ? (void)0 : computectl_stop("fails an assert"))
#define __trap() computectl_stop("calls __trap")

// clang-format off
#define CK_VECTORS(name, T)                                                             \
  struct name##1 { T x; };                                                              \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                    \
  struct name##3 { T x, y, z; };                                                        \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };         \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                 \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CK_VECTORS(char, signed char) CK_VECTORS(uchar, unsigned char)
CK_VECTORS(short, short) CK_VECTORS(ushort, unsigned short)
CK_VECTORS(int, int) CK_VECTORS(uint, unsigned)
CK_VECTORS(long, long) CK_VECTORS(ulong, unsigned long)
CK_VECTORS(longlong, long long) CK_VECTORS(ulonglong, unsigned long long)
CK_VECTORS(float, float) CK_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
// clang-format on

extern const uint3 threadIdx asm("computectl_item"), blockIdx asm("computectl_group");
extern const dim3 blockDim asm("computectl_group_size"), gridDim asm("computectl_groups");
constexpr int warpSize = 32;

namespace computectl {

template <class To, class From>
CK_INLINE To bits_as(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

// Keeps a parameter out of the deduction of T.
template <class T>
using Same = typename std::remove_cv<T>::type;

CK_INLINE unsigned rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
CK_INLINE int lane() { return rank() % 32; }

template <class T>
CK_INLINE T shuffle(uint64_t mask, T value, int from) {
  char* const bytes = reinterpret_cast<char*>(&value);
  for (size_t at = 0; at < sizeof value; at += 8) {
    const size_t count = sizeof value - at < 8 ? sizeof value - at : 8;
    uint64_t word = 0;
    __builtin_memcpy(&word, bytes + at, count);
    computectl_meet(mask, word);
    word = computectl_lane_value(from);
    __builtin_memcpy(bytes + at, &word, count);
  }
  return value;
}

// The lanes that brought `wanted`, or with `differs` those that did not.
CK_INLINE unsigned lanes_with(uint64_t mask, uint64_t value, uint64_t wanted, bool differs) {
  unsigned found = 0;
  for (unsigned left = computectl_meet(mask, value); left != 0; left &= left - 1) {
    if ((computectl_lane_value(__builtin_ctz(left)) == wanted) != differs) found |= left & -left;
  }
  return found;
}

template <class... Parameters, size_t... index>
void call(void (*kernel)(Parameters...), void** values, std::index_sequence<index...>) {
  kernel(*static_cast<Parameters*>(values[index])...);
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), void** values) {
  call(kernel, values, std::index_sequence_for<Parameters...>());
}

}  // namespace computectl

CK_INLINE int __syncthreads_count(int vote) {
  return computectl_barrier(fence_local | fence_global, vote != 0);
}
CK_INLINE void __syncthreads() { __syncthreads_count(0); }
CK_INLINE int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
CK_INLINE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
CK_INLINE void __syncwarp(unsigned mask = ~0U) { computectl_meet(mask, 0); }
CK_INLINE unsigned __activemask() { return computectl_meet(converged_lanes, 0); }
#define __threadfence computectl_fence
#define __threadfence_block computectl_fence
#define __threadfence_system computectl_fence
#define __nanosleep(...) ((void)0)
#define clock64() 0LL
#define clock() 0L

// Each has a form with a mask, and an older one without.
#define CK_SHUFFLE(name, source)                                                                \
  template <class T>                                                                            \
  CK_INLINE T name##_sync(uint64_t mask, T value, int by, int width = 32) {                     \
    const int lane = computectl::lane(), first = lane & -width, end = first + width;            \
    return computectl::shuffle(mask == converged_lanes ? mask : unsigned(mask), value, source); \
  }                                                                                             \
  template <class T>                                                                            \
  CK_INLINE T name(T value, int by, int width = 32) {                                           \
    return name##_sync(converged_lanes, value, by, width);                                      \
  }
CK_SHUFFLE(__shfl, first + (by & (width - 1)))
CK_SHUFFLE(__shfl_up, lane - (by & 31) >= first ? lane - (by & 31) : lane)
CK_SHUFFLE(__shfl_down, lane + (by & 31) < end ? lane + (by & 31) : lane)
CK_SHUFFLE(__shfl_xor, (lane ^ (by & 31)) < end ? lane ^ (by & 31) : lane)

#define CK_VOTE(Result, name, answer)                     \
  CK_INLINE Result name##_sync(unsigned mask, int vote) { \
    using computectl::lanes_with;                         \
    return answer;                                        \
  }                                                       \
  CK_INLINE Result name(int vote) { return name##_sync(__activemask(), vote); }
CK_VOTE(unsigned, __ballot, lanes_with(mask, vote != 0, 1, false))
CK_VOTE(int, __any, lanes_with(mask, vote != 0, 1, false) != 0)
CK_VOTE(int, __all, lanes_with(mask, vote != 0, 1, true) == 0)
CK_VOTE(int, __uni, lanes_with(mask, vote != 0, vote != 0, true) == 0)

template <class T>
CK_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  const auto bits = computectl::bits_as<uint64_t>(value);
  return computectl::lanes_with(mask, bits, bits, false);
}

template <class T>
CK_INLINE unsigned __match_all_sync(unsigned mask, T value, int* all) {
  const auto bits = computectl::bits_as<uint64_t>(value);
  *all = computectl::lanes_with(mask, bits, bits, true) == 0;
  return *all ? mask : 0;
}

#define CK_REDUCE(name, joined)                                                    \
  template <class T>                                                               \
  CK_INLINE T __reduce_##name##_sync(unsigned mask, T a) {                         \
    for (mask = computectl_meet(mask, a) & ~(1U << computectl::lane()); mask != 0; \
         mask &= mask - 1) {                                                       \
      const T b = computectl_lane_value(__builtin_ctz(mask));                      \
      a = joined;                                                                  \
    }                                                                              \
    return a;                                                                      \
  }
// clang-format off
CK_REDUCE(add, a + b) CK_REDUCE(min, b < a ? b : a) CK_REDUCE(max, b > a ? b : a)
CK_REDUCE(and, a & b) CK_REDUCE(or, a | b) CK_REDUCE(xor, a ^ b)

#define CK_ATOMIC_AS(name, kind, next, ...)                                                      \
  template <class T>                                                                             \
  CK_INLINE T name(T* at, __VA_ARGS__) {                                                         \
    const T old = computectl::bits_as<T>(                                                        \
        computectl_load(uintptr_t(at), sizeof(T), access_writes | access_atomic | kind));        \
    computectl_store(uintptr_t(at), sizeof(T), computectl::bits_as<uint64_t>(T(next)));          \
    return old;                                                                                  \
  }
#define CK_ATOMIC(name, ...) \
  CK_ATOMIC_AS(name, __VA_ARGS__) CK_ATOMIC_AS(name##_block, __VA_ARGS__) CK_ATOMIC_AS(name##_system, __VA_ARGS__)
CK_ATOMIC(atomicAdd, 0, old + b, computectl::Same<T> b)
CK_ATOMIC(atomicSub, 0, old - b, computectl::Same<T> b)
CK_ATOMIC(atomicExch, 0, b, computectl::Same<T> b)
CK_ATOMIC(atomicAnd, 0, old & b, computectl::Same<T> b)
CK_ATOMIC(atomicOr, 0, old | b, computectl::Same<T> b)
CK_ATOMIC(atomicXor, 0, old ^ b, computectl::Same<T> b)
CK_ATOMIC(atomicInc, 0, old >= b ? 0 : old + 1, computectl::Same<T> b)
CK_ATOMIC(atomicDec, 0, old == 0 || old > b ? b : old - 1, computectl::Same<T> b)
CK_ATOMIC(atomicMin, access_compares, b < old ? b : old, computectl::Same<T> b)
CK_ATOMIC(atomicMax, access_compares, b > old ? b : old, computectl::Same<T> b)
CK_ATOMIC(atomicCAS, access_compares, old == a ? b : old, computectl::Same<T> a, computectl::Same<T> b)

#define CK_LOAD(name) template <class T> CK_INLINE T name(const T* at) { return *at; }
#define CK_STORE(name) template <class T> CK_INLINE void name(T* at, computectl::Same<T> value) { *at = value; }
CK_LOAD(__ldg) CK_LOAD(__ldca) CK_LOAD(__ldcg) CK_LOAD(__ldcs) CK_LOAD(__ldlu) CK_LOAD(__ldcv)
CK_STORE(__stwb) CK_STORE(__stcg) CK_STORE(__stcs) CK_STORE(__stwt)
    // clang-format on
