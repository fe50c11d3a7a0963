// Published elevation models and dose kernels, in the formats that their authors chose.
#include <cstring>

#include "formats/base/cells.hpp"
#include "formats/dataset.hpp"
#include "support/gdal.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

std::vector<fs::path> rasters() {
  std::vector<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(data_path("dem"))) {
    const fs::path& path = entry.path();
    if (path.extension() == ".asc" || path.extension() == ".tif") found.push_back(path);
  }
  REQUIRE(found.size() >= 12);
  return found;
}

}  // namespace

TEST_CASE_FIXTURE(Folder, "every raster has the cells that GDAL's own reader finds") {
  if (!have_data()) return;
  for (const fs::path& file : rasters()) {
    INFO(file.string());
    const Array array = computectl::read_dataset(file).array;
    run_gdal(*this, "gdal_translate -q --config AAIGRID_DATATYPE Float64 -ot CFloat64 -of ENVI '" +
                        file.string() + "' cells.img");
    using Values = std::vector<std::complex<double>>;
    const Values cells =
        computectl::visit_cells(array, [](auto all) { return Values(all.begin(), all.end()); });
    const std::string expected = read("cells.img");
    REQUIRE(expected.size() == cells.size() * sizeof cells[0]);
    CHECK(std::memcmp(expected.data(), cells.data(), expected.size()) == 0);
    if (file.extension() != ".asc") continue;
    const bool whole = gdal_facts(*this, file)["type"] == "Int32";
    CHECK(array.dtype() == (whole ? COMPUTE_INT32 : COMPUTE_FLOAT64));
  }
}

TEST_CASE_FIXTURE(Folder, "gdalinfo says the same of every raster in and out") {
  if (!have_data()) return;
  for (const fs::path& file : rasters()) {
    INFO(file.string());
    const std::string out = "out" + file.extension().string();
    succeed("stencil '" + file.string() + "' --device reference -o " + out);
    CHECK(gdal_facts(*this, out) == gdal_facts(*this, file));
  }
}

TEST_CASE("a raw dose kernel and a table of beam kernels have their published values") {
  if (!have_data()) return;
  const Array kernel =
      computectl::read_dataset(data_path("dose/Lu177-4.80-mm-mGyperMBqs-SoftICRP.img") +
                               ":float32[51,51,51]")
          .array;
  CHECK(kernel.values<float>()[(25 * 51 + 25) * 51 + 25] == 0.20662373F);
  const Array table =
      computectl::read_dataset(data_path("dose/matrad_photon_kernels_SSD1000.csv")).array;
  CHECK(table.shape() == Shape{360, 4});
  CHECK(table.values<double>()[359 * 4] == 179.5);
}
