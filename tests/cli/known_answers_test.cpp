// Published and independently computed answers, through the command line.
#include "formats/npy/npy.hpp"
#include "support/command.hpp"

using namespace tests;

namespace {

Array known(const std::string& name) { return computectl::read_npy(data_path(name + ".npy")); }

Array field_of(const std::string& scene, const std::string& options) {
  const Folder folder;
  folder.succeed(fmt::format(
      "field --targets '{0}_targets.npy' --sources '{0}_sources.npy' --weights '{0}_beta.npy' {1} "
      "--verify -o out.npy",
      data_path("field/" + scene), options));
  return folder.load("out.npy");
}

Array stiffness_of(const std::string& truss, const std::string& options) {
  const Folder folder;
  folder.succeed(
      fmt::format("scale '{0}_C.npy' --by '{0}_EA.npy' --over '{0}_Le.npy' {1} --verify -o out.npy",
                  data_path("truss/" + truss), options));
  return folder.load("out.npy");
}

}  // namespace

TEST_CASE("closed forms: a spherical shell and a baffled piston") {
  if (!have_data()) return;
  // The sums match the closed forms to 7e-15 and 4e-14 at each target.
  CHECK(relative_l2(field_of("shell", "--k 3"), known("field/shell_expected_k3")) < 1e-13);
  CHECK(relative_l2(field_of("shell", "--k 3+0.1i"), known("field/shell_expected_k3+0.1i")) <
        1e-13);
  CHECK(relative_l2(field_of("shell", "--k 3+0.1i --precision single"),
                    known("field/shell_expected_k3+0.1i")) < 2e-6);
  CHECK(relative_l2(field_of("piston", "--k 20"), known("field/piston_expected_k20")) < 1e-13);
  CHECK(relative_l2(field_of("shell", "--k 3 --precision single"),
                    known("field/shell_expected_k3")) < 2e-6);
  CHECK(relative_l2(field_of("piston", "--k 20 --precision single"),
                    known("field/piston_expected_k20")) < 2e-6);
}

TEST_CASE("a cloud at kR = 1e2, 1e4 and 1e6, against 50 digits") {
  if (!have_data()) return;
  const Array expected = known("field/cloud_expected_k1");
  const Array single = field_of("cloud", "--k 1 --precision single");
  const Array wide = field_of("cloud", "--k 1");
  CHECK(single.dtype() == COMPUTE_COMPLEX64);
  for (const int64_t first : {0, 8, 16}) {
    CHECK(relative_l2(single, expected, first, 8) < 2e-6);
    CHECK(relative_l2(wide, expected, first, 8) < 2e-6 * 0x1p-29);
  }
}

TEST_CASE("a dose grid with the 51^3 kernel of Lu-177, read as it is published") {
  if (!have_data()) return;
  const Folder folder;
  const auto error_with = [&](const std::string& options) {
    folder.succeed(fmt::format("convolve '{}' '{}:float32[51,51,51]' {} --verify -o out.npy",
                               data_path("dose/rtdose_scaled.npy"),
                               data_path("dose/Lu177-4.80-mm-mGyperMBqs-SoftICRP.img"), options));
    return relative_l2(folder.load("out.npy"), known("dose/rtdose_conv_Lu177_same"));
  };
  CHECK(error_with("--precision double") < 16 * 0x1p-53);
  CHECK(error_with("--precision single") < 16 * 0x1p-24);
  CHECK(error_with("--precision single --method direct") < 16 * 0x1p-24);
}

TEST_CASE("CALFEM's trusses") {
  if (!have_data()) return;
  for (const char* mode : {"--mode reproducible", "--mode library"}) {
    CHECK(relative_l2(stiffness_of("calfem3", mode), known("truss/calfem3_Km_published")) <
          0x1p-51);

    const Array elements = stiffness_of("calfem10", mode);
    REQUIRE(elements.order() == Order::fortran);
    const auto freedoms = vector_of<int32_t>(known("truss/calfem10_edof"));
    std::vector<double> assembled(144);
    for (int n = 0; n < 160; ++n) {
      const int row = freedoms[n / 16 * 4 + n % 4] - 1;
      const int column = freedoms[n / 4] - 1;
      assembled[row * 12 + column] += elements.values<double>()[n];
    }
    // Published to five digits.
    CHECK(relative_l2(array_of({12, 12}, assembled), known("truss/calfem10_K_published")) < 5e-5);
  }
}

TEST_CASE("files saved by NumPy, old and new") {
  if (!have_data()) return;
  for (const char* name :
       {"bigendian_f8", "c16_bigendian", "f2", "fortran_f4", "i2", "version2", "version3"}) {
    CAPTURE(std::string(name));
    const Array array = known(std::string("npy/gen_") + name);
    REQUIRE(array.shape() == Shape{2, 3, 4});
    const auto values = as_complex(array);
    for (int n = 0; n < 24; ++n) {
      CHECK(values[n] == std::complex<double>(n, array.dtype() == COMPUTE_COMPLEX128 ? -n : 0));
    }
  }
  CHECK(vector_of<double>(known("npy/python3")) == std::vector<double>{1, 1});
  CHECK(vector_of<double>(known("npy/win64python2")) == std::vector<double>{1, 1});
  CHECK(as_complex(known("npy/gen_scalar0d"))[0] == 1.5);
  CHECK(known("npy/gen_empty_0x3").shape() == Shape{0, 3});
  check_refused("Python objects", [] { known("npy/py2-objarr"); });
  check_refused("Python objects", [] { known("npy/py3-objarr"); });
  check_refused("structured", [] { known("npy/gen_structured"); });
}
