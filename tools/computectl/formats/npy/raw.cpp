// Little-endian binary with no header, named as FILE:float32[51,51,51], with F after it for Fortran
// order.
#include "common/errors.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"
#include "formats/npy/npy.hpp"

namespace computectl {
namespace {

Shape parse_shape(std::string_view text, const std::string& spec) {
  Shape shape;
  for (const std::string& word : parts_of(text, ',')) {
    const std::optional<int64_t> extent = parse_integer(trimmed(word));
    if (!extent || *extent < 0) {
      reject("{} has the shape [{}]; write whole numbers with commas, as in [51,51,51]", spec,
             text);
    }
    shape.push_back(*extent);
  }
  if (shape.size() > COMPUTE_MAX_RANK) {
    reject("{} has more than {} dimensions", spec, COMPUTE_MAX_RANK);
  }
  return shape;
}

}  // namespace

bool names_raw_file(std::string_view spec) {
  const size_t colon = spec.rfind(':');
  return colon != std::string_view::npos && spec.find('[', colon) != std::string_view::npos;
}

compute_dtype parse_dtype(std::string_view type, const std::string& spec) {
  std::string known;
  for (compute_dtype dtype = 1; compute_dtype_size(dtype) > 0; ++dtype) {
    if (type == compute_dtype_name(dtype)) return dtype;
    known += fmt::format("{}{}", dtype == 1 ? "" : ", ", compute_dtype_name(dtype));
  }
  reject("{} names the type '{}'; it must be one of {}", spec, type, known);
}

NpyHeader parse_layout(std::string_view text, const std::string& spec) {
  const size_t open = text.find('[');
  const size_t close = std::min(text.find(']', open), text.size());
  const std::string_view ending = text.substr(close);
  if (ending != "]" && ending != "]F") {
    reject("{} must end in ] for C order, or in ]F for Fortran order", spec);
  }
  const compute_dtype dtype = parse_dtype(text.substr(0, open), spec);
  return {.kind = text[0],
          .item_bytes = static_cast<int>(compute_dtype_size(dtype)),
          .order = ending == "]F" ? libcompute::Order::fortran : libcompute::Order::c,
          .shape = parse_shape(text.substr(open + 1, close - open - 1), spec)};
}

Array read_raw(const std::string& spec) {
  const size_t colon = spec.rfind(':');
  const NpyHeader header = parse_layout(spec.substr(colon + 1), spec);
  return read_elements(InputFile(spec.substr(0, colon)).seekable(), header, spec,
                       "is longer than its type and shape say");
}

}  // namespace computectl
