#include <cstring>
#include <regex>
#include <thread>

#include "support/support.hpp"

using namespace tests;

namespace {

using Workload = std::function<Result(const Call&)>;

Array uniform(const Shape& shape, unsigned seed, compute_dtype dtype = COMPUTE_FLOAT32) {
  return random_array(dtype, shape, 1, 2, seed);
}

Call limited(int64_t bytes) {
  Call call = on_device();
  call.memory_limit = bytes;
  return call;
}

Call on_two_devices() { return {.devices = {on_device().devices[0], Device("cpu")}}; }

// The limit that the refusal of a tiny one asks for.
int64_t least_limit(const Workload& work) {
  std::string message;
  try {
    work(limited(1));
  } catch (const Error& error) {
    CHECK(error.status() == COMPUTE_OUT_OF_MEMORY);
    message = error.what();
  }
  std::smatch found;
  REQUIRE_MESSAGE(std::regex_search(message, found, std::regex("least that works is (\\d+)")),
                  message);
  return std::stoll(found[1]);
}

// What a sink receives from all the parts, with a check that each element comes once.
Array from_parts(const Workload& work, const Array& like, int64_t parts, int64_t limit) {
  Array whole(like.dtype(), like.shape(), like.order());
  std::vector<int> times(like.count());
  const int64_t size = compute_dtype_size(like.dtype());
  const std::thread::id caller = std::this_thread::get_id();
  Call call = limited(limit);
  call.parts = parts;
  call.sink = [&](const Piece& piece) {
    REQUIRE(std::this_thread::get_id() == caller);
    for (int64_t n = 0; n < View(piece.values).count(); ++n) {
      int64_t rest = n;
      int64_t position = 0;
      for (int k = 0; k < piece.values.rank; ++k) {
        const int axis = like.order() == Order::c ? piece.values.rank - 1 - k : k;
        position +=
            (piece.corner[axis] + rest % piece.values.shape[axis]) * piece.whole.strides[axis];
        rest /= piece.values.shape[axis];
      }
      std::memcpy(&whole.memory()[position], static_cast<char*>(piece.values.data) + n * size,
                  size);
      ++times[position / size];
    }
  };
  for (call.part = 0; call.part < parts; ++call.part) work(call);
  CHECK(std::ranges::count(times, 1) == like.count());
  return whole;
}

// Gives the plain result and the one under the limit.
std::array<Result, 2> check_splits(const Workload& work, int64_t limit, int64_t parts = 3) {
  const Result plain = work(on_device());
  CHECK(plain.report.pieces == 0);
  const Result small = work(limited(limit));
  CHECK(small.report.pieces > 1);
  CHECK(small.report.scratch_bytes < limit);
  CHECK(same_bits(small, plain));
  CHECK(same_bits(work(on_two_devices()), plain));
  CHECK(same_bits(from_parts(work, plain, parts, parts == 1 ? limit : 0), plain));
  return {plain, small};
}

// Plateaus, walls of missing cells and zeros of both signs.
Array rough_terrain(const Shape& shape, unsigned seed, double missing) {
  std::mt19937 random(seed);
  Array grid(COMPUTE_FLOAT32, shape);
  for (float& cell : grid.values<float>()) {
    cell = static_cast<float>(random() % 9) - 4;
    if (cell == 0 && random() % 2 == 0) cell = -0.0F;
    if (static_cast<double>(random() % 1000) < 1000 * missing) cell = random() % 2 == 0 ? NAN : 77;
  }
  return grid;
}

}  // namespace

TEST_CASE("every workload has the same bits and figures in its smallest pieces, and in parts") {
  const std::vector<WorkloadInfo> all = workloads();
  for (size_t n = 0; n < all.size(); ++n) {
    const Seeded& seeded = typical_cases()[n];
    CAPTURE(seeded.name);
    const Workload work = [&](const Call& call) { return seeded.run(call); };
    const Result plain = work(on_device());
    const int64_t least = least_limit(work);
    const Result small = work(limited(least));
    CHECK(same_bits(small, plain));
    for (const compute_figure& figure : plain.report.figures) {
      const auto is_same = [&](const compute_figure& other) {
        return std::string_view(other.name) == figure.name && other.value == figure.value;
      };
      CHECK(std::ranges::any_of(small.report.figures, is_same));
    }
    CHECK(same_bits(work(on_two_devices()), plain));
    CHECK(same_bits(from_parts(work, plain, all[n].has_parts != 0 ? 3 : 1, least), plain));
  }
}

