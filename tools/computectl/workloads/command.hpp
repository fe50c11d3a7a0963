// What every workload command does around its call: check the outputs, read or map the inputs, open
// the device, show progress, write the files whole or in pieces, and report.
#pragma once

#include "common/commands.hpp"
#include "common/progress.hpp"
#include "common/report.hpp"
#include "formats/dataset.hpp"
#include "formats/dataset_output.hpp"
#include "formats/npy/streamed_npy.hpp"

namespace computectl {

// What a command has to say beside its result.
struct Extras {
  Metadata metadata;
  Json figures = Json::object();  // For --json.
  std::string lines;              // For the plain report, each with its line end.
  bool batch_is_last = false;     // For the plot.
};

class WorkloadCommand {
 public:
  // Refuses an output or a plot that cannot be written, so make it before reading the inputs.
  WorkloadCommand(const Common& common, const std::string& workload, const std::string& output,
                  const std::optional<std::string>& depth = std::nullopt);

  [[nodiscard]] const DatasetOutput& output() const { return outputs_.front(); }
  [[nodiscard]] const DatasetOutput& depth_output() const { return outputs_.back(); }

  // As read_dataset and read_complete_dataset, but a .npy file is mapped where the work streams.
  Dataset read(const std::string& spec, Want want = Want::grid);
  Dataset read_complete(const std::string& spec, Want want = Want::grid);
  // Whether results go to their files in pieces, and so have no elements. Ask after reading.
  [[nodiscard]] bool streams() const { return can_stream_ && (must_split() || !mapped_.empty()); }

  // Opens the device, and has `workload` make its call.
  libcompute::Result run(const std::function<libcompute::Result(libcompute::Call)>& workload);

  // Files in it appear together with the result and its plot.
  OutputGroup& group() { return group_; }
  ExitStatus deliver(const libcompute::Result& result, const Extras& extras);

 private:
  struct Stream {
    PieceWriter* file;
    const Temporary* to_allocate;  // The leader's, until the first piece gives the size.
  };

  [[nodiscard]] bool must_split() const;
  [[nodiscard]] libcompute::Device open() const;
  std::optional<Dataset> map(const std::string& spec);
  Dataset noted(Dataset input);
  void open_streams();
  void write(const libcompute::Piece& piece);
  void report(const libcompute::Result& result, const Extras& extras) const;

  const Common& common_;
  std::string workload_;
  std::vector<DatasetOutput> outputs_;  // By compute_piece's `array`.
  std::optional<OutputFile> plot_;
  bool can_stream_;
  Progress progress_;
  std::vector<libcompute::Array> mapped_;
  std::string inputs_;  // As the ranks compare them.
  OutputGroup group_;
  std::vector<Stream> streams_;
  Json ranks_;
};

}  // namespace computectl
