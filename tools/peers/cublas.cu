// The device copy, and scaling by cuBLAS: a kernel for the quotients, then dgmm.
#include <cublas_v2.h>

#include "peers.cuh"

__global__ void divide(const float* by, const float* over, float* quotients, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) quotients[i] = by[i] / over[i];
}

void solve(const Problem& problem) {
  const int64_t count = count_of(problem.shapes.at(0));
  const DeviceArray<float> blocks(count, {1}), out(count);
  if (problem.kind == "copy") {
    const auto copy = [&] {
      CHECK(cudaMemcpyAsync(out.get(), blocks.get(), count * 4, cudaMemcpyDeviceToDevice));
    };
    const double ms = median_ms(copy, synchronise);
    require(out.at(count - 1) == blocks.at(count - 1), "the copy's check");
    return problem.report("cudaMemcpy", "", ms);
  }

  const int batch = problem.shapes[0].back();
  const int block = count / batch;
  const DeviceArray<float> by(batch, {2, 1e7, 1e9}), over(batch, {3, 0.5, 8}), quotients(batch);
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  const auto scale = [&] {
    divide<<<blocks_for(batch, 256), 256>>>(by.get(), over.get(), quotients.get(), batch);
    CHECK(cublasSdgmm(blas, CUBLAS_SIDE_RIGHT, block, batch, blocks.get(), block, quotients.get(),
                      1, out.get(), block));
  };
  const double ms = median_ms(scale, synchronise);
  cublasDestroy(blas);
  require(out.at(count - 1) == by.at(batch - 1) / over.at(batch - 1) * blocks.at(count - 1),
          "the scaling's check");
  problem.report("cuBLAS dgmm", "", ms);
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