TEST_CASE("scale has the same bits however it is split") {
  const Array by = uniform({20011}, 1);
  const Array over = uniform({20011}, 2);
  for (const Order order : {Order::c, Order::fortran}) {
    const Array last = reordered(uniform({4, 4, 20011}, 3), order);
    const Array first = reordered(uniform({20011, 3}, 4), order);
    check_splits([&](const Call& call) { return scale(call, last, by, over); }, last.bytes() / 8);
    check_splits(
        [&](const Call& call) {
          return scale(call, first, by, View::scalar(3.0F), {BatchAxis::first});
        },
        first.bytes() / 8);
  }
}

TEST_CASE("so has the stencil, with every edge rule, in rows and in tiles") {
  const Array mask = array_of<uint8_t>({2, 5}, {1, 0, 0, 0, 1, 0, 1, 0, 0, 0});
  const Array grid = rough_terrain({211, 307}, 1, 0.05);
  for (const Edge edge : {Edge::ignore, Edge::nearest, Edge::reflect, Edge::wrap, Edge::constant}) {
    CAPTURE(static_cast<int>(edge));
    for (StencilOptions options :
         std::vector<StencilOptions>{{}, {.window = {12, 7}}, {.footprint = mask}}) {
      options.edge = edge;
      options.nodata = 77;
      const Array cells = reordered(grid, options.footprint ? Order::fortran : Order::c);
      const Result plain = stencil(on_reference(), cells, options);
      Call call = edge == Edge::wrap ? limited(0) : on_reference();
      call.memory_limit = grid.bytes() / 8;
      CHECK(same_bits(stencil(call, cells, options), plain));
    }
  }
  check_splits([&](const Call& call) { return stencil(call, grid); }, grid.bytes() / 8);
  const Array tall = uniform({3001, 40}, 2);
  const StencilOptions wider{.edge = Edge::reflect, .window = {3, 99}};
  check_splits([&](const Call& call) { return stencil(call, tall, wider); }, tall.bytes() / 8);
}

// On a device with memory of its own, several lanes then take turns, and reuse their buffers.
TEST_CASE("so have pieces of several megabytes") {
  const Array grid = uniform({3001, 2003}, 1);
  const Array by = uniform({2003}, 2);
  check_splits([&](const Call& call) { return stencil(call, grid); }, 12 << 20);
  check_splits([&](const Call& call) { return scale(call, grid, by, by); }, 12 << 20);
}

TEST_CASE("so has the field, by targets and by sources") {
  const auto check_field = [](const Shape& screen, int64_t count, const Shape& vectors) {
    const Array sources = random_array(COMPUTE_FLOAT32, {count, 3}, -9, 9, 1);
    const Array targets = random_array(COMPUTE_FLOAT32, screen, -30, 30, 2);
    std::copy_n(sources.values<float>().last(3).begin(), 3, targets.values<float>().begin());
    const Array weights = random_array(COMPUTE_COMPLEX64, vectors, -1, 1, 3);
    const auto [plain, small] =
        check_splits([&](const Call& call) { return field(call, targets, sources, weights, {-3}); },
                     (targets.bytes() + sources.bytes() + weights.bytes()) / 8);
    CHECK(small.report.pairs_skipped == plain.report.pairs_skipped);
    CHECK(plain.report.pairs_skipped == 1);
  };
  check_field({101, 203, 3}, 50, {50});
  check_field({37, 3}, 150001, {150001, 3});
}

TEST_CASE("so has the convolution, on every route") {
  using enum ConvolveShape;
  struct Trial {
    ConvolveOptions options;
    Shape grid, kernel;
  };
  for (const Trial& trial : std::vector<Trial>{{{same}, {64, 59, 47}, {9, 11}},
                                               {{circular}, {40, 2, 31, 33}, {1, 3, 3}},
                                               {{circular}, {301, 299}, {3, 4}},
                                               {{full}, {9001, 70}, {17, 6}},
                                               {{circular, {0, 8}}, {60, 9001}, {9, 9}},
                                               {{valid}, {2, 100003}, {101}},
                                               {{circular}, {20, 24, 3001}, {3, 4, 9}},
                                               {{same}, {4000003}, {5001}},
                                               {{circular}, {4000003}, {5001}}}) {
    INFO(trial.grid[0] << " by " << trial.grid.back());
    const Array grid = uniform(trial.grid, 1);
    // Tiles of zeros show any difference in the signs of zeros.
    std::ranges::fill(grid.values<float>().last(grid.count() / 3), 0.0F);
    const Array kernel = random_array(COMPUTE_FLOAT32, trial.kernel, -1, 1, 2);
    const Workload work = [&](const Call& call) {
      return convolve(call, grid, kernel, trial.options);
    };
    const int64_t least = least_limit(work);
    check_error(COMPUTE_OUT_OF_MEMORY, std::to_string(least), [&] { work(limited(least / 2)); });
    const Result plain = check_splits(work, least)[0];
    Call checked = limited(least);
    checked.verify = grid.count() < 1000000;
    CHECK(work(checked).report.verified_count == (checked.verify ? plain.count() : 0));
  }
}

