#include "check/report/findings.hpp"

#include <array>

namespace computectl::check {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line, text, what)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, bug, evidence, cause, arguments, lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, kind, text, subject)

namespace {

enum class Link {
  always,
  same_argument,  // Only if both concern one.
  misleading      // Always, and the symptom's evidence points the wrong way.
};

struct Explanation {
  Bug cause;
  Bug symptom;
  Link link = Link::always;
};

// In the order in which they apply.
constexpr std::array explanations{
    Explanation{Bug::stray_read, Bug::stale_guard},
    Explanation{Bug::stray_write, Bug::stale_guard},
    Explanation{Bug::stray_write, Bug::stray_read},
    // An unset variable holds what was last in a register or on the stack, poison included.
    Explanation{Bug::unset_variable, Bug::stale_private, Link::misleading},
    Explanation{Bug::unset_variable, Bug::stale_output, Link::misleading},
    Explanation{Bug::unset_variable, Bug::stale_guard, Link::misleading},
    Explanation{Bug::unset_variable, Bug::stale_local, Link::misleading},
    Explanation{Bug::unset_variable, Bug::observed_race, Link::misleading},
    // The watcher looks for unset values only if it finds no race to explain them.
    Explanation{Bug::stale_private, Bug::group_race, Link::misleading},
    Explanation{Bug::stale_local, Bug::stale_private},
    Explanation{Bug::stale_private, Bug::stale_output, Link::misleading},
    Explanation{Bug::stale_private, Bug::stale_guard, Link::misleading},
    Explanation{Bug::stale_private, Bug::observed_race, Link::misleading},
    Explanation{Bug::stray_in_group, Bug::stale_local},
    Explanation{Bug::stray_in_group, Bug::stale_private, Link::misleading},
    Explanation{Bug::stray_in_group, Bug::group_race, Link::misleading},
    Explanation{Bug::stray_in_group, Bug::observed_race},
    Explanation{Bug::stray_in_group, Bug::crash},
    // What is read before another work-item writes it is also unset.
    Explanation{Bug::watched_race, Bug::stale_output, Link::misleading},
    Explanation{Bug::observed_race, Bug::stale_output, Link::misleading},
    Explanation{Bug::group_race, Bug::divergence},
    Explanation{Bug::group_race, Bug::stale_local},
    Explanation{Bug::group_race, Bug::observed_race},
    Explanation{Bug::watched_race, Bug::observed_race},
    Explanation{Bug::stale_local, Bug::observed_race},
    // Indices that leave an array also collide inside it, and miss parts of it.
    Explanation{Bug::stray_write, Bug::watched_race, Link::same_argument},
    Explanation{Bug::stray_write, Bug::observed_race, Link::same_argument},
    Explanation{Bug::stray_write, Bug::unwritten, Link::same_argument},
    Explanation{Bug::watched_race, Bug::unwritten, Link::same_argument},
    Explanation{Bug::observed_race, Bug::unwritten, Link::same_argument},
};

void absorb(Finding& cause, const Finding& symptom) {
  if (cause.evidence.empty() && !symptom.evidence.empty()) cause.device = symptom.device;
  for (const std::string& sentence : symptom.evidence) {
    cause.evidence.push_back(cause.device == symptom.device ? sentence
                                                            : symptom.device + ": " + sentence);
  }
  cause.lines.insert(cause.lines.end(), symptom.lines.begin(), symptom.lines.end());
  for (const std::string& name : symptom.arguments) {
    if (std::ranges::count(cause.arguments, name) == 0) cause.arguments.push_back(name);
  }
}

}  // namespace

const char* kind_of(Bug bug) {
  switch (bug) {
    case Bug::stray_write:
    case Bug::stray_read:
    case Bug::stray_in_group: return "out-of-bounds";
    case Bug::input_modified: return "input-modified";
    case Bug::unwritten: return "unwritten-output";
    case Bug::stale_output:
    case Bug::stale_guard:
    case Bug::stale_local:
    case Bug::stale_private:
    case Bug::unset_variable: return "uninitialised-read";
    case Bug::divergence:
    case Bug::group_race:
    case Bug::watched_race:
    case Bug::observed_race: return "race";
    case Bug::optimiser_dependent: return "optimiser-dependent";
    case Bug::device_dependent: return "device-dependent";
    case Bug::non_finite: return "non-finite";
    case Bug::wrong_result: return "wrong-result";
    case Bug::crash: return "crash";
    default: return "hang";
  }
}

