// The device copy, and scaling by cuBLAS: a kernel for the quotients, then dgmm.
#include <cublas_v2.h>

#include "peers.cuh"

__global__ void divide(const float* by, const float* over, float* quotients) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  quotients[i] = by[i] / over[i];
}

int main() {
  constexpr int block = 16;
  constexpr int batch = 1 << 24;
  constexpr size_t count = size_t{block} * batch;
  const DeviceArray<float> blocks(random_values<float>(count, -1, 1, 1)), out(count);
  const DeviceArray<float> by(random_values<float>(batch, 1e7, 1e9, 2));
  const DeviceArray<float> over(random_values<float>(batch, 0.5, 8, 3)), quotients(batch);

  report("copy", "cudaMemcpy", "", median_ms([&] {
           CHECK(cudaMemcpyAsync(out.get(), blocks.get(), count * 4, cudaMemcpyDeviceToDevice));
         }));

  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  const double ms = median_ms([&] {
    divide<<<batch / 256, 256>>>(by.get(), over.get(), quotients.get());
    CHECK(cublasSdgmm(blas, CUBLAS_SIDE_RIGHT, block, batch, blocks.get(), block, quotients.get(),
                      1, out.get(), block));
  });
  require(out.at(count - 1) == by.at(batch - 1) / over.at(batch - 1) * blocks.at(count - 1),
          "the scaling's check");
  report("scale", "cuBLAS dgmm", "", ms);
}
