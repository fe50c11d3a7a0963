// computectl on the ranks of an MPI job. Only reports cross between them: each rank maps the inputs
// and writes its own part of the output.
#include <mpi.h>

#include <deque>
#include <thread>

#include "command_line.hpp"
#include "process/worker.hpp"

namespace computectl {
namespace {

using namespace std::chrono_literals;

// On NFS, a host that writes part of a page without a lock may send the whole page back, with zeros
// in another rank's part. MPI-IO takes the locks that the file system needs.
class MpiFile final : public PieceWriter {
 public:
  MpiFile(const std::string& path, std::string name) : name_(std::move(name)) {
    check(MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_),
          "; all hosts must share its folder");
  }

  void write_at(int64_t position, std::span<const std::byte> bytes) override {
    for (int written = 0; !bytes.empty(); bytes = bytes.subspan(written), position += written) {
      const auto count = static_cast<int>(std::min<size_t>(bytes.size(), 1 << 30));
      MPI_Status status;
      check(MPI_File_write_at(file_, position, bytes.data(), count, MPI_BYTE, &status));
      MPI_Get_count(&status, MPI_BYTE, &written);
      if (written <= 0) check(MPI_ERR_IO);
    }
  }

  // All ranks close together, so one that fails leaves the file open, and ends the job instead.
  void finish() override {
    check(MPI_File_sync(file_));
    check(MPI_File_close(&file_));
  }

 private:
  void check(int code, const char* advice = "") const {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    reject("cannot write {}: {}{}", name_, text.data(), advice);
  }

  std::string name_;
  MPI_File file_ = MPI_FILE_NULL;
};

class MpiTeam final : public Team {
 public:
  MpiTeam(int& argc, char**& argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &local_rank_);
    MPI_Comm_free(&host);
  }
  ~MpiTeam() override { MPI_Finalize(); }

  [[nodiscard]] bool has_ranks() const override { return true; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int local_rank() const override { return local_rank_; }

  std::vector<Json> gather(const Json& own) override {
    wait_for_all();
    if (!leads()) {
      const std::vector<uint8_t> bytes = Json::to_cbor(own);
      MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      return {};
    }
    std::vector<Json> all{own};
    for (int from = 1; from < size_; ++from) {
      MPI_Status status;
      int count = 0;
      MPI_Probe(from, 0, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &count);
      std::vector<uint8_t> bytes(count);
      MPI_Recv(bytes.data(), count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &status);
      all.push_back(Json::from_cbor(bytes));
    }
    return all;
  }

  Json broadcast(const Json& own) override {
    wait_for_all();
    std::vector<uint8_t> bytes = Json::to_cbor(own);
    int count = static_cast<int>(bytes.size());
    MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    bytes.resize(count);
    MPI_Bcast(bytes.data(), count, MPI_BYTE, 0, MPI_COMM_WORLD);
    return Json::from_cbor(bytes);
  }

  PieceWriter& share(Temporary* temporary, const std::string& name) override {
    if (size_ == 1) return *temporary;
    return files_.emplace_back(broadcast(leads() ? temporary->path() : ""), name);
  }

  void fail(const std::string& message, ExitStatus status) override {
    // A mistake in the command fails every rank, and the leader's word for it is enough.
    if (!leads()) std::this_thread::sleep_for(2s);
    Team::fail(fmt::format("rank {} on {}: {}", rank_, host_name(), message), status);
    if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  // MPI's own waits spin, which takes a core from the ranks that still work.
  static void wait_for_all() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      std::this_thread::sleep_for(1ms);
    }
  }

  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  std::deque<MpiFile> files_;
};

}  // namespace
}  // namespace computectl

int main(int argc, char** argv) {
  using namespace computectl;
  if (argc == 3 && argv[1] == worker_flag) serve(argv[2]);
  MpiTeam team(argc, argv);
  return run_command_line(argc, argv, team);
}
