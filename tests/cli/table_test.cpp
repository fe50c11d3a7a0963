#include "formats/text/table.hpp"

#include <cmath>

#include "formats/base/cells.hpp"
#include "formats/text/text_output.hpp"
#include "support/command.hpp"

using namespace tests;
using namespace std::string_literals;
using computectl::Want;
using Values = std::vector<std::complex<double>>;

namespace {

Array parse(const std::string& text, Want want = Want::grid) {
  return computectl::read_table(text, "t.csv", want);
}

void check_table(const std::string& text, const Shape& shape, const Values& values,
                 Want want = Want::grid) {
  INFO(text);
  const Array array = parse(text, want);
  CHECK(array.shape() == shape);
  const Values cells =
      computectl::visit_cells(array, [](auto all) { return Values(all.begin(), all.end()); });
  const auto same = [](auto a, auto b) {
    return a == b || (std::isnan(a.real()) && std::isnan(b.real()));
  };
  CHECK(std::ranges::equal(cells, values, same));
}

void refused(const std::string& text, const std::string& words, Want want = Want::grid) {
  INFO(text);
  check_refused(words, [&] { parse(text, want); });
}

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("one table reads the same however it was saved") {
  for (const std::string& text : {
           "1.5,-2,3\n4,5,1200.25\n"s,
           "1.5, -2, 3,\r\n4, 5, 1200.25,\r\n,,,\r\n\x1A"s,
           "1.5,\t-2,\t3\r4,\t5,\t1200.25"s,
           "\xEF\xBB\xBF\"1.5\",\"\u22122\",\"3\"\n\n  \n\"4\",\"5\",\"1200.25\"\n"s,
           "a;b;c\n1,5;-2;3\n4;5;1200,25\n"s,
           "\"1,5\",-2,3\n4,5,\"1200,25\"\n"s,
           "1,5\t-2\t3\n4\t5\t1,20025E+03\n"s,
           " 1,5  -2 3\n 4 5  1200,25\n"s,
           "  1.5D+00 -2.0d0 +3.\n  .4E1 5 1.20025Q3 ! last\n"s,
           "Survey 2024,,\n,,\nA,B,C\n-,m,m\n1.5,-2,3\n# gap\n% gap\n4,5,1200.25 # note\n"s,
           "Run 3 of the survey; north, then south\n1.5 -2 3\n4 5 1200.25\n"s,
           "```csv\nsep=|\n1.5|-2|3\n4|5|1200.25\n```\n"s,
           utf16("1.5\t-2\t3\r\n4\t5\t1200.25\r\n", false),
           utf16("1,5;-2;3\n4;5;1200,25", true),
       }) {
    check_table(text, {2, 3}, {1.5, -2, 3, 4, 5, 1200.25});
  }
  check_table("0.1234-101 1.5+300\n", {1, 2}, {0.1234e-101, 1.5e300});
}

TEST_CASE("complex numbers are read as NumPy, Julia, MATLAB and Fortran print them") {
  for (const char* text :
       {" (1.5e+00+2.0e+00j)  (-3.0e+00-4.0e-01j)\n", "(1.5+2j),(-3+-0.4j)\n",
        "1.5 + 2.0im\t-3.0 - 0.4im\n", "1.5 + 2.0im,-3.0 - 0.4im\n",
        "1.5f0 + 2.0f0im -3.0f0 - 4.0f-1im\n", "1.5+2i,-3-0.4i\n",
        "  (1.50000,2.00000)  ( -3.0D+00 , -4.0D-01 )\n", "(1,5;2,0);(-3,0;-0,4)\n"}) {
    check_table(text, {2}, {{1.5, 2}, {-3, -0.4}}, Want::vector);
  }
  check_table("1\n2j\n", {2}, {1, {0, 2}}, Want::vector);
}

TEST_CASE("a row or a column is a vector only where one is wanted") {
  check_table("1 2 3\n", {3}, {1, 2, 3}, Want::vector);
  check_table("EA\n1\n2\n3\n", {3}, {1, 2, 3}, Want::vector);
  check_table("7\n", {1}, {7}, Want::vector);
  check_table("1 2 3\n", {1, 3}, {1, 2, 3}, Want::points);
  check_table("1\n2\n", {2, 1}, {1, 2});
}

TEST_CASE("a quoted cell may hold line breaks, but never swallows rows") {
  const Values points{1, 2, 3, 4, 5, 6};
  for (const char* text : {
           "x,y,z,note\n1,2,3,\"two\nlines\"\n4,5,6,\"say \"\"7\"\"\n\n# 8,9\"\n",
           "name;\"x\n(mm)\";\"y\n(mm)\";z\r\n\"bar\n7\";1;2;3\r\nb;4;5;6\r\n",
           "x,y,z,pipe\n# a \"remark\n1,2,3,5\"\n4,5,6,7\"\n",
       })
    check_table(text, {2, 3}, points, Want::points);
  const Array column =
      computectl::read_table("n,\"EA\n[kN]\"\na,1\nb,2\n", "t.csv", Want::vector, "EA [kN]");
  CHECK(column.shape() == Shape{2});
  refused("x,y,z,note\n1,2,3,\"\n4,5,6,\"\n7,8,9,a\n", "line 2: a quoted cell runs over",
          Want::points);
  refused("x,y,z,note\n1,2,3,\"a\nb\"\n4,five,6,c\n", "line 4, column 2", Want::points);
}

TEST_CASE("the components of dipoles follow their headings, and are never the positions") {
  for (const char* text :
       {"z,y,x\n3,2,1\n6,5,4\n", "x,y,z,dz,dx,dy\n0,0,0,3,1,2\n9,9,9,6,4,5\n",
        "id,Py [C m],Pz [C m],Px [C m]\n1,2,3,1\n2,5,6,4\n", "# n_z n_y n_x\n3 2 1\n6 5 4\n",
        "c,b,a\n1,2,3\n4,5,6\n", "1 2 3\n4 5 6\n"}) {
    check_table(text, {2, 3}, {1, 2, 3, 4, 5, 6}, Want::components);
  }
  refused("x,y,z,px,py,pz\n1,2,3,4,5,6\n", "head those dx, dy and dz", Want::components);
  refused("x,dx,dy\n1,2,3\n", "no column dz", Want::components);
  for (const Want want : {Want::points, Want::components}) {
    check_table("x1,x2,x3\n1,2,3\n", {1, 3}, {1, 2, 3}, want);
    for (const char* text : {"px,py,w\n1,2,3\n", "q,Pz,Px\n1,2,3\n", "x3,x2,x1\n1,2,3\n"})
      refused(text, "leave the axes in doubt", want);
  }
}

TEST_CASE("no column of a table of sources is dropped or taken for weights in silence") {
  for (const char* text :
       {"dx,dy,dz,dx_im,dy_im,dz_im\n1,2,3,4,5,6\n", "dx,dy,dz,Im(dx)\n1,2,3,4\n"})
    refused(text, "in one cell, as 1+2j", Want::components);
  refused("x,y,z,q\n1,2,3,4\n5,6,7,8\n", "as t.csv:HEADING", Want::weights);
  check_table("x,y,z\n1,2,3\n4,5,6\n", {2, 3}, {1, 2, 3, 4, 5, 6}, Want::weights);
  const Array weights =
      computectl::read_table("x,y,z,im,re,dx\n1,2,3,4,5,6\n1,2,3,7,8,9\n", "t.csv", Want::weights);
  REQUIRE(weights.shape() == Shape{2});
  CHECK(weights.values<std::complex<double>>()[1] == std::complex<double>(8, 7));
}

TEST_CASE("points are picked by the names x, y and z") {
  for (const char* text : {"name,Z (m),y_m,x\nA,3,2,1\nB,6,5,4\n", "# z y x\n3 2 1\n6 5 4\n",
                           "pos_z,pos_y,pos_x\n3,2,1\n6,5,4\n", ",x,y,z\n0,1,2,3\n1,4,5,6\n",
                           "z [m] x [m] y [m]\n3 1 2\n6 4 5\n", "posZ,posX,posY\n3,1,2\n6,4,5\n"}) {
    check_table(text, {2, 3}, {1, 2, 3, 4, 5, 6}, Want::points);
  }
  refused("x,y,z\n1,5,2,5,3,5\n", "line 2 has 6 cells, and the heading in line 1 has 3",
          Want::points);
}

TEST_CASE("the type loses no digit") {
  CHECK(vector_of<int32_t>(parse("1 -2147483648")) == std::vector<int32_t>{1, INT32_MIN});
  CHECK(vector_of<double>(parse("1 2147483648")) == std::vector<double>{1, 0x1p31});
  CHECK(vector_of<int64_t>(parse("1 9007199254740993")) ==
        std::vector<int64_t>{1, 9007199254740993});
  CHECK(std::signbit(parse("-0 1").values<double>()[0]));
}

TEST_CASE("an ambiguous comma or point is refused, and a first line settles it") {
  refused("1,5\n2,5\n", "line 1: '1,5' is ambiguous", Want::vector);
  check_table("decimal=,\n1,5\n2,5\n", {2}, {1.5, 2.5}, Want::vector);
  check_table("sep=,\n1,5\n", {2}, {1, 5}, Want::vector);
  check_table("1,5\n2\n", {2}, {1.5, 2}, Want::vector);
  check_table("1,5\n2,05\n", {2, 1}, {1.5, 2.05});
  check_table("1,5\n2,5\n", {2, 2}, {1, 5, 2, 5});
  refused("7\t1,234\n", "line 1, column 2: '1,234' is ambiguous");
  refused("1.500;987\n", "'1.500' is ambiguous");
  check_table("decimal=.\n1.500;987\n", {1, 2}, {1.5, 987});
  refused("1,5;2\n1.200;3\n", "line 2, column 1: '1.200' has a '.'");
  refused("1,000,2\n", "'000' may belong to the number before it");
  refused("1. +2.j\n", "may belong to the number before it");
}

TEST_CASE("a damaged row is refused with its line, and never taken for a heading") {
  refused("1,2,3\r\n\r\n4,5\r\n", "line 3 has 2 cells, and line 1 has 3");
  refused("1,2,3\n4,5,6\n7;8;9\n", "the same length and separator");
  refused("1,,3\n4,5,6\n", "line 1, column 2: the cell is empty");
  refused("1,2,3\n,,\n4,5,6\n", "line 2: the row is empty");
  refused("a,b,c\n,,\n4,5,6\n", "line 2: the row is empty");
  refused("#DIV/0!,2,3\n4,5,6\n", "line 1, column 1: '#DIV/0!'");
  refused("NA NA NA\n4 5 6\n", "line 1, column 1: 'NA'");
  refused("1m,2m,3m\n4,5,6\n", "line 1, column 1: '1m'");
  refused("w\nabout 1.5\n2\n", "line 2", Want::vector);
  refused("w\n\uFF11\n2\n", "line 2, column 1", Want::vector);
  refused("1;(4,75)\n", "'(4,75)' is not a number");
  refused("1 ******\n", "too wide for its column");
  refused("1 1e999\n", "range of float64");
  refused("1;1.234,5\n", "thousands separators");
  refused("x,y,z\n", "no rows of numbers");
  refused("", "is empty");
  refused("1\0\0\0"s, "is not text");
}

TEST_CASE("labels are never data") {
  for (const char* text : {
           ",a,b\n3,1.5,2.5\n7,3.5,4.5\n",
           ",0,1\n0,1.5,2.5\n1,3.5,4.5\n",
           ",0,1\n3,1.5,2.5\n7,3.5,4.5\n",
           ",10,20\nnorth,1.5,2.5\nNew York,3.5,4.5\n",
           "\ta\tb\n0\t1.5\t2.5\n1\t3.5\t4.5\n",
           ",a,b\n2024-01-01 10:00:00,1.5,2.5\nplot #3,3.5,4.5\n",
           ",,a,b\nx,1,1.5,2.5\nx,2,3.5,4.5\n",
           ",A,A\n,a,b\nsite,,\n3,1.5,2.5\n7,3.5,4.5\n",
           ",Unnamed: 0,a,b\n0,0,1.5,2.5\n1,1,3.5,4.5\n",
           "id,0,1\n3,1.5,2.5\n7,3.5,4.5\n",
           "#,a,b\n1,1.5,2.5\n2,3.5,4.5\n",
           "date,site,a,b\n2024-01-01,A,1.5,2.5\n2024-01-02,B,3.5,4.5\n",
           "\"\",\"V1\",\"V2\"\n\"1\",1.5,2.5\n\"2\",3.5,4.5\n",
           "\"\";\"1\";\"2\"\n\"1\";1,5;2,5\n\"2\";3,5;4,5\n",
           "\"V1\" \"V2\"\n\"1\" 1.5 2.5\n\"2\" 3.5 4.5\n",
           "\"10\",\"20\"\n1.5,2.5\n3.5,4.5\n",
           "a\tb\n1\t1.5\t2.5\n2\t3.5\t4.5\n",
           ",z,z\nx,10,20\ny,,\n1,1.5,2.5\n2,3.5,4.5\n",
           ",z,z\nx,10,20\ny,,\nA,1.5,2.5\nB,3.5,4.5\n",
           ",z,z\n,10,20\n1,1.5,2.5\n2,3.5,4.5\n",
           "\"1\" 1.5 2.5\n\"2\" 3.5 4.5\n",
           "month,a,b\n2020-01,1.5,2.5\n2020-02,3.5,4.5\n",
           "#,b\n1.5,2.5\n3.5,4.5\n",
           "index,n\n1.5,2.5\n3.5,4.5\n",
           ",height\ntime,least\n1.5,2.5\n3.5,4.5\n",
       }) {
    check_table(text, {2, 2}, {1.5, 2.5, 3.5, 4.5});
  }
  for (const char* text : {",0\n0,5\n1,7\n", "id,w\n10,5\n11,7\n", "\"\",\"x\"\n\"1\",5\n\"2\",7\n",
                           ",w\nplot 2,5\nplot 3,7\n"}) {
    check_table(text, {2}, {5, 7}, Want::vector);
  }
  check_table(",re,im\n0,1,2\n1,3,4\n", {2}, {{1, 2}, {3, 4}}, Want::vector);
  check_table(",0,1,2\n0,1,2,3\n", {1, 3}, {1, 2, 3}, Want::points);
  for (const char* text : {"id,x,y\n5,0,3\n9,0,4\n", "# x y t\n5 0 3\n", ",X,Y\n0,1,2\n"}) {
    refused(text, "no column z", Want::points);
  }
  refused("x,y,x,z\n1,2,3,4\n", "more than one column x", Want::points);
}

TEST_CASE("a data frame's missing values and truth values are read") {
  check_table(",a,b\nfoo,,\nbar,3,\n", {2, 2}, {NAN, NAN, 3, NAN});
  check_table("a,b\n,2\n3,\n", {2, 2}, {NAN, 2, 3, NAN});
  check_table("\"\",\"a\",\"b\"\n\"1\",NA,-Inf\n\"2\",1e+05,NA\n", {2, 2},
              {NAN, -INFINITY, 1e5, NAN});
  check_table("a\n1\n\"\"\n", {2, 1}, {1, NAN});
  check_table(",a,b\n0,True,False\n1,FALSE,TRUE\n", {2, 2}, {1, 0, 0, 1});
}

TEST_CASE("data is never a comment, in any language") {
  for (const std::string cell :
       {"#####", "###", "#N/A", "#NV", "#WERT!", "#\u00A1DIV/0!", "#NOM?", "#\u041D/\u0414",
        "#HI\u00C1NYZIK", "#YOK", "#Num!", "#Error", "Err:502", "Fehler:502"}) {
    refused(fmt::format("1,5;2,5\n{};2,5\n3,5;4,5\n", cell), "line 2, column 1");
    refused(cell + " 2\n3 4\n", "line 1, column 1");
    refused(fmt::format("1\t{0}\n3\t{0}\n", cell), "line 1, column 2");
    refused(fmt::format("a,b\n1,2\n{0},{0}\n", cell), "line 3, column 1");
    refused("w\n" + cell + "\n2\n", "line 2, column 1", Want::vector);
  }
  for (const char* text : {"w\n1\n#N/A N/A\n3\n", "$1.50\n2\n", "a,b\n\u20AC1.50,2\n\u20AC2.50,3\n",
                           "a,b\nT,1\nF,2\nT,3\n", "\"\"\n2\n", "a\tb\n1\t2\n\t\n4\t5\n"}) {
    refused(text, "t.csv, line ");
  }
  check_table("#####\n# Run 3\n#####\n#-----\n#note\n1\n#2\n3 ## last\n", {2, 1}, {1, 3});
  check_table("#NX 2\n########\n1 2 3\n#4 5 6\n", {1, 3}, {1, 2, 3});
}

TEST_CASE("the advice in a refusal leads to the right result") {
  const auto follow = [](const std::string& text, const std::string& advice, const Shape& shape,
                         const Values& values) {
    refused(text, advice);
    check_table(advice + "\n" + text, shape, values);
  };
  follow("0,1,2\n9,8,7\n", "header=yes", {1, 3}, {9, 8, 7});
  follow("0,1,2\n9,8,7\n", "header=no", {2, 3}, {0, 1, 2, 9, 8, 7});
  follow("0,1\n1.5,2.5\n", "header=yes", {1, 2}, {1.5, 2.5});
  follow(",10,20\n3,1,2\n7,3,4\n", "header=yes", {2, 2}, {1, 2, 3, 4});
  follow("site,2020,2021\nA,1,2\nB,3,4\n", "header=yes", {2, 2}, {1, 2, 3, 4});
  follow("A,1,2\nB,3,4\n", "labels=1", {2, 2}, {1, 2, 3, 4});
  follow("t,a\n10:00,1\n10:05,2\n", "labels=1", {2, 1}, {1, 2});
  follow("   a  b\n0  5  6\n1  7  8\n", "labels=1", {2, 2}, {5, 6, 7, 8});
  follow("Two words\n0 5 6\n1 7 8\n", "labels=0", {2, 3}, {0, 5, 6, 1, 7, 8});
  follow("7\t1,234\n", "decimal=,", {1, 2}, {7, 1.234});
  follow("1,000,2\n", "sep=,", {1, 3}, {1, 0, 2});

  follow("0\n1.5\n2.0\n", "header=yes", {2, 1}, {1.5, 2});
  follow(",z,w\n,10,20\n1,5,6\n2,7,8\n", "header=2", {2, 2}, {5, 6, 7, 8});
  follow(" 0 1\n0.5 5 6\n1.5 7 8\n", "labels=1", {2, 2}, {5, 6, 7, 8});
  follow("  a b\nx 1 5 6\nx 2 7 8\n", "labels=2", {2, 2}, {5, 6, 7, 8});
  follow("bin;a\n(0, 1];5\n(1, 2];7\n", "labels=1", {2, 1}, {5, 7});
  follow("chr,a\n1,5\n2,6\nX,7\n", "labels=1", {3, 1}, {5, 6, 7});
  follow("\"\",\"X\",\"a\"\n\"1\",1,5\n\"2\",2,7\n", "labels=2", {2, 1}, {5, 7});
  follow("u,a,a\nv,1,2\n0,5,6\n1,7,8\n", "header=2", {2, 2}, {5, 6, 7, 8});
  follow("w\n1,5\n2,5\n", "decimal=,", {2, 1}, {1.5, 2.5});
  const std::string pivot = "y,10,20\n1,5,6\n2,7,8\n";
  refused(pivot, "header=yes. If this column labels the rows, also add a first line labels=1");
  follow("header=yes\n" + pivot, "labels=1", {2, 2}, {5, 6, 7, 8});
  follow("labels=1\n" + pivot, "header=1", {2, 2}, {5, 6, 7, 8});

  refused(",a\n#f00,1\nred,2\n", "put '#f00' in quotes, and if not, start it with '# '");
  check_table(",a\n\"#f00\",1\nred,2\n", {2, 1}, {1, 2});
  check_table(",a\n# f00,1\nred,2\n", {1, 1}, {2});
  refused("a,b\n1,\n,\n", "line 3: the row is empty; delete it, or write nan");
  check_table("a,b\n1,\nnan,nan\n", {2, 2}, {1, NAN, NAN, NAN});
}

TEST_CASE("what is written as .csv reads back with the same bits") {
  for (const compute_dtype dtype : {COMPUTE_FLOAT64, COMPUTE_COMPLEX128}) {
    const Array array = random_array(dtype, {7, 5}, -1e9, 1e9, 1);
    CHECK(same_bits(parse(computectl::csv_text(reordered(array, Order::fortran))), array));
  }
  const Array edges =
      array_of<double>({1, 6}, {-0.0, 5e-324, 1.7976931348623157e308, -INFINITY, NAN, 2});
  CHECK(same_bits(parse(computectl::csv_text(edges)), edges));
  CHECK(parse(computectl::csv_text(array_of<float>({1}, {0.1F}))).values<double>()[0] == 0.1F);
  const Array counting = array_of<int32_t>({2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK(same_bits(parse(computectl::csv_text(counting)), counting));
  CHECK(computectl::csv_text(array_of<int8_t>({2}, {-7, 65})) == "-7\n65\n");
}
