#include "engine/worker_pool.hpp"

#include <chrono>
#include <thread>

#include "engine/plan.hpp"

namespace libcompute::core {
namespace {

// Long enough on a bus to hide a piece's planning, and short enough for streams to overlap.
constexpr int64_t most_piece_bytes = int64_t{1} << 29;
constexpr int64_t least_lane_bytes = int64_t{1} << 22;

int64_t streams_on(const Device& device, const Task& task, int64_t memory) {
  if (task.streams > 0) return task.streams;
  if (device.info().shares_host_memory != 0) return 1;
  // Scratch memory is a few times the arrays at most, so a stream with this much surely has room.
  const int64_t least = 16 * array_bytes(*task.job_of(task.cutter.least_boxes()[1]));
  return std::clamp<int64_t>(memory / std::max(least, least_lane_bytes), 1, 3);
}

}  // namespace

int64_t array_bytes(const Job& job) {
  int64_t bytes = job.outputs[0].dense.bytes();
  for (const Operand& input : job.inputs) bytes += input.dense.bytes();
  return bytes;
}

bool arrays_fit(const Job& job, const Device& device, int64_t limit) {
  int64_t largest = job.outputs[0].dense.bytes();
  for (const Operand& input : job.inputs) largest = std::max(largest, input.dense.bytes());
  const int64_t most = device.info().max_buffer_bytes;
  return array_bytes(job) <= limit && (most == 0 || largest <= most - COMPUTE_WRAP_ALIGNMENT);
}

int64_t memory_of(const Device& device, const Settings& settings) {
  const int64_t own = device.info().memory_bytes;
  return own > 0 ? std::min(own, settings.memory_limit) : settings.memory_limit;
}

struct WorkerPool::Worker {
  WorkerPool& pool;
  size_t device;
  int64_t streams;  // Of its device.
  Stream stream;
  int64_t cells = 0;  // Of its present piece,
  double done = 0;    // and the share of that.

