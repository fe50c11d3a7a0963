#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/scale/job.hpp"

namespace libcompute::core {
namespace {

struct Batch {
  Shape shape;
  Order order = Order::fortran;
  Dtype dtype = COMPUTE_FLOAT32;
  bool batch_first = false;
  bool scalar = false;
  double magnitude = 1;
};

Case scale_case(const std::string& name, const Batch& batch, bool library = false) {
  const auto make = [=] {
    Random random(1);
    const int64_t count = batch.batch_first ? batch.shape[0] : batch.shape.back();
    const Shape factors = batch.scalar ? Shape{} : Shape{count};
    const Array blocks = random.array(batch.dtype, batch.shape, -1, 1, batch.order);
    const Array by = random.array(batch.dtype, factors, batch.magnitude, 9 * batch.magnitude);
    Values values{
        {"blocks", blocks}, {"by", by}, {"batch_axis", batch.batch_first ? "first" : "last"}};
    if (!batch.scalar) values.emplace_back("over", random.array(batch.dtype, factors, 0.5, 7));
    return values;
  };
  return {"scale/" + name, make, 0, library};
}

Case complex_case() {
  return {"scale/complex", [] {
            Random random(1);
            return Values{{"blocks", random.array(COMPUTE_COMPLEX64, {3, 3, 509}, -1, 1)},
                          {"by", random.array(COMPUTE_COMPLEX64, {509}, -9, 9)},
                          {"over", random.array(COMPUTE_COMPLEX64, {509}, 0.5, 7)}};
          }};
}

Case one_block_case() {
  return {"scale/one-block", [] {
            Random random(1);
            return Values{{"blocks", random.array(COMPUTE_FLOAT32, {4, 4}, -1, 1, Order::fortran)},
                          {"by", random.array(COMPUTE_FLOAT32, {1021}, 1, 9)},
                          {"one_block", 1}};
          }};
}

std::vector<Case> scale_cases() {
  return {
      scale_case("empty", {{4, 4, 0}}),
      scale_case("4x4x1", {{4, 4, 1}}, true),
      scale_case("4x4x1023", {{4, 4, 1023}}),
      scale_case("4x4x1024", {{4, 4, 1024}}, true),
      scale_case("4x4x1025", {{4, 4, 1025}}, true),
      scale_case("3x3x1009", {{3, 3, 1009}}, true),
      scale_case("c-order", {{4, 4, 1024}, Order::c}),
      scale_case("c-order-prime", {{6, 7, 251}, Order::c}),
      scale_case("batch-first", {{509, 2, 6}, Order::c, COMPUTE_FLOAT32, true}),
      scale_case("scalar", {.shape = {37, 41}, .scalar = true}, true),
      scale_case("denormal", {.shape = {4, 4, 127}, .magnitude = 1e-38}).with_denormals(),
      scale_case("double", {{4, 4, 1021}, Order::fortran, COMPUTE_FLOAT64}, true),
      complex_case(),
      one_block_case(),
  };
}

}  // namespace

Workload describe_scale() {
  using Options = compute_scale_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<ScaleJob>(precision, request.options<Options>(),
                                      request.array("blocks"), request.array("by"),
                                      request.optional("over"));
  };
  return {{.name = "scale",
           .summary = "Compute out[..., i] = (by[i] / over[i]) * blocks[..., i]",
           .example = "C.npy --by EA.npy --over Le.npy -o Km.npy",
           .typical_case = "scale/4x4x1025",
           .has_parts = 1},
          sizeof(Options),
          {Item::input("blocks", COMPUTE_TYPE_ARRAY, "Blocks of any shape, stacked along one axis"),
           Item::input("by", COMPUTE_TYPE_FACTORS, "One factor per block, or a number"),
           Item::input("over", COMPUTE_TYPE_FACTORS, "One divisor per block, or a number")
               .needed(false),
           Item::option("batch_axis", COMPUTE_TYPE_WORD, {offsetof(Options, batch_axis)},
                        "The axis that counts the blocks", "last first"),
           Item::option("one_block", COMPUTE_TYPE_FLAG, {offsetof(Options, one_block)},
                        "Take blocks as one block for all factors"),
           Item::output("out", "The scaled blocks")},
          make,
          scale_cases()};
}

}  // namespace libcompute::core
