#include "workloads/inputs.hpp"

#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"
#include "formats/npy/streamed_npy.hpp"
#include "process/team.hpp"

namespace computectl {
namespace {

using Item = libcompute::ItemInfo;

libcompute::Shape integers_in(const Item& item, const std::string& text) {
  const bool is_sides = item.type == COMPUTE_TYPE_SIDES;
  libcompute::Shape values;
  for (const std::string& part : parts_of(text, is_sides ? 'x' : ',')) {
    const double value = parse_real(part).value_or(NAN);
    if (!(std::abs(value) < 1e15) || value != std::floor(value))
      reject("{} is '{}'; write whole numbers, as in {}", option_name(item), text,
             is_sides ? "5 or 3x7" : "2,0");
    values.push_back(static_cast<int64_t>(value));
  }
  return values;
}

}  // namespace

std::string option_name(const Item& item) {
  std::string name = item.name;
  if (item.type == COMPUTE_TYPE_TEXT) return name;
  if (item.role == COMPUTE_ROLE_OUTPUT && name == "out") return "--output";
  if (item.role != COMPUTE_ROLE_OUTPUT && item.required != 0 && item.type <= COMPUTE_TYPE_GRID)
    return name;
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

void add_named(Typed& typed, const std::vector<std::string>& pairs) {
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos)
      reject("'{}' must be NAME=FILE or NAME=NUMBER, and the expression one word in quotes", pair);
    if (!typed.emplace(pair.substr(0, equals + 1), pair.substr(equals + 1)).second)
      reject("{} is given twice", pair.substr(0, equals));
  }
}

Inputs::Inputs(const std::string& workload, Typed typed)
    : items_(libcompute::items_of(workload)), typed_(std::move(typed)), request_(workload) {
  for (const Item& item : items_) {
    if (has(item.name) && item.type > COMPUTE_TYPE_MASK) parse(item, text(item.name));
  }
}

void Inputs::parse(const Item& item, const std::string& text) {
  if (item.type == COMPUTE_TYPE_WORD || item.type == COMPUTE_TYPE_TEXT) {
    request_.set_word(item.name, text);
  } else if (item.type == COMPUTE_TYPE_INDICES || item.type == COMPUTE_TYPE_SIDES) {
    request_.set_integers(item.name, integers_in(item, text));
  } else {
    const bool complex = item.type == COMPUTE_TYPE_COMPLEX;
    const auto value = complex ? parse_complex(text) : parse_real(text);
    if (!value) {
      reject("{} is '{}'; it must be a number{}", option_name(item), text,
             complex ? " such as 3, -1.1 or 3+0.1i" : "");
    }
    request_.set_number(item.name, *value);
  }
}

std::optional<double> Inputs::number(const std::string& name) const {
  return parse_real(text(name));
}

void Inputs::read(std::optional<int64_t> mapped_from, Windows windows) {
  if (mapped_from) windows_ = windows;
  for (const Item& item : items_) {
    if (!has(item.name) || item.role > COMPUTE_ROLE_OPTION) continue;
    const auto factor =
        item.type == COMPUTE_TYPE_FACTORS ? parse_complex(text(item.name)) : std::nullopt;
    if (factor) {
      request_.set_number(item.name, *factor);
      has_number_input_ = true;
    } else if (item.type <= COMPUTE_TYPE_MASK) {
      files_.emplace(item.name, load(item, mapped_from));
    } else if (item.type == COMPUTE_TYPE_CELL) {
      require_exact(item);
    }
  }
  for (const auto& [key, text] : typed_) {
    if (key.ends_with('=')) read_named(key.substr(0, key.size() - 1), text, mapped_from);
  }
  if (!has_grid()) return;
  Dataset& grid = first();
  if (const auto marker = number("nodata")) grid.replace_marker(*marker);
  marker_as_read_ = grid.metadata.nodata;
  dtype_as_read_ = grid.array.dtype();
  const bool takes_volumes = std::ranges::count(items_, std::string_view("edge"), &Item::name) > 0;
  if (grid.array.shape().size() > 2 && !grid.metadata.pages.empty() && !takes_volumes) {
    reject("{0} is a stack of shape {1}, and this command takes one grid; choose it, as in '{0}:1'",
           text(items_[0].name), shape_text(grid.array.shape()));
  }
}

