#include "formats/dataset.hpp"

#include <fmt/ranges.h>

#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/ledger.hpp"
#include "formats/base/limits.hpp"
#include "formats/base/spool.hpp"
#include "formats/base/text.hpp"
#include "formats/npy/npy.hpp"
#include "formats/raster/raster_module.hpp"
#include "formats/text/text_grid.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;

Array unpacked(const Raster& raster, const std::string& name) {
  require_within_limits(raster.array.shape(), sizeof(double), name);
  Array array = widened(raster.array, raster.valid, name);
  visit_cells(array, [&]<class T>(std::span<T> cells) {
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>) {
      const size_t count = cells.size() / raster.packing.size();
      for (size_t band = 0; band < raster.packing.size(); ++band) {
        const auto [scale, offset] = raster.packing[band];
        for (T& cell : cells.subspan(band * count, count)) cell = cell * scale + offset;
      }
    }
  });
  return array;
}

// Its values, with one marker for the cells that are missing in any way.
Dataset dataset_of(Raster raster, const std::string& name) {
  std::optional<double>& nodata = raster.metadata.nodata;
  const Validity by_marker = validity_of(raster.array, nodata);
  if (raster.valid.empty()) raster.valid = by_marker;
  const bool packed = std::ranges::count(raster.packing, Packing()) < std::ssize(raster.packing);
  const bool has_own_marker =
      !packed &&
      std::ranges::equal(raster.valid, by_marker, [](int a, int b) { return a != 0 || b == 0; });
  Array array = packed ? unpacked(raster, name) : raster.array;
  if (has_missing(raster.valid)) {
    nodata = mark_missing(array, raster.valid, {nodata.value_or(NAN)}, name);
  } else if (nodata) {
    nodata = can_mark(array, *nodata) ? as_cell(*nodata, array.dtype()) : std::nullopt;
  }
  return {.label = name,
          .array = array,
          .metadata = raster.metadata,
          .has_own_marker = has_own_marker,
          .packing = packed ? raster.packing : std::vector<Packing>()};
}

Raster text_grid_raster(const std::string& text, const RasterRequest& request) {
  const RasterModule& module = raster_module(request.path);
  TextGrid grid = read_text_grid(text, request.path);
  Raster raster = module.describe_text_grid(request, grid.header);
  raster.array = grid.cells;
  if (!raster.valid.empty())
    std::ranges::transform(grid.valid, raster.valid, grid.valid.begin(), std::logical_and());
  raster.valid = std::move(grid.valid);
  raster.packing[0].scale *= grid.multiplier;
  raster.metadata.nodata = grid.nodata;
  return raster;
}

bool has_table_extension(const std::string& path) {
  return extension_of(path) == ".csv" || extension_of(path) == ".tsv";
}

// GDAL takes long to load, and has no format that such a file could be in.
bool is_plainly_a_table(const InputFile& file) {
  return !file.is_regular() || has_table_extension(file.path()) ||
         (extension_of(file.path()) == ".txt" && starts_like_number(trimmed(file.start())));
}

Dataset read_text(InputFile& file, const RasterRequest& request, const std::string& spec,
                  Want want) {
  std::string text = decode_text(file.bytes(), spec);
  if (!has_grid_header(text))
    return {.label = spec,
            .array = read_table(std::move(text), spec, want, request.part),
            .is_table = true};
  if (!request.part.empty()) reject("{} has no parts to choose from", request.path);
  return dataset_of(text_grid_raster(text, request), spec);
}

[[noreturn]] void reject_binary(const InputFile& file) {
  const std::string& path = file.path();
  if (!file.is_regular())
    reject("{} is a pipe with neither .npy nor text in it; save it first", path);
  if (extension_of(path) == ".hgt" && find_raster_module() != nullptr) {
    reject("{} is no SRTM tile: one has its corner as its name, like N45E006.hgt, and a full size",
           path);
  }
  reject(
      "{0} is not a .npy file, text in UTF-8 or UTF-16, or a raster that can be read{1}. Unpack an "
      "archive, save a workbook as .csv, keep a raster's .hdr beside it, or for little-endian raw "
      "binary give the type and shape, as in '{0}:float32[51,51,51]'",
      path, find_raster_module() == nullptr ? " (" + why_no_gdal() + ")" : "");
}

