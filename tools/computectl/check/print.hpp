// A check's report, as text and as JSON.
#pragma once

#include "check/run/supervisor.hpp"

namespace computectl::check {

// Quotes the source's lines, and puts a CUDA kernel's report into CUDA's words.
void finish_wording(Report& report, const Launch& launch);

// `saved` lists the files that --save wrote.
void print_report(const Supervisor& supervisor, const std::vector<std::string>& saved);
Json report_json(const Supervisor& supervisor, const std::vector<std::string>& saved);

}  // namespace computectl::check
