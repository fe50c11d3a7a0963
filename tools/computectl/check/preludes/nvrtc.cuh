// What nvcc would take from the system's headers, which NVRTC does not read.
// clang-format off
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t, ushort;
typedef int int32_t; typedef unsigned uint32_t, uint;
typedef long long int64_t, intptr_t; typedef unsigned long long uint64_t, uintptr_t;
typedef long ssize_t; typedef unsigned long ulong;
// clang-format on

namespace std {}
namespace cooperative_groups {}

#define __null 0
#define __builtin_inff() __int_as_float(0x7f800000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() ((double)__builtin_inff())
#define __builtin_nanf(payload) __int_as_float(0x7fc00000)
#define printf(...) 0