RasterRequest request_for(const std::string& spec) {
  std::error_code ignored;
  RasterRequest request{spec};
  const size_t colon = spec.rfind(':');
  if (colon != npos && !fs::exists(spec, ignored) && fs::exists(spec.substr(0, colon), ignored)) {
    request = {spec.substr(0, colon), spec.substr(colon + 1)};
  }
  request.on_file = [dataset = request.path](const std::string& file) {
    Ledger::enter_input(file, dataset);
  };
  return request;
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

// Gives a note for the user, if there is cause for one.
std::string replace_in(Dataset& dataset, double nodata, int64_t first_row) {
  auto& [label, array, metadata, was_float16, is_table, has_own_marker, packing, strip_bytes] =
      dataset;
  if (was_float16) nodata = half_marker(nodata, label);
  // A float32 grid's marker stays a float32 when the result is wider.
  nodata = as_cell(nodata, array.dtype()).value_or(nodata);
  const std::optional<double> own = std::exchange(metadata.nodata, nodata);
  if (!packing.empty()) {
    Validity valid = validity_of(array, own);
    const Validity unmarked = validity_of(array, nodata * packing[0].scale + packing[0].offset);
    std::ranges::transform(valid, unmarked, valid.begin(), std::logical_and());
    if (!can_mark(array, nodata, valid)) {
      reject("--nodata is {}, which valid cells of {} have once its scale and offset are applied",
             nodata, label);
    }
    set_missing(array, valid, nodata);
    return "";
  }
  if (!own || *own == nodata) return "";
  if (!has_own_marker) {
    if (as_cell(nodata, array.dtype())) set_missing(array, validity_of(array, own), nodata);
  } else if (auto cell = std::isnan(*own) ? std::nullopt : find_cell(array, *own)) {
    cell->front() += first_row;
    return fmt::format(
        "Note: --nodata replaces the marker of {}, so {} at [{}] counts as a number\n", label, *own,
        fmt::join(*cell, ", "));
  }
  return "";
}

// Collects the strips of one grid in a spool.
class Joiner {
 public:
  Joiner(int64_t rows, int64_t strip_bytes) : rows_(rows), strip_bytes_(strip_bytes) {}

  // False if it has another type or marker than those before it.
  bool add(const Dataset& strip) {
    const libcompute::View like(strip.array.dtype(), {rows_, strip.array.shape()[1]});
    if (!whole_) (whole_ = strip)->array = spool_.emplace(like).array();
    std::optional<double>& marker = whole_->metadata.nodata;
    const std::optional<double>& own = strip.metadata.nodata;
    if (like.dtype() != whole_->array.dtype() ||
        (own && marker && *own != *marker && !(std::isnan(*own) && std::isnan(*marker))))
      return false;
    if (own) marker = own;
    if (!own) unmarked_.push_back({bytes_, bytes_ + strip.array.bytes()});
    whole_->has_own_marker &= strip.has_own_marker;
    spool_->write_at(std::exchange(bytes_, bytes_ + strip.array.bytes()), strip.array.memory());
    return true;
  }

  // Nothing if a strip without a marker has a cell that looks like the others'.
  std::optional<Dataset> whole() {
    whole_->strip_bytes = strip_bytes_;
    for (const auto& [begin, end] : unmarked_) {
      const Array cells(
          {whole_->array.dtype(), {(end - begin) / compute_dtype_size(whole_->array.dtype())}},
          {&whole_->array.memory()[begin], [](void*) {}});
      if (whole_->metadata.nodata && !can_mark(cells, *whole_->metadata.nodata))
        return std::nullopt;
      release_pages(whole_->array);
    }
    return whole_;
  }

 private:
  int64_t rows_, strip_bytes_, bytes_ = 0;
  std::optional<Spool> spool_;
  std::optional<Dataset> whole_;
  std::vector<std::array<int64_t, 2>> unmarked_;  // Ranges of bytes.
};

// Strips may choose markers that do not go together. Then all of them use NaN.
Dataset spooled(const RasterModule& module, RasterRequest request, int64_t rows,
                const std::string& spec) {
  for (const bool with_nan : {false, true}) {
    Joiner joiner(rows, request.strip_bytes);
    bool fits = true;
    for (request.first_row = 0; fits && request.first_row < rows;) {
      Dataset strip = dataset_of(module.read(request).value(), spec);
      request.first_row += strip.array.shape()[0];
      if (with_nan && is_integer(strip.array.dtype()))
        strip.array = widened(strip.array, validity_of(strip.array, strip.metadata.nodata), spec);
      if (with_nan) {
        strip.drop_marker();
        strip.metadata.nodata = NAN;
      }
      fits = joiner.add(strip);
    }
    if (const std::optional<Dataset> whole = fits ? joiner.whole() : std::nullopt) return *whole;
  }
  reject("{} changed while it was read", spec);
}

// `change` gives each strip the same type and marker.
void change_strips(Dataset& dataset,
                   const std::function<void(Dataset& strip, int64_t first_row)>& change) {
  Joiner joiner(dataset.array.shape()[0], dataset.strip_bytes);
  for_strips(dataset.array, dataset.strip_bytes, [&](const Array& cells, int64_t first_row) {
    Dataset strip = dataset;
    strip.array = cells;
    strip.strip_bytes = 0;
    change(strip, first_row);
    joiner.add(strip);
  });
  dataset = joiner.whole().value();
}

}  // namespace

