// The cells and the mask of the selected pages and bands, as one array.
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/limits.hpp"
#include "formats/base/numbers.hpp"
#include "formats/raster/gdal/gdal.hpp"

namespace computectl::gdal {
namespace {

using Bands = std::vector<GDALRasterBandH>;

// Nothing also for a marker that float64 would round. The mask still knows its cells.
std::optional<double> nodata_of(GDALRasterBandH band) {
  int present = 0;
  long double exact = 0;
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64: exact = GDALGetRasterNoDataValueAsInt64(band, &present); break;
    case GDT_UInt64: exact = GDALGetRasterNoDataValueAsUInt64(band, &present); break;
    default: exact = GDALGetRasterNoDataValue(band, &present);
  }
  const auto nodata = static_cast<double>(exact);
  return present != 0 && (nodata == exact || std::isnan(nodata)) ? std::optional(nodata)
                                                                 : std::nullopt;
}

// The least type that holds all the bands.
compute_dtype dtype_of(const Bands& bands, const std::string& path) {
  GDALDataType type = GDALGetRasterDataType(bands[0]);
  for (GDALRasterBandH band : bands) type = GDALDataTypeUnion(type, GDALGetRasterDataType(band));
  if (type == GDT_Byte) {
    const char* kind = GDALGetMetadataItem(bands[0], "PIXELTYPE", "IMAGE_STRUCTURE");
    return kind != nullptr && EQUAL(kind, "SIGNEDBYTE") ? COMPUTE_INT8 : COMPUTE_UINT8;
  }
  for (compute_dtype dtype = 1; compute_dtype_size(dtype) > 0; ++dtype) {
    if (band_type(dtype) == type) return dtype;
  }
  if (GDALDataTypeIsComplex(type) == 0) return COMPUTE_FLOAT32;
  if (GDALGetDataTypeSizeBytes(type) > 8)
    reject("{} has the type {}", path, GDALGetDataTypeName(type));
  return type == GDT_CInt32 ? COMPUTE_COMPLEX128 : COMPUTE_COMPLEX64;
}

void read_band(GDALRasterBandH band, GDALDataType type, void* cells, const std::string& path,
               int first_row = 0, int rows = 0) {
  if (rows == 0) rows = GDALGetRasterBandYSize(band);
  const int columns = GDALGetRasterBandXSize(band);
  // GDAL allocates a whole tile, however small the grid.
  int tile_columns = 0;
  int tile_rows = 0;
  GDALGetBlockSize(band, &tile_columns, &tile_rows);
  require_within_limits({tile_rows, tile_columns}, GDALGetDataTypeSizeBytes(type),
                        "a tile of " + path);
  const CPLErr status =
      GDALRasterIO(band, GF_Read, 0, first_row, columns, rows, cells, columns, rows, type, 0, 0);
  require_sound(path);
  if (status != CE_None) reject("{} is damaged or truncated", path);
}

Shape shape_of(GDALDatasetH dataset) {
  return {GDALGetRasterYSize(dataset), GDALGetRasterXSize(dataset)};
}

// Beside a single band, an alpha band that only says which cells are missing is no data.
Bands bands_of(GDALDatasetH dataset, int only, const std::string& path) {
  if (only > 0) return {GDALGetRasterBand(dataset, only)};
  Bands bands;
  for (int n = 1; n <= GDALGetRasterCount(dataset); ++n)
    bands.push_back(GDALGetRasterBand(dataset, n));
  if (bands.empty()) reject("{} has no band of cells", path);
  if (bands.size() != 2 || (GDALGetMaskFlags(bands[0]) & GMF_ALPHA) == 0) return bands;
  const Shape shape = shape_of(dataset);
  require_within_limits(shape, sizeof(uint16_t), path);
  std::vector<uint16_t> alpha(shape[0] * shape[1]);
  read_band(bands.back(), GDT_UInt16, alpha.data(), path);
  const uint16_t opaque = std::ranges::max(alpha);
  const auto is_plain = [&](uint16_t a) { return a == 0 || a == opaque; };
  if (opaque >= UINT8_MAX && std::ranges::all_of(alpha, is_plain)) bands.pop_back();
  return bands;
}

Packing packing_of(GDALRasterBandH band) {
  return {GDALGetRasterScale(band, nullptr), GDALGetRasterOffset(band, nullptr)};
}

// Of an item such as 7 or {7,8}.
Items words_in(GDALMajorObjectH object, const std::string& key) {
  const char* text = GDALGetMetadataItem(object, key.c_str(), nullptr);
  return items_in(CPLStringList(CSLTokenizeString2(text != nullptr ? text : "", "{}, ", 0)).List());
}

std::vector<double> numbers_in(GDALMajorObjectH object, const std::string& key) {
  std::vector<double> numbers;
  for (const std::string& word : words_in(object, key)) {
    if (const auto number = parse_real(word)) numbers.push_back(*number);
  }
  return numbers;
}

// GDAL makes bands of all the leading axes of a NetCDF variable, and names them in its metadata.
Shape band_axes(GDALDatasetH dataset, const Bands& bands) {
  Shape axes;
  double product = 1;
  for (const std::string& name : words_in(dataset, "NETCDF_DIM_EXTRA")) {
    std::set<Items> coordinates;
    for (GDALRasterBandH band : bands) coordinates.insert(words_in(band, "NETCDF_DIM_" + name));
    if (coordinates.size() > 1) axes.push_back(std::ssize(coordinates));
    product *= static_cast<double>(coordinates.size());
  }
  if (product == static_cast<double>(bands.size()) && axes.size() <= 5) return axes;
  return bands.size() > 1 ? Shape{std::ssize(bands)} : Shape{};
}

// Appends a page to all that `raster` holds.
void read_page(GDALDatasetH dataset, const Bands& bands, Raster& raster, const std::string& path,
               int first_row) {
  const Shape whole = raster.array.shape();
  const Shape shape(whole.end() - 2, whole.end());
  const auto rows = static_cast<int>(shape[0]);
  const compute_dtype dtype = raster.array.dtype();
  for (GDALRasterBandH band : bands) {
    const int64_t first = std::ssize(raster.packing) * shape[0] * shape[1];
    std::byte* const start = &raster.array.memory()[first * compute_dtype_size(dtype)];
    read_band(band, band_type(dtype), start, path, first_row, rows);
    raster.packing.push_back(packing_of(band));
    if ((GDALGetMaskFlags(band) & GMF_ALL_VALID) == 0) {
      raster.valid.resize(raster.array.count(), 1);
      read_band(GDALGetMaskBand(band), GDT_Byte, &raster.valid[first], path, first_row, rows);
    }
    // NetCDF has this beside _FillValue, and GDAL heeds only one of the two.
    for (const double marker : numbers_in(band, "missing_value")) {
      const Array cells({dtype, shape}, {start, [](void*) {}});
      raster.valid.resize(raster.array.count(), 1);
      const auto own = raster.valid.begin() + first;
      const Validity unmarked = validity_of(cells, marker);
      std::transform(unmarked.begin(), unmarked.end(), own, own, std::logical_and());
    }
  }
  raster.metadata.pages.push_back(page_of(dataset, bands));
}

}  // namespace

