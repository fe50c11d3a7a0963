// The way of each cell, band by band.
#include "base/flood.hpp"
#include "base/flow_faults.hpp"
#include "workloads/flow/banded.hpp"

namespace libcompute::core {

void FlowJob::Banded::decode() {
  std::array<uint8_t, 256> table{};
  table.fill(way_flat);
  for (uint8_t way = 0; way < 8; ++way) table[work_.codes[way]] = way;
  table[0] = way_outlet;
  table[missing_code] = way_missing;
  bands_.on_host([&](const Band& band) {
    const Array codes = bands_.read(job_.inputs[0], band);
    visit_cell_type(codes.dtype(), [&]<class T>(T) {
      for (int64_t cell = band.first * bands_.columns; const T given : codes.values<const T>()) {
        const auto code = static_cast<double>(given);
        const bool is_byte = code >= 0 && code <= UINT8_MAX && code == static_cast<int>(code);
        ways_[cell] = is_missing(given, work_.grid) ? uint8_t{way_missing}
                      : is_byte                     ? table[static_cast<int>(code)]
                                                    : uint8_t{way_flat};
        if (ways_[cell++] == way_flat) reject_code(cell - 1, bands_.columns);
      }
    });
  });
  bands_.on_host([&](const Band& band) {
    for (int64_t y = band.first; y < band.end; ++y) {
      for (int64_t x = 0; x < bands_.columns; ++x) {
        uint8_t& way = ways_[y * bands_.columns + x];
        if (way < way_outlet && (beside(y, x, way) < 0 || ways_[beside(y, x, way)] == way_missing))
          way = way_outlet;
      }
    }
  });
}

Array FlowJob::Banded::fill() {
  const Layout& dense = job_.cells_.dense;
  struct Receiver {
    Bands& bands;
    Array filled;
  } receiver{bands_, {dense, bands_.scratch<std::byte>(dense.bytes()).data()}};
  Settings settings = bands_.call.settings();
  settings.sink = [](void* user, const compute_piece* piece) {
    const Receiver& own = *static_cast<Receiver*>(user);
    const Shape shape(piece->values.shape, piece->values.shape + 2);
    const Layout layout{
        piece->values.dtype, shape, {piece->values.strides[0], piece->values.strides[1]}};
    copy({layout, static_cast<std::byte*>(piece->values.data)},
         view_of(own.filled, Box::at({piece->corner[0], piece->corner[1]}, shape)));
    own.bands.release();
    return 0;
  };
  settings.progress = {[](void* user, double done) {
                         static_cast<Receiver*>(user)->bands.pause(done);
                         return 0;
                       },
                       &receiver};
  Prepared prepared{job_.fill_of(job_.inputs[0].given, job_.precision_)};
  prepared.job->outputs[0].is_wanted = true;
  compute_report report{};
  call_on_host(bands_.call.devices(), prepared, settings, report);
  add_figure(first_report_, cells_unreached, figure_in(report, cells_unreached.name));
  bands_.end_pass();
  return receiver.filled;
}

void FlowJob::Banded::find_slopes(const Array& filled, const Outlets& outlets) {
  const auto job_of = [&](const Band& wide, const Array& marks) {
    compute_flow_work work = work_;
    work.source = COMPUTE_FLOW_OF_SLOPES;
    work.result = COMPUTE_FLOW_DIRECTIONS;
    std::ranges::copy(band_codes, work.codes);
    work.outlets = marks.values<uint8_t>().data();
    work.runs += 3 * wide.first;
    work.first_row = wide.first;
    return std::make_shared<FlowJob>(
        work, view_of(filled, {{wide.first, 0}, {wide.end, bands_.columns}}), std::nullopt);
  };
  const Band largest{0, 0, std::min(bands_.band_rows + 2, bands_.rows)};
  const Array largest_marks = outlets.in(largest);
  bands_.on_devices(job_of(largest, largest_marks), [&](const Stream& stream, const Band& band) {
    const Band wide = bands_.widened(band);
    const Array marks = outlets.in(wide);
    compute_report report{};
    const Array codes = run_job(stream, job_of(wide, marks), band, report);
    const auto own = codes.values<uint8_t>().subspan((band.first - wide.first) * bands_.columns,
                                                     (band.end - band.first) * bands_.columns);
    std::ranges::transform(own, &ways_[band.first * bands_.columns], [](uint8_t code) -> uint8_t {
      return code == 0              ? way_outlet
             : code == missing_code ? way_missing
             : code == flat_code    ? way_flat
                                    : code - 1;
    });
  });
}

// As flow.cl does it.
template <class T>
void FlowJob::Banded::cross_flats(std::span<const T> heights) {
  const std::span<uint32_t> low = bands_.scratch<uint32_t>(std::ssize(ways_));
  const std::span<uint32_t> high = bands_.scratch<uint32_t>(std::ssize(ways_));
  const auto for_flats = [&](const Band& band, const auto& begin, const auto& visit) {
    for (int64_t y = band.first, cell = y * bands_.columns; y < band.end; ++y) {
      for (int64_t x = 0; x < bands_.columns; ++x, ++cell) {
        if (!begin(cell)) continue;
        for (int way = 0; way < 8; ++way) {
          if (const int64_t other = beside(y, x, way); other >= 0 && ways_[other] != way_missing)
            visit(cell, way, other);
        }
      }
    }
  };
  bands_.on_host([&](const Band& band) {
    for_flats(
        band,
        [&](int64_t cell) {
          low[cell] = high[cell] =
              ways_[cell] == way_flat ? unreached<uint32_t> : blocked<uint32_t>;
          return ways_[cell] == way_flat;
        },
        [&](int64_t cell, int, int64_t other) {
          if (ways_[other] != way_flat) (heights[other] > heights[cell] ? high : low)[cell] = 1;
        });
  });
  for (const std::span<uint32_t> steps : {low, high})
    Flood(steps, bands_.columns, true, Counting<uint32_t, 1>()).run(bands_.band_rows, [&] {
      bands_.pause();
    });
  int64_t least = 0;
  bands_.on_host([&](const Band& band) {
    for_flats(
        band,
        [&](int64_t cell) {
          least = INT64_MAX;
          if (ways_[cell] == way_flat) ways_[cell] = way_outlet;
          return low[cell] < unreached<uint32_t>;
        },
        [&](int64_t cell, int way, int64_t other) {
          const bool is_flat = low[other] != blocked<uint32_t>;
          const int64_t rank = is_flat ? 2 * int64_t{low[other]} - high[other]
                               : heights[other] == heights[cell] ? INT64_MIN
                                                                 : INT64_MAX;
          if (rank < least) std::tie(ways_[cell], least) = std::pair(way, rank);
        });
  });
}

void FlowJob::Banded::route() {
  const Array filled = fill();
  find_slopes(filled,
              Outlets(bands_, job_.inputs[0], job_.cells_,
                      {sizeof(compute_fill_work), work_.grid, 8, work_.holes, work_.outlets}));
  visit_cell_type(filled.dtype(), [&]<class T>(T) { cross_flats(filled.values<const T>()); });
}

}  // namespace libcompute::core
