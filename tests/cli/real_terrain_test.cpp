// Real elevation models, from their original files, against other tools' and published answers.
#include "formats/dataset.hpp"
#include "support/gdal.hpp"

using namespace tests;

namespace {

Array terrain(const std::string& name) {
  return computectl::read_dataset(data_path("dem/" + name)).array;
}

// As a raster, which keeps the input's marker in its missing cells, as the answers do.
Array filled(const Folder& folder, const std::string& name, const std::string& options) {
  folder.succeed(
      fmt::format("fill '{}' {} --verify -o out.tif", data_path("dem/" + name), options));
  return computectl::read_dataset(folder.path("out.tif")).array;
}

}  // namespace

TEST_CASE("every float32 answer, bit for bit") {
  if (!have_data()) return;
  const Folder folder;
  for (const auto& [input, options, expected] : std::vector<std::array<std::string, 3>>{
           {"hugo_site.asc", "", "hugo_site_d8"},
           {"kootenai.asc", "", "kootenai_d8"},
           {"pre_runout_DEM.asc", "", "pre_runout_DEM_d8"},
           {"srtm_colorado.asc", "", "srtm_colorado_d8"},
           {"west_bijou_gully.asc", "", "west_bijou_gully_d8"},
           {"zSW3.asc", "", "zSW3_d8"},
           {"whitebox_DEM.tif", "--neighbours 4", "whitebox_DEM_d4"},
           {"variants/srtm_i16_lzw_pred2.tif", "", "srtm_colorado_d8"},
           {"variants/srtm_i16_bigendian_bigtiff.tif", "", "srtm_colorado_d8"},
           {"variants/bijou_f32_deflate_pred3_tiled.tif", "", "west_bijou_gully_d8"},
           {"variants/kootenai_hole.npy", "--nodata -9999", "kootenai_hole_outlet"},
           {"variants/kootenai_hole.npy", "--nodata -9999 --holes wall", "kootenai_hole_wall"}}) {
    const std::string name = input;
    CHECK_MESSAGE(same_bits(filled(folder, input, options + " --precision single"),
                            terrain("expected/" + expected + ".npy")),
                  name);
  }
}

TEST_CASE("an epsilon in float64, and a published catchment with one outlet") {
  if (!have_data()) return;
  const Folder folder;
  CHECK(same_bits(filled(folder, "srtm_colorado.asc", "--epsilon 0.001"),
                  terrain("expected/srtm_colorado_d8_eps0.001_f8.npy")));

  const Array outlet = array_of({55, 76}, std::vector<uint8_t>(55 * 76));
  outlet.values<uint8_t>()[28 * 76 + 75] = 1;
  folder.save("outlet.npy", outlet);
  const Array got = filled(folder, "hugo_site.asc", "--neighbours 4 --outlets outlet.npy");
  CHECK(compare(got, terrain("hugo_site_filled.asc"), {.accept = Accept::tolerance, .atol = 2e-12})
            .verdict == COMPUTE_WITHIN_BOUND);
}

TEST_CASE("the result and the depths keep the raster's place and nodata") {
  if (!have_data()) return;
  const Folder folder;
  const std::string input = data_path("dem/variants/bijou_f32_deflate_pred3_tiled.tif");
  const auto report = nlohmann::json::parse(
      folder.succeed("fill '" + input + "' -o out.tif --depth depth.tif --json").out);
  CHECK(report["cells_raised"] == 14);
  CHECK(gdal_facts(folder, "out.tif") == gdal_facts(folder, input));
  const auto depth = gdal_facts(folder, "depth.tif");
  CHECK(depth["transform"] == gdal_facts(folder, input)["transform"]);
  CHECK(depth["nodata"] == -9999);
  const auto depths = vector_of<double>(computectl::read_dataset(folder.path("depth.tif")).array);
  CHECK(std::count(depths.begin(), depths.end(), -9999) == 2739);
  CHECK(*std::max_element(depths.begin(), depths.end()) == report["greatest_depth"]);
}
