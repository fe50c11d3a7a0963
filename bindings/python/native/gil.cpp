#include "gil.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace libcompute::python {
namespace {

using namespace std::chrono_literals;

// Taking the GIL from a busy thread costs milliseconds, and a launch may be far shorter.
constexpr auto signal_interval = 50ms;

std::atomic<bool> is_forked = false;  // From a process that had used the library.
std::atomic<std::thread::id> exiting_thread;
std::atomic<int> calls_in_flight = 0;

struct Frame {
  nb::handle progress;
  std::chrono::steady_clock::time_point next_check =
      std::chrono::steady_clock::now() + signal_interval;
  std::exception_ptr raised;  // It must not unwind through the C interface.
};
thread_local Frame* current_frame = nullptr;

bool is_shut_out() {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

// A thread that takes the GIL back during finalisation is killed by an unwind, which would abort
// the process from a destructor. So close_gate waits until every such thread has the GIL again.
template <class Body>
void without_gil(const Body& body) {
  ++calls_in_flight;
  {
    const nb::gil_scoped_release released;
    body();
  }
  --calls_in_flight;
}

const char* exception_name(compute_status status) {
  switch (status) {
    case COMPUTE_INVALID_ARGUMENT: return "InvalidArgumentError";
    case COMPUTE_UNSUPPORTED: return "UnsupportedError";
    case COMPUTE_NO_DEVICE: return "NoDeviceError";
    case COMPUTE_DEVICE_ERROR: return "DeviceError";
    case COMPUTE_OUT_OF_MEMORY: return "OutOfMemoryError";
    case COMPUTE_BUILD_FAILED: return "BuildError";
    case COMPUTE_CHECK_FAILED: return "CheckFailedError";
    default: return "Error";
  }
}

// SystemExit ends a thread without a traceback.
void end_thread_if_shut_out() {
  if (!is_shut_out()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

}  // namespace

void raise_status(compute_status status, const std::string& message) {
  const nb::object type = nb::module_::import_("libcompute._errors").attr(exception_name(status));
  PyErr_Format(type.ptr(), "%s", message.c_str());  // This tolerates a log that is not UTF-8.
  throw nb::python_error();
}

void call_library(const std::function<compute_status()>& body, nb::handle progress) {
  if (is_forked) {
    raise_status(COMPUTE_DEVICE_ERROR,
                 "this process is a fork of one that used libcompute, and OpenCL drivers do not "
                 "survive a fork; use multiprocessing's 'spawn' method, or threads");
  }
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  end_thread_if_shut_out();

  Frame frame{progress};
  Frame* const outer = std::exchange(current_frame, &frame);
  compute_status status = COMPUTE_OK;
  without_gil([&] { status = body(); });
  current_frame = outer;

  if (frame.raised) std::rethrow_exception(frame.raised);
  end_thread_if_shut_out();
  if (status != COMPUTE_OK) raise_status(status, compute_last_error());
}

int32_t call_python(const std::function<void()>& body) noexcept {
  if (is_shut_out()) return 1;
  const nb::gil_scoped_acquire acquired;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    body();
    return 0;
  } catch (...) {
    current_frame->raised = std::current_exception();
    return 1;
  }
}

int32_t on_progress(void* /*user*/, double done) noexcept {
  Frame& frame = *current_frame;
  if (!frame.progress.is_none()) return call_python([&] { frame.progress(done); });
  const auto now = std::chrono::steady_clock::now();
  if (now < frame.next_check) return 0;
  frame.next_check = now + signal_interval;
  return call_python([] {});
}

void close_gate() {
  if (is_forked) return;  // The calls in flight are the parent's.
  exiting_thread = std::this_thread::get_id();
  while (calls_in_flight > 0) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(1ms);
  }
}

// A release may wait for a lock whose holder wants the GIL for a callback. In a fork, or in a
// thread that outlives the interpreter, the handle is left to the operating system.
void release_safely(const std::function<void()>& release) noexcept {
  if (!is_forked && !is_shut_out()) without_gil(release);
}

}  // namespace libcompute::python
