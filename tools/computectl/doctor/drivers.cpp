// Each driver is loaded alone in a worker, so that one that crashes can be named.
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <fstream>

#include "amd/rocm_drivers.hpp"
#include "doctor/doctor.hpp"
#include "process/worker.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

struct KnownDriver {
  const char* stem;  // Part of every name that its library goes by.
  std::string library;
  const char* icd;
  const char* backend = nullptr;  // One that loads it even without that file.
};

std::vector<KnownDriver> known_drivers() {
  std::vector<KnownDriver> drivers{
      {"nvidia-opencl", "libnvidia-opencl.so.1", "nvidia.icd", "nvidia"},
      {"pocl", "libpocl.so.2", "pocl.icd"},
      {"Rusticl", "libRusticlOpenCL.so.1", "rusticl.icd"},
      {"igdrcl", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so", "intel.icd"}};
  for (const std::string& library : libcompute::rocm_drivers())
    drivers.push_back({"amdocl", library, "amdocl64.icd", "amd"});
  return drivers;
}

struct Registration {
  std::string origin;
  std::string library;
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The loader keeps a carriage return or a trailing space as part of the name, and so does this.
Registration read_icd(const fs::path& file) {
  std::string library;
  std::getline(std::ifstream(file), library);
  return {file, library};
}

// OCL_ICD_VENDORS may name a folder, one .icd file or a library.
std::vector<Registration> registrations(const fs::path& place) {
  std::error_code error;
  if (place.extension() == ".icd") return {read_icd(place)};
  if (place.filename().string().find(".so") != std::string::npos)
    return {{"OCL_ICD_VENDORS", place}};
  std::vector<Registration> found;
  for (const auto& entry : fs::directory_iterator(place, error)) {
    if (entry.path().extension() == ".icd") found.push_back(read_icd(entry));
  }
  std::ranges::sort(found, {}, &Registration::origin);
  return found;
}

struct DriverTrial {
  ExitReason exit_reason;
  std::string refusal;
  int64_t devices = 0;

  explicit DriverTrial(const std::string& library) {
    try {
      exit_reason = run_isolated({{"task", "driver"}, {"library", library}}, doctor_deadline,
                                 [&](const Json& event) { devices = event["devices"]; });
    } catch (const libcompute::Error& error) {
      refusal = error.what();
    }
  }
};

std::optional<Diagnosis> examine(const Registration& driver) {
  const std::string& library = driver.library;
  const std::string names =
      fmt::format("{} names the driver {}", driver.origin,
                  Json(library).dump(-1, ' ', false, Json::error_handler_t::replace));
  const DriverTrial trial(library);
  if (!trial.refusal.empty()) {
    const bool padded = library.find_last_not_of(" \t\r") + 1 != library.size();
    return Diagnosis{
        "driver-does-not-load", true,
        fmt::format("{}, which does not load: {}", names, trial.refusal),
        padded
            ? "Remove the space or carriage return after the name."
            : "Reinstall that driver and what it needs, or delete the file if the driver is gone."};
  }
  if (!trial.exit_reason.kind.empty()) {
    return Diagnosis{
        "driver-crashes", true,
        fmt::format("{}, which does not start. {}", names, trial.exit_reason.text),
        "Update or remove that driver, or point OCL_ICD_VENDORS at a folder without it."};
  }
  if (trial.devices > 0) return std::nullopt;
  if (library.find("Rusticl") != std::string::npos && variable("RUSTICL_ENABLE").empty()) {
    return Diagnosis{
        "rusticl-not-enabled", false,
        "Mesa's rusticl is installed, but offers no device until it is enabled.",
        "Set RUSTICL_ENABLE to the GPU's Mesa driver: radeonsi, iris, nouveau or llvmpipe."};
  }
  return Diagnosis{
      "driver-without-device", false, names + ", which loads and offers no device.",
      "If its hardware is here, check that the kernel module is loaded and matches the driver."};
}

}  // namespace

void examine_drivers(Examination& examination) {
  const std::string chosen = variable("OCL_ICD_VENDORS");
  const fs::path folder = examination.root / "etc/OpenCL/vendors";
  const fs::path place = chosen.empty() ? folder : fs::path(chosen);
  auto& findings = examination.findings;
  if (!chosen.empty()) {
    findings.push_back(
        {"drivers-restricted", false,
         fmt::format("OCL_ICD_VENDORS is set, so only {} is searched for drivers.", chosen),
         fmt::format("Unset it to use those in {}.", folder.string())});
  }
  const std::vector<Registration> registered = registrations(place);
  if (registered.empty()) {
    findings.push_back(
        {"no-driver", examination.devices.empty(),
         fmt::format("No OpenCL driver is registered in {}.", place.string()),
         "Install your GPU's OpenCL driver, and PoCL (pocl-opencl-icd) for the CPU."});
  }
  for (const Registration& driver : registered) {
    if (const auto finding = examine(driver)) findings.push_back(*finding);
  }

  std::string seen;
  for (const Registration& driver : registered) seen += driver.library;
  for (const KnownDriver& known : known_drivers()) {
    if (seen.find(known.stem) != std::string::npos || DriverTrial(known.library).devices == 0)
      continue;
    seen += known.stem;
    const bool found_anyway = known.backend != nullptr && examination.has_backend(known.backend);
    findings.push_back(
        {"driver-not-registered", !found_anyway,
         fmt::format(
             "The driver {} is installed and has a device, but no .icd file names it.{}",
             known.library,
             found_anyway ? " libcompute finds it anyway; other OpenCL programs do not." : ""),
         fmt::format("As root: mkdir -p {0} && echo {1} > {0}/{2}",
                     (fs::is_directory(place) ? place : folder).string(), known.library,
                     known.icd)});
  }
}

// Does what the ICD loader does, without linking it. Every driver object starts with a pointer to
// its table of functions, and clGetDeviceIDs is the third.
void load_driver_task(const Json& request, const Emit& emit) {
  using ListDevices = int32_t (*)(void*, uint64_t, uint32_t, void**, uint32_t*);
  using ListPlatforms = int32_t (*)(uint32_t, void**, uint32_t*);
  const std::string library = request["library"];
  void* driver = library.empty() ? nullptr : dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (driver == nullptr)
    throw std::runtime_error(library.empty() ? "the name is empty" : dlerror());
  const auto address_of =
      reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<ListPlatforms>(
      address_of != nullptr ? address_of("clIcdGetPlatformIDsKHR") : nullptr);
  if (list == nullptr) throw std::runtime_error("it is not an OpenCL driver");
  uint32_t count = 0;
  if (list(0, nullptr, &count) != 0) count = 0;
  std::vector<void*> platforms(count);
  if (count > 0 && list(count, platforms.data(), nullptr) != 0) platforms.clear();
  int64_t devices = 0;
  for (void* platform : platforms) {
    constexpr uint64_t all_types = 0xffffffff;
    const ListDevices list_devices = (*static_cast<ListDevices**>(platform))[2];
    if (list_devices(platform, all_types, 0, nullptr, &count) == 0) devices += count;
  }
  emit({{"devices", devices}});
}

}  // namespace computectl
