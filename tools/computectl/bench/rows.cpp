#include "bench/rows.hpp"

#include <fmt/ranges.h>

#include "bench/inputs.hpp"
#include "bench/terrain.hpp"

namespace computectl {
namespace {

using namespace libcompute;

std::string count_text(int64_t count) {
  const auto bits = static_cast<uint64_t>(count);
  return std::has_single_bit(bits) && count > 1024 ? fmt::format("2^{}", std::countr_zero(bits))
                                                   : std::to_string(count);
}

BenchWork copy_work(Limits& limits, double size) {
  const double share = limits.share_for(copy_bytes, cpu_stream_share);
  const Array data = floats({scaled(copy_bytes / 4, share * size, 1 << 18)}, -1, 1, 1);
  return {
      fmt::format("{} MiB, device to device", data.bytes() >> 20), "copy", {data.shape()}, {data}};
}

enum class Targets { distant, close, few, sources, screen };

struct Scene {
  const char* words;
  // Arithmetic instructions per pair in the kernel's loop. An fma counts as one.
  double operations;
  Targets targets = Targets::distant;
  double width = 10;  // Of the sources' box, as k is about 1.
  int64_t fields = 1;
  std::complex<double> k = 1;
  double tolerance = 0;  // With one, the sources keep their density as they grow in number.
};

// How many targets and sources keep a call within a fraction of a second.
std::array<int64_t, 2> field_counts(const Scene& scene, bool is_double, Limits& limits,
                                    double size) {
  const bool is_gpu = limits.info().kind == COMPUTE_KIND_GPU;
  if (scene.tolerance != 0) {
    const int64_t count = scaled(is_gpu ? 1000000 : 30000, size, 1);
    return {count, count};
  }
  double share = 1.0 / 256;
  if (is_gpu) {
    // Coarse steps, so that one GPU gets the same size in every run.
    constexpr double most_ms = 200;
    const double ms = 0x1p34 * scene.operations / limits.fma_per_ms(is_double).value_or(INFINITY);
    for (share = 1; ms * share > most_ms;) share /= 4;
  }
  if (scene.targets == Targets::few) return {64, scaled(1 << 22, std::sqrt(share) * size, 256)};
  if (scene.targets == Targets::sources) {
    const int64_t count = scaled(100000, share * size, 1, 2);
    return {count, count};
  }
  const double source_share = share < 1 ? 0.25 : 1;
  return {scaled(1 << 20, share * size / source_share, 1024), scaled(1 << 14, source_share, 256)};
}

// Against the reference in float64, over the first few targets.
template <class Real>
double field_error(const std::vector<Array>& in, std::complex<double> k, const Buffer& out) {
  const int64_t sample =
      std::min(in[0].shape()[0], std::clamp<int64_t>((1 << 21) / in[1].shape()[0], 8, 256));
  const Result exact =
      field({.devices = {Device("reference")}, .precision = Precision::float64},
            View(in[0].values<Real>().first(3 * sample), {sample, 3}), in[1], in[2], {k});
  std::vector<std::complex<Real>> got(exact.count());
  out.read(got);
  double errors = 0;
  double squares = 0;
  for (int64_t i = 0; i < exact.count(); ++i) {
    const std::complex<double> expected = exact.values<std::complex<double>>()[i];
    errors += std::norm(std::complex<double>(got[i]) - expected);
    squares += std::norm(expected);
  }
  return std::sqrt(errors / squares);
}

template <class Real>
BenchWork field_work(const Scene& scene, Limits& limits, double size) {
  const auto [target_count, source_count] = field_counts(scene, sizeof(Real) == 8, limits, size);
  const auto points = [](int64_t count, double low, double high, uint64_t seed) {
    return random_array<Real>(dtype_of<Real>(), {count, 3}, low, high, seed);
  };
  const auto per_field = [&](int64_t count) {
    return scene.fields > 1 ? Shape{count, scene.fields} : Shape{count};
  };
  const bool grows = scene.tolerance != 0 && scene.targets == Targets::sources;
  const double half =
      scene.width / 2 * (grows ? std::cbrt(static_cast<double>(source_count) / 1e6) : 1);
  const Array sources = points(source_count, -half, half, 2);
  Array targets = sources;
  if (scene.targets == Targets::close) {
    targets = points(target_count, 20, 30, 1);
  } else if (scene.targets == Targets::screen) {
    targets = points(target_count, -5000, 5000, 1);
    for (int64_t i = 0; i < target_count; ++i) targets.values<Real>()[3 * i + 2] = 10000;
  } else if (scene.targets != Targets::sources) {
    targets = points(target_count, -500, 500, 1);
    for (int64_t i = 0; i < target_count; ++i) targets.values<Real>()[3 * i + 2] += 10000;
  }
  constexpr compute_dtype complex = dtype_of<std::complex<Real>>();
  const Array weights = random_array<Real>(complex, per_field(source_count), -1, 1, 3);
  const std::vector<Array> inputs{targets, sources, weights};
  const std::complex<double> k = scene.k;
  return {.description = fmt::format("{} targets, {} sources, {}", count_text(target_count),
                                     count_text(source_count), scene.words),
          .kind = "field",
          .shapes = {targets.shape(), sources.shape(), weights.shape()},
          .inputs = inputs,
          .request = Request("field")
                         .set("targets", targets)
                         .set("sources", sources)
                         .set("weights", weights)
                         .set_number("k", k)
                         .set_number("tolerance", scene.tolerance),
          .operations = scene.operations * static_cast<double>(target_count * source_count),
          .error = [=](const Buffer& field) { return field_error<Real>(inputs, k, field); }};
}

template <class Real = float>
BenchRow field_row(const char* name, const Scene& scene, bool by_default, bool is_fast = false) {
  return {
      .name = name,
      .make = [=](Limits& limits, double size) { return field_work<Real>(scene, limits, size); },
      .by_default = by_default,
      .needs_float64 = sizeof(Real) == 8,
      .is_fast = is_fast};
}

int64_t grid_side(int64_t full, double cpu_share, const Limits& limits, double size) {
  return scaled(full, limits.share_for(4 * full * full, cpu_share) * size, 64, 2);
}

// A `window` of 0 is the 8 neighbours.
BenchRow stencil_row(int64_t window) {
  const auto make = [=](Limits& limits, double size) {
    // A CPU's arithmetic limits a window, not its memory.
    const int64_t side = grid_side(16384, window == 0 ? cpu_stream_share : 1.0 / 16, limits, size);
    const Array grid = floats({side, side}, 0, 3000, 1);
    const std::string words = window == 0 ? "8 neighbours" : fmt::format("{0}x{0}", window);
    Request request = Request("stencil").set("grid", grid);
    if (window > 0) request.set_integers("size", {window});
    return BenchWork{fmt::format("{}, {}^2", words, side),
                     window == 0 ? "neighbours" : "window",
                     {grid.shape(), window == 0 ? Shape{3, 3} : Shape{window, window}},
                     {grid},
                     request};
  };
  return {window == 0 ? "stencil" : fmt::format("stencil-{}", window), make};
}

// A disk or a ball, or else a box, that is `width` cells wide.
BenchRow shaped_stencil_row(const char* name, bool is_round, int64_t width, const Shape& full) {
  const auto make = [=](Limits& limits, double size) {
    const auto rank = static_cast<double>(full.size());
    const double share =
        limits.share_for(View(COMPUTE_FLOAT32, full).bytes(), width > 7 ? 1.0 / 16 : 0.25);
    const Shape cells(full.size(), scaled(full[0], share * size, 16, rank));
    const Array grid = floats(cells, 0, 3000, 1);
    Request request = Request("stencil").set("grid", grid);
    const int64_t radius = width / 2;
    is_round ? request.set_number("disk", static_cast<double>(radius))
             : request.set_integers("size", {width});
    return BenchWork{fmt::format("a {} {} wide, {}^{}",
                                 !is_round   ? "box"
                                 : rank == 2 ? "disk"
                                             : "ball",
                                 width, cells[0], rank),
                     is_round ? "disk" : "box",
                     {cells, Shape(cells.size(), width)},
                     {grid},
                     request};
  };
  return {name, make, false};
}

struct Terrain {
  const char* kind;
  const char* words;
  void (*make)(std::span<float>, int64_t);
  compute_dtype dtype = COMPUTE_FLOAT32;
};
constexpr Terrain fractal{"fractal", "fractal terrain", fractal_terrain};
constexpr Terrain spiral{"spiral", "one winding channel", spiral_terrain};
constexpr Terrain terraces{"terraces", "int16 terraces", fractal_terrain, COMPUTE_INT16};
constexpr Terrain lake{"lake", "one lake", lake_terrain};

enum class TerrainWork { fill, epsilon, flow };

BenchRow terrain_row(const char* name, TerrainWork task, Terrain terrain, int64_t full_side = 4096,
                     bool by_default = true) {
  const auto make = [=](Limits& limits, double size) {
    const int64_t side = grid_side(full_side, full_side > 8192 ? 0.25 : 1, limits, size);
    Array grid(COMPUTE_FLOAT32, {side, side});
    terrain.make(grid.values<float>(), side);
    if (terrain.dtype == COMPUTE_INT16) {
      const Array heights = std::exchange(grid, Array(COMPUTE_INT16, grid.shape()));
      std::ranges::transform(
          heights.values<float>(), grid.values<int16_t>().begin(),
          [](float height) { return static_cast<int16_t>(std::lround(height / 10)); });
    }
    BenchWork work{fmt::format("{}, {}^2", terrain.words, side),
                   task == TerrainWork::fill ? terrain.kind : name,
                   {grid.shape()},
                   {grid},
                   Request(task == TerrainWork::flow ? "flow" : "fill").set("grid", grid)};
    if (task == TerrainWork::epsilon) work.request->set_number("epsilon", 1e-3);
    if (task != TerrainWork::flow) return work;
    for (const char* result : {"accumulation", "basins"}) {
      work.follow_ups.push_back(Request("flow")
                                    .set("grid", View(COMPUTE_UINT8, grid.shape()))
                                    .set_number("from_directions", 1)
                                    .set_word("result", result));
    }
    return work;
  };
  return {name, make, by_default};
}

BenchWork scale_blocks(int64_t side, int64_t batch) {
  const Array blocks = floats({side, side, batch}, -1, 1, 1, Order::fortran);
  const Array by = floats({batch}, 1e7, 1e9, 2);
  const Array over = floats({batch}, 0.5, 8, 3);
  return {fmt::format("{0}x{0}x{1}", side, count_text(batch)),
          "scale",
          {blocks.shape()},
          {blocks, by, over},
          Request("scale").set("blocks", blocks).set("by", by).set("over", over)};
}

BenchWork scale_work(Limits& limits, double size) {
  return scale_blocks(4, scaled(1 << 24, limits.share_for(64 << 24, cpu_stream_share) * size, 256));
}

// Nothing about it is a whole number of vectors.
BenchWork odd_scale_work(Limits& limits, double size) {
  return scale_blocks(
      3, scaled(10'000'000, limits.share_for(36 << 24, cpu_stream_share) * size, 4) + 19);
}

BenchRow evaluate_row(const char* name, const std::string& expression, int64_t arrays) {
  const auto make = [=](Limits& limits, double size) {
    const int64_t cells = scaled(1 << 28, limits.share_for(4 << 28, cpu_stream_share) * size, 256);
    BenchWork work{fmt::format("{}, {} cells", expression, count_text(cells)),
                   name,
                   {{cells}},
                   {},
                   Request("evaluate").set_word("expression", expression)};
    for (int64_t n = 0; n < arrays; ++n)
      work.request->set({static_cast<char>('a' + n)},
                        work.inputs.emplace_back(floats({cells}, -1, 1, n << 32)));
    return work;
  };
  return {name, make};
}

// With room on the device for a quarter of the arrays.
BenchWork host_stencil_work(Limits& limits, double size) {
  BenchWork work = stencil_row(0).make(limits, size);
  work.description += ", streamed";
  work.memory_limit = work.inputs[0].bytes() / 2;
  return as_call(work, "host-stencil");
}

}  // namespace

std::vector<BenchRow> bench_rows() {
  return {
      {.name = "copy", .make = copy_work, .has_library_mode = true},
      field_row("field", {"1e4/k away", 31}, true),
      field_row("field-fast", {"20/k away, fast", 15, Targets::close}, true, true),
      field_row<double>("field-double", {"1e4/k away, float64", 42}, true),
      field_row("field-8", {.words = "8 weights each", .operations = 59, .fields = 8}, false),
      field_row("field-few", {"1e4/k away", 31, Targets::few}, false),
      field_row("field-self", {"the same points, 300/k wide", 60, Targets::sources, 300}, false),
      field_row("field-wide", {.words = "200/k wide", .operations = 60, .width = 200}, false),
      field_row("field-million",
                {.words = "the same points, to 1e-5",
                 .targets = Targets::sources,
                 .width = 188.5,
                 .tolerance = 1e-5},
                false),
      field_row("field-screen",
                {.words = "a screen 1 rad wide, to 1e-5",
                 .targets = Targets::screen,
                 .width = 62.83,
                 .tolerance = 1e-5},
                false),
      field_row("field-damped", {.words = "k = 1+0.001i", .operations = 55, .k = {1, 0.001}},
                false),
      stencil_row(0),
      stencil_row(31),
      stencil_row(255),
      shaped_stencil_row("stencil-disk-7", true, 7, {8192, 8192}),
      shaped_stencil_row("stencil-disk-51", true, 51, {4096, 4096}),
      shaped_stencil_row("stencil-3d", false, 3, {512, 512, 512}),
      shaped_stencil_row("stencil-ball-21", true, 21, {192, 192, 192}),
      terrain_row("fill-4096", TerrainWork::fill, fractal),
      terrain_row("fill-16384", TerrainWork::fill, fractal, 16384),
      terrain_row("fill-spiral", TerrainWork::fill, spiral),
      terrain_row("fill-epsilon", TerrainWork::epsilon, fractal),
      terrain_row("fill-epsilon-lake", TerrainWork::epsilon, lake, 4096, false),
      terrain_row("fill-epsilon-spiral", TerrainWork::epsilon, spiral, 4096, false),
      terrain_row("flow-4096", TerrainWork::flow, fractal),
      terrain_row("flow-flats", TerrainWork::flow, terraces),
      terrain_row("flow-lake", TerrainWork::flow, lake, 4096, false),
      terrain_row("flow-spiral", TerrainWork::flow, spiral, 4096, false),
      {.name = "scale", .make = scale_work, .has_library_mode = true},
      {"scale-3x3", odd_scale_work, false, true},
      evaluate_row("evaluate", "a * b / maximum(c, 1e-6)", 3),
      evaluate_row("evaluate-sum", "sum(a * b)", 2),
      {"convolve-1024", convolution_row("circular:1024x1024:1024x1024").make, true, true},
      {"convolve-4096", convolution_row("circular:4096x4096:4096x4096").make, true, true},
      {"convolve-3d", convolution_row("circular:256x256x256:256x256x256").make, true, true},
      {"convolve-same", convolution_row("same:4000x3000:129x129").make, true, true},
      {"convolve-rows", convolution_row("circular:4096x4096:4096").make, false},
      {"convolve-complex", convolution_row("complex:circular:4096x4096:4096x4096").make, false},
      {"convolve-complex-3d", convolution_row("complex:circular:256x256x256:256x256x256").make,
       false},
      {"host-scale",
       [](Limits& limits, double size) { return as_call(scale_work(limits, size), "host-scale"); },
       true, true},
      {.name = "host-stencil", .make = host_stencil_work}};
}

}  // namespace computectl
