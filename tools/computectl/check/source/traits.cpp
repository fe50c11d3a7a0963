#include "check/source/traits.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "check/source/loops.hpp"
#include "check/source/source.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

Tokens words_in(std::string_view code) {
  Tokens words = tokens_in(code);
  std::erase_if(words, [](std::string_view token) { return !is_word_character(token[0]); });
  return words;
}

// Functions and macros by name. One name may have a definition on each side of an #if.
class Definitions {
 public:
  explicit Definitions(std::string_view code) {
    for (size_t at = 0; at < code.size(); ++at) {
      at = code[at] == '#' ? directive(code, at) : punctuation(code, at);
    }
    readable_ &= braces_ == 0;
  }

  // Nothing if the text is not plainly a list of definitions with `name` among them.
  [[nodiscard]] std::optional<std::string> reached_from(std::string_view name) const {
    if (!readable_ || !by_name_.contains(name)) return std::nullopt;
    std::string code;
    std::set<std::string_view> seen{name};
    for (Tokens waiting{name}; !waiting.empty();) {
      auto [entry, end] = by_name_.equal_range(waiting.back());
      for (waiting.pop_back(); entry != end; ++entry) {
        code.append(entry->second) += '\n';
        for (const std::string_view word : words_in(entry->second)) {
          if (seen.insert(word).second) waiting.push_back(word);
        }
      }
    }
    return code;
  }

 private:
  // These two give the last position that they dealt with.
  size_t directive(std::string_view code, size_t at) {
    size_t end = code.find('\n', at);
    while (end != npos && code[end - 1] == '\\') end = code.find('\n', end + 1);
    end = std::min(end, code.size());
    const std::string_view text = code.substr(at, end - at);
    if (const Tokens words = words_in(text); words.size() > 1 && words[0] == "define") {
      by_name_.emplace(words[1], text);
      macros_.insert(words[1]);
    }
    if (braces_ == 0 && names_.empty()) start_ = end;
    return end;
  }

  size_t punctuation(std::string_view code, size_t at) {
    const char c = code[at];
    if (c == '(' && braces_ == 0 && parentheses_ == 0) {
      const Tokens before = words_in(code.substr(start_, at - start_));
      if (!before.empty() && before.back() != "__attribute__") names_.push_back(before.back());
    }
    parentheses_ += c == '(' ? 1 : c == ')' ? -1 : 0;
    braces_ += c == '{' ? 1 : c == '}' ? -1 : 0;
    readable_ &= braces_ >= 0;
    if (braces_ == 0 && parentheses_ == 0 && (c == '}' || c == ';')) {
      for (const std::string_view name : names_) {
        // A macro out here may define functions, whose names cannot be seen.
        readable_ &= !macros_.contains(name);
        by_name_.emplace(name, code.substr(start_, at + 1 - start_));
      }
      names_.clear();
      start_ = at + 1;
    }
    return at;
  }

  std::multimap<std::string_view, std::string_view> by_name_;
  std::set<std::string_view> macros_;
  Tokens names_;  // Those before a parenthesis, in the definition that began at `start_`.
  size_t start_ = 0;
  int braces_ = 0;
  int parentheses_ = 0;
  bool readable_ = true;
};

// By their whole names, since `atom_count` is no atomic.
std::string atomic_functions() {
  std::string names = "atomic_fetch_ atomic_compare_ atomic_exchange atomic_exchange_ atomic_flag_";
  for (const std::string_view name : words_in("add sub inc dec min max and or xor xchg cmpxchg")) {
    names.append(" atomic_").append(name).append(" atom_").append(name);
  }
  return names;
}

std::set<std::string> tested_words(std::string_view code) {
  const Tokens tokens = tokens_in(code);
  std::set<std::string> tested;
  for (auto word = tokens.begin(); word != tokens.end(); ++word) {
    if (*word != "if" && *word != "for" && *word != "while" && *word != "min" && *word != "clamp")
      continue;
    const size_t open = std::find(word, tokens.end(), "(") - tokens.begin();
    const size_t close = closing_bracket(tokens, open);
    for (size_t at = open; at < close; ++at) {
      if (is_word_character(tokens[at][0])) tested.emplace(tokens[at]);
    }
  }
  return tested;
}

}  // namespace

std::string reached_code(const std::string& source, const std::string& kernel) {
  const std::string code = without_comments(source, true);
  return Definitions(code).reached_from(kernel).value_or(code);
}

Traits traits_of(const std::string& code) {
  const Tokens all = words_in(code);
  const std::set<std::string_view> words(all.begin(), all.end());
  // A name that ends in an underscore stands for all that start so.
  const auto uses = [&](std::string_view names) {
    const Tokens wanted = words_in(names);
    return std::any_of(wanted.begin(), wanted.end(), [&](std::string_view name) {
      const auto next = words.lower_bound(name);
      return next != words.end() && (name.ends_with('_') ? next->starts_with(name) : *next == name);
    });
  };
  const bool assembly = uses("asm __asm __asm__ __builtin_amdgcn_ __nvvm_");
  Traits traits{
      .sees_lanes =
          assembly || uses("sub_group_ get_sub_group_ intel_sub_group_ work_group_scan_ "
                           "work_group_broadcast get_local_linear_id get_global_linear_id"),
      .local_memory = uses("local __local"),
      .barriers = uses("barrier work_group_barrier"),
      .atomics = assembly || uses(atomic_functions()),
      .open_loops = assembly || has_open_loop(code),
      .built_ins = uses("sin cos tan sincos sinpi cospi tanpi asin acos atan atan2 sinh cosh tanh "
                        "asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p pow pown powr "
                        "rootn sqrt rsqrt cbrt hypot erf erfc tgamma lgamma mad dot cross length "
                        "distance normalize mix smoothstep"),
      .rough_built_ins =
          uses("native_ fast_length fast_distance fast_normalize half_sin half_cos "
               "half_tan half_exp half_exp2 half_exp10 half_log half_log2 half_log10 "
               "half_powr half_recip half_divide half_sqrt half_rsqrt"),
      .names_infinity = uses("INFINITY HUGE_VAL HUGE_VALF"),
      .names_nan = uses("NAN nan"),
      .prints = uses("printf"),
      .tested = tested_words(code)};
  traits.may_wait = traits.open_loops && (traits.atomics || uses("volatile"));
  traits.sees_groups = traits.sees_lanes || traits.local_memory || traits.barriers ||
                       uses(
                           "get_local_ get_enqueued_local_size get_group_id get_num_groups "
                           "work_group_ reqd_work_group_size");
  return traits;
}

}  // namespace computectl::check
