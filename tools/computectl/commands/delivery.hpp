// What every workload command does around its call: check the outputs, open the device, show
// progress, write the files, and report.
#pragma once

#include "commands/commands.hpp"
#include "commands/progress.hpp"
#include "commands/report.hpp"
#include "files/dataset_output.hpp"

namespace computectl {

// What a command has to say beside its result.
struct Extras {
  Metadata metadata;
  Json figures = Json::object();  // For --json.
  std::string lines;              // For the plain report, each with its line end.
  bool batch_is_last = false;     // For the plot.
};

class Delivery {
 public:
  // Refuses an output or a plot that cannot be written, so make it before reading the inputs.
  Delivery(const Common& common, const std::string& workload, const std::string& output);

  [[nodiscard]] const DatasetOutput& output() const { return output_; }

  // Opens the device. The call must not outlive this object.
  libcompute::Call call();

  // Files already in `group` appear together with the result and its plot.
  ExitStatus deliver(const libcompute::Result& result, const Extras& extras, OutputGroup& group);
  ExitStatus deliver(const libcompute::Result& result, const Extras& extras);

 private:
  void report(const libcompute::Result& result, const Extras& extras) const;

  const Common& common_;
  std::string workload_;
  DatasetOutput output_;
  std::optional<OutputFile> plot_;
  Progress progress_;
};

}  // namespace computectl
