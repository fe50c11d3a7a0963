// What a check has to tell: findings, notes, and what was and was not tried.
#pragma once

#include "common/report.hpp"

namespace computectl::check {

// The bugs that the evidence can tell apart. Several share a `kind` in the report.
enum class Bug {
  stray_write,
  stray_read,
  stray_in_group,  // In local or private memory.
  input_modified,
  unwritten,
  stale_output,
  stale_guard,
  stale_local,
  stale_private,   // As the runs suggest.
  unset_variable,  // As the compiler proves.
  divergence,      // Not all reach a barrier.
  group_race,
  watched_race,   // In global memory, as the watcher saw it.
  observed_race,  // The output varies, for whatever reason.
  optimiser_dependent,
  device_dependent,
  non_finite,
  wrong_result,
  crash,
  hang
};
const char* kind_of(Bug bug);

struct SourceLine {
  std::string file;
  int64_t line = 0;
  std::string text;
  std::string what;  // What happens there.
};

struct Finding {
  Bug bug = Bug::crash;
  std::vector<std::string> evidence;   // From runs on `device`.
  std::string cause;                   // Empty if the evidence singles out none.
  std::vector<std::string> arguments;  // The names of the parameters concerned.
  std::vector<SourceLine> lines;
  std::string device;

  // Adds a sentence of evidence about the argument `name`.
  void add(const std::string& name, std::string sentence);
};

// Something that is worth knowing and is no bug.
struct Note {
  std::string kind;
  std::string text;
  std::string subject;  // What sets it apart from other notes of its kind.
};

// The events by which a worker reports.
Json event_of(const Finding& finding);
Json event_of(const Note& note);
Finding finding_in(const Json& event, const std::string& device);

struct Report {
  std::vector<Finding> findings;
  std::vector<Note> notes;
  std::vector<std::string> tried;
  std::vector<std::string> not_tried;

  // Adds what a worker's event holds, if anything.
  void take(const Json& event, const std::string& device);
  // A later finding of the same bug replaces the earlier, unless it only adds source lines.
  void add(Finding finding);
  // One of the watcher's, whose cause and lines overrule what a device's runs suggest.
  void add_seen(Finding finding);
  // Adds its lines, and any cause, to a finding of that bug if there is one.
  void locate(const Finding& suspicion);
  // A later note replaces one of its kind and subject.
  void add(const Note& note);
  [[nodiscard]] const Finding* find(Bug bug) const;
  [[nodiscard]] bool has_note(std::string_view kind) const;
  void remove(Bug bug);

  // Makes each symptom a part of the finding that explains it, and sorts causes before effects.
  void condense();
};

}  // namespace computectl::check