TEST_CASE("a convolution of one tile needs room for it, and library mode splits only a batch") {
  const Array grids = uniform({16, 64, 60}, 1);
  const Array kernel = uniform({9, 9}, 2);
  const View one(grids.values<float>().first(64 * 60), {64, 60});
  const ConvolveOptions circular{ConvolveShape::circular};
  const Workload work = [&](const Call& call) { return convolve(call, one, kernel, circular); };
  CHECK(least_limit(work) == 2 * one.bytes() + work(on_device()).report.scratch_bytes);
  Call call = limited(grids.bytes());
  call.mode = Mode::library;
  const Result split = convolve(call, grids, kernel, circular);
  call.memory_limit = 0;
  CHECK(split.report.pieces > 1);
  CHECK(same_bits(split, convolve(call, grids, kernel, circular)));
}

TEST_CASE("a fill in tiles equals Priority-Flood, with its figures and depths") {
  std::mt19937 random(1);
  for (unsigned trial = 0; trial < 48; ++trial) {
    CAPTURE(trial);
    const Shape shape = trial % 12 == 0
                            ? Shape{1 + trial / 12, 5000}
                            : Shape{60 + int64_t(random() % 90), 60 + int64_t(random() % 90)};
    const Array grid =
        reordered(rough_terrain(shape, trial, std::array{0.0, 0.02, 0.4, 0.58}[trial % 4]),
                  random() % 2 == 0 ? Order::c : Order::fortran);
    const Array outlets = random_array(COMPUTE_UINT8, shape, 0, 1.0005, trial);
    const std::array depths{Array(COMPUTE_FLOAT64, shape), Array(COMPUTE_FLOAT64, shape)};
    FillOptions options{77, random() % 2 == 0 ? 4 : 8,
                        trial % 3 == 1 ? Holes::wall : Holes::outlet};
    if (trial % 3 == 2) options.outlets = outlets;
    options.depth = depths[0];
    const Result plain = fill(on_reference(), grid, options);
    options.depth = depths[1];
    const Result tiled = fill(limited(60000), grid, options);
    REQUIRE(tiled.report.pieces > 1);
    CHECK(same_bits(tiled, plain));
    CHECK(same_bits(depths[1], depths[0]));
    const auto figures = [](const Report& r) {
      return std::tuple(r.cells_raised, r.cells_unreached, r.greatest_depth, r.volume);
    };
    CHECK(figures(tiled.report) == figures(plain.report));
  }
}

TEST_CASE("a fill splits for any type, and with an epsilon") {
  const Array grid = random_array(COMPUTE_INT16, {500, 700}, -99, 99, 1);
  const Workload work = [&](const Call& call) { return fill(call, grid); };
  check_splits(work, grid.bytes() / 8, 1);
  CHECK(same_bits(work(limited(least_limit(work))), work(on_device())));
  CHECK(same_bits(fill(limited(1 << 20), grid, {.epsilon = 0.5}),
                  fill(on_reference(), grid, {.epsilon = 0.5})));
  Call half = on_device();
  half.parts = 2;
  check_error(COMPUTE_UNSUPPORTED, "a fill cannot be computed in parts", [&] { work(half); });
}

TEST_CASE("pieces refuse bad values by their index in the whole, and work in place") {
  const Array blocks = uniform({300, 200}, 1);
  const Array by = uniform({200}, 2);
  const Result plain = scale(on_device(), blocks, by, by);
  const Call call = limited(blocks.bytes() / 8);
  const Array kernel = uniform({3, 3}, 3);
  const float last = std::exchange(blocks.values<float>().back(), INFINITY);
  check_refused("blocks[299, 199] is inf", [&] { scale_into(call, blocks, by, by, blocks); });
  check_refused("grid[299, 199] is inf",
                [&] { convolve(call, blocks, kernel, {ConvolveShape::circular}); });
  blocks.values<float>().back() = last;
  CHECK(scale_into(call, blocks, by, by, blocks).pieces > 1);
  CHECK(same_bits(blocks, plain));
  const Array points = uniform({40, 3}, 4);
  const Array weights = uniform({40}, 5);
  Call half = on_device();
  half.parts = 2;
  for (const double k : {1e-17, 1e-21}) {
    check_refused("kR is at most", [&] {
      field(half, points, points, weights, {k, FieldForm::green});
    });
  }
  const Result lowest = stencil(on_device(), blocks);
  stencil_into(call, blocks, blocks);
  CHECK(same_bits(blocks, lowest));
}

