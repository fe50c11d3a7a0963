// Plans work on amd:0, so that dry_driver.cpp prints the kernels that the backend chooses for it.
// Before each plan it prints "work" and a title. After the common work it prints "rare". With --all
// it goes on to every type, option and transform length that selects another program.
#include <fmt/ranges.h>

#include <libcompute/compute.hpp>

using namespace libcompute;

namespace {

constexpr compute_dtype single = COMPUTE_FLOAT32;
constexpr compute_dtype wide = COMPUTE_FLOAT64;
constexpr std::array<compute_dtype, 10> cell_types{
    COMPUTE_INT8,   COMPUTE_UINT8, COMPUTE_INT16,  COMPUTE_UINT16, COMPUTE_INT32,
    COMPUTE_UINT32, COMPUTE_INT64, COMPUTE_UINT64, single,         wide};

// Begins a piece of work.
Call titled(const std::string& title, compute_dtype dtype) {
  static const Device device("amd:0");
  fmt::print("work{0}{1}, {2}{0}", '\0', title, compute_dtype_name(dtype));
  return {.devices = {device}};
}

Array ones(compute_dtype dtype, const Shape& shape) {
  Array array(dtype, shape);
  std::ranges::fill(array.memory(), std::byte{1});
  return array;
}

void add_field(compute_dtype positions, compute_dtype dtype, std::complex<double> k,
               int64_t vectors) {
  Call call = titled(fmt::format("field{}{}{}", positions != dtype ? " of split positions" : "",
                                 k == 1.0 ? "" : fmt::format(" at k = {}+{}i", k.real(), k.imag()),
                                 vectors > 1 ? fmt::format(" of {} vectors", vectors) : ""),
                     dtype);
  call.precision = dtype == wide ? Precision::float64 : Precision::float32;
  // Fast mode has the same kernels, and a native function in them would be found.
  call.mode = Mode::fast;
  const compute_dtype complex = dtype == wide ? COMPUTE_COMPLEX128 : COMPUTE_COMPLEX64;
  const View points(positions, {1 << 14, 3});
  const View values(complex, {1 << 14, vectors});
  plan_field(call, points, points, values, values, {k, FieldForm::green});
}

void add_stencil(const std::string& title, compute_dtype dtype, const StencilOptions& options,
                 int64_t side = 1024) {
  const View grid(dtype, {side, side});
  plan_stencil(titled(title, dtype), grid, grid, options);
}

void add_fill(compute_dtype dtype, const FillOptions& options) {
  const View grid(dtype, {1024, 1024});
  plan_fill(titled("fill", dtype), grid, grid, options);
}

void add_scale(compute_dtype dtype, const Shape& shape, Order order = Order::fortran) {
  const View blocks(dtype, shape, order);
  const View by(dtype, {shape.back()});
  plan_scale(titled(fmt::format("scale {}x{}", shape[0], shape[1]), dtype), blocks, by, by, blocks);
}

void add_repack(compute_dtype dtype) {
  const View grid(dtype, {64, 64});
  plan_stencil(titled("change of order", dtype), grid, View(dtype, {64, 64}, Order::fortran));
}

void add_convolve(compute_dtype dtype, const Shape& cells, const Shape& taps,
                  ConvolveMethod method = ConvolveMethod::fft) {
  const View grid(dtype, cells);
  const Call call = titled(
      fmt::format("convolve {} with {}", fmt::join(cells, "x"), fmt::join(taps, "x")), dtype);
  plan_convolve(call, grid, ones(dtype, taps), grid, {ConvolveShape::circular, {}, method});
}

void add_case(const std::string& name) {
  Call asked;
  const Request request = Request::of_case(name, asked);
  Call call = titled("case " + name, request.output(asked).dtype());
  call.precision = asked.precision;
  std::ignore = request.plan(call);
}

// A fast field builds its kernels once it has seen its points. Nothing runs, so its sums are void.
void add_fast_field(const std::string& name) {
  const std::vector<CaseInfo> all = cases();
  const auto is_it = [&](const CaseInfo& info) { return info.name == name; };
  run_case(titled("case " + name, single), *std::ranges::find_if(all, is_it));
}

// Values are surveyed where a plan checks them.
void add_survey(compute_dtype dtype) {
  Call call = titled("check of values", dtype);
  call.check_values = true;
  const View values(dtype, {1 << 16});
  plan_scale(call, values, values, values, values);
}

void add_common_work() {
  for (const WorkloadInfo& workload : workloads()) add_case(workload.typical_case);
  for (const compute_dtype dtype : {single, wide}) add_field(dtype, dtype, 1, 1);
  add_stencil("stencil", single, {});
  add_stencil("stencil 255x255", single, {.window = {255, 255}});
  add_stencil("stencil of 4 neighbours", single, {.neighbours = 4});
  add_fill(single, {});
  for (const char* name :
       {"fill/epsilon", "flow/weights", "flow/pour-points", "flow/from-directions"})
    add_case(name);
  add_scale(single, {4, 4, 1 << 16});
  add_repack(single);
  add_survey(single);
  add_case("field/dipoles");
  for (const char* name : {"field/grid-cluster", "field/far-series"}) add_fast_field(name);
  for (const char* name : {"functions", "complex", "sum", "max", "double-sum"})
    add_case(std::string("evaluate/") + name);
  add_convolve(single, {1024, 1024}, {5, 5}, ConvolveMethod::direct);
  add_convolve(single, {1024, 1024}, {65, 65});
  for (const compute_dtype dtype : {single, wide}) add_convolve(dtype, {4096, 4096}, {65, 65});
  add_convolve(single, {256, 256, 256}, {9, 9, 9});
  add_convolve(single, {1 << 20}, {101});
  add_convolve(single, {16, 8192}, {16, 8192});
  for (const char* name : {"stencil/26-neighbours", "stencil/small-disk", "stencil/disk",
                           "convolve/rows", "convolve/complex", "convolve/reflect"})
    add_case(name);
}

void add_all_grids(compute_dtype dtype) {
  for (const std::optional<double> nodata : {std::optional<double>(), {7}}) {
    add_fill(dtype, {.nodata = nodata, .holes = Holes::wall});
    for (const bool maximum : {false, true}) {
      for (const int64_t side : {1024, 1023})
        add_stencil("stencil", dtype, {maximum, nodata}, side);
      add_stencil("stencil of 4 neighbours", dtype, {maximum, nodata, 4});
    }
  }
  // A window's registers grow with its sides, and the first pass takes up to 32 of each.
  for (const Edge edge : {Edge::ignore, Edge::wrap, Edge::constant}) {
    add_stencil("stencil 255x255", dtype, {true, 7, 0, edge, 0, {255, 255}});
  }
  add_stencil("stencil 3x3", dtype, {.window = {3, 3}});
  add_repack(dtype);
}

void add_all_convolutions(compute_dtype dtype) {
  // A circular convolution takes its own length where the transforms can, and else a padded one.
  for (int64_t length = 16; length <= 4096; length += 2) {
    int64_t rest = length;
    for (const int64_t prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest > 1) continue;
    add_convolve(dtype, {length}, {length});
    add_convolve(dtype, {length, length}, {9, 9});
    add_convolve(dtype, {length, 16, 16}, {9, 9, 9});
    add_convolve(dtype, {16, length, 16}, {9, 9, 9});
  }
  for (const int64_t taps : {5000, 200000}) add_convolve(dtype, {1 << 20}, {taps});
  for (const Shape& whole :
       std::vector<Shape>{{5003}, {3, 5461}, {4500, 15}, {4097, 300}, {3, 1031, 5}}) {
    add_convolve(dtype, whole, whole);
  }
  for (const Shape& taps :
       std::vector<Shape>{{3, 3}, {7, 7}, {8, 16}, {32, 4}, {128, 1}, {1, 128}, {9, 20}}) {
    add_convolve(dtype, {1024, 1024}, taps, ConvolveMethod::direct);
  }
  add_convolve(dtype, {1 << 20}, {16}, ConvolveMethod::direct);
}

void add_rare_work() {
  fmt::print("rare{}", '\0');
  add_case("convolve/complex-direct");
  add_case("convolve/missing");
}

void add_all_work() {
  for (const char* name : {"evaluate/double-functions", "evaluate/double-complex"}) add_case(name);
  for (const auto& [positions, dtype] : {std::pair(single, single), {wide, single}, {wide, wide}}) {
    for (const std::complex<double> k : {std::complex<double>(1), {1, 0.1}, {0, 0}}) {
      for (const int64_t vectors : {1, 2, 4, 8}) add_field(positions, dtype, k, vectors);
    }
  }
  for (const compute_dtype dtype : cell_types) add_all_grids(dtype);
  for (const compute_dtype dtype : {single, wide}) {
    for (const Order order : {Order::c, Order::fortran}) {
      for (const int64_t batch : {1024, 1022, 1023}) {
        for (const int64_t side : {1, 2, 4}) add_scale(dtype, {3, side, batch}, order);
      }
    }
    add_all_convolutions(dtype);
    add_survey(dtype);
  }
}

}  // namespace

int main(int count, char** words) try {
  add_common_work();
  add_rare_work();
  if (count > 1 && words[1] == std::string_view("--all")) add_all_work();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