// A missing cell becomes NaN.
void Inputs::read_named(const std::string& name, const std::string& text,
                        std::optional<int64_t> mapped_from) {
  if (name == "out" || name == "expression") reject("{} cannot be a name in the expression", name);
  if (const auto number = parse_complex(text)) {
    request_.set_word(name, parse_real(text)
                                ? fmt::format("{}", number->real())
                                : fmt::format("{}+{}j", number->real(), number->imag()));
  } else if (const auto array = mapped_from ? map_npy(text, *mapped_from) : std::nullopt) {
    files_.emplace(name, Dataset{text, mapped_.emplace_back(*array)});
  } else {
    files_.emplace(name, read_dataset(text, Want::vector)).first->second.drop_marker();
  }
}

Dataset Inputs::load(const Item& item, std::optional<int64_t> mapped_from) {
  const std::string spec = text(item.name);
  const bool may_map = mapped_from && item.role == COMPUTE_ROLE_INPUT;
  if (const auto array = may_map ? map_npy(spec, *mapped_from) : std::nullopt)
    return {spec, mapped_.emplace_back(*array)};
  switch (&item == items_.data() && has_grid() ? int32_t{COMPUTE_TYPE_GRID} : item.type) {
    case COMPUTE_TYPE_GRID: return read_dataset(spec, Want::grid, windows_);
    case COMPUTE_TYPE_POINTS:
      return read_complete_dataset(
          spec, item.name == std::string_view("dipoles") ? Want::components : Want::points);
    case COMPUTE_TYPE_ARRAY: {
      // A table cannot say that it has one dimension, so it follows the first input.
      const bool is_line = !files_.empty() && first().array.shape().size() == 1;
      return read_complete_dataset(spec, is_line ? Want::vector : Want::grid);
    }
    case COMPUTE_TYPE_MASK: {
      Dataset mask = read_dataset(spec);
      // A raster mask often has nodata where it means "no".
      if (!mask.metadata.pages.empty())
        set_missing(mask.array, validity_of(mask.array, mask.metadata.nodata), 0);
      return mask;
    }
    case COMPUTE_TYPE_VECTOR: return read_complete_dataset(spec, Want::weights);
    default: return read_complete_dataset(spec, Want::vector);
  }
}

// A cell's value travels as a float64, and one that was rounded on the way would be another cell.
void Inputs::require_exact(const Item& item) {
  const double value = number(item.name).value_or(0);
  if (is_integer(first().array.dtype()) && std::abs(value) >= 0x1p53 &&
      fmt::format("{:.0f}", value) != text(item.name)) {
    reject(
        "{} is {}, and a number that large must be a whole one that float64 holds exactly, such as "
        "{:.0f}",
        option_name(item), text(item.name), value);
  }
}

std::vector<libcompute::Array> Inputs::mapped() const {
  std::vector<libcompute::Array> all = mapped_;
  for (const auto& [name, file] : files_) {
    if (file.strip_bytes > 0) all.push_back(file.array);
  }
  return all;
}

std::string Inputs::glance() const {
  std::string all;
  for (const auto& [name, file] : files_) all += "; " + glance_at(file.array);
  return all;
}

bool Inputs::narrows_numbers() const {
  const auto is_single = [](const auto& file) {
    return file.second.array.dtype() == COMPUTE_FLOAT32;
  };
  return has_number_input_ && std::ranges::all_of(files_, is_single);
}

libcompute::Request Inputs::request() {
  libcompute::Request request = request_;
  for (const auto& [name, file] : files_) request.set(name, file.view());
  if (!has_grid()) return request;
  // A value that was the marker stays it, although that may have been rounded or become NaN.
  const Dataset& grid = first();
  for (const Item& item : items_) {
    const auto value = item.type == COMPUTE_TYPE_CELL ? number(item.name) : std::nullopt;
    if (value && marker_as_read_ &&
        (value == number("nodata") || as_cell(*value, dtype_as_read_) == marker_as_read_))
      request.set_number(item.name, grid.metadata.nodata.value_or(NAN));
  }
  request.erase("nodata");
  if (grid.metadata.nodata) request.set_number("nodata", *grid.metadata.nodata);
  return request;
}

}  // namespace computectl
