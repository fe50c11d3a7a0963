#include "formats/npy/npy.hpp"

#include <cmath>
#include <cstring>

#include "common/errors.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/limits.hpp"

namespace computectl {
namespace {

std::string take(std::istream& stream, int64_t bytes, const std::string& name) {
  std::string text(bytes, '\0');
  if (!stream.read(text.data(), bytes)) reject("{} is truncated: it ends inside its header", name);
  return text;
}

Array widen_halves(const Array& halves) {
  Array floats(COMPUTE_FLOAT32, halves.shape(), halves.order());
  auto out = floats.values<float>().begin();
  for (const uint16_t bits : halves.values<uint16_t>()) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const auto digits = static_cast<float>(exponent == 0 ? fraction : fraction + 1024);
    const float special = fraction == 0 ? INFINITY : NAN;
    const float size = exponent == 31 ? special : std::ldexp(digits, std::max(exponent, 1) - 25);
    *out++ = bits >> 15 != 0 ? -size : size;
  }
  return floats;
}

}  // namespace

NpyHeader read_npy_header(std::istream& stream, const std::string& name) {
  constexpr std::string_view magic = "\x93NUMPY";
  std::string start(magic.size(), '\0');
  start.resize(stream.read(start.data(), std::ssize(start)).gcount());
  if (start.empty()) reject("{} is empty", name);
  if (start.starts_with("PK")) reject("{} is a zip archive; give one .npy file from it", name);
  if (!magic.starts_with(start)) reject("{} is not a .npy file, as numpy.save writes them", name);
  const int version = static_cast<unsigned char>(take(stream, 2, name)[0]);
  if (version < 1 || version > 3) {
    reject("{} has .npy format version {}; versions 1 to 3 can be read", name, version);
  }
  const std::string digits = take(stream, version == 1 ? 2 : 4, name);
  uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  if (length > max_header_bytes) {
    reject("{} claims a header of {} bytes; the limit is {}", name, length, max_header_bytes);
  }
  return parse_npy_header(take(stream, length, name), name);
}

// Checked before anything is allocated.
void require_size(const NpyHeader& header, int64_t available, const std::string& name,
                  const char* if_longer) {
  int64_t needed = header.item_bytes;
  for (const int64_t extent : header.shape) {
    if (__builtin_mul_overflow(needed, extent, &needed)) {
      reject("{} claims the shape {}, which is too large", name, shape_text(header.shape));
    }
  }
  if (available == needed) return;
  reject("{} {}: its shape {} needs {} bytes of data, and it has {}", name,
         available < needed ? "is truncated" : if_longer, shape_text(header.shape), needed,
         available);
}

Array read_elements(std::istream& stream, const NpyHeader& header, const std::string& name,
                    const char* if_longer) {
  const std::streampos start = stream.tellg();
  require_size(header, stream.seekg(0, std::ios::end).tellg() - start, name, if_longer);
  require_within_limits(header.shape, header.item_bytes, name);

  const compute_dtype known = dtype_for(header.kind, header.item_bytes);
  Array array(known != 0 ? known : dtype_for('u', header.item_bytes), header.shape, header.order);
  const std::span<std::byte> memory = array.memory();
  if (!stream.seekg(start).read(reinterpret_cast<char*>(memory.data()), std::ssize(memory))) {
    reject("cannot read {}: {}", name, std::strerror(errno));
  }
  const int word = header.item_bytes / (header.kind == 'c' ? 2 : 1);
  for (auto at = memory.begin(); header.big_endian && at != memory.end(); at += word) {
    std::reverse(at, at + word);
  }
  return known == 0 && header.kind == 'f' ? widen_halves(array) : array;
}

Array read_npy(std::istream& stream, const std::string& name) {
  return read_elements(stream, read_npy_header(stream, name), name);
}

Array read_npy(const std::string& path) { return read_npy(InputFile(path).seekable(), path); }

void write_npy(const OutputFile& file, const Array& array) {
  const std::string preamble = npy_preamble(array);
  file.write({std::as_bytes(std::span(preamble)), array.memory()});
}

}  // namespace computectl
