#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "doctor/doctor.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

// PCI class 03 is display controllers, and 12 is accelerators.
bool has_gpu_of(const fs::path& root, const std::string& vendor) {
  std::error_code error;
  const fs::directory_iterator devices(root / "sys/bus/pci/devices", error);
  return std::any_of(begin(devices), end(devices), [&](const fs::directory_entry& device) {
    const std::string kind = first_word(device.path() / "class");
    return first_word(device.path() / "vendor") == vendor &&
           (kind.starts_with("0x03") || kind.starts_with("0x12"));
  });
}

// Opening the node also shows a container's refusal, which its mode does not.
std::optional<Diagnosis> examine_node(const fs::path& node, const char* id) {
  struct stat status {};
  if (stat(node.c_str(), &status) != 0) return std::nullopt;
  const int descriptor = open(node.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor >= 0) {
    close(descriptor);
    return std::nullopt;
  }
  const std::string cause = std::strerror(errno);
  const group* owners = getgrgid(status.st_gid);
  const std::string name = owners != nullptr ? owners->gr_name : std::to_string(status.st_gid);
  return Diagnosis{
      id, true,
      fmt::format("{} cannot be opened: {}. It has mode {:04o} and belongs to the group {}.",
                  node.string(), cause, status.st_mode & 0777, name),
      fmt::format("Run `sudo usermod -aG {0} $USER` and log in again. For a container, pass "
                  "--device {1} --group-add {0}.",
                  name, node.string())};
}

// ROCm needs these as well as /dev/kfd, and rusticl needs only these.
std::optional<Diagnosis> examine_render_nodes(const fs::path& root) {
  std::error_code error;
  for (const fs::directory_entry& node : fs::directory_iterator(root / "sys/class/drm", error)) {
    const std::string name = node.path().filename();
    if (!name.starts_with("renderD") || first_word(node.path() / "device/vendor") != "0x1002")
      continue;
    const fs::path file = root / "dev/dri" / name;
    if (!fs::exists(file)) {
      return Diagnosis{"no-render-access", true,
                       fmt::format("The AMD GPU's render node {} is missing.", file.string()),
                       "For a container, pass --device /dev/dri."};
    }
    if (auto closed = examine_node(file, "no-render-access")) return closed;
  }
  return std::nullopt;
}

}  // namespace

void examine_hardware(Examination& examination) {
  const fs::path& root = examination.root;
  auto& findings = examination.findings;
  if (!examination.has_backend("amd")) {
    auto closed = examine_node(root / "dev/kfd", "no-kfd-access");
    if (!closed) closed = examine_render_nodes(root);
    if (closed) findings.push_back(*closed);
    if (!closed && has_gpu_of(root, "0x1002")) {
      findings.push_back(
          {"gpu-without-device", true,
           "There is an AMD GPU on the PCI bus, but no driver offers it.",
           fs::exists(root / "dev/kfd")
               ? "Install ROCm's OpenCL runtime (rocm-opencl-runtime, from AMD's repository), or "
                 "Mesa's rusticl (mesa-opencl-icd)."
               : "/dev/kfd is missing. Load the amdgpu module or, for a container, pass "
                 "--device /dev/kfd --device /dev/dri."});
    }
  }
  if (!examination.has_backend("nvidia")) {
    if (fs::exists(root / "dev/dxg") && fs::exists(root / "usr/lib/wsl/lib/libcuda.so.1")) {
      findings.push_back({"wsl", true,
                          "This is WSL2, for which NVIDIA's driver has CUDA but no OpenCL.",
                          "Run libcompute on Linux itself to use the GPU. Here it can use the CPU, "
                          "and `computectl check` can use the GPU for CUDA."});
    }
    const auto closed = examine_node(root / "dev/nvidiactl", "no-nvidia-access");
    if (closed) findings.push_back(*closed);
    if (!closed && has_gpu_of(root, "0x10de")) {
      findings.push_back(
          {"gpu-without-device", true,
           "There is an NVIDIA GPU on the PCI bus, but no driver offers it.",
           "Install NVIDIA's driver with libnvidia-opencl.so.1, and check that nvidia-smi works. "
           "A container needs --gpus all and the `compute` driver capability."});
    }
  }
}

}  // namespace computectl