TEST_CASE("depths may overlap the grid and interleave with the output, but not overlap that") {
  const Shape shape{90, 80};
  const Array ground = random_array(COMPUTE_FLOAT64, shape, 0, 1, 1);
  const Array depths(COMPUTE_FLOAT64, shape);
  const Result plain = fill(on_reference(), ground, {.depth = depths});
  for (const Call& call : {on_reference(), limited(60000)}) {
    std::vector<double> cells = vector_of<double>(ground);
    const auto upside_down = MutableView::strided(&cells[cells.size() - 80], shape, {-640, 8});
    CHECK(same_bits(fill(call, {cells, shape}, {.depth = upside_down}), plain));
    CHECK(compare(upside_down, depths).verdict == COMPUTE_IDENTICAL);

    std::vector<double> pairs(2 * cells.size() + 2);
    const auto from = [&](int first) {
      return MutableView::strided(&pairs[first], shape, {1280, 16});
    };
    fill_into(call, ground, from(0), {.depth = from(1)});
    CHECK(compare(from(0), plain).verdict == COMPUTE_IDENTICAL);
    CHECK(compare(from(1), depths).verdict == COMPUTE_IDENTICAL);
    for (const MutableView& depth : {from(0), from(2), MutableView(from(1).at_offset(1).raw())}) {
      check_refused("depth overlaps out",
                    [&] { fill_into(call, ground, from(0), {.depth = depth}); });
    }
  }
}

TEST_CASE("the output may overwrite the footprint") {
  const Array grid = uniform({300, 200}, 1);
  std::vector<float> out(grid.count());
  out[0] = out[4] = 1;
  const StencilOptions options{.footprint = View::strided(out.data(), {3, 3}, {12, 4})};
  const Result plain = stencil(on_reference(), grid, options);
  CHECK(stencil_into(limited(grid.bytes() / 8), grid, {out, grid.shape()}, options).pieces > 1);
  CHECK(out == vector_of<float>(plain));
}

TEST_CASE("progress rises to 1 on the calling thread, and it or the sink can end the work") {
  const Array grid = uniform({300, 200}, 1);
  Call call = limited(grid.bytes() / 4);
  std::vector<double> reports;
  call.progress = [&, caller = std::this_thread::get_id()](double done) {
    reports.push_back(std::this_thread::get_id() == caller ? done : -1);
    return true;
  };
  fill(call, grid);
  CHECK(std::ranges::is_sorted(reports));
  CHECK(reports.front() >= 0);
  CHECK(reports.back() == 1);
  call.progress = [](double) { return false; };
  check_error(COMPUTE_CANCELLED, "progress", [&] { stencil(call, grid); });
  call.progress = nullptr;
  call.sink = [](const Piece&) { throw std::length_error("full"); };
  CHECK_THROWS_AS(stencil(call, grid), std::length_error);
}

TEST_CASE("a handle may stand for several devices, but not for a plan") {
  const Call call{.devices = {Device("cpu:0,cpu")}};
  const Array grid = uniform({300, 200}, 1);
  const Result lowest = stencil(call, grid);
  CHECK(same_bits(lowest, stencil(on_reference(), grid)));
  CHECK(std::string(lowest.report.device) == "cpu:0,cpu:0");
  CHECK(std::regex_match(lowest.report.shares, std::regex("cpu:0 [0-9.]+%, cpu:0 [0-9.]+%")));
  CHECK(std::string(Device("all").info().name).starts_with(Device("auto").info().name));
  check_error(COMPUTE_UNSUPPORTED, "names several devices",
              [&] { plan_stencil(call, grid, grid); });
  check_error(COMPUTE_UNSUPPORTED, "names several devices", [&] { Buffer(call.devices[0], 8); });
  check_error(COMPUTE_NO_DEVICE, "cpu:99", [] { Device("cpu:0,cpu:99"); });
  check_refused("`reference` has bits of its own",
                [&] { stencil({.devices = {Device("cpu,reference")}}, grid); });
  check_refused("call->part is 2", [&] { stencil({.part = 2, .parts = 2}, grid); });
}
