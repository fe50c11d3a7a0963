#include "formats/dataset_output.hpp"

#include <fstream>

#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/spool.hpp"
#include "formats/dataset.hpp"
#include "formats/npy/npy.hpp"
#include "formats/raster/raster_module.hpp"
#include "formats/sidecars.hpp"
#include "formats/text/text_output.hpp"

namespace computectl {
namespace {

// GDAL reads an ASCII grid without a decimal point as int32, whatever its numbers.
bool needs_decimal_points(const Array& array) {
  return visit_cells(array, []<class T>(std::span<T> cells) {
    if constexpr (std::is_integral_v<T>) {
      const auto [least, greatest] = std::ranges::minmax(cells);
      const auto low = static_cast<double>(least);
      const auto high = static_cast<double>(greatest);
      return (low < INT32_MIN || high > INT32_MAX) && std::max(-low, high) < 0x1p53;
    }
    return false;
  });
}

// A grid that comes from no raster has none, and needs no GDAL.
Sidecars ascii_sidecars(const Metadata& metadata, const std::string& path) {
  return metadata.pages.empty() ? Sidecars() : raster_module(path).ascii_sidecars(metadata, path);
}

}  // namespace

DatasetOutput::Format DatasetOutput::format_of(const std::string& path) {
  require_local(path);
  const std::string extension = extension_of(path);
  if (extension.empty() || extension == ".npy") return Format::npy;
  if (extension == ".csv") return Format::csv;
  if (extension == ".tif" || extension == ".tiff") return Format::geotiff;
  if (extension == ".asc") return Format::ascii_grid;
  reject("cannot write {}: results are written as .npy, .csv, .tif or .asc files{}", path,
         extension == ".png" ? "; for a picture, use --plot" : "");
}

DatasetOutput::DatasetOutput(const std::string& path, OutputRole role, Items options)
    : format_(format_of(path)), file_(path, role), options_(std::move(options)) {
  if (is_geotiff()) raster_module(path).require_options(options_);
}

void DatasetOutput::require_fits(const Shape& shape, bool complex, const Metadata& metadata) const {
  const auto require = [&](bool holds, const char* rule) {
    if (holds) return;
    reject("cannot write {}: the result has shape {}, and {}; use .npy", path(), shape_text(shape),
           rule);
  };
  if (format_ == Format::csv) require(shape.size() <= 2, "a table has two dimensions at most");
  if (!is_raster()) return;
  const auto is_side = [](int64_t cells) { return cells >= 1 && cells <= INT32_MAX; };
  require(shape.size() >= 2 && std::ranges::all_of(shape, is_side) &&
              (is_geotiff() || shape.size() == 2),
          "a raster has rows and columns, from 1 to 2^31 - 1 of each");
  require(shape.size() <= 4 && std::all_of(shape.begin(), shape.end() - 2,
                                           [](int64_t count) { return count <= UINT16_MAX; }),
          "a GeoTIFF has up to 65535 pages of up to 65535 bands");

  const Place& place = metadata.place;
  if (is_geotiff()) return require_own_sidecars(file_, place, {});
  if (complex) reject("cannot write {}: the result is complex; use .npy, .csv or .tif", path());
  const auto& t = place.transform;
  if (!place.control_points.empty() ||
      (t && ((*t)[2] != 0 || (*t)[4] != 0 || (*t)[1] <= 0 || (*t)[5] >= 0))) {
    reject("cannot write {}: the grid is not north-up, as ASCII grids must be; use .tif", path());
  }
  require_own_sidecars(file_, place, ascii_sidecars(metadata, path()));
}

void DatasetOutput::add_to(OutputGroup& group, const Array& array, const Metadata& metadata) const {
  require_fits(array.shape(), is_complex(array.dtype()), metadata);
  if (is_raster()) return add_raster(group, array, metadata);
  if (format_ == Format::csv) return group.add(file_, csv_text(array));
  const std::string preamble = npy_preamble(array);
  group.add(file_, {std::as_bytes(std::span(preamble)), array.memory()});
}

void DatasetOutput::add_spooled(OutputGroup& group, const Array& mapped, Metadata metadata,
                                int64_t strip_bytes) const {
  if (!file_.is_regular() || mapped.shape().size() != 2 ||
      (!is_geotiff() && format_ != Format::npy))
    return add_to(group, mapped, metadata);
  Temporary& file = group.reserve(file_, Temporary::Naming::none);
  int64_t position = 0;
  const auto append = [&](std::span<const std::byte> bytes) {
    file.write_at(std::exchange(position, position + std::ssize(bytes)), bytes);
  };
  if (!is_geotiff()) {
    const std::string preamble = npy_preamble(mapped);
    append(std::as_bytes(std::span(preamble)));
    for_strips(mapped, strip_bytes, [&](const Array& strip, int64_t) { append(strip.memory()); });
    return file.finish();
  }
  // As mark_missing would choose for the whole.
  const std::optional<double> wanted = metadata.nodata;
  for_strips(mapped, strip_bytes, [&](const Array& strip, int64_t) {
    const Validity valid = validity_of(strip, wanted);
    if (wanted ? !is_integer(strip.dtype()) && !can_mark(strip, *wanted, valid)
               : has_missing(valid))
      metadata.nodata = NAN;
  });
  if (wanted && !is_integer(mapped.dtype()))
    for_strips(mapped, strip_bytes, [&](const Array& strip, int64_t) {
      set_missing(strip, validity_of(strip, wanted), *metadata.nodata);
    });
  const ScratchFolder folder;
  const Sidecars sidecars = raster_module(path()).geotiff_in_strips(
      mapped, metadata, options_, path(), strip_bytes, folder.path);
  std::ifstream tiff(folder.path + "/x.tif", std::ios::binary);
  for (std::vector<char> bytes(1 << 20); tiff.read(bytes.data(), std::ssize(bytes)).gcount() > 0;)
    append(std::as_bytes(std::span(bytes).first(tiff.gcount())));
  if (!tiff.eof()) reject_output(path(), errno);
  file.finish();
  replace_sidecars(group, file_, metadata.place, sidecars);
}

void DatasetOutput::add_raster(OutputGroup& group, Array array, Metadata metadata) const {
  std::optional<double>& nodata = metadata.nodata;
  const Validity valid = validity_of(array, nodata);
  // Few readers of ASCII grids know nan.
  if (!is_geotiff() && nodata && !std::isfinite(*nodata)) nodata.reset();
  if (!is_geotiff() && needs_decimal_points(array)) array = widened(array, valid, path());
  if (nodata || has_missing(valid)) {
    std::vector<double> wanted;
    if (nodata) wanted.push_back(*nodata);
    if (!is_geotiff()) wanted.insert(wanted.end(), {-9999, -99999, -0x1.fffffep127});
    nodata = mark_missing(array, valid, wanted, path());
  }
  if (!is_geotiff()) {
    group.add(file_, ascii_grid_text(array, metadata));
    return replace_sidecars(group, file_, metadata.place, ascii_sidecars(metadata, path()));
  }
  const GeotiffBytes bytes = raster_module(path()).geotiff(array, metadata, options_, path());
  group.add(file_, bytes.tiff);
  replace_sidecars(group, file_, metadata.place, bytes.sidecars);
}

}  // namespace computectl
