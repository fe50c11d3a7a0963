// A blocking call that goes in pieces: for its size, for several devices, or for the caller's sink.
// A workload's `run_in_pieces` says what the pieces are, and this runs, checks and delivers them.
#pragma once

#include "engine/worker_pool.hpp"
#include "job/job.hpp"

namespace libcompute::core {

// A job on windows of the caller's inputs. Its output holds a box of the whole, from `corner` on.
struct Piece {
  std::shared_ptr<const Job> job;
  Shape corner;
};

class SplitCall {
 public:
  // The pieces of each wanted output go to its place, unless the settings have a sink.
  SplitCall(const Devices& devices, const Job& job, const Settings& settings,
            std::vector<Array> places);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Devices& devices() const { return devices_; }
  // The least that any of the devices may use.
  [[nodiscard]] int64_t memory() const;

  // For pieces that do not depend on each other.
  void run(std::vector<Cut> cuts, const std::function<Piece(const Box&)>& piece_of);

  // The rest is for workloads that need more. A task over this call's part of the output:
  [[nodiscard]] Task task(std::vector<Cut> cuts, int64_t least_cells) const;
  void run(const Task& task);
  // Verifies a piece's output, if the call asks. `cells` of it belong to the whole.
  void verify_piece(const Stream& stream, const std::shared_ptr<const Job>& job, Inputs inputs,
                    const Array& out, int64_t cells, compute_report& report) const;
  // Delivers `out`, which is the box of the first output from `corner` on, with what the job
  // derives from it and `inputs`, and merges the piece's report into the call's.
  void deliver(Inputs inputs, const Array& out, const Shape& corner, compute_report report);

  [[nodiscard]] compute_report report() const;

 private:
  void run_piece(const Stream& stream, const Piece& piece, const Box& box);
  void place(size_t output, const Array& values, const Shape& corner);

  Devices devices_;
  const Job& job_;
  Settings settings_;
  std::vector<Array> places_;
  WorkerPool pool_;
  std::mutex mutex_;
  compute_report report_{};
  std::vector<double> shares_;
};

}  // namespace libcompute::core
