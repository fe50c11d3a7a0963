// The fill with an epsilon, where the grid is too large for the device. The host floods it, one
// band at a time, and comes back to a band whenever a lower way into it turns up.
#include "base/flood.hpp"
#include "workloads/fill/job.hpp"
#include "workloads/grid/bands.hpp"

namespace libcompute::core {

template <class Real>
void FillJob::slope_in_bands(SplitCall& call) const {
  using Rule = Sloping<Real>;
  using Level = typename Rule::Level;
  Bands bands(call, work_.grid, 6 * sizeof(Real) + 16, 4);
  const Outlets outlets(bands, inputs[0], cells_, work_);
  const std::span<Level> ground = bands.scratch<Level>(bands.rows * bands.columns);
  const std::span<Level> levels = bands.scratch<Level>(bands.rows * bands.columns);
  bands.on_host([&](const Band& band) {
    const Array heights = bands.read(inputs[0], band);
    const Array mask = outlets.in(band);
    const uint8_t* mark = mask.values<uint8_t>().data();
    for (int64_t cell = band.first * bands.columns;
         const Real height : heights.values<const Real>()) {
      ground[cell] = Rule::key_of(height);
      levels[cell] = is_missing(height, work_.grid) ? blocked<Level>
                     : *mark != 0                   ? ground[cell]
                                                    : unreached<Level>;
      ++cell, ++mark;
    }
  });
  const std::optional nodata = work_.grid.has_nodata != 0
                                   ? std::optional(cell_from<Real>(work_.grid.nodata_bits))
                                   : std::nullopt;
  Flood(levels, bands.columns, work_.neighbours == 8,
        Rule{static_cast<Real>(work_.epsilon), nodata, ground.data()})
      .run(bands.band_rows, [&] { bands.pause(); });
  bands.end_pass();

  const Array expected = call.settings().verify ? Array(outputs[0].dense) : Array();
  if (call.settings().verify) reference(host_inputs(*this), expected, nullptr);
  bands.on_host([&](const Band& band) {
    const Array heights = bands.read(inputs[0], band);
    const Array out = bands.blank(outputs[0], band);
    const std::span<Real> water = out.values<Real>();
    const std::span<const Level> own = levels.subspan(band.first * bands.columns, water.size());
    std::ranges::transform(
        heights.values<const Real>(), own, water.begin(), [](Real height, Level level) {
          const bool rises = level < unreached<Level> && level > Rule::key_of(height);
          return std::isnan(height) ? std::numeric_limits<Real>::quiet_NaN()
                 : rises            ? Rule::height_of(level)
                                    : height;
        });
    compute_report report{};
    add_figure(report, cells_unreached,
               static_cast<double>(std::ranges::count(own, unreached<Level>)));
    const Box box = bands.box_of(outputs[0], band);
    if (call.settings().verify) {
      if (!compare(out, view_of(expected, box).as(out.layout()), {}).within())
        fail(COMPUTE_CHECK_FAILED,
             "verification failed: the band from {} differs from the reference",
             shape_text(box.begin));
      set_text(report.verified_on, "reference");
      set_text(report.verification,
               fmt::format("all {} elements, {}", out.count(), same_bits_text));
      report.verified_count = out.count();
    }
    call.deliver(std::array{heights}, out, box.begin, report);
  });
}

template void FillJob::slope_in_bands<float>(SplitCall& call) const;
template void FillJob::slope_in_bands<double>(SplitCall& call) const;

}  // namespace libcompute::core
