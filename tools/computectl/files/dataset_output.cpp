#include "files/dataset_output.hpp"

#include "errors.hpp"
#include "files/cells.hpp"
#include "files/dataset.hpp"
#include "files/npy_header.hpp"
#include "files/raster_module.hpp"
#include "files/text_output.hpp"

namespace computectl {

namespace fs = std::filesystem;
using libcompute::Array;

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

DatasetOutput::DatasetOutput(const std::string& path) : format_(format_of(path)), file_(path) {
  if (format_ == Format::geotiff) raster_module(path);
}

std::string DatasetOutput::prj_path() const { return fs::path(path()).replace_extension(".prj"); }

void DatasetOutput::require_fits(const libcompute::Shape& shape, bool complex,
                                 const Metadata& metadata) const {
  if (format_ == Format::npy || (format_ == Format::csv && shape.size() <= 2)) return;
  if (shape.size() != 2 || std::min(shape[0], shape[1]) == 0 ||
      std::max(shape[0], shape[1]) > INT32_MAX) {
    reject("cannot write {}: the result has shape {}, and {}; use .npy", path(), shape_text(shape),
           format_ == Format::csv ? "a table has two dimensions at most"
                                  : "a raster has rows and columns, from 1 to 2^31 - 1 of each");
  }
  if (format_ != Format::ascii_grid) return;
  if (complex) reject("cannot write {}: the result is complex; use .npy, .csv or .tif", path());
  const Georeferencing& place = metadata.georeferencing;
  if (const auto& t = place.transform;
      t && ((*t)[2] != 0 || (*t)[4] != 0 || (*t)[1] <= 0 || (*t)[5] >= 0)) {
    reject("cannot write {}: the grid is not north-up, as ASCII grids must be; use .tif", path());
  }
  if (place.crs.empty()) return;
  std::ignore = OutputFile(prj_path());
  std::ignore = raster_module(path()).prj(place.crs, path());
}

void DatasetOutput::write(const Array& array, const Metadata& metadata) const {
  OutputGroup group;
  add_to(group, array, metadata);
  group.commit();
}

void DatasetOutput::add_to(OutputGroup& group, const Array& array, Metadata metadata) const {
  require_fits(array.shape(), is_complex(array.dtype()), metadata);
  if (format_ == Format::npy) {
    const std::string preamble = npy_preamble(array);
    group.add(file_, {std::as_bytes(std::span(preamble)), array.memory()});
  } else if (format_ == Format::csv) {
    group.add(file_, csv_text(array));
  } else {
    // Cells that were narrowed to float32 hold the narrowed marker.
    if (metadata.nodata) metadata.nodata = as_cell(*metadata.nodata, array.dtype());
    add_raster(group, array, metadata);
  }
}

void DatasetOutput::add_raster(OutputGroup& group, const Array& array,
                               const Metadata& metadata) const {
  // Readers trust these over the raster itself, and they describe the one being replaced.
  for (const char* suffix : {".ovr", ".msk"}) group.remove(path() + suffix);
  const std::string aux_path = path() + ".aux.xml";
  if (format_ == Format::geotiff) {
    const GeotiffBytes bytes = raster_module(path()).geotiff(array, metadata, path());
    group.add(file_, bytes.tiff);
    if (bytes.aux_xml.empty()) return group.remove(aux_path);
    return group.add(OutputFile(aux_path), bytes.aux_xml);
  }
  group.remove(aux_path);
  group.add(file_, ascii_grid_text(array, metadata));
  const std::string& crs = metadata.georeferencing.crs;
  if (!crs.empty()) {
    group.add(OutputFile(prj_path()), raster_module(path()).prj(crs, path()));
  } else if (fs::exists(path())) {
    group.remove(prj_path());
  }
}

}  // namespace computectl
