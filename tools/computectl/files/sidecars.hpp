// The files beside a raster that readers trust over the raster itself: its coordinate system, world
// file, overviews, mask and metadata. An output's own go with the file that it replaces, and those
// of another dataset are never touched.
#pragma once

#include <map>

#include "files/output_file.hpp"
#include "files/place.hpp"

namespace computectl {

// Contents by what follows the raster's stem, with * for its extension: ".prj", "*.aux.xml".
using Sidecars = std::map<std::string, std::string>;

// Refuses an output that would change a file of another dataset, or be misread because of one.
void require_own_sidecars(const OutputFile& raster, const Place& place, const Sidecars& fresh);

// The same, and then has the group write the fresh ones and remove the stale.
void replace_sidecars(OutputGroup& group, const OutputFile& raster, const Place& place,
                      const Sidecars& fresh);

}  // namespace computectl
