#include "check/source/declarations.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace computectl::check {
namespace {

// Words whose parentheses hold no parameters.
constexpr std::string_view modifiers =
    "__attribute__ __attribute __declspec __align__ __builtin_align__ alignas __launch_bounds__ "
    "__cluster_dims__ __maxnreg__ decltype typeof __typeof__ noexcept";
constexpr std::string_view device_markers =
    "__device__ __global__ __constant__ __shared__ __managed__ constexpr";

class DeclarationReader {
 public:
  explicit DeclarationReader(Phrase tokens) : tokens_(tokens) {}

  Declaration read() {
    for (; at_ < tokens_.size() && !is(at_, ";") && !ends_here(); ++at_) continue;
    if (is(at_, ";")) take_name();
    found_.tokens = tokens_.first(std::min(at_ + 1, tokens_.size()));
    return found_;
  }

 private:
  [[nodiscard]] bool is(size_t at, std::string_view words) const {
    return at < tokens_.size() && tokens_[at].is_one_of(words);
  }
  void skip_brackets() { at_ = closing_bracket(tokens_, at_); }
  void take_name() {
    if (name_ != nullptr && !found_.is_function && !in_value_) found_.names.push_back(*name_);
    name_ = nullptr;
  }

  // Deals with the token at `at_`, and with all that it opens.
  bool ends_here() {
    const Token& token = tokens_[at_];
    if (token.is_one_of(modifiers) && is(at_ + 1, "(")) {
      ++at_;
      skip_brackets();
    } else if (token == "operator" && !in_value_) {
      found_.is_function = true;
    } else if (token == "<" && !found_.is_function && !in_value_) {
      if (closing_bracket(tokens_, at_) < tokens_.size()) skip_brackets();
    } else if (token == "(") {
      const bool points = is(at_ + 1, "* &") && at_ + 2 < tokens_.size();
      if (points) name_ = &tokens_[at_ + 2];
      take_name();
      found_.is_function |= !in_value_ && !points && !is(0, "typedef") && !is(at_ - 1, ")");
      skip_brackets();
    } else if (token == "{") {
      return read_braces();
    } else if (token.is_one_of("= , [ :")) {
      take_name();
      in_value_ = token == "=" || (in_value_ && token != ",");
      if (token == "[") skip_brackets();
    } else if (token.is_name() && token != "final") {
      name_ = &token;
    }
    return false;
  }

  bool read_braces() {
    take_name();
    const size_t open = at_;
    if (found_.body == 0) found_.body = open;
    skip_brackets();
    if (first_of(tokens_.first(open), "enum") != nullptr && !found_.is_function) {
      for (size_t at = open + 1; at < at_; ++at) {
        if (is(at - 1, "{ ,")) found_.names.push_back(tokens_[at]);
      }
    }
    // A constructor may set its members in braces.
    return found_.is_function && !is(at_ + 1, ", {");
  }

