#include "check/source/loops.hpp"

#include <algorithm>
#include <set>

namespace computectl::check {
namespace {

bool has_token(Phrase phrase, std::string_view token) { return first_of(phrase, token) != nullptr; }

// What stands between the bracket at `open` and its partner, split at each outermost `separator`.
std::vector<Phrase> clauses_at(Phrase tokens, size_t open, std::string_view separator) {
  std::vector<Phrase> clauses;
  const size_t close = closing_bracket(tokens, open);
  for (size_t start = open + 1, at = start; close < tokens.size() && at <= close; ++at) {
    if (at == close || tokens[at] == separator) {
      clauses.push_back(tokens.subspan(start, at - start));
      start = at + 1;
    } else if (tokens[at] == "(") {
      at = closing_bracket(tokens, at);
    }
  }
  return clauses;
}

// As in `for (int i = 0; i < n; i += step)`. A step that assigns outright may poll memory.
bool counts(const std::vector<Phrase>& clauses) {
  if (clauses.size() != 3 || has_token(clauses[1], "|")) return false;
  const auto counter = std::ranges::find_if(clauses[2], &Token::is_name);
  return counter != clauses[2].end() && has_token(clauses[1], *counter) &&
         (counter + 1 == clauses[2].end() || counter[1] != "=");
}

// Whether `loop` has `name = ...` or `name.member = ...`.
bool assigns(Phrase loop, std::string_view name) {
  for (size_t at = 0; at + 4 < loop.size(); ++at) {
    const size_t next = at + (loop[at + 1] == "." ? 3 : 1);
    if (loop[at] == name && loop[next] == "=" && loop[next + 1] != "=") return true;
  }
  return false;
}

// A wait, too, may use a compare-and-swap, but it compares with a goal that stays the same.
bool retries(Phrase loop) {
  for (size_t at = 0; at + 1 < loop.size(); ++at) {
    if (!loop[at].is_one_of("atomic_cmpxchg atom_cmpxchg atomicCAS")) continue;
    const std::vector<Phrase> arguments = clauses_at(loop, at + 1, ",");
    return arguments.size() == 3 && std::ranges::any_of(arguments[1], [&](const Token& token) {
             return token.is_name() && assigns(loop, token);
           });
  }
  return false;
}

}  // namespace

bool has_open_loop(Phrase tokens) {
  const auto is = [&](size_t at, std::string_view token) {
    return at < tokens.size() && tokens[at] == token;
  };
  std::set<size_t> settled;  // The `while` of each `do` that is known to end.
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (is(at, "goto") || (is(at, "for") && !counts(clauses_at(tokens, at + 1, ";")))) return true;
    if (is(at, "do") && is(at + 1, "{")) {
      const size_t test = closing_bracket(tokens, at + 1) + 1;
      const bool once = is(test + 2, "0") && is(test + 3, ")");
      if (once || retries(tokens.subspan(at, closing_bracket(tokens, test + 1) - at)))
        settled.insert(test);
    } else if (is(at, "while") && !settled.contains(at)) {
      size_t end = closing_bracket(tokens, at + 1);
      if (is(end + 1, "{")) end = closing_bracket(tokens, end + 1);
      if (!retries(tokens.subspan(at, end - at))) return true;
    }
  }
  return false;
}

}  // namespace computectl::check
