// The header of a NumPy .npy file: a Python dictionary with a type, an order and a shape.
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <set>

#include "common/errors.hpp"
#include "formats/npy/npy.hpp"

namespace computectl {
namespace {

static_assert(std::endian::native == std::endian::little);

// NumPy's names for the types begin with their kind letters.
char kind_of(compute_dtype dtype) { return compute_dtype_name(dtype)[0]; }

class Parser {
 public:
  Parser(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  NpyHeader dictionary() {
    std::set<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (!keys.insert(key).second) damaged("a key appears twice");
      value_of(key);
      if (!take(",") && !rest_.starts_with('}')) damaged("expected a comma");
    }
    if (keys.size() != 3) damaged("it needs the keys descr, fortran_order and shape");
    return header_;
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    reject("{} has a damaged .npy header: {}", name_, cause);
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) damaged(fmt::format("expected '{}'", token));
  }

  std::string_view quoted() {
    take("u");  // Python 2.
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) damaged("expected a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void value_of(std::string_view key) {
    if (key == "descr") {
      if (take("[")) reject("{} holds structured records; save one numeric field of it", name_);
      type(quoted());
    } else if (key == "fortran_order") {
      const bool fortran = take("True");
      if (!fortran) expect("False");
      header_.order = fortran ? libcompute::Order::fortran : libcompute::Order::c;
    } else if (key == "shape") {
      shape();
    } else {
      damaged("it has an unknown key");
    }
  }

  void type(std::string_view descr) {
    std::string_view code = descr;
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('O')) reject("{} holds Python objects; save it as a numeric array", name_);
    const char* end = code.data() + code.size();
    const bool parsed =
        code.size() >= 2 && std::from_chars(code.data() + 1, end, header_.item_bytes).ptr == end;
    header_.kind = parsed ? code[0] : '\0';
    if (code == "b1" || code == "f2" || dtype_for(header_.kind, header_.item_bytes) != 0) return;
    const bool printable = std::ranges::all_of(descr, [](char c) { return c > ' '; });
    reject(
        "{} has the type '{}'; it must hold integers, or real or complex floats of up to 64 bits",
        name_, printable ? descr.substr(0, 20) : "?");
  }

  void shape() {
    expect("(");
    while (!take(")")) {
      int64_t extent = -1;
      const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent).ptr;
      if (extent < 0) damaged("the shape must hold whole numbers from 0 to 2^63");
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2.
      header_.shape.push_back(extent);
      if (header_.shape.size() > COMPUTE_MAX_RANK) {
        reject("{} has more than {} dimensions", name_, COMPUTE_MAX_RANK);
      }
      if (!take(",") && !rest_.starts_with(')')) damaged("expected a comma in the shape");
    }
  }

  std::string_view rest_;
  std::string_view name_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text, std::string_view name) {
  return Parser(text, name).dictionary();
}

compute_dtype dtype_for(char kind, int item_bytes) {
  for (compute_dtype dtype = 1; compute_dtype_size(dtype) > 0; ++dtype) {
    if (kind_of(dtype) == kind && compute_dtype_size(dtype) == item_bytes) return dtype;
  }
  return 0;
}

std::string npy_preamble(const Array& array) {
  const int64_t size = compute_dtype_size(array.dtype());
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}",
                                 size == 1 ? '|' : '<', kind_of(array.dtype()), size,
                                 array.order() == libcompute::Order::fortran ? "True" : "False",
                                 shape_text(array.shape()));
  // The data start at a multiple of 64 bytes, after 10 of magic, version and length.
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  const std::string length{static_cast<char>(text.size() % 256),
                           static_cast<char>(text.size() / 256)};
  return std::string("\x93NUMPY\x01\x00", 8) + length + text;
}

}  // namespace computectl
