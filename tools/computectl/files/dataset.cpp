#include "files/dataset.hpp"

#include <fmt/format.h>

#include "errors.hpp"
#include "files/ascii_grid.hpp"
#include "files/cells.hpp"
#include "files/input_file.hpp"
#include "files/limits.hpp"
#include "files/npy.hpp"
#include "files/raster_module.hpp"
#include "files/raw.hpp"
#include "files/text.hpp"

namespace computectl {
namespace {

using namespace std::string_view_literals;

bool starts_like_tiff(std::string_view start) {
  const std::string_view magic = start.substr(0, 4);
  return magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv;
}

Raster read_ascii_grid(InputFile& file) {
  const std::string& path = file.path();
  if (file.start().starts_with("\xEF\xBB\xBF")) {
    reject("{} starts with a byte-order mark, which GDAL misreads in a grid; save it without one",
           path);
  }
  const RasterHeader header = raster_module(path).read_ascii_header(path);
  require_within_limits(header.shape, sizeof(double), path);
  return {read_ascii_cells(file.bytes(), header.shape, header.metadata.nodata, path),
          header.metadata};
}

Dataset read_raster(InputFile& file) {
  const std::string& path = file.path();
  if (!file.is_regular()) reject("{} is a raster in a pipe; save it as a file first", path);
  Raster raster = starts_like_tiff(file.start()) ? raster_module(path).read_geotiff(path)
                                                 : read_ascii_grid(file);
  // A marker that the type cannot hold marks nothing.
  std::optional<double>& nodata = raster.metadata.nodata;
  if (nodata) nodata = as_cell(*nodata, raster.array.dtype());
  return {path, raster.array, raster.metadata};
}

// float16 has 11 binary digits, the last of them worth at least 2^-24.
double half_marker(double nodata, const std::string& label) {
  if (!std::isnormal(nodata)) return nodata;
  constexpr double largest = 65504;
  const int last_digit = std::max(std::ilogb(nodata) - 10, -24);
  const double half = std::ldexp(std::nearbyint(std::ldexp(nodata, -last_digit)), last_digit);
  if (std::abs(half) > largest) {
    reject("--nodata is {}, which the float16 cells of {} cannot hold", nodata, label);
  }
  return half;
}

}  // namespace

void Dataset::mark_missing(double nodata) {
  if (was_float16) nodata = half_marker(nodata, label);
  // A float32 grid's marker stays a float32 when the result is wider.
  nodata = as_cell(nodata, array.dtype()).value_or(nodata);
  const std::optional<double> own = std::exchange(metadata.nodata, nodata);
  if (!own || *own == nodata || std::isnan(*own)) return;
  if (const auto cell = find_cell(array, *own)) {
    fmt::print(stderr,
               "Note: --nodata replaces the marker of {}, so {} at [{}] counts as a number\n",
               label, *own, fmt::join(*cell, ", "));
  }
}

Dataset read_dataset(const std::string& spec, Want want) {
  require_local(spec);
  std::error_code ignored;
  if (names_raw_file(spec) && !std::filesystem::exists(spec, ignored))
    return {spec, read_raw(spec)};

  InputFile file(spec);
  const std::string& start = file.start();
  const std::string extension = extension_of(spec);
  if (extension == ".npy" || extension == ".npz" || start.starts_with("\x93NUMPY")) {
    std::istream& stream = file.seekable();
    const NpyHeader header = read_npy_header(stream, spec);
    return {spec, read_npy(stream, header, spec), {}, header.kind == 'f' && header.item_bytes == 2};
  }
  if (starts_like_tiff(start) || starts_like_ascii_grid(start)) return read_raster(file);
  if (extension == ".tif" || extension == ".tiff" || extension == ".vrt" ||
      start.starts_with("<VRTDataset")) {
    reject(
        "{} is not a GeoTIFF or an ESRI ASCII grid; if it is a raster, convert it with "
        "gdal_translate",
        spec);
  }
  require_text(start, spec);
  return {spec, read_table(file.bytes(), spec, want)};
}

Dataset read_complete_dataset(const std::string& spec, Want want) {
  Dataset dataset = read_dataset(spec, want);
  const std::optional<double> nodata = dataset.metadata.nodata;
  if (const auto cell = nodata ? find_cell(dataset.array, *nodata) : std::nullopt) {
    reject(
        "{}: the cell [{}] is nodata ({}), and this command needs a number in every cell; fill the "
        "gaps first, as gdal_fillnodata does",
        spec, fmt::join(*cell, ", "), *nodata);
  }
  return dataset;
}

void require_local(const std::string& path) {
  std::error_code ignored;
  const bool is_virtual = path.starts_with("/vsi") &&
                          !std::filesystem::exists(path.substr(0, path.find('/', 1)), ignored);
  if (is_virtual || path.find("://") != std::string::npos) {
    reject("{} is not a local file; computectl opens no URLs or archives, so use a copy on disk",
           path);
  }
}

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

}  // namespace computectl
