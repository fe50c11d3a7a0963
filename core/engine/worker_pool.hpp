// The threads that take a call's pieces through its devices. They last for one task.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "engine/host_call.hpp"
#include "engine/schedule.hpp"

namespace libcompute::core {

// A queue of a device, with its share of the memory. While one stream computes, another transfers.
struct Stream {
  std::shared_ptr<Device> device;
  Settings settings;
  std::unique_ptr<Spares> spares;  // Null where memory is tight.
};

struct Task {
  Cutter cutter;
  Box region;
  // The largest job that a box runs, or null if it must be cut further. Only its sizes are used.
  std::function<std::shared_ptr<const Job>(const Box&)> job_of;
  // Changes nothing if it runs out of memory, since the box is then cut and tried again.
  std::function<void(const Stream&, const Box&)> run;
  // For each device, if not the usual: three with a bus to cross, else one.
  int64_t streams = 0;
  // The task is this one of so many equal parts of the call's progress.
  int64_t pass = 0;
  int64_t passes = 1;
};

// The device bytes of a job's inputs and output.
int64_t array_bytes(const Job& job);
// Whether those arrays, at least, are within `limit` and the device's largest buffer.
bool arrays_fit(const Job& job, const Device& device, int64_t limit);
// The least of the call's limit and the device's memory.
int64_t memory_of(const Device& device, const Settings& settings);

class WorkerPool {
 public:
  WorkerPool(Devices devices, Settings settings)
      : devices_(std::move(devices)), settings_(std::move(settings)) {}

  // Gives each device's share of the cells. The caller's thread reports the progress meanwhile.
  std::vector<double> run(const Task& task);

  // From a stream: has the caller's thread run `action`, and passes on what that throws.
  void on_caller(const std::function<void()>& action);

 private:
  struct Worker;

  [[nodiscard]] std::deque<Worker> make_workers(const Task& task);
  void work(Worker& worker, const Task& task, Schedule& schedule);
  void serve(const std::deque<Worker>& workers, const Task& task, const Schedule& schedule);
  [[noreturn]] void explain_shortage(const Task& task, const Stream& stream) const;
  void note_failure();

  Devices devices_;
  Settings settings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> actions_;
  std::exception_ptr failure_;
  int64_t working_ = 0;
};

}  // namespace libcompute::core
