#include "commands/delivery.hpp"

#include <fmt/format.h>

#include "files/dataset.hpp"
#include "files/npy_header.hpp"
#include "plot/plot.hpp"

namespace computectl {

using libcompute::Result;

Delivery::Delivery(const Common& common, const std::string& workload, const std::string& output)
    : common_(common), workload_(workload), output_(output), progress_(workload) {
  if (!common.plot) return;
  if (extension_of(*common.plot) != ".png") {
    reject("--plot is '{}'; plots are written as .png files", *common.plot);
  }
  plot_.emplace(*common.plot);
}

libcompute::Call Delivery::call() {
  libcompute::Call call{.devices = {open_device(common_.device)},
                        .mode = common_.mode,
                        .precision = common_.precision,
                        .verify = common_.verify,
                        .profile = common_.profile};
  if (!Progress::is_watched()) return call;
  progress_.start();
  call.progress = [this](double done) {
    progress_.show(done);
    return true;
  };
  return call;
}

ExitStatus Delivery::deliver(const Result& result, const Extras& extras) {
  OutputGroup group;
  return deliver(result, extras, group);
}

ExitStatus Delivery::deliver(const Result& result, const Extras& extras, OutputGroup& group) {
  progress_.clear();
  const std::string png =
      plot_ ? plot_png(result, {workload_, extras.metadata.nodata, extras.batch_is_last}) : "";
  output_.add_to(group, result, extras.metadata);
  if (plot_) group.add(*plot_, png);
  group.commit();
  report(result, extras);
  return exit_ok;
}

void Delivery::report(const Result& result, const Extras& extras) const {
  const libcompute::Report& report = result.report;
  const std::string device = report.device;
  const std::string verified_on = report.verified_on;
  const std::string verification = report.verification;
  if (report.flaws != 0 && common_.mode == libcompute::Mode::reproducible) {
    fmt::print(stderr, "Note: {} is outside the promise of the same bits: {}\n", device,
               fmt::join(flaw_names(report.flaws), "; "));
  }
  if (!common_.json) {
    fmt::print("{}: {} {}, computed on {}\n{}", output_.path(), compute_dtype_name(result.dtype()),
               shape_text(result.shape()), device, extras.lines);
    if (common_.verify) fmt::print("Verified on {}: {}\n", verified_on, verification);
    return;
  }
  Json json{{"workload", workload_},
            {"output", output_.path()},
            {"dtype", compute_dtype_name(result.dtype())},
            {"shape", result.shape()},
            {"device", device},
            {"mode", mode_name(common_.mode)},
            {"numerics_revision", report.numerics_revision},
            {"arithmetic_flaws", flaw_names(report.flaws)},
            {"scratch_bytes", report.scratch_bytes},
            {"verification", nullptr}};
  if (common_.verify) {
    json["verification"] = {
        {"device", verified_on}, {"elements", report.verified_count}, {"detail", verification}};
  }
  if (plot_) json["plot"] = plot_->path();
  json.update(extras.figures);
  print_json(json);
}

}  // namespace computectl
