// The files beside a raster that readers trust over the raster itself: its coordinate system, world
// file, overviews, mask and metadata. An output's own go with the file that it replaces, and those
// of another dataset are never touched.
#pragma once

#include "formats/base/output_file.hpp"
#include "formats/raster/metadata.hpp"

namespace computectl {

// Refuses an output that would change a file of another dataset, or be misread because of one.
void require_own_sidecars(const OutputFile& raster, const Place& place, const Sidecars& fresh);

// The same, and then has the group write the fresh ones and remove the stale.
void replace_sidecars(OutputGroup& group, const OutputFile& raster, const Place& place,
                      const Sidecars& fresh);

}  // namespace computectl
