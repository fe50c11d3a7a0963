// Prints the bytes of a field, a convolution and a scaling, from a folder of column-major files.
// Usage: answers FOLDER [library] [c-locale | c++-locale], with the locale of the environment.
#include <clocale>
#include <fstream>
#include <iostream>
#include <libcompute/compute.hpp>
#include <set>

namespace lc = libcompute;

int main(int argc, char** argv) try {
  const std::set<std::string> words(argv + 1, argv + argc);
  if (words.contains("c-locale")) std::setlocale(LC_ALL, "");
  if (words.contains("c++-locale")) std::locale::global(std::locale(""));
  std::cerr << "decimal point " << std::localeconv()->decimal_point << '\n';

  const auto load = [&](const std::string& name, compute_dtype dtype, const lc::Shape& shape) {
    lc::Array array(dtype, shape, lc::Order::fortran);
    std::ifstream(argv[1] + ("/" + name) + ".bin")
        .read(static_cast<char*>(array.raw().data), array.bytes());
    return array;
  };
  const auto print = [](const lc::Array& array) {
    std::cout.write(static_cast<const char*>(array.raw().data), array.bytes());
  };
  const bool library = words.contains("library");
  const lc::Call call{.devices = {lc::Device("cpu")},
                      .mode = library ? lc::Mode::library : lc::Mode::reproducible};
  print(lc::scale(call, load("C", COMPUTE_FLOAT32, {4, 4, 1500}),
                  load("EA", COMPUTE_FLOAT32, {1500}), load("Le", COMPUTE_FLOAT32, {1500})));
  print(lc::convolve(call, load("dem", COMPUTE_FLOAT32, {59, 47}),
                     load("kernel", COMPUTE_FLOAT32, {6, 7}),
                     {.method = library ? lc::ConvolveMethod{} : lc::ConvolveMethod::fft}));
  if (library) return 0;
  print(lc::field(call, load("screen", COMPUTE_FLOAT64, {100, 100, 3}),
                  load("atoms", COMPUTE_FLOAT64, {50, 3}), load("beta", COMPUTE_COMPLEX128, {50}),
                  {3}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
