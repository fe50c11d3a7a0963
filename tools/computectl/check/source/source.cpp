#include "check/source/source.hpp"

#include "common/errors.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

namespace fs = std::filesystem;

// Files that include one another without guards would otherwise grow without end.
constexpr size_t max_source_bytes = 1 << 26;

// With the blank ones, so that a line's index is its number less one.
std::vector<std::string> all_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const Line& line : lines_of(text)) {
    lines.resize(line.number);
    lines.back() = line.text;
  }
  return lines;
}

struct Directive {
  std::string_view name;
  std::string_view operand;
};

Directive directive_in(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return {};
  line = trimmed(line.substr(1));
  const size_t length =
      std::find_if_not(line.begin(), line.end(), is_word_character) - line.begin();
  return {line.substr(0, length), trimmed(line.substr(length))};
}

std::string definition(const std::string& define) {
  const size_t equals = define.find('=');
  if (define.empty() || !is_word_character(define[0]) || is_digit(define[0]) ||
      define.find('\n') != npos) {
    reject("-D is {}; write NAME or NAME=VALUE", excerpt(define));
  }
  return fmt::format("#define {} {}\n", define.substr(0, equals),
                     equals == npos ? "1" : define.substr(equals + 1));
}

}  // namespace

Source::Source(const std::string& path, const std::vector<std::string>& defines,
               std::vector<std::string> folders)
    : folders_(std::move(folders)) {
  for (const std::string& define : defines) text_ += definition(define);
  append(path);
}

std::string Source::line(const std::string& file, int64_t number) const {
  const auto found = files_.find(file);
  if (found == files_.end() || number < 1 || number > std::ssize(found->second)) return "";
  return std::string(trimmed(found->second[number - 1]));
}

fs::path Source::find(std::string_view operand, const fs::path& beside) const {
  const bool quoted = operand.starts_with('"');
  const size_t end = operand.find(quoted ? '"' : '>', 1);
  if ((!quoted && !operand.starts_with('<')) || end == npos) return {};
  std::vector<fs::path> places(folders_.begin(), folders_.end());
  places.insert(quoted ? places.begin() : places.end(), beside.parent_path());
  places.emplace_back();  // Drivers look in the working folder too.
  for (const fs::path& place : places) {
    std::error_code ignored;
    fs::path path = place / operand.substr(1, end - 1);
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return {};
}

void Source::append(const fs::path& path) {
  std::error_code ignored;
  const fs::path identity = fs::weakly_canonical(path, ignored);
  if (std::find(open_.begin(), open_.end(), identity) != open_.end()) return;
  if (text_.size() > max_source_bytes) reject("{} is included too often", path.string());
  open_.push_back(identity);

  std::string name = path.lexically_normal();
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
  const std::string text = decode_text(InputFile(path).bytes(), path);
  const std::vector<std::string> lines = files_[name] = all_lines(text);
  std::vector<std::string> code = all_lines(without_comments(text, false));
  code.resize(lines.size());

  // A file is in place only once, so its `#pragma once` becomes a guard.
  const auto is_once = [](const std::string& line) {
    return directive_in(line).name == "pragma" && directive_in(line).operand == "once";
  };
  const bool once = std::any_of(code.begin(), code.end(), is_once);
  if (once) {
    text_ += fmt::format("#ifndef COMPUTECTL_FILE_{0}\n#define COMPUTECTL_FILE_{0}\n",
                         numbers_.emplace(identity, numbers_.size()).first->second);
  }
  const auto resume = [&](size_t number) {
    text_ += fmt::format("#line {} \"{}\"\n", number, name);
  };
  resume(1);
  for (size_t index = 0; index < code.size(); ++index) {
    const Directive directive = directive_in(code[index]);
    const fs::path included = directive.name == "include" ? find(directive.operand, path) : "";
    has_unseen_includes_ |= directive.name == "include" && included.empty();
    if (!included.empty()) {
      append(included);
    } else {
      text_ += (is_once(code[index]) ? "" : lines[index]) + '\n';
    }
    // A #line in a branch that is not taken has no effect, so the count starts anew after each.
    const bool branches = directive.name.starts_with("el") || directive.name == "endif";
    if (!included.empty() || (branches && !code[index].ends_with('\\'))) resume(index + 2);
  }
  if (once) text_ += "#endif\n";
  open_.pop_back();
}

std::string with_own_lines(std::string log, std::string_view text) {
  constexpr std::string_view unnamed = "<kernel>:";
  if (log.find(unnamed) == npos) return log;
  // By the number in `text` of the line that follows each directive.
  std::map<int64_t, std::pair<std::string_view, int64_t>, std::greater<>> origins;
  std::string_view file;
  const std::string code = without_comments(std::string(text), false);
  for (const Line& line : lines_of(code)) {
    const auto [name, operand] = directive_in(line.text);
    const auto number = parse_integer(operand.substr(0, operand.find_first_of(" \t")));
    if (name != "line" || !number) continue;
    if (const size_t quote = operand.find('"'); quote != npos)
      file = operand.substr(quote + 1, operand.rfind('"') - quote - 1);
    origins[line.number + 1] = {file, *number};
  }
  for (size_t at = log.find(unnamed); at != npos; at = log.find(unnamed, at + 1)) {
    const size_t start = at + unnamed.size();
    const size_t end = std::min(log.find_first_not_of("0123456789", start), log.size());
    const int64_t number = parse_integer(log.substr(start, end - start)).value_or(0);
    const auto origin = origins.lower_bound(number);
    if (origin == origins.end()) continue;
    const auto& [own_file, first] = origin->second;
    const std::string place = fmt::format("{}:{}", own_file, first + number - origin->first);
    log.replace(at, end - at, place);
    at += place.size() - 1;
  }
  return log;
}

std::string without_comments(std::string text, bool strings) {
  const auto blank = [&](size_t from, size_t to) {
    for (size_t at = from; at < std::min(to, text.size()); ++at) {
      if (text[at] != '\n' && text[at] != '\r') text[at] = ' ';
    }
  };
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      size_t end = at + 1;
      while (end < text.size() && text[end] != text[at] && text[end] != '\n') {
        end += text[end] == '\\' ? 2 : 1;
      }
      if (strings) blank(at + 1, end);
      at = end;
    } else if (text.compare(at, 2, "//") == 0) {
      blank(at, text.find_first_of("\r\n", at));
    } else if (const size_t end = text.compare(at, 2, "/*") == 0 ? text.find("*/", at + 2) : npos;
               end != npos) {
      blank(at, end + 2);
    }
  }
  return text;
}

Tokens tokens_in(std::string_view code) {
  Tokens tokens;
  for (const char* at = code.begin(); at != code.end();) {
    const char* end = std::max(at + 1, std::find_if_not(at, code.end(), is_word_character));
    if (std::isspace(static_cast<unsigned char>(*at)) == 0) tokens.emplace_back(at, end);
    at = end;
  }
  return tokens;
}

size_t closing_bracket(std::span<const std::string_view> tokens, size_t open) {
  if (open >= tokens.size() || (tokens[open] != "(" && tokens[open] != "{")) return tokens.size();
  const std::string_view partner = tokens[open] == "(" ? ")" : "}";
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    depth += tokens[at] == tokens[open] ? 1 : tokens[at] == partner ? -1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

}  // namespace computectl::check
