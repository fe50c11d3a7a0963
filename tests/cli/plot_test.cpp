#include <png.h>

#include <cmath>
#include <map>

#include "support/command.hpp"

using namespace tests;

namespace {

using Colour = std::array<uint8_t, 3>;

constexpr Colour lowest{24, 16, 72};
constexpr Colour middle{28, 152, 148};
constexpr Colour highest{255, 240, 110};
constexpr Colour missing{200, 200, 200};

// Where a colour lies in the picture.
struct Patch {
  double pixels = 0;
  double x = 0;  // Of its centre.
  double y = 0;
};

struct Plotting : Folder {
  std::map<Colour, Patch> plot(const std::string& command) const {
    succeed(command + " --device reference -o out.npy --plot out.png");
    png_image image{.version = PNG_IMAGE_VERSION};
    REQUIRE(png_image_begin_read_from_file(&image, path("out.png").c_str()) != 0);
    image.format = PNG_FORMAT_RGB;
    std::vector<Colour> pixels(image.width * image.height);
    REQUIRE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) != 0);
    std::map<Colour, Patch> patches;
    auto pixel = pixels.begin();
    for (png_uint_32 y = 0; y < image.height; ++y) {
      for (png_uint_32 x = 0; x < image.width; ++x) {
        Patch& patch = patches[*pixel++];
        patch.pixels += 1;
        patch.x += (x - patch.x) / patch.pixels;
        patch.y += (y - patch.y) / patch.pixels;
      }
    }
    return patches;
  }
};

// Far more than the colour bar or a label has of any one colour.
constexpr double a_cell = 10000;

}  // namespace

TEST_CASE_FIXTURE(Plotting, "a map has row 0 on top, in either memory order") {
  for (const Order order : {Order::c, Order::fortran}) {
    save("in.npy", reordered(array_of<float>({2, 2}, {0, 4, 2, 1}), order));
    auto patches = plot("scale in.npy --by 1");
    CHECK(patches[highest].x > patches[lowest].x + 300);
    CHECK(patches[middle].y > patches[lowest].y + 300);
    CHECK(patches[missing].pixels < 100);
  }
}

TEST_CASE_FIXTURE(Plotting, "missing cells are grey, and no part of the scale") {
  write("in.txt", "1 -9999\n2 nan\n");
  auto patches = plot("stencil in.txt --nodata -9999");
  CHECK(patches[missing].pixels > a_cell);
  CHECK(patches[lowest].y > patches[highest].y + 300);
}

TEST_CASE_FIXTURE(Plotting, "of three dimensions, the middle block is shown") {
  save("in.npy", array_of<float>({3, 2, 2}, {7, 7, 7, 7, 0, 0, 1, 1, 9, 9, 9, 9}));
  auto patches = plot("scale in.npy --by 1 --batch-axis first");
  CHECK(patches[highest].y > patches[lowest].y + 300);
  CHECK(patches[middle].pixels < a_cell);
}

TEST_CASE_FIXTURE(Plotting, "a field is shown as its intensity") {
  // 1 / R^2 is 1, 1/2 and 3/4: the middle of the scale, which 1 / R would miss.
  const double r = std::sqrt(4.0 / 3);
  save("targets.npy", array_of<double>({2, 2, 3}, {1, 0, 0, 1, 1, 0, r, 0, 0, 0, 1, 0}));
  write("source.txt", "0 0 0\n");
  write("one.txt", "1\n");
  CHECK(plot("field --targets targets.npy --sources source.txt --weights one.txt --k 1")[middle]
            .pixels > a_cell);
}

TEST_CASE_FIXTURE(Plotting, "a sharp peak gets a logarithmic scale") {
  std::vector<double> cells(100, 1e-8);
  cells[0] = 1;
  std::fill(cells.begin() + 50, cells.end(), 1e-4);
  save("in.npy", array_of<double>({10, 10}, cells));
  CHECK(plot("scale in.npy --by 1")[middle].pixels > a_cell);
}

TEST_CASE_FIXTURE(Plotting, "a curve rises with its values") {
  save("in.npy", array_of<float>({3}, {1, 2, 3}));
  auto patches = plot("scale in.npy --by 1");
  CHECK(patches[highest].y < patches[lowest].y - 300);
  CHECK(patches[highest].x > patches[lowest].x);
}

TEST_CASE_FIXTURE(Plotting, "results with no range, no cells or huge values can be drawn") {
  for (const Shape& shape : std::vector<Shape>{{}, {0, 3}, {2, 2}, {2, 3000}, {3000}}) {
    save("in.npy", random_array(COMPUTE_FLOAT64, shape, 1, 2, 1));
    CHECK(plot("scale in.npy --by 0").size() > 2);
  }
  write("in.txt", "-1.7e308 1.7e308 -1.7e308 inf\n");
  CHECK(plot("stencil in.txt --max").contains(highest));
  write("in.txt", "nan nan\nnan nan\n");
  CHECK(plot("stencil in.txt")[missing].pixels > a_cell);
}