void Finding::add(const std::string& name, std::string sentence) {
  evidence.push_back(std::move(sentence));
  if (std::ranges::count(arguments, name) == 0) arguments.push_back(name);
}

Json event_of(const Finding& finding) { return {{"finding", Json(nlohmann::json(finding))}}; }
Json event_of(const Note& note) { return {{"note", Json(nlohmann::json(note))}}; }

Finding finding_in(const Json& event, const std::string& device) {
  auto finding = nlohmann::json(event["finding"]).get<Finding>();
  finding.device = device;
  return finding;
}

void Report::take(const Json& event, const std::string& device) {
  if (event.contains("finding")) {
    Finding finding = finding_in(event, device);
    // Where the poison does not reach local memory, even one group alone varies. A rehearsal that
    // could set it, and found no race, knows better.
    const Finding* unset = find(Bug::stale_local);
    if (finding.bug == Bug::group_race && unset != nullptr && unset->device != device &&
        find(Bug::group_race) == nullptr) {
      finding.bug = Bug::observed_race;
    }
    add(std::move(finding));
  }
  if (event.contains("note")) add(nlohmann::json(event["note"]).get<Note>());
  if (event.contains("tried") && std::ranges::count(tried, event["tried"].get<std::string>()) == 0)
    tried.push_back(event["tried"]);
  if (event.contains("not_tried")) not_tried.push_back(event["not_tried"]);
}

void Report::add(Finding finding) {
  const auto earlier = std::ranges::find(findings, finding.bug, &Finding::bug);
  if (earlier == findings.end()) {
    findings.push_back(std::move(finding));
  } else if (finding.evidence.empty()) {
    absorb(*earlier, finding);
  } else {
    *earlier = std::move(finding);
  }
}

void Report::add_seen(Finding finding) {
  const auto earlier = std::ranges::find(findings, finding.bug, &Finding::bug);
  if (earlier == findings.end()) return findings.push_back(std::move(finding));
  // It counts in the kernel's own type, and in both directions.
  if (finding.bug == Bug::stray_write && !finding.evidence.empty())
    earlier->evidence = finding.evidence;
  finding.evidence.clear();
  absorb(*earlier, finding);
  earlier->cause = finding.cause;
}

void Report::locate(const Finding& suspicion) {
  const auto found = std::ranges::find(findings, suspicion.bug, &Finding::bug);
  if (found == findings.end()) return;
  if (found->lines.empty() && !suspicion.cause.empty()) found->cause = suspicion.cause;
  absorb(*found, suspicion);
}

void Report::add(const Note& note) {
  std::erase_if(notes, [&](const Note& earlier) {
    return earlier.kind == note.kind && earlier.subject == note.subject;
  });
  notes.push_back(note);
}

const Finding* Report::find(Bug bug) const {
  const auto found = std::ranges::find(findings, bug, &Finding::bug);
  return found != findings.end() ? &*found : nullptr;
}

bool Report::has_note(std::string_view kind) const {
  return std::ranges::count(notes, kind, &Note::kind) > 0;
}

void Report::remove(Bug bug) {
  std::erase_if(findings, [&](const Finding& finding) { return finding.bug == bug; });
}

void Report::condense() {
  for (const Explanation& rule : explanations) {
    const auto cause = std::ranges::find(findings, rule.cause, &Finding::bug);
    const Finding* symptom = find(rule.symptom);
    if (cause == findings.end() || symptom == nullptr) continue;
    const auto shared = std::ranges::find_first_of(cause->arguments, symptom->arguments);
    if (rule.link == Link::same_argument && shared == cause->arguments.end()) continue;
    if (rule.link != Link::misleading) absorb(*cause, *symptom);
    remove(rule.symptom);
  }
  std::ranges::sort(findings, {}, &Finding::bug);
}

}  // namespace computectl::check
