#include "check/source/source.hpp"

#include <filesystem>
#include <iomanip>

#include "check/source/tokens.hpp"
#include "common/errors.hpp"
#include "formats/base/input_file.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

std::string definition(const std::string& define) {
  const size_t equals = define.find('=');
  if (define.empty() || !Token{define}.is_name() || define.find_first_of("\r\n") != npos)
    reject("-D is {}; write NAME or NAME=VALUE", excerpt(define));
  return fmt::format("#define {} {}\n", define.substr(0, equals),
                     equals == npos ? "1" : define.substr(equals + 1));
}

// Quotes may also start inside a word, as in -DSUM="a + b". Those of -DNAME="text" are a string's.
bool read_word(std::istream& words, std::string& word) {
  if (!(words >> std::quoted(word))) return false;
  if (std::string rest; std::ranges::count(word, '"') == 1 && std::getline(words, rest, '"'))
    word = word.erase(word.find('"'), 1) + rest;
  return true;
}

}  // namespace

std::string Source::line(const std::string& file, int64_t number) const {
  std::error_code ignored;
  if (file != name &&
      !(included ? included->contains(file) : std::filesystem::is_regular_file(file, ignored)))
    return "";
  const std::string own = file == name ? text.substr(text.find('\n', text.find("#line 1 ")) + 1)
                          : included   ? included->at(file)
                                       : read_file(file);
  for (const Line& line : lines_of(own)) {
    if (line.number == number) return std::string(trimmed(line.text));
  }
  return "";
}

std::string under_name(std::string& name, std::string_view bytes) {
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == '\\' || c == '\n' || c == '\r'; }, '_');
  // A compiler skips this mark, but only at the very start.
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return fmt::format("#line 1 \"{}\"\n{}\n", name, bytes);
}

Source source_of(std::string name, std::string_view bytes, std::vector<std::string> defines,
                 std::vector<std::string> folders, const std::string& options) {
  Source source{.name = std::move(name)};
  std::istringstream words(options);
  for (std::string word; read_word(words, word);) {
    std::string operand = word.substr(std::min<size_t>(word.size(), 2));
    const bool is_ours = word.starts_with("-D") || word.starts_with("-I");
    if (is_ours && operand.empty()) read_word(words, operand);
    (!is_ours         ? source.flags
     : word[1] == 'D' ? defines
                      : folders)
        .push_back(is_ours ? operand : word);
  }
  source.folders = std::move(folders);
  for (const std::string& define : defines) source.text += definition(define);
  source.text += under_name(source.name, bytes);
  return source;
}

Source read_source(const std::string& path, std::vector<std::string> defines,
                   std::vector<std::string> folders, const std::string& options) {
  const std::filesystem::path place = std::filesystem::path(path).lexically_normal();
  const std::string bytes = InputFile(path).bytes();
  if (bytes.find('\0') != npos)
    reject("{} has zero bytes, as UTF-16 does, and no compiler reads that; save it as UTF-8", path);
  folders.insert(folders.begin(), place.has_parent_path() ? place.parent_path() : ".");
  Source source = source_of(place, bytes, std::move(defines), std::move(folders), options);
  source.folders.emplace_back(".");  // Drivers look in the working folder too.
  return source;
}

Printed preprocess(const Compiler& compiler, const Source& source, const std::string& scratch,
                   std::vector<std::string> flags) {
  // In a folder of its own, so that it can include nothing of ours by accident.
  const std::string input = scratch + "/given/computectl-source";
  const std::string output = scratch + "/preprocessed";
  write_file(input, source.text);
  flags.insert(flags.begin(), {compiler.program, "-w"});
  for (const std::string& folder : source.folders) flags.push_back("-I" + folder);
  flags.insert(flags.end(), {input, "-o", output});
  Printed printed = run_program(flags);
  if (printed.succeeded) printed.text = read_file(output);
  return printed;
}

}  // namespace computectl::check
