#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/command.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

const std::string mock_driver = MOCKS_FOLDER "/libmock_driver.so";

// A machine made of files, whose only driver is PoCL.
struct Machine : Folder {
  Machine() { write("drivers/pocl.icd", read("/etc/OpenCL/vendors/pocl.icd")); }

  // The text and remedy of the finding with this id.
  [[nodiscard]] std::string finding(const std::string& id, int status,
                                    const std::string& prefix = "") const {
    const Outcome outcome =
        run("doctor --json --root .", "OCL_ICD_VENDORS=" + path("drivers") + " " + prefix);
    CHECK_MESSAGE(outcome.status == status, outcome.out << outcome.err);
    const auto report = nlohmann::json::parse(outcome.out);
    for (const auto& found : report["findings"]) {
      if (found["id"] == id)
        return found["text"].get<std::string>() + found["remedy"].get<std::string>();
    }
    return "";
  }
};

}  // namespace

TEST_CASE_FIXTURE(Machine, "a sound machine has no problem") {
  CHECK(contains(succeed("doctor --root .", "OCL_ICD_VENDORS=" + path("drivers")).out,
                 "No problem was found"));
}

TEST_CASE_FIXTURE(Machine, "no driver, or one that is installed but not registered") {
  fs::remove(path("drivers/pocl.icd"));
  CHECK(contains(finding("no-driver", 3), "pocl-opencl-icd"));
  CHECK(contains(finding("driver-not-registered", 3),
                 "echo libpocl.so.2 > " + path("drivers/pocl.icd")));
}

TEST_CASE_FIXTURE(Machine, "a driver that does not load") {
  write("drivers/gone.icd", "libgone.so.1\n");
  CHECK(contains(finding("driver-does-not-load", 1), "gone.icd names the driver \"libgone.so.1\""));
  write("drivers/gone.icd", mock_driver + "\r\n");
  CHECK(contains(finding("driver-does-not-load", 1), "carriage return"));
}

TEST_CASE_FIXTURE(Machine, "a driver that crashes is named, and is a result of the self-test") {
  write("drivers/mock.icd", mock_driver);
  CHECK(contains(finding("driver-without-device", 0), "mock.icd"));
  CHECK(contains(finding("driver-crashes", 3, "MOCK_DRIVER_CRASHES=1"), "mock.icd"));
  const Outcome outcome =
      run("selftest --device all", "MOCK_DRIVER_CRASHES=1 OCL_ICD_VENDORS=" + path("drivers"));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "FAIL driver/start: crash"));
}

TEST_CASE_FIXTURE(Machine, "rusticl that is not enabled") {
  fs::copy_file(mock_driver, path("libRusticlOpenCL.so.1"));
  write("drivers/rusticl.icd", path("libRusticlOpenCL.so.1"));
  CHECK(contains(finding("rusticl-not-enabled", 0, "RUSTICL_ENABLE="), "Set RUSTICL_ENABLE"));
  CHECK(finding("rusticl-not-enabled", 0, "RUSTICL_ENABLE=iris").empty());
}

TEST_CASE_FIXTURE(Machine, "an AMD GPU without its render node, and WSL2") {
  write("sys/class/drm/renderD128/device/vendor", "0x1002\n");
  CHECK(contains(finding("no-render-access", 1), "--device /dev/dri"));
  write("dev/dri/renderD128", "");
  CHECK(finding("no-render-access", 0).empty());
  write("dev/dxg", "");
  write("usr/lib/wsl/lib/libcuda.so.1", "");
  CHECK(contains(finding("wsl", 1), "no OpenCL"));
}

TEST_CASE_FIXTURE(Machine, "an AMD GPU without /dev/kfd, or without access to it") {
  write("sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n");
  write("sys/bus/pci/devices/0000:03:00.0/class", "0x030000\n");
  CHECK(contains(finding("gpu-without-device", 1), "/dev/kfd is missing"));
  write("dev/kfd", "");
  CHECK(contains(finding("gpu-without-device", 1), "Install ROCm"));
  // Root may open any file, so there a folder stands in for the closed node.
  if (geteuid() == 0) {
    fs::remove(path("dev/kfd"));
    fs::create_directory(path("dev/kfd"));
  }
  fs::permissions(path("dev/kfd"), fs::perms::group_read | fs::perms::group_write);
  const std::string text = finding("no-kfd-access", 1);
  CHECK(contains(text, "mode 0060"));
  CHECK(contains(text, "usermod -aG"));
}

TEST_CASE_FIXTURE(Machine, "a rejected plugin, and a variable that changes results") {
  CHECK(contains(finding("plugin-rejected", 1, with_fault("wrong-version")), "plugin version 2"));
  CHECK(contains(finding("environment", 0, "AMD_OCL_BUILD_OPTIONS=-cl-fast-relaxed-math"),
                 "-cl-fast-relaxed-math"));
}
