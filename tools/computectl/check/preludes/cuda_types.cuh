// Stands in for the toolkit's headers of complex numbers, cuFFT and cuBLAS, as far as kernels use
// them.
#ifndef CK_COMPLEX
// clang-format off
#define CK_COMPLEX(C, T, f)                                                                                   \
  typedef T##2 C;                                                                                             \
  __device__ inline C make_##C(T x, T y) { return {x, y}; }                                                   \
  __device__ inline T cuCreal##f(C z) { return z.x; }                                                         \
  __device__ inline T cuCimag##f(C z) { return z.y; }                                                         \
  __device__ inline T cuCabs##f(C z) { return hypot(z.x, z.y); }                                              \
  __device__ inline C cuConj##f(C z) { return {z.x, -z.y}; }                                                  \
  __device__ inline C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                                  \
  __device__ inline C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                                  \
  __device__ inline C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }          \
  __device__ inline C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                      \
  __device__ inline C cuCdiv##f(C a, C b) {                                                                   \
    const T size = cuCabs##f(b);                                                                              \
    return cuCmul##f({a.x / size, a.y / size}, {b.x / size, -b.y / size});                                    \
  }
CK_COMPLEX(cuFloatComplex, float, f) CK_COMPLEX(cuDoubleComplex, double, )
// clang-format on
#define make_cuComplex make_cuFloatComplex
    typedef float2 cuComplex,
    cufftComplex;
typedef double2 cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;
#endif
