// The four workload commands: read the files, make one call, write the result.
#include <fmt/format.h>

#include <cmath>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "files/npy.hpp"
#include "files/npy_header.hpp"
#include "files/numbers.hpp"

namespace computectl {
namespace {

using libcompute::Array;
using libcompute::Call;
using libcompute::Result;

// An array, labelled with where it came from.
struct Input {
  std::string label;
  Array array;

  explicit Input(const std::string& path) : label(path), array(read_npy(path)) {}
  Input(std::string text, Array values) : label(std::move(text)), array(std::move(values)) {}
  [[nodiscard]] libcompute::View view() const { return array.labelled(label.c_str()); }
};

OutputFile npy_output(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  if (!extension.empty() && extension != ".npy" && extension != ".NPY") {
    reject("cannot write {}: results are written as .npy files", path);
  }
  return OutputFile(path);
}

Call call_for(const Common& common) {
  return {.devices = {open_device(common.device)},
          .mode = common.mode,
          .precision = common.precision,
          .verify = common.verify,
          .profile = common.profile};
}

ExitStatus deliver(const Common& common, const char* workload, const OutputFile& file,
                   const Result& result, const Json& figures = Json::object()) {
  write_npy(file, result);
  const libcompute::Report& report = result.report;
  const std::string device = report.device;
  const std::string verified_on = report.verified_on;
  const std::string verification = report.verification;
  if (report.flaws != 0 && common.mode == libcompute::Mode::reproducible) {
    fmt::print(stderr, "Note: {} is outside the promise of the same bits: {}\n", device,
               fmt::join(flaw_names(report.flaws), "; "));
  }
  if (common.json) {
    Json json{{"workload", workload},
              {"output", file.path()},
              {"dtype", compute_dtype_name(result.dtype())},
              {"shape", result.shape()},
              {"device", device},
              {"mode", mode_name(common.mode)},
              {"numerics_revision", report.numerics_revision},
              {"arithmetic_flaws", flaw_names(report.flaws)},
              {"verification", nullptr}};
    if (common.verify) {
      json["verification"] = {
          {"device", verified_on}, {"elements", report.verified_count}, {"detail", verification}};
    }
    json.update(figures);
    print_json(json);
    return exit_ok;
  }
  fmt::print("{}: {} {}, computed on {}\n", file.path(), compute_dtype_name(result.dtype()),
             shape_text(result.shape()), device);
  if (report.pairs_skipped > 0) {
    fmt::print("Pairs skipped at distance zero: {}\n", report.pairs_skipped);
  }
  if (common.verify) fmt::print("Verified on {}: {}\n", verified_on, verification);
  return exit_ok;
}

// A file, or a typed number. As in NumPy, a number takes the precision of the arrays it meets.
class Factor {
 public:
  explicit Factor(const std::string& text)
      : number_(parse_real(text)),
        input_(number_ ? Input("", Array(COMPUTE_FLOAT64, {})) : Input(text)) {
    if (number_) input_.array.values<double>()[0] = *number_;
  }

  [[nodiscard]] bool fits_single() const {
    return number_ || input_.array.dtype() == COMPUTE_FLOAT32;
  }
  [[nodiscard]] libcompute::View view() const { return input_.view(); }

 private:
  std::optional<double> number_;
  Input input_;
};

}  // namespace

ExitStatus run_field(const Common& common, const FieldArguments& arguments) {
  const auto k = parse_complex(arguments.k);
  if (!k) reject("--k is '{}'; it must be a number such as 3, -1.1 or 2e7", arguments.k);
  const OutputFile file = npy_output(arguments.output);
  const Input targets(arguments.targets);
  const Input sources(arguments.sources);
  const Input weights(arguments.weights);
  const Result result =
      libcompute::field(call_for(common), targets.view(), sources.view(), weights.view(), {*k});
  return deliver(common, "field", file, result, {{"pairs_skipped", result.report.pairs_skipped}});
}

ExitStatus run_stencil(const Common& common, const StencilArguments& arguments) {
  libcompute::StencilOptions options{.maximum = arguments.maximum};
  if (arguments.nodata) {
    options.nodata = parse_real(*arguments.nodata);
    if (!options.nodata) reject("--nodata is '{}'; it must be a number", *arguments.nodata);
  }
  const OutputFile file = npy_output(arguments.output);
  const Input grid(arguments.grid);
  return deliver(common, "stencil", file,
                 libcompute::stencil(call_for(common), grid.view(), options));
}

ExitStatus run_scale(const Common& common, const ScaleArguments& arguments) {
  const OutputFile file = npy_output(arguments.output);
  const Input blocks(arguments.blocks);
  const Factor by(arguments.by);
  const std::optional<Factor> over(arguments.over);
  Call call = call_for(common);
  if (call.precision == libcompute::Precision::of_input &&
      blocks.array.dtype() == COMPUTE_FLOAT32 && by.fits_single() &&
      over.value_or(by).fits_single()) {
    call.precision = libcompute::Precision::float32;
  }
  return deliver(
      common, "scale", file,
      libcompute::scale(call, blocks.view(), by.view(),
                        over ? std::optional(over->view()) : std::nullopt, arguments.options));
}

ExitStatus run_convolve(const Common& common, const ConvolveArguments& arguments) {
  const OutputFile file = npy_output(arguments.output);
  const Input grid(arguments.grid);
  const Input kernel(arguments.kernel);
  const Result result =
      libcompute::convolve(call_for(common), grid.view(), kernel.view(), arguments.options);
  Json figures = Json::object();
  if (common.mode == libcompute::Mode::library) {
    figures["spectrum_checksum"] = result.report.spectrum_checksum;
  }
  return deliver(common, "convolve", file, result, figures);
}

}  // namespace computectl
