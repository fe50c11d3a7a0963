#include "api/boundary.hpp"

namespace libcompute::core {
namespace {

// Far above any real struct, so a larger value is an uninitialised one.
constexpr size_t max_struct_size = 1 << 16;
constexpr int64_t max_reach = int64_t{1} << 56;

}  // namespace

std::string& last_error() {
  thread_local std::string message;
  return message;
}

size_t size_of_struct(const void* given, std::string_view name) {
  const size_t size = required(static_cast<const size_t*>(given), name);
  if (size < sizeof size || size > max_struct_size) {
    reject("{}->size is {}; set it to the size of the struct", name, size);
  }
  return size;
}

void read_struct(const void* given, void* own, size_t own_size, std::string_view name) {
  const size_t known = std::min(size_of_struct(given, name), own_size);
  if (compute_is_known(given, known) == 0) {
    fail(COMPUTE_UNSUPPORTED, "{} sets a member that libcompute {} does not have", name,
         LIBCOMPUTE_VERSION);
  }
  std::memcpy(own, given, known);
}

void require_in_enum(int32_t value, int32_t last, std::string_view name) {
  if (value < 0 || value > last) reject("{} is {}; it must be from 0 to {}", name, value, last);
}

Argument read_array(const compute_array* array, std::string name) {
  const compute_array& given = required(array, name);
  Argument argument{std::move(name),
                    given.label != nullptr ? given.label : "",
                    {},
                    static_cast<std::byte*>(given.data),
                    given.offset};
  const std::string title = argument.title();
  if (element_bytes(given.dtype) == 0) reject("{} has the unknown dtype {}", title, given.dtype);
  require_in_enum(given.rank, COMPUTE_MAX_RANK, "the rank of " + title);
  require_in_enum(given.order, COMPUTE_STRIDED, "the order of " + title);
  const Shape shape(given.shape, given.shape + given.rank);
  if (std::any_of(shape.begin(), shape.end(), [](int64_t extent) { return extent < 0; })) {
    reject("{} has shape {}; no extent may be negative", title, shape_text(shape));
  }
  argument.layout = Layout::dense(given.dtype, shape,
                                  given.order == COMPUTE_FORTRAN_ORDER ? Order::fortran : Order::c);
  const auto too_far = [](int64_t bytes, int64_t times) {
    return bytes > max_reach / times || bytes < -max_reach / times;
  };
  if (too_far(given.offset, 1)) reject("{} has an offset too large to address", title);
  if (given.order != COMPUTE_STRIDED) return argument;
  for (int axis = 0; axis < given.rank; ++axis) {
    if (shape[axis] <= 1) continue;  // NumPy puts any value in the stride of such an axis.
    if (too_far(given.strides[axis], shape[axis])) {
      reject("{} has strides too large to address", title);
    }
    argument.layout.strides[axis] = given.strides[axis];
  }
  return argument;
}

}  // namespace libcompute::core
