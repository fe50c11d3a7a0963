#include "formats/npy/npy.hpp"

#include <sstream>

#include "support/command.hpp"

using namespace tests;
using namespace std::string_literals;

namespace {

Array parse(const std::string& header, const std::string& data) {
  std::istringstream stream("\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' +
                            header + data);
  return computectl::read_npy(stream, "x.npy");
}

std::string header_of(const std::string& descr, const std::string& shape) {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

}  // namespace

TEST_CASE("what is written reads back, with its order") {
  const Folder folder;
  for (const Shape& shape : std::vector<Shape>{{}, {0, 3}, {5}, {2, 3, 4}}) {
    const Array array = reordered(random_array(COMPUTE_COMPLEX64, shape, -1, 1, 1), Order::fortran);
    folder.save("a.npy", array);
    CHECK(same_bits(folder.load("a.npy"), array));
    CHECK(folder.load("a.npy").order() == Order::fortran);
    CHECK((folder.read("a.npy").size() - array.bytes()) % 64 == 0);
  }
}

TEST_CASE("other byte orders, narrow types and old headers are read") {
  CHECK(vector_of<int16_t>(parse(header_of("'>i2'", "(2L,)"), "\x01\x02\xff\xfe")) ==
        std::vector<int16_t>{258, -2});
  CHECK(vector_of<float>(parse(header_of("'<f2'", "(3,)"), "\x00\xc1\x01\x00\x00\x7c"s)) ==
        std::vector<float>{-2.5, 0x1p-24, INFINITY});
  CHECK(vector_of<uint8_t>(parse(R"({"shape":(1,),"descr":"|b1","fortran_order":True})", "\x01")) ==
        std::vector<uint8_t>{1});
}

TEST_CASE("a file cut anywhere is refused") {
  const Folder folder;
  folder.save("a.npy", array_of<float>({2}, {1, 2}));
  const std::string whole = folder.read("a.npy");
  for (size_t size = 1; size < whole.size(); ++size) {
    std::istringstream stream(whole.substr(0, size));
    check_refused("a.npy is truncated", [&] { computectl::read_npy(stream, "a.npy"); });
  }
}

TEST_CASE("a header that cannot be honoured is refused before any allocation") {
  const auto refused = [](const std::string& words, const std::string& descr,
                          const std::string& shape) {
    check_refused(words, [&] { parse(header_of(descr, shape), "1234"); });
  };
  refused("needs 4000000000000 bytes", "'<f4'", "(1000000, 1000000)");
  refused("too large", "'<f4'", "(4611686018427387904, 4)");
  refused("whole numbers", "'<f4'", "(-1,)");
  refused("more than 8 dimensions", "'<f4'", "(1,1,1,1,1,1,1,1,1)");
  refused("more than one array", "'<i2'", "(1,)");
  refused("Python objects", "'|O'", "(1,)");
  refused("structured", "[('a', '<f4')]", "(1,)");
  refused("the type '<U1'", "'<U1'", "(1,)");
}

TEST_CASE("a float16 grid's marker is a float16") {
  const Folder folder;
  const std::string header = header_of("'<f2'", "(1, 3)");
  folder.write("a.npy", "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header +
                            "\xe2\xf0\x00\x3c\x00\x40"s);
  const std::string command = "stencil a.npy -o b.npy" + on_host + " --nodata ";
  for (const char* edge : {"", " --edge constant --value -9999"}) {
    folder.succeed(command + "-9999" + edge);
    CHECK(vector_of<float>(folder.load("b.npy")) == std::vector<float>{-10000, 2, 1});
  }
  folder.check_fails(2, "float16 cells of a.npy cannot hold", command + "-99999");
}
