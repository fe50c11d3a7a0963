// Each command's arguments, and the function that carries it out.
#pragma once

#include <optional>

#include "errors.hpp"

namespace computectl {

struct Common {
  std::string device = "auto";
  libcompute::Mode mode = libcompute::Mode::reproducible;
  libcompute::Precision precision = libcompute::Precision::of_input;
  std::string profile;
  bool verify = false;
  bool json = false;
};

ExitStatus run_devices(const Common& common);
ExitStatus run_selftest(const Common& common, const std::string& only);

struct BenchArguments {
  std::vector<std::string> only;
  std::vector<std::string> profiles;
};
ExitStatus run_bench(const Common& common, const BenchArguments& arguments);

struct FieldArguments {
  std::string targets, sources, weights, k, output;
};
ExitStatus run_field(const Common& common, const FieldArguments& arguments);

struct StencilArguments {
  std::string grid, output;
  std::optional<std::string> nodata;
  bool maximum = false;
};
ExitStatus run_stencil(const Common& common, const StencilArguments& arguments);

struct ScaleArguments {
  std::string blocks, by, output;
  std::optional<std::string> over;
  libcompute::ScaleOptions options;
};
ExitStatus run_scale(const Common& common, const ScaleArguments& arguments);

struct ConvolveArguments {
  std::string grid, kernel, output;
  libcompute::ConvolveOptions options;
};
ExitStatus run_convolve(const Common& common, const ConvolveArguments& arguments);

}  // namespace computectl
