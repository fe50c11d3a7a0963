#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstring>
#include <future>
#include <mutex>
#include <utility>

#include "common/errors.hpp"
#include "formats/raster/gdal/gdal.hpp"

namespace computectl {
namespace {

std::mutex complaints_mutex;
std::string first_failure;
std::string first_warning;

// PROJ reports each code that its database lacks, after which GDAL builds the system from its
// parts. A TIFF that ends inside a tag only gets a warning.
void note_complaint(CPLErr kind, CPLErrorNum /*number*/, const char* text) {
  const std::string_view message = text;
  if (kind < CE_Warning || message.starts_with("PROJ")) return;
  const bool fails = kind >= CE_Failure || message.find("IO error") != std::string_view::npos;
  const std::lock_guard lock(complaints_mutex);
  std::string& first = fails ? first_failure : first_warning;
  if (first.empty()) first = message;
}

// A local file can lead GDAL to a server in many ways: a VRT's source, a mask beside a GeoTIFF, a
// database, or the NetCDF library's own client. So it reads on a thread that the kernel denies
// every socket, as it does any thread that this one starts.
template <auto work, class... Arguments>
auto offline(const Arguments&... arguments) {
  const auto confined = [&] {
    std::array<sock_filter, 4> filter{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog program{filter.size(), filter.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
      reject("rasters need a kernel with seccomp, which keeps GDAL off the network: {}",
             std::strerror(errno));
    }
    gdal::take_failure();
    return work(arguments...);
  };
  return std::async(std::launch::async, confined).get();
}

void start_gdal() {
  CPLSetErrorHandler(note_complaint);
  CPLSetConfigOption("GDAL_VRT_ENABLE_PYTHON", "NO");
  CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES");
  CPLSetConfigOption("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO");
  GDALAllRegister();
  // These can give zeros for the tiles that they fail to fetch, and keep caches on the disk.
  for (const char* name : {"WMS", "WMTS", "WCS"}) {
    if (GDALDriverH driver = GDALGetDriverByName(name)) GDALDeregisterDriver(driver);
  }
}

}  // namespace

std::string gdal::take_failure() {
  const std::lock_guard lock(complaints_mutex);
  return std::exchange(first_failure, "");
}

std::string gdal::take_warning() {
  const std::lock_guard lock(complaints_mutex);
  return std::exchange(first_warning, "");
}

CPLStringList gdal::list_of(const Items& items) {
  CPLStringList list;
  for (const std::string& item : items) list.AddString(item.c_str());
  return list;
}

Items gdal::items_in(CSLConstList list) { return {list, list + CSLCount(list)}; }

void gdal::MemoryFolder::write(const std::string& name, const std::string& bytes) {
  VSILFILE* file = VSIFOpenL(path(name).c_str(), "wb");
  VSIFWriteL(bytes.data(), 1, bytes.size(), file);
  VSIFCloseL(file);
}

std::map<std::string, std::string> gdal::MemoryFolder::take_all() {
  std::map<std::string, std::string> files;
  for (const std::string& name : items_in(CPLStringList(VSIReadDir(root)).List())) {
    vsi_l_offset size = 0;
    const std::unique_ptr<GByte, decltype(&VSIFree)> bytes(
        VSIGetMemFileBuffer(path(name).c_str(), &size, TRUE), VSIFree);
    files[name].assign(reinterpret_cast<const char*>(bytes.get()), size);
  }
  return files;
}

GDALDataType gdal::band_type(compute_dtype dtype) {
  switch (dtype) {
    case COMPUTE_FLOAT32: return GDT_Float32;
    case COMPUTE_FLOAT64: return GDT_Float64;
    case COMPUTE_COMPLEX64: return GDT_CFloat32;
    case COMPUTE_COMPLEX128: return GDT_CFloat64;
    case COMPUTE_INT16: return GDT_Int16;
    case COMPUTE_UINT16: return GDT_UInt16;
    case COMPUTE_INT32: return GDT_Int32;
    case COMPUTE_UINT32: return GDT_UInt32;
    case COMPUTE_INT64: return GDT_Int64;
    case COMPUTE_UINT64: return GDT_UInt64;
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 7, 0)
    case COMPUTE_INT8: return GDT_Int8;
#endif
    default: return GDT_Byte;
  }
}

}  // namespace computectl

const computectl::RasterModule* computectl_raster() {
  using namespace computectl;
  start_gdal();
  static const RasterModule module{offline<gdal::read>,     offline<gdal::describe_text_grid>,
                                   gdal::require_options,   gdal::geotiff,
                                   gdal::geotiff_in_strips, gdal::ascii_sidecars,
                                   gdal::same_crs};
  return &module;
}