int64_t strip_rows(GDALRasterBandH band, int64_t bytes, bool must_be) {
  int block_columns = 0;
  int block_rows = 0;
  GDALGetBlockSize(band, &block_columns, &block_rows);
  const int64_t rows = std::clamp<int64_t>(
      bytes / GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band)) / GDALGetRasterBandXSize(band),
      1, GDALGetRasterBandYSize(band));
  return rows >= block_rows ? rows - rows % block_rows : must_be ? block_rows : rows;
}

std::optional<Raster> read(const RasterRequest& request) {
  const std::string& path = request.path;
  const Selection selection = select(request);
  std::optional<Raster> raster;
  std::string first_form;
  for (const std::string& name : selection.pages) {
    const Handle dataset = open(name, path);
    const Bands bands = bands_of(dataset.get(), selection.band, path);
    const compute_dtype dtype = dtype_of(bands, path);
    const Place place = place_of(dataset.get());
    Shape shape = shape_of(dataset.get());
    const Shape leading = band_axes(dataset.get(), bands);
    shape.insert(shape.begin(), leading.begin(), leading.end());
    const std::string form = fmt::format("{} {}", compute_dtype_name(dtype), shape_text(shape));
    if (!raster) {
      first_form = form;
      if (selection.pages.size() > 1) shape.insert(shape.begin(), std::ssize(selection.pages));
      const bool in_strips = shape.size() == 2 &&
                             shape[0] * shape[1] > request.whole_bytes / compute_dtype_size(dtype);
      const int64_t all_rows = in_strips ? shape[0] : 0;
      if (in_strips) require_within_limits(shape, 0, path);  // The whole takes no memory.
      if (in_strips)
        shape[0] = std::min(strip_rows(bands[0], request.strip_bytes, false),
                            all_rows - request.first_row);
      require_within_limits(shape, compute_dtype_size(dtype), path);
      raster = {
          .array = {dtype, shape}, .metadata = {nodata_of(bands[0]), place}, .all_rows = all_rows};
    }
    const bool elsewhere = place.transform && place.transform != raster->metadata.place.transform;
    if (form != first_form || elsewhere) {
      reject(
          "the pages of {0} make no stack: the first is {1}, and page {2} is {3}; choose one, as "
          "in '{0}:1'",
          path, first_form, raster->metadata.pages.size() + 1,
          elsewhere ? "in another place" : form);
    }
    read_page(dataset.get(), bands, *raster, path, static_cast<int>(request.first_row));
  }
  return raster;
}

// GDAL gets the header as a file of its own, with copies of the grid's sidecars beside it.
Raster describe_text_grid(const RasterRequest& request, const std::string& header) {
  const MemoryFolder folder;
  const std::string& path = request.path;
  const std::string stem = std::filesystem::path(path).replace_extension();
  MemoryFolder::write("grid.asc", header);
  for (const auto& [own, copy] : {std::pair{stem + ".PRJ", "grid.prj"},
                                  {stem + ".prj", "grid.prj"},
                                  {path + ".aux.xml", "grid.asc.aux.xml"},
                                  {path + ".msk", "grid.asc.msk"}}) {
    request.on_file(own);
    std::ostringstream bytes;
    if (bytes << std::ifstream(own, std::ios::binary).rdbuf())
      MemoryFolder::write(copy, bytes.str());
  }
  const Handle dataset = open(MemoryFolder::path("grid.asc"), path);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const Shape shape = shape_of(dataset.get());
  Raster raster{{{COMPUTE_FLOAT64, shape}, nullptr},
                {},
                {packing_of(band)},
                {std::nullopt, place_of(dataset.get()), {page_of(dataset.get(), {band})}}};
  if (GDALGetMaskFlags(band) == GMF_PER_DATASET) {
    raster.valid.resize(shape[0] * shape[1]);
    read_band(GDALGetMaskBand(band), GDT_Byte, raster.valid.data(), path);
  }
  return raster;
}

}  // namespace computectl::gdal
