// The commands field, scale and convolve: read the files, make one call, write the result.
#include "formats/base/cells.hpp"
#include "formats/base/missing.hpp"
#include "formats/base/numbers.hpp"
#include "formats/dataset.hpp"
#include "workloads/command.hpp"

namespace computectl {
namespace {

using libcompute::Array;
using libcompute::ConvolveShape;
using libcompute::Result;
using libcompute::Shape;

// A file, or a typed number. As in NumPy, a number takes the precision of the arrays it meets.
class Factor {
 public:
  Factor(const std::string& text, WorkloadCommand& command)
      : number_(parse_real(text)),
        input_(number_ ? Dataset{"", Array(COMPUTE_FLOAT64, {})}
                       : command.read_complete(text, Want::vector)) {
    if (number_) input_.array.values<double>()[0] = *number_;
  }

  [[nodiscard]] bool fits_single() const {
    return number_ || input_.array.dtype() == COMPUTE_FLOAT32;
  }
  [[nodiscard]] libcompute::View view() const { return input_.view(); }

 private:
  std::optional<double> number_;
  Dataset input_;
};

// No cell of the result is missing, so one that happens to equal the marker must not look it.
Metadata for_complete_result(Metadata metadata, const Array& result) {
  if (metadata.nodata && result.raw().data != nullptr && !can_mark(result, *metadata.nodata))
    metadata.nodata.reset();
  return metadata;
}

// By how many cells the output starts after the grid, with the kernel centred as in `same`.
double first_output_cell(ConvolveShape shape, int64_t taps) {
  const int64_t centre = (taps - 1) / 2;
  if (shape == ConvolveShape::full) return static_cast<double>(-centre);
  return shape == ConvolveShape::valid ? static_cast<double>(taps - 1 - centre) : 0;
}

bool are_crossed_lines(const Shape& a, const Shape& b) {
  const auto is_row = [](const Shape& s) { return s.size() == 2 && s[0] == 1 && s[1] > 1; };
  const auto is_column = [](const Shape& s) { return s.size() == 2 && s[0] > 1 && s[1] == 1; };
  return (is_row(a) && is_column(b)) || (is_column(a) && is_row(b));
}

}  // namespace

ExitStatus run_field(const Common& common, const FieldArguments& arguments) {
  const auto k = parse_complex(arguments.k);
  if (!k) reject("--k is '{}'; it must be a number such as 3, -1.1 or 3+0.1i", arguments.k);
  WorkloadCommand command(common, "field", arguments.output);
  const Dataset targets = command.read_complete(arguments.targets, Want::points);
  const Dataset sources = command.read_complete(arguments.sources, Want::points);
  const Dataset weights = command.read_complete(arguments.weights, Want::vector);
  Shape shape = targets.array.shape();
  if (!shape.empty()) shape.pop_back();
  if (weights.array.shape().size() == 2) shape.push_back(weights.array.shape()[1]);
  command.output().require_fits(shape, true, {});

  const Result result = command.run([&](const libcompute::Call& call) {
    return libcompute::field(call, targets.view(), sources.view(), weights.view(),
                             {*k, arguments.form});
  });
  const int64_t skipped = result.report.pairs_skipped;
  Extras extras;
  extras.figures["pairs_skipped"] = skipped;
  extras.batch_is_last = weights.array.shape().size() == 2;
  if (skipped > 0) extras.lines = fmt::format("Pairs skipped at distance zero: {}\n", skipped);
  if (extras.batch_is_last && shape.back() == 2 && !is_complex(weights.array.dtype())) {
    fmt::print(
        stderr,
        "note: the two columns of {} gave two fields; one complex weight is written as 1+2i\n",
        arguments.weights);
  }
  return command.deliver(result, extras);
}

ExitStatus run_scale(const Common& common, const ScaleArguments& arguments) {
  WorkloadCommand command(common, "scale", arguments.output);
  const Dataset blocks = command.read_complete(arguments.blocks);
  const Factor by(arguments.by, command);
  std::optional<Factor> over;
  if (arguments.over) over.emplace(*arguments.over, command);
  command.output().require_fits(blocks.array.shape(), false, blocks.metadata);

  const Result result = command.run([&](libcompute::Call call) {
    if (call.precision == libcompute::Precision::of_input &&
        blocks.array.dtype() == COMPUTE_FLOAT32 && by.fits_single() &&
        over.value_or(by).fits_single()) {
      call.precision = libcompute::Precision::float32;
    }
    return libcompute::scale(call, blocks.view(), by.view(),
                             over ? std::optional(over->view()) : std::nullopt, arguments.options);
  });
  return command.deliver(
      result, {.metadata = for_complete_result(blocks.metadata, result),
               .batch_is_last = arguments.options.batch_axis == libcompute::BatchAxis::last});
}

ExitStatus run_convolve(const Common& common, const ConvolveArguments& arguments) {
  WorkloadCommand command(common, "convolve", arguments.output);
  const Dataset grid = command.read_complete(arguments.grid);
  const Shape cells = grid.array.shape();
  const Dataset kernel =
      read_complete_dataset(arguments.kernel, cells.size() == 1 ? Want::vector : Want::grid);
  // A table cannot say that it has one dimension, and in two the lines would meet in a single cell.
  if ((grid.is_table || kernel.is_table) && arguments.options.shape != ConvolveShape::full &&
      are_crossed_lines(cells, kernel.array.shape())) {
    reject(
        "one of {} and {} is a row and the other a column; save both as rows, or both as columns",
        arguments.grid, arguments.kernel);
  }
  command.output().require_fits(grid.array.shape(), false, grid.metadata);

  const Result result = command.run([&](const libcompute::Call& call) {
    return libcompute::convolve(call, grid.view(), kernel.view(), arguments.options);
  });
  Extras extras{for_complete_result(grid.metadata, result)};
  Shape taps = kernel.array.shape();
  taps.insert(taps.begin(), 1);  // A 1-D kernel has one row.
  extras.metadata.place.move_origin(
      first_output_cell(arguments.options.shape, taps[taps.size() - 2]),
      first_output_cell(arguments.options.shape, taps.back()));
  // TIFF libraries keep an array's shape in this item.
  for (Page& page : extras.metadata.pages) {
    std::erase_if(page.items, [&](const std::string& item) {
      return result.shape() != cells && item.starts_with("TIFFTAG_IMAGEDESCRIPTION=");
    });
  }
  if (common.mode == libcompute::Mode::library) {
    extras.figures["spectrum_checksum"] = result.report.spectrum_checksum;
  }
  return command.deliver(result, extras);
}

}  // namespace computectl
