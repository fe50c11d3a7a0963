// A check's report, as text and as JSON.
#pragma once

#include "check/run/supervisor.hpp"

namespace computectl::check {

// Quotes the source's lines, and puts a CUDA kernel's report into CUDA's words.
void finish_wording(Report& report, const Launch& launch);

// After `lead`, and wrapped under the end of its indentation. Line breaks in the text are kept.
std::string wrapped(const std::string& lead, const std::string& text, size_t indent);
// `device` is the one under examination.
std::string finding_text(const Finding& finding, const std::string& device);
Json finding_json(const Finding& finding);

// `saved` lists the files that --save wrote.
void print_report(const Supervisor& supervisor, const std::vector<std::string>& saved);
Json report_json(const Supervisor& supervisor, const std::vector<std::string>& saved);

}  // namespace computectl::check
