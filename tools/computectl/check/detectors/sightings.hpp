// What the watcher saw, as findings with source lines.
#pragma once

#include "check/report/findings.hpp"
#include "check/watch/watcher.hpp"
#include "process/worker.hpp"

namespace computectl::check {

// `deed` is as "writes out[3]". The line's text is left for the supervisor to add.
SourceLine line_of(const Watcher& watcher, const Stamp& stamp, const std::string& deed);

// The first line of each of the `sightings`, for a few lines.
std::vector<SourceLine> lines_of(const Watcher& watcher, const Region& region,
                                 const std::map<uint32_t, Sighting>& sightings, const char* deed);

// After a barrier that only some reach, most other sightings mean nothing, and are left out.
std::vector<Finding> bugs_seen(const Watcher& watcher);
// What may be harmless. Each adds its lines to a finding of its bug, if there turns out to be one.
std::vector<Finding> suspicions(const Watcher& watcher);
std::vector<Note> remarks(const Watcher& watcher);

}  // namespace computectl::check
