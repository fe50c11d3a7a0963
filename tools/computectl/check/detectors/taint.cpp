// Which elements depend on a poison, as opposed to varying for another reason.
#include <cmath>

#include "check/detectors/examination.hpp"

namespace computectl::check {
namespace {

// Where the output varies anyway, only values far beyond its usual ones point at a poison.
Marks wild_elements(const Array& plain, const Array& poisoned) {
  const std::vector<double> usual = magnitudes(plain);
  const std::vector<double> found = magnitudes(poisoned);
  double limit = 1;
  for (const double size : usual) limit = std::isfinite(size) ? std::max(limit, size) : limit;
  const auto wild = [&](double size) { return !(size <= 1024 * limit); };
  const bool more = std::ranges::count_if(found, wild) > std::ranges::count_if(usual, wild);
  return {plain, [&](int64_t at) { return more && wild(found[at]) && !wild(usual[at]); }};
}

Taint taint_between(const Examination& exam, const Contents& plain, const Contents& poisoned) {
  Taint taint;
  for (const size_t index : exam.changed(plain, poisoned)) {
    const Marks marks = (exam.steady ? differing : wild_elements)(plain[index], poisoned[index]);
    if (marks.count() > 0) taint.emplace(index, marks);
  }
  return taint;
}

}  // namespace

void add_taint(Examination& exam, const Trial& trial, const Contents& contents, Taint& all,
               const std::function<void(const Contents&)>& ignore) {
  Taint taint = taint_between(exam, exam.first, contents);
  // A race that shows only now and then must not pass for an effect of the poison.
  for (int again = 0; again < 2 && !taint.empty(); ++again) {
    const Contents poisoned = exam.run(trial);
    if (ignore) ignore(poisoned);
    const Contents plain = exam.run({.title = "a repeat of the first run"});
    exam.judge_change(exam.first, plain, "from one run to the next");
    if (exam.steady) exam.judge_change(contents, poisoned, "from one run to the next");
    Taint confirmed = taint_between(exam, plain, poisoned);
    std::erase_if(confirmed, [&](const auto& entry) { return !taint.contains(entry.first); });
    taint = std::move(confirmed);
  }
  for (const auto& entry : taint) {
    Marks& marks = all.insert(entry).first->second;
    marks = Marks(contents[entry.first],
                  [&](int64_t at) { return marks.has(at) || entry.second.has(at); });
  }
}

Taint taint_from(Examination& exam, Trial trial) {
  Taint taint;
  for (const uint8_t poison : poisons) {
    trial.poison = poison;
    add_taint(exam, trial, exam.run(trial), taint);
  }
  return taint;
}

std::vector<std::string> describe_taint(const Examination& exam, const Taint& taint,
                                        const std::string& source) {
  std::vector<std::string> sentences;
  for (const auto& [index, marks] : taint) {
    sentences.push_back(
        marks.describe(exam.launch.arguments[index].name, "depends/depend on " + source));
  }
  return sentences;
}

}  // namespace computectl::check
