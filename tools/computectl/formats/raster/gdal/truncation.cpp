// Formats whose readers make up for a short file with zeros, and report nothing.
#include <cpl_virtualmem.h>
#include <gdal_priv.h>

#include <filesystem>

#include "formats/raster/gdal/gdal.hpp"

namespace computectl::gdal {
namespace {

// From memory, the NetCDF library does report a read beyond the end.
bool lacks_last_values(const std::string& file) {
  const std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)> stream(VSIFOpenL(file.c_str(), "rb"),
                                                                VSIFCloseL);
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  if (!stream || error) return false;
  const std::unique_ptr<CPLVirtualMem, decltype(&CPLVirtualMemFree)> mapping(
      CPLVirtualMemFileMapNew(stream.get(), 0, size, VIRTUALMEM_READONLY, nullptr, nullptr),
      CPLVirtualMemFree);
  auto* bytes = mapping ? static_cast<GByte*>(CPLVirtualMemGetAddr(mapping.get())) : nullptr;
  // The later format, which is HDF5, knows its own size.
  if (bytes == nullptr || bytes[0] != 'C') return false;

  const MemoryFolder folder;
  const std::string name = MemoryFolder::path("classic.nc");
  VSIFCloseL(VSIFileFromMemBuffer(name.c_str(), bytes, size, FALSE));
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_MULTIDIM_RASTER));
  const auto group = dataset ? dataset->GetRootGroup() : nullptr;
  for (const std::string& variable : group ? group->GetMDArrayNames() : Items()) {
    const auto array = group->OpenMDArray(variable);
    if (!array || array->GetTotalElementsCount() == 0 ||
        array->GetDataType().GetClass() != GEDTC_NUMERIC)
      continue;
    std::vector<GUInt64> last;
    for (const auto& axis : array->GetDimensions()) last.push_back(axis->GetSize() - 1);
    const std::vector<size_t> ones(last.size(), 1);
    double value = 0;
    if (!array->Read(last.data(), ones.data(), nullptr, nullptr,
                     GDALExtendedDataType::Create(GDT_Float64), &value))
      return true;
  }
  return false;
}

}  // namespace

std::optional<int64_t> spare_bytes(GDALDatasetH handle) {
  GDALDataset& dataset = *GDALDataset::FromHandle(handle);
  GDALDataset::RawBinaryLayout raw;
  std::error_code error;
  if (dataset.GetRasterCount() == 0 || !dataset.GetRawBinaryLayout(raw)) return std::nullopt;
  // The layout overstates cells that are packed into fewer bits.
  if (dataset.GetRasterBand(1)->GetMetadataItem("NBITS", "IMAGE_STRUCTURE") != nullptr)
    return std::nullopt;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(raw.osRawFilename, error));
  if (error) return std::nullopt;
  const auto reach = [](GIntBig step, int count) {
    return std::max<GIntBig>(step, 0) * (count - 1);
  };
  return size - static_cast<int64_t>(raw.nImageOffset) - GDALGetDataTypeSizeBytes(raw.eDataType) -
         reach(raw.nPixelOffset, dataset.GetRasterXSize()) -
         reach(raw.nLineOffset, dataset.GetRasterYSize()) -
         reach(raw.nBandOffset, dataset.GetRasterCount());
}

bool is_truncated(GDALDatasetH dataset) {
  if (driver_of(dataset) != "netCDF") return spare_bytes(dataset).value_or(0) < 0;
  const Items files = items_in(CPLStringList(GDALGetFileList(dataset)).List());
  return !files.empty() && lacks_last_values(files[0]);
}

}  // namespace computectl::gdal
