#include "support/gdal.hpp"

using namespace tests;
namespace fs = std::filesystem;

namespace {

const std::string header =
    "ncols 3\nnrows 2\nxllcorner 500000.25\nyllcorner 4000000.1\ncellsize 30\n";
const std::string with_nodata = header + "NODATA_value 99\n";

struct WithRaster : Folder {
  WithRaster() {
    write("holed.asc", with_nodata + "1 2 99\n4 5 6\n");
    write("whole.asc", with_nodata + "1 2 33\n4 5 6\n");
  }

  void translate(const std::string& arguments) const {
    run_gdal(*this, "gdal_translate -q " + arguments);
  }
  void refused(const std::string& words, const std::string& name) const {
    check_fails(2, words, "stencil '" + name + "' -o out.npy" + on_host);
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithRaster, "a GeoTIFF keeps its type, nodata and place") {
  for (const std::string type : {"Byte", "Byte -co PIXELTYPE=SIGNEDBYTE", "Int16", "UInt32",
                                 "Int64", "Float32", "Float64"}) {
    INFO(type);
    translate("-a_srs EPSG:32613 -mo AREA_OR_POINT=Point -ot " + type + " holed.asc in.tif");
    succeed("stencil in.tif --max -o out.tif" + on_host);
    CHECK(gdal_facts(*this, "out.tif") == gdal_facts(*this, "in.tif"));
    CHECK(run_gdal(*this, "gdal_translate -q -of XYZ out.tif /vsistdout/ | cut -d ' ' -f 3") ==
          "5\n6\n99\n5\n6\n5\n");
  }
}

TEST_CASE_FIXTURE(WithRaster, "an ASCII grid keeps its digits, and its .prj follows it") {
  translate("-a_srs EPSG:32613 holed.asc in.tif");
  succeed("stencil in.tif --max -o out.asc" + on_host);
  CHECK(read("out.asc") == with_nodata + "5 6 99\n5 6 5\n");
  succeed("stencil out.asc -o back.tif" + on_host);
  CHECK(gdal_facts(*this, "back.tif") == gdal_facts(*this, "in.tif"));

  write("fine.asc", header + "0.1 16777217 1e-300\n-4.0 5.0 6.123456789012345\n");
  write("out.asc.aux.xml", "<PAMDataset/>");
  succeed("scale fine.asc --by 1 -o out.asc" + on_host);
  CHECK(read("out.asc") == header + "0.1 16777217.0 1e-300\n-4.0 5.0 6.123456789012345\n");
  CHECK(!has("out.prj"));
  CHECK(!has("out.asc.aux.xml"));
}

TEST_CASE_FIXTURE(WithRaster, "an ASCII grid may be placed by a centre, and round its marker") {
  const std::string centred = "ncols 3\nnrows 1\nxllcenter 0.1\nyllcenter 7\ncellsize 0.3\n";
  const std::string lowest = "-3.4028234663852886e+38";
  write("in.asc", centred + "NODATA_value " + lowest + "\n-3.402823e38 1 2\n");
  succeed("stencil in.asc -o out.asc" + on_host);
  CHECK(read("out.asc") == centred + "NODATA_value " + lowest + "\n" + lowest + " 2.0 1.0\n");
}

TEST_CASE_FIXTURE(WithRaster, "a Fortran-order array is written the right way up") {
  save("in.npy", array_of<float>({2, 3}, {1, 4, 2, 5, 3, 6}, Order::fortran));
  succeed("scale in.npy --by 1 -o out.tif" + on_host);
  CHECK(run_gdal(*this, "gdallocationinfo -valonly out.tif 2 0") == "3\n");
}

TEST_CASE_FIXTURE(WithRaster, "nodata is never taken for a number, nor a number for nodata") {
  write("one.txt", "1\n");
  check_fails(2, "holed.asc: the cell [0, 2] is nodata (99)", "scale holed.asc --by 2 -o out.tif");
  check_fails(2, "the cell [0, 2] is nodata", "convolve holed.asc one.txt -o out.tif");
  succeed("scale whole.asc --by 2 -o out.tif" + on_host);
  CHECK(gdal_facts(*this, "out.tif")["nodata"] == 99);
  succeed("scale whole.asc --by 3 -o out.tif" + on_host);
  CHECK(gdal_facts(*this, "out.tif")["nodata"].is_null());
  CHECK(contains(succeed("stencil holed.asc --nodata 1 --max -o out.asc" + on_host).err,
                 "99 at [0, 2] counts as a number"));
  CHECK(read("out.asc") == header + "NODATA_value 1\n1 99 6\n5 99 99\n");
}

TEST_CASE_FIXTURE(WithRaster, "a convolution that grows or shrinks the grid stays in place") {
  write("kernel.txt", "0 1 0\n");
  succeed("convolve whole.asc kernel.txt --shape full -o out.asc" + on_host);
  CHECK(contains(read("out.asc"), "ncols 5\nnrows 2\nxllcorner 499970.25\nyllcorner 4000000.1\n"));
  succeed("convolve whole.asc kernel.txt --shape valid -o out.asc" + on_host);
  CHECK(contains(read("out.asc"), "ncols 1\nnrows 2\nxllcorner 500030.25\n"));
}

TEST_CASE_FIXTURE(WithRaster, "damaged rasters, and those that would be misread, are refused") {
  write("bad.asc", header + "1 2 3\n4 five 6\n");
  refused("bad.asc, line 7, column 2: 'five'", "bad.asc");
  write("bad.asc", header + "1 2 3\n4 5 6 7\n");
  refused("has 7 cells, and its header says 2 rows of 3", "bad.asc");
  write("bad.asc", "ncols 2\nnrows 1\n1 2\n");
  refused("has a damaged header", "bad.asc");
  translate("whole.asc in.tif");
  write("cut.tif", read("in.tif").substr(0, read("in.tif").size() - 9));
  refused("damaged or truncated", "cut.tif");
  translate("-a_ullr 0 0 3 2 whole.asc south-up.tif");
  check_fails(2, "not north-up", "stencil south-up.tif -o out.asc --device amd:7");
}

TEST_CASE_FIXTURE(WithRaster, "a header that claims a terabyte is refused") {
  run_gdal(*this,
           "gdal_create -outsize 500000 500000 -ot Float32 -co SPARSE_OK=YES -co TILED=YES "
           "-co BLOCKXSIZE=4096 -co BLOCKYSIZE=4096 huge.tif");
  refused("the limit is 17179869184 elements", "huge.tif");
  write("huge.asc", "ncols 500000\nnrows 500000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n");
  refused("the limit is 17179869184 elements", "huge.asc");
}

TEST_CASE_FIXTURE(WithRaster, "only plain local files are opened") {
  refused("not a local file", "/vsisubfile/0," + path("whole.asc"));
  refused("not a local file", "file://" + path("whole.asc"));
  check_fails(2, "not a local file", "stencil whole.asc -o /vsimem/out.tif");
}

TEST_CASE_FIXTURE(WithRaster, "GDAL is loaded only for a raster, and its absence is explained") {
  write("grid.csv", "1,2,3\n");
  CHECK(!contains(succeed("stencil grid.csv -o a.csv" + on_host, "LD_DEBUG=files").err, "libgdal"));
  CHECK(contains(succeed("stencil grid.csv -o a.tif" + on_host, "LD_DEBUG=files").err, "libgdal"));

  // A copy of the program, which the shell function runs in place of the original.
  fs::create_directory(path("bin"));
  fs::copy_file(COMPUTECTL, path("bin/computectl"));
  const std::string copy =
      fmt::format(R"(copy() {{ shift; LD_LIBRARY_PATH='{}/../lib' bin/computectl "$@"; }}; copy)",
                  fs::path(COMPUTECTL).parent_path().string());
  succeed("stencil grid.csv -o a.csv" + on_host, copy);
  check_fails(2, "built without GDAL; install libgdal-dev", "stencil whole.asc -o b.csv", copy);
  write("lib/libcompute/computectl-raster.so", "not a library");
  check_fails(2, "GDAL does not load", "stencil grid.csv -o b.tif", copy);
}
