// Convolution by threaded FFTW: R2C, a product with the kernel's precomputed spectrum, and C2R.
// Where it must pad, it tries a few padded sizes.
#include <fftw3.h>
#include <omp.h>

#include <cstring>
#include <memory>

#include "convolution.hpp"

using Floats = std::unique_ptr<float[], decltype(&fftwf_free)>;
using Plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

Floats allocate(int64_t count) {
  Floats floats(fftwf_alloc_real(count), fftwf_free);
  require(floats != nullptr, "allocating");
  return floats;
}

fftwf_complex* as_complex(const Floats& floats) {
  return reinterpret_cast<fftwf_complex*>(floats.get());
}

// Between the corners of two arrays.
void copy_box(Box box, const float* from, Box from_box, float* to, Box to_box) {
#pragma omp parallel for
  for (int64_t line = 0; line < box.lines(); ++line) {
    const auto start = [&](Box whole) {
      return (line / box.rows * whole.rows + line % box.rows) * whole.columns;
    };
    std::memcpy(to + start(to_box), from + start(from_box), box.columns * sizeof(float));
  }
}

void multiply(float* __restrict spectrum, const float* __restrict filter, int64_t reals) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < reals / 2; ++i) {
    const float re = spectrum[2 * i], im = spectrum[2 * i + 1];
    spectrum[2 * i] = re * filter[2 * i] - im * filter[2 * i + 1];
    spectrum[2 * i + 1] = re * filter[2 * i + 1] + im * filter[2 * i];
  }
}

double time_at(const Convolution& problem, const Shape& shape) {
  const Box grid(problem.grid), taps(problem.taps), padded(shape);
  const int64_t reals = padded.lines() * padded.spectrum_pitch();
  const Floats before = allocate(padded.cells()), after = allocate(padded.cells());
  const Floats spectrum = allocate(reals), filter = allocate(reals);
  const std::vector<int> n(shape.begin(), shape.end());
  const Plan forward(
      fftwf_plan_dft_r2c(n.size(), n.data(), before.get(), as_complex(spectrum), FFTW_MEASURE),
      fftwf_destroy_plan);
  const Plan inverse(
      fftwf_plan_dft_c2r(n.size(), n.data(), as_complex(spectrum), after.get(), FFTW_MEASURE),
      fftwf_destroy_plan);
  require(forward && inverse, "planning");

  std::fill_n(before.get(), padded.cells(), 0);
  for (int64_t i = 0; i < taps.cells(); ++i) {
    before[centred(i, taps, padded, padded.columns)] = problem.kernel[i] / padded.cells();
  }
  fftwf_execute_dft_r2c(forward.get(), before.get(), as_complex(filter));
  std::fill_n(before.get(), padded.cells(), 0);
  const std::vector<float> input = problem.values.first(grid.cells());
  std::vector<float> cropped(grid.cells());
  copy_box(grid, input.data(), grid, before.get(), padded);

  // The padding's zeros stay from run to run.
  const double ms = median_ms([&] {
    if (!problem.circular) copy_box(grid, input.data(), grid, before.get(), padded);
    fftwf_execute(forward.get());
    multiply(spectrum.get(), filter.get(), reals);
    fftwf_execute(inverse.get());
    if (!problem.circular) copy_box(grid, after.get(), padded, cropped.data(), grid);
  });
  const float* out = problem.circular ? after.get() : cropped.data();
  problem.check(out[0], out[grid.cells() - 1]);
  return ms;
}

int main(int argc, char** argv) {
  fftwf_init_threads();
  fftwf_plan_with_nthreads(omp_get_max_threads());
  return solve_each(argc, argv, [](const Problem& problem) {
    const Convolution convolution(problem);
    std::vector<Shape> shapes = convolution.paddings();
    shapes.resize(std::min<size_t>(shapes.size(), 3));
    // In seconds, for each plan. Out of time, FFTW falls back on its estimate.
    fftwf_set_timelimit(convolution.circular ? 20 : 8);
    for (const Shape& shape : shapes) {
      problem.report("FFTW", convolution.circular ? "" : shape_text(shape),
                     time_at(convolution, shape));
    }
  });
}
