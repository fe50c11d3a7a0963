#include "job/request.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {

Workload describe_convolve() {
  using Options = compute_convolve_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<ConvolveJob>(precision, request.options<Options>(),
                                         request.array("grid"), request.array("kernel"));
  };
  return {
      {.name = "convolve",
       .summary = "Convolve a grid with a kernel, in 1 to 3 dimensions",
       .example = "fluence.npy kernel.npy --shape same -o dose.npy",
       .typical_case = "convolve/same",
       .has_parts = 1},
      sizeof(Options),
      {Item::input("grid", COMPUTE_TYPE_ARRAY, "A grid, or a batch of them on leading axes"),
       Item::option("kernel", COMPUTE_TYPE_ARRAY, {}, "Its rank sets the convolved axes")
           .needed(true),
       Item::option("shape", COMPUTE_TYPE_WORD, {offsetof(Options, shape)}, "Which outputs to keep",
                    "same full valid circular"),
       Item::option("origin", COMPUTE_TYPE_INDICES,
                    {offsetof(Options, origin), offsetof(Options, origin_rank)},
                    "The kernel's centre cell; default: (K-1)//2"),
       Item::option("method", COMPUTE_TYPE_WORD, {offsetof(Options, method)},
                    "auto keeps small values; fft is the plain transform", "auto fft direct"),
       Item::output("out", "The convolved grid"), Item::figure(spectrum_checksum).needed(false)},
      make,
      convolve_cases()};
}

}  // namespace libcompute::core
