#include "check/watch/fibers.hpp"

#include <sys/mman.h>
#include <ucontext.h>

// The fortified form refuses to jump to another stack, and swapcontext costs a system call.
extern "C" [[noreturn]] void plain_longjmp(std::jmp_buf registers, int value) asm("_longjmp");

namespace computectl::check {
namespace {

// Twice what CUDA allows a thread.
constexpr size_t stack_bytes = 1 << 20;
constexpr size_t guard_bytes = 1 << 16;

const std::function<void()>* starting = nullptr;

}  // namespace

Pages::Pages(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_.reset(static_cast<std::byte*>(memory),
                [bytes](std::byte* start) { munmap(start, bytes); });
}

Fibers::Fibers(size_t count, std::function<void()> body)
    : body_(std::move(body)), contexts_(count), stacks_(spare_bytes + count * stack_bytes) {}

std::span<std::byte> Fibers::memory() const {
  return {stacks_.data(), spare_bytes + contexts_.size() * stack_bytes};
}

void Fibers::resume(size_t fiber) {
  running_ = fiber;
  if (_setjmp(caller_.registers) != 0) return;
  Context& context = contexts_[running_];
  if (context.started) plain_longjmp(context.registers, 1);
  context.started = true;
  std::byte* const stack = stacks_.data() + spare_bytes + running_ * stack_bytes;
  mprotect(stack, guard_bytes, PROT_NONE);
  ucontext_t start{};
  getcontext(&start);
  // Tops at different offsets do not fight over the same lines of the cache.
  start.uc_stack = {.ss_sp = stack, .ss_size = stack_bytes - (running_ % 61 + 16) * 1024};
  starting = &body_;
  makecontext(
      &start, [] { (*starting)(); }, 0);
  setcontext(&start);
}

void Fibers::suspend() {
  if (_setjmp(contexts_[running_].registers) == 0) plain_longjmp(caller_.registers, 1);
}

}  // namespace computectl::check
