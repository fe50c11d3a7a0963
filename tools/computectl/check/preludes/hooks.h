// The functions that an instrumented kernel calls. They stand in for the sanitizers' own libraries,
// and pass each event on to the watcher. This file is compiled without instrumentation.
#include "contract.h"

#define SITE __builtin_return_address(0)
using Size = unsigned long;

extern "C" {

WatcherCalls computectl_watcher = {0, ~0UL};
unsigned computectl_item[3], computectl_group[3], computectl_group_size[3], computectl_groups[3];
unsigned computectl_axes;
[[gnu::section(".bss.shared")]] char computectl_shared[2 * most_dynamic_bytes];

// The address sanitizer surrounds each private array with gaps, and keeps a byte for each 8 of the
// stack: 0 if all are in use, or else how many are.
Size __asan_shadow_memory_dynamic_address;

static inline bool is_gap(Size at) {
  const signed char used = *(signed char*)(at / 8 + __asan_shadow_memory_dynamic_address);
  return used != 0 && (int)(at % 8) >= used;
}

static inline void watch(const void* address, Size bytes, unsigned kind, const void* site) {
  const Size at = (Size)address;
  if (at - computectl_watcher.ignored >= computectl_watcher.ignored_bytes) {
    if (bytes > 0) computectl_watcher.access(at, bytes, kind, site);
  } else if (computectl_watcher.sees_gaps && bytes > 0 && (is_gap(at) || is_gap(at + bytes - 1))) {
    computectl_watcher.odd(odd_private, kind, "", site);
  }
}

#define HOOK(name, bytes, kind) \
  void name(void* at) { watch(at, bytes, kind, SITE); }
#define HOOKS_OF(verb, other, n, kind)                                 \
  HOOK(__tsan_##verb##n, n, kind)                                      \
  HOOK(__tsan_unaligned_##verb##n, n, kind)                            \
  HOOK(__tsan_volatile_##verb##n, n, kind | access_volatile)           \
  HOOK(__tsan_unaligned_volatile_##verb##n, n, kind | access_volatile) \
  HOOK(__asan_##other##n##_noabort, n, kind)
#define HOOKS(n) HOOKS_OF(read, load, n, 0) HOOKS_OF(write, store, n, access_writes)
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
void __tsan_read_range(void* at, Size bytes) { watch(at, bytes, 0, SITE); }
void __tsan_write_range(void* at, Size bytes) { watch(at, bytes, access_writes, SITE); }
void __asan_loadN_noabort(void* at, Size bytes) { watch(at, bytes, 0, SITE); }
void __asan_storeN_noabort(void* at, Size bytes) { watch(at, bytes, access_writes, SITE); }
void __asan_handle_no_return() {}
void* __real_memset(void* to, int byte, Size bytes);
#define MARK(byte) \
  void __asan_set_shadow_##byte(void* at, Size count) { __real_memset(at, 0x##byte, count); }
MARK(00)
MARK(f1)
MARK(f2)
MARK(f3)
MARK(f8)
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_vptr_read(void*) {}

void* __real_memmove(void* to, const void* from, Size bytes);
#define COPY(name)                                     \
  void* name(void* to, const void* from, Size bytes) { \
    watch(from, bytes, 0, SITE);                       \
    watch(to, bytes, access_writes, SITE);             \
    return __real_memmove(to, from, bytes);            \
  }
#define MEMORY_HOOKS(prefix)                             \
  COPY(prefix##memcpy)                                   \
  COPY(prefix##memmove)                                  \
  void* prefix##memset(void* to, int byte, Size bytes) { \
    watch(to, bytes, access_writes, SITE);               \
    return __real_memset(to, byte, bytes);               \
  }
MEMORY_HOOKS(__wrap_)
MEMORY_HOOKS(__tsan_)
MEMORY_HOOKS(__asan_)

struct CheckedType {
  unsigned short kind, sign_and_width;
  char name[1];
};
struct CheckedIndex {
  const char* file;
  unsigned line, column;
  const CheckedType *array, *index;
};

void __ubsan_handle_out_of_bounds(const CheckedIndex* checked, long index) {
  const int facts = checked->index->sign_and_width, spare = 64 - (1 << facts / 2);
  if (facts % 2 == 1 && spare > 0) index = (long)((Size)index << spare) >> spare;
  computectl_watcher.odd(odd_index, index, checked->array->name, SITE);
}
#define ODD(check, what) \
  void __ubsan_handle_##check(void*, long value) { computectl_watcher.odd(what, value, "", SITE); }
ODD(type_mismatch_v1, odd_alignment)
ODD(load_invalid_value, odd_bool)
ODD(add_overflow, odd_overflow)
ODD(sub_overflow, odd_overflow)
ODD(mul_overflow, odd_overflow)
ODD(negate_overflow, odd_overflow)
ODD(shift_out_of_bounds, odd_shift)
ODD(float_cast_overflow, odd_conversion)
void __ubsan_handle_divrem_overflow() {
  computectl_watcher.stop("divides an integer by zero", SITE);
}

// The rest is for the preludes. Nothing else runs between these two halves of an atomic.
Size computectl_load(Size at, Size bytes, unsigned kind) {
  watch((void*)at, bytes, kind, SITE);
  Size bits = 0;
  __real_memmove(&bits, (void*)at, bytes);
  return bits;
}
void computectl_store(Size at, Size bytes, Size bits) { __real_memmove((void*)at, &bits, bytes); }

int computectl_barrier(int fences, int vote) {
  return computectl_watcher.barrier(fences, vote, SITE);
}
unsigned computectl_meet(Size mask, Size value) {
  return computectl_watcher.meet(mask, value, SITE);
}
Size computectl_lane_value(int lane) { return computectl_watcher.lane_value(lane, SITE); }
void computectl_fence() { computectl_watcher.fence(); }
void computectl_stop(const char* deed) { computectl_watcher.stop(deed, SITE); }
int __wrap_printf(const char*, ...) { return 0; }

// `which` counts the four lists above, and then the number of axes.
Size computectl_place(int which, unsigned axis) {
  const unsigned* lists[] = {computectl_item, computectl_group, computectl_group_size,
                             computectl_groups};
  return which == 4 ? computectl_axes : axis < 3 ? lists[which][axis] : which / 2;
}

float computectl_from_half(unsigned short bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction != 0 ? __builtin_nanf("") : __builtin_inff())
                     : exponent == 0 ? __builtin_ldexpf(fraction, -24)
                                     : __builtin_ldexpf(fraction + 1024, exponent - 25);
  return bits >> 15 ? -size : size;
}

unsigned short computectl_to_half(double value) {
  const double size = __builtin_fabs(value);
  const int sign = __builtin_signbit(value) ? 0x8000 : 0;
  if (!(size < 65520)) return sign | (size != size ? 0x7fff : 0x7c00);
  const int exponent = size < 0x1p-14 ? -14 : __builtin_ilogb(size);
  return sign |
         (((exponent + 14) << 10) + (int)__builtin_rint(__builtin_ldexp(size, 10 - exponent)));
}
}