  static int32_t on_progress(void* user, double done) {
    Worker& worker = *static_cast<Worker*>(user);
    const std::lock_guard lock(worker.pool.mutex_);
    worker.done = done;
    return worker.pool.failure_ ? 1 : 0;
  }
};

std::deque<WorkerPool::Worker> WorkerPool::make_workers(const Task& task) {
  std::deque<Worker> workers;
  for (size_t index = 0; index < devices_.size(); ++index) {
    const int64_t memory = memory_of(*devices_[index], settings_);
    const int64_t streams = streams_on(*devices_[index], task, memory);
    for (int64_t n = 0; n < streams; ++n) {
      workers.push_back({*this, index, streams, {devices_[index]->sibling(n), settings_}});
      if (streams > 1) workers.back().stream.spares = std::make_unique<Spares>();
      workers.back().stream.settings.memory_limit = memory / streams;
      workers.back().stream.settings.progress = {Worker::on_progress, &workers.back()};
    }
  }
  return workers;
}

std::vector<double> WorkerPool::run(const Task& task) {
  std::deque<Worker> workers = make_workers(task);
  Schedule schedule(task.cutter, task.region, devices_.size(), [&](size_t device, const Box& box) {
    const Stream& stream = std::ranges::find(workers, device, &Worker::device)->stream;
    const std::shared_ptr<const Job> job = task.job_of(box);
    return job && arrays_fit(*job, *stream.device,
                             std::min(stream.settings.memory_limit, most_piece_bytes));
  });
  {
    std::vector<std::jthread> threads;
    try {
      const std::lock_guard lock(mutex_);
      for (Worker& worker : workers) {
        threads.emplace_back([&] { work(worker, task, schedule); });
        ++working_;
      }
    } catch (...) {
      note_failure();
    }
    serve(workers, task, schedule);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (schedule.cells_left() != 0)
    fail(COMPUTE_INTERNAL_ERROR, "no device took a piece of the work");
  std::vector<double> shares;
  for (size_t device = 0; device < devices_.size(); ++device) {
    shares.push_back(static_cast<double>(schedule.cells_done(device)) /
                     static_cast<double>(task.region.count()));
  }
  return shares;
}

void WorkerPool::work(Worker& worker, const Task& task, Schedule& schedule) {
  using Clock = std::chrono::steady_clock;
  try {
    for (std::unique_lock lock(mutex_); !failure_;) {
      const std::optional<Box> box = schedule.take(worker.device);
      if (!box) break;
      worker.cells = box->count();
      const Clock::time_point start = Clock::now();
      lock.unlock();
      try {
        task.run(worker.stream, *box);
        lock.lock();
        const std::chrono::duration<double> time = Clock::now() - start;
        schedule.finish(worker.device, *box, time.count() / static_cast<double>(worker.streams));
      } catch (const Failure& failure) {
        if (failure.status() != COMPUTE_OUT_OF_MEMORY) throw;
        lock.lock();
        if (!schedule.take_back(worker.device, *box)) {
          lock.unlock();
          explain_shortage(task, worker.stream);
        }
      }
      worker.done = 0;
      changed_.notify_one();
    }
  } catch (...) {
    note_failure();
  }
  const std::lock_guard lock(mutex_);
  --working_;
  changed_.notify_one();
}

// The failure in flight stands, unless the caller's limit is its cause.
void WorkerPool::explain_shortage(const Task& task, const Stream& stream) const {
  if (settings_.memory_limit == Settings().memory_limit) throw;
  Settings unlimited = stream.settings;
  unlimited.memory_limit = Settings().memory_limit;
  int64_t least = 0;
  for (const Box& box : task.cutter.least_boxes()) {
    const std::shared_ptr<const Job> job = task.job_of(box);
    compute_report report{};
    Plan(stream.device, job, unlimited,
         Plan::Places::dense(std::vector<int64_t>(job->inputs.size() + 1)))
        .report(report);
    least = std::max(least, array_bytes(*job) + report.scratch_bytes);
  }
  if (least <= settings_.memory_limit) throw;
  fail(COMPUTE_OUT_OF_MEMORY,
       "the memory limit is {} bytes, too small for one tile of this work on {}; the least that "
       "works is {} bytes",
       settings_.memory_limit, stream.device->name(), least);
}

void WorkerPool::serve(const std::deque<Worker>& workers, const Task& task,
                       const Schedule& schedule) {
  const Progress& progress = settings_.progress;
  double shown = 0;
  for (std::unique_lock lock(mutex_); working_ > 0;) {
    if (actions_.empty()) changed_.wait_for(lock, std::chrono::milliseconds(50));
    double cells = 0;
    for (size_t n = 0; n < devices_.size(); ++n)
      cells += static_cast<double>(schedule.cells_done(n));
    for (const Worker& worker : workers) cells += worker.done * static_cast<double>(worker.cells);
    shown = std::max(shown, cells / static_cast<double>(task.region.count()));
    const bool listens = progress.callback != nullptr && !failure_;
    auto actions = std::exchange(actions_, {});
    lock.unlock();
    for (auto& action : actions) action();
    try {
      const double done =
          (static_cast<double>(task.pass) + shown) / static_cast<double>(task.passes);
      if (listens && progress.callback(progress.user, done) != 0)
        fail(COMPUTE_CANCELLED, "cancelled by the progress callback");
    } catch (...) {
      note_failure();
    }
    lock.lock();
  }
}

void WorkerPool::on_caller(const std::function<void()>& action) {
  std::unique_lock lock(mutex_);
  if (failure_) fail(COMPUTE_CANCELLED, "cancelled by another piece's failure");
  if (working_ == 0) {  // Then this is the caller.
    lock.unlock();
    return action();
  }
  std::future<void> done = actions_.emplace_back(action).get_future();
  changed_.notify_one();
  lock.unlock();
  done.get();
}

// The first one is the cause, and the later ones its effects.
void WorkerPool::note_failure() {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::current_exception();
}

}  // namespace libcompute::core