  Phrase tokens_;
  size_t at_ = 0;
  const Token* name_ = nullptr;  // The last word, which what follows may show to be declared.
  bool in_value_ = false;
  Declaration found_;
};

// How many tokens open or close a namespace, or otherwise stand between declarations.
size_t frame_length(Phrase tokens) {
  if (tokens[0].is_one_of("} #*")) return 1;
  if (tokens.size() > 1 && tokens[0].is_one_of("public private protected")) return 2;
  if (tokens.size() > 2 && tokens[0] == "extern" && tokens[2] == "{") return 3;
  const size_t word = tokens[0] == "inline" ? 1 : 0;
  if (tokens.size() <= word || tokens[word] != "namespace") return 0;
  const Token* end = first_of(tokens, "{ =");
  return end != nullptr && *end == "{" ? end + 1 - tokens.data() : 0;
}

struct Part : Declaration {
  bool is_frame = false;
};

std::vector<Part> parts_in(Phrase tokens) {
  std::vector<Part> parts;
  for (; !tokens.empty(); tokens = tokens.subspan(parts.back().tokens.size())) {
    const size_t frame = frame_length(tokens);
    parts.push_back(frame > 0 ? Part{{tokens.first(frame)}, true}
                              : Part{first_declaration(tokens)});
  }
  return parts;
}

Phrase head_of(const Declaration& declaration) {
  return declaration.body > 0 ? declaration.tokens.first(declaration.body) : declaration.tokens;
}

bool is_for_host(const Part& part, bool is_member) {
  if (part.is_frame || first_of(head_of(part), device_markers) != nullptr) return false;
  if (part.is_function) return part.body > 0 || first_of(part.tokens, "default delete") == nullptr;
  return !is_member && first_of(head_of(part),
                                "typedef using namespace struct class union enum const") == nullptr;
}

// A class loses its functions for the host.
void append_for_device(const Part& part, Tokens& tokens) {
  const size_t close = closing_bracket(part.tokens, part.body);
  const bool is_class = !part.is_function && part.body > 0 && close < part.tokens.size() &&
                        first_of(head_of(part), "struct class union") != nullptr &&
                        first_of(head_of(part), "enum =") == nullptr;
  const size_t start = is_class ? part.body + 1 : part.tokens.size();
  tokens.insert(tokens.end(), part.tokens.begin(), part.tokens.begin() + start);
  if (!is_class) return;
  for (const Part& member : parts_in(part.tokens.subspan(start, close - start))) {
    if (!is_for_host(member, true)) append_for_device(member, tokens);
  }
  tokens.insert(tokens.end(), part.tokens.begin() + close, part.tokens.end());
}

Tokens for_device(Phrase tokens) {
  Tokens kept;
  std::set<std::string_view> namespaces{"std", "cooperative_groups"};
  for (const Part& part : parts_in(tokens)) {
    if (part.is_frame) namespaces.insert(part.tokens.begin(), part.tokens.end());
    // One from a header that is missing, or the system's.
    const bool is_foreign = part.tokens.size() > 3 && part.tokens[1] == "namespace" &&
                            !part.is_frame && !namespaces.contains(part.tokens.end()[-2]);
    if (!is_foreign && !is_for_host(part, false)) append_for_device(part, kept);
  }
  return kept;
}

}  // namespace

Declaration first_declaration(Phrase tokens) { return DeclarationReader(tokens).read(); }

std::vector<Declaration> functions_with(Phrase tokens, std::string_view marker) {
  std::vector<Declaration> functions;
  for (const Part& part : parts_in(tokens)) {
    if (part.is_function && part.body > 0 && !part.names.empty() &&
        first_of(head_of(part), marker) != nullptr)
      functions.push_back(part);
  }
  return functions;
}

Tokens reached_from(Phrase tokens, Phrase names, bool only_for_device) {
  const Tokens candidates =
      only_for_device ? for_device(tokens) : Tokens(tokens.begin(), tokens.end());
  const std::vector<Part> parts = parts_in(candidates);
  std::multimap<std::string_view, size_t> unreached;
  std::vector<bool> kept(parts.size());
  std::vector<Phrase> waiting{names};
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part& part = parts[index];
    const bool opens_namespace = part.tokens.size() > 1 && part.tokens[1] == "namespace";
    for (const Token& name : part.names) unreached.emplace(name, index);
    kept[index] = part.names.empty() || opens_namespace;
    if (kept[index] && !part.is_frame) waiting.push_back(part.tokens);
  }
  for (size_t next = 0; next < waiting.size(); ++next) {
    for (const Token& word : Phrase(waiting[next])) {
      for (auto [entry, end] = unreached.equal_range(word); entry != end; ++entry) {
        // A variable may well share its name with another kernel, which is not called for that.
        const Part& part = parts[entry->second];
        const bool is_called = next == 0 || (&word + 1 != candidates.data() + candidates.size() &&
                                             (&word)[1].is_one_of("( <"));
        const char* marker = only_for_device ? "__global__" : "__kernel kernel";
        if (kept[entry->second] || (!is_called && first_of(head_of(part), marker) != nullptr))
          continue;
        kept[entry->second] = true;
        waiting.push_back(part.tokens);
      }
    }
  }
  Tokens reached;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (kept[index])
      reached.insert(reached.end(), parts[index].tokens.begin(), parts[index].tokens.end());
  }
  return reached;
}

}  // namespace computectl::check
