#include <libcompute/request.h>

#include "support/command.hpp"

using namespace tests;

TEST_CASE("a request by name gives the bits, outputs and figures of the typed function") {
  const Array grid = random_array(COMPUTE_INT16, {59, 47}, 0, 40, 1);
  const std::array depths{Array(COMPUTE_FLOAT64, {59, 47}), Array(COMPUTE_FLOAT64, {59, 47})};
  const Result typed = fill(on_reference(), grid, {7, 4, Holes::wall, 0.5, {}, depths[0]});
  Request request("fill");
  request.set("grid", grid).set("depth", depths[1]).set_word("holes", "wall");
  request.set_number("nodata", 7).set_number("neighbours", 4).set_number("epsilon", 0.5);
  const Result named = request.run(on_reference());
  CHECK(same_bits(named, typed));
  CHECK(same_bits(depths[1], depths[0]));
  CHECK(request.output({}, "depth").dtype() == COMPUTE_FLOAT64);
  const auto is_volume = [](const compute_figure& one) {
    return std::string(one.name) == "volume";
  };
  CHECK(std::ranges::find_if(named.report.figures, is_volume)->value == typed.report.volume);
  CHECK(typed.report.volume > 0);
  check_refused("a plan gives no depth", [&] { std::ignore = request.plan(on_reference()); });
}

TEST_CASE("every item of every workload refuses a value of the wrong kind") {
  for (const Seeded& seeded : typical_cases()) {
    for (const ItemInfo& item : items_of(seeded.request.workload())) {
      const std::string name = item.name;
      CAPTURE(name);
      if (item.type == COMPUTE_TYPE_NAMED) continue;
      const auto check = [&](const std::string& words, const Request& request) {
        check_refused(words, [&] { std::ignore = request.output({}); });
      };
      check(name, Request(seeded.request).set_word(name, "unheard-of"));
      if (item.type > COMPUTE_TYPE_MASK)
        check(name,
              Request(seeded.request).set(name, random_array(COMPUTE_FLOAT32, {2, 2}, 1, 2, 1)));
      Request without = seeded.request;
      without.erase(name);
      if (item.required != 0 && item.role <= COMPUTE_ROLE_OPTION) check("needs " + name, without);
    }
  }
}

TEST_CASE("so are unknown names, and numbers that would be rounded or cut") {
  const Array grid = random_array(COMPUTE_INT64, {3, 3}, 0, 9, 1);
  const Request plain = Request("stencil").set("grid", grid);
  const auto check = [&](const std::string& words, const Request& request) {
    check_refused(words, [&] { std::ignore = request.output({}); });
  };
  const int64_t odd = (int64_t{1} << 53) + 1;
  check("there is no workload 'blur'", Request("blur"));
  check("stencil takes no 'sise'; it takes grid, nodata", Request(plain).set_integers("sise", {3}));
  check("does not hold exactly", Request(plain).set("nodata", View::scalar(odd)));
  check("nodata must be real", Request(plain).set_number("nodata", {1, 1}));
  check("size is 2.5", Request(plain).set_number("size", 2.5));
  check("neighbours is 4.5", Request(plain).set_number("neighbours", 4.5));
  check_refused("stencil needs out", [&] { plain.run_into(on_reference()); });
  check_refused("there are field, stencil", [] { items_of("blur"); });
  check_refused("out must be a MutableView",
                [&] { Request(plain).set("out", View(grid)).run_into({}); });
  check_refused("use run_into", [&] { std::ignore = Request(plain).set("out", grid).run({}); });
}

TEST_CASE("the reports of parts merge into that of the whole") {
  const Array points = random_array(COMPUTE_FLOAT32, {300, 3}, 0, 9, 1);
  const Array weights = random_array(COMPUTE_FLOAT32, {300}, 1, 2, 2);
  Call call = on_device();
  call.verify = true;
  call.parts = 3;
  Report whole{.size = sizeof whole};
  Report part{};
  for (call.part = 0; call.part < 3; ++call.part)
    merge(whole, part = field(call, points, points, weights, {1}).report, 300);
  CHECK(whole.pairs_skipped == 300);
  CHECK(std::string(whole.device) == part.device);
  const bool is_exact = std::string(part.verified_on) != "reference";
  CHECK(whole.verified_within_bound == (is_exact ? 0 : 1));
  CHECK(std::string(whole.verification) ==
        fmt::format("300 of the 300 elements, piece by piece, {}",
                    is_exact ? "identical bits" : "within the error bound"));
}

TEST_CASE("each workload has a command, whose help has all that it takes") {
  const Folder folder;
  for (const WorkloadInfo& workload : workloads()) {
    const std::string help = folder.succeed(std::string(workload.name) + " --help").out;
    CHECK(contains(help, workload.example));
    for (const ItemInfo& item : items_of(workload.name)) {
      // The command takes these from the map, and has a file for each result.
      const bool differs = std::string_view(workload.name) == "flow" &&
                           contains("result out cell_size pour_points", item.name);
      if (item.role != COMPUTE_ROLE_FIGURE && !differs)
        CHECK_MESSAGE(contains(help, item.help), item.name);
    }
  }
}