Windows Windows::under(int64_t limit) {
  return limit > 0 ? Windows{limit / 4, limit / 8} : Windows{int64_t{1} << 32, 1 << 26};
}

void Dataset::replace_marker(double nodata) {
  std::string note;
  const auto replace = [&](Dataset& part, int64_t first_row) {
    const std::string own = replace_in(part, nodata, first_row);
    if (note.empty()) note = own;
  };
  strip_bytes > 0 ? change_strips(*this, replace) : replace(*this, 0);
  fmt::print(stderr, "{}", note);
}

void Dataset::drop_marker(bool may_gain_some) {
  if (!metadata.nodata) return;
  if (strip_bytes > 0) {
    for_strips(array, strip_bytes, [&](const Array& strip, int64_t) {
      may_gain_some |= has_missing(validity_of(strip, metadata.nodata));
    });
    return change_strips(*this, [&](Dataset& strip, int64_t) { strip.drop_marker(may_gain_some); });
  }
  const Validity valid = validity_of(array, metadata.nodata);
  if (is_integer(array.dtype())) {
    if (!may_gain_some && !has_missing(valid)) return;
    array = widened(array, valid, label);
  }
  set_missing(array, valid, NAN);
  metadata.nodata.reset();
}

Dataset read_dataset(const std::string& spec, Want want, Windows windows) {
  require_local(spec);
  std::error_code ignored;
  RasterRequest request = request_for(spec);
  // A table's heading may have brackets too.
  if (names_raw_file(spec) && !fs::exists(spec, ignored) && !has_table_extension(request.path))
    return {spec, read_raw(spec)};
  request.whole_bytes = windows.whole_bytes;
  request.strip_bytes = windows.strip_bytes;
  const auto through_gdal = [&]() -> std::optional<Dataset> {
    const RasterModule* module = find_raster_module();
    std::optional<Raster> raster = module != nullptr ? module->read(request) : std::nullopt;
    if (!raster) return std::nullopt;
    const int64_t rows = raster->all_rows;
    if (rows == 0) return dataset_of(std::move(*raster), spec);
    raster.reset();
    return spooled(*module, request, rows, spec);
  };
  if (fs::is_directory(request.path, ignored)) {
    if (auto dataset = through_gdal()) return *dataset;
  }

  InputFile file(request.path);
  const std::string& start = file.start();
  const std::string extension = extension_of(request.path);
  const bool is_npy = extension == ".npy" || extension == ".npz" || start.starts_with("\x93NUMPY");
  request.is_text = is_text(start);
  const bool is_ours = is_npy || (request.is_text ? is_plainly_a_table(file) : !file.is_regular());
  if (auto dataset = is_ours ? std::nullopt : through_gdal()) return *dataset;
  if (!is_npy && !request.is_text) reject_binary(file);
  if (!is_npy) return read_text(file, request, spec, want);
  if (!request.part.empty()) reject("{} has no parts to choose from", request.path);
  std::istream& stream = file.seekable();
  const NpyHeader header = read_npy_header(stream, spec);
  return {
      spec, read_elements(stream, header, spec), {}, header.kind == 'f' && header.item_bytes == 2};
}

Dataset read_complete_dataset(const std::string& spec, Want want) {
  Dataset dataset = read_dataset(spec, want);
  const std::optional<double> nodata = dataset.metadata.nodata;
  if (const auto cell = nodata ? find_cell(dataset.array, *nodata) : std::nullopt) {
    reject(
        "{}: the cell [{}] is nodata ({}), and this command needs a number in every cell; fill the "
        "gaps first, as gdal_fillnodata does, or give it to convolve first, as the grid, with "
        "--missing skip",
        spec, fmt::join(*cell, ", "), *nodata);
  }
  return dataset;
}

void require_same_place(const Dataset& mask, const Dataset& grid) {
  const Shape shape = grid.array.shape();
  if (mask.array.shape() != shape) return;
  if (const auto difference = place_difference(mask.metadata.place, grid.metadata.place, shape)) {
    reject("{} lies elsewhere than {}: {}; put it on the same grid with gdalwarp", mask.label,
           grid.label, *difference);
  }
}

void require_local(const std::string& path) {
  std::error_code ignored;
  const bool is_virtual =
      path.starts_with("/vsi") && !fs::exists(path.substr(0, path.find('/', 1)), ignored);
  if (is_virtual || path.find("://") != std::string::npos) {
    reject("{} is not a local file; computectl opens no URLs or archives, so use a copy on disk",
           path);
  }
}

std::string extension_of(const std::string& path) {
  return lower_case(fs::path(path).extension().string());
}

}  // namespace computectl
