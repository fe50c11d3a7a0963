#include "formats/npy/streamed_npy.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "common/errors.hpp"
#include "formats/npy/npy.hpp"

namespace computectl {

using libcompute::View;

namespace {

struct Mapping {
  std::span<const std::byte> memory;
  std::string last_words;
};

// Never freed, since the handler may read it at any time.
std::deque<Mapping>& mappings() {
  static auto* const all = new std::deque<Mapping>;
  return *all;
}

// A page beyond the end of a file that was truncated cannot be read, in whichever thread tries.
void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  for (const auto& [memory, last_words] : mappings()) {
    if (address < memory.data() || address >= memory.data() + memory.size()) continue;
    static std::atomic_flag ending;
    while (ending.test_and_set()) pause();
    std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
    _exit(exit_bad_input);
  }
  std::signal(number, SIG_DFL);
  raise(number);
}

void watch(std::span<const std::byte> memory, const std::string& path) {
  mappings().push_back({memory, fmt::format("computectl: {}\n", changed_input(path))});
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

std::optional<Array> map_npy(const std::string& path, int64_t least_bytes) {
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error || size < least_bytes) return std::nullopt;
  Ledger::enter_input(path, path);
  std::ifstream stream(path, std::ios::binary);
  if (stream.peek() != 0x93) return std::nullopt;
  const NpyHeader header = read_npy_header(stream, path);
  const int64_t start = stream.tellg();
  const compute_dtype dtype = dtype_for(header.kind, header.item_bytes);
  if (dtype == 0 || header.big_endian || start == size) return std::nullopt;
  require_size(header, size - start, path);

  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  close(descriptor);
  // Not every file system can map.
  if (memory == MAP_FAILED) return std::nullopt;
  watch({static_cast<std::byte*>(memory), static_cast<size_t>(size)}, path);
  const std::shared_ptr<void> elements(static_cast<std::byte*>(memory) + start,
                                       [=](void*) { munmap(memory, size); });
  return Array(View(dtype, header.shape, header.order), elements);
}

std::unique_ptr<Spool> npy_spool(const View& whole) {
  return std::make_unique<Spool>(whole, std::ssize(npy_preamble(Array(whole, nullptr))));
}

int64_t npy_bytes(const Array& whole) { return std::ssize(npy_preamble(whole)) + whole.bytes(); }

void write_npy_piece(PieceWriter& file, const libcompute::Piece& piece) {
  const compute_array& whole = piece.whole;
  const compute_array& values = piece.values;
  // The piece lies in the file in runs: of its fastest axes, up to the first that it does not fill.
  std::vector<int> outer;
  int64_t run = compute_dtype_size(whole.dtype);
  int64_t first = std::ssize(npy_preamble(Array(View(whole), nullptr)));
  for (int n = 0; n < whole.rank; ++n) {
    const int axis = whole.order == COMPUTE_C_ORDER ? whole.rank - 1 - n : n;
    first += piece.corner[axis] * whole.strides[axis];
    if (outer.empty() && run == whole.strides[axis]) {
      run *= values.shape[axis];
    } else {
      outer.push_back(axis);
    }
  }
  const std::span all(static_cast<const std::byte*>(values.data), View(values).bytes());
  for (int64_t index = 0; index * run < std::ssize(all); ++index) {
    int64_t position = first;
    int64_t rest = index;
    for (const int axis : outer) {
      position += rest % values.shape[axis] * whole.strides[axis];
      rest /= values.shape[axis];
    }
    file.write_at(position, all.subspan(index * run, run));
  }
}

void write_npy_header(PieceWriter& file, const Array& whole) {
  const std::string preamble = npy_preamble(whole);
  file.write_at(0, std::as_bytes(std::span(preamble)));
}

}  // namespace computectl
