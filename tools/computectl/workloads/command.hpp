// What every workload command does around its call: check the outputs, read or map the inputs, open
// the device, show progress, write the files whole or in pieces, and report.
#pragma once

#include "common/progress.hpp"
#include "common/report.hpp"
#include "formats/dataset_output.hpp"
#include "formats/npy/streamed_npy.hpp"
#include "workloads/inputs.hpp"

namespace computectl {

struct Output {
  std::string name;
  std::optional<DatasetOutput> file;
  Metadata metadata;
  // If set, this sees the output, whole or box by box, and may change it before it is written. The
  // output is then computed even without a file.
  std::function<void(const libcompute::Array&, const int64_t* corner)> visit;
  std::optional<libcompute::Array> array;  // Without elements if it streams.
  PieceWriter* stream = nullptr;
  std::unique_ptr<Spool> spool;            // The stream of a file that cannot take pieces itself.
  const Temporary* to_allocate = nullptr;  // The leader's, until the first piece gives the size.
};

class WorkloadCommand {
 public:
  // Refuses an output or a plot that cannot be written, and then reads the inputs.
  WorkloadCommand(const Common& common, const std::string& workload, const Typed& typed);

  // Opens the device and makes the call. A grid's marker becomes NaN where no file would keep it.
  void run();
  // Writes the files, which appear together, and prints the report.
  ExitStatus deliver();

  // A workload's own rules may change these before `run`,
  Inputs inputs;
  std::vector<Output> outputs;  // In the order of the description.
  bool may_gain_missing_cells = false;
  bool batch_is_last = false;  // For the plot.
  // and these, which `run` fills in, before `deliver`.
  libcompute::Report report{};
  Json figures = Json::object();             // For --json.
  std::map<std::string, std::string> lines;  // For the plain report, by figure.

 private:
  [[nodiscard]] bool must_split() const;
  // Whether results go to their files in pieces.
  [[nodiscard]] bool streams() const {
    return can_stream_ && (must_split() || !inputs.mapped().empty());
  }
  [[nodiscard]] libcompute::Device open() const;
  void prepare_outputs(const libcompute::Call& call, libcompute::Request& request);
  void open_streams();
  void write(libcompute::Piece piece);
  void release_inputs() const;
  void read_figures();
  void print_report() const;

  const Common& common_;
  std::string workload_;
  std::optional<OutputFile> plot_;
  bool can_stream_;
  Progress progress_;
  OutputGroup group_;
  Json ranks_;
};

}  // namespace computectl
