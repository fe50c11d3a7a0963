// A program's source and the files that it includes, read when it is built.
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "capture/layer/layer.hpp"

namespace computectl::capture {
namespace {

namespace fs = std::filesystem;

struct Programs {
  std::mutex mutex;
  std::map<cl_program, std::shared_ptr<const Source>> built;
};
Programs& programs = *new Programs;

std::vector<fs::path> folders_in(const std::string& options) {
  std::vector<fs::path> folders;
  std::istringstream words(options);
  for (std::string word; words >> std::ws, !words.eof();) {
    const bool is_folder = options.compare(words.tellg(), 2, "-I") == 0;
    words.ignore(is_folder ? 2 : 0) >> std::quoted(word, '"', '\0');
    if (is_folder) folders.emplace_back(word);
  }
  return folders;
}

// Conditions are not looked at, since another device may take the other branch.
void add_includes(Source& source) {
  std::vector<fs::path> paths{"./given"};
  for (size_t index = 0; index < paths.size(); ++index) {
    std::vector<fs::path> folders = folders_in(source.listed.options);
    folders.insert(folders.begin(), index > 0 ? paths[index].parent_path() : "");
    folders.emplace_back(".");
    const std::string text = source.texts[index];
    for (const std::string_view spelling : includes_in(text)) {
      if (spelling[0] != '"' && spelling[0] != '<')
        throw Obstacle("its source has an #include of a macro");
      const std::string name(spelling.substr(1, spelling.size() - 2));
      std::error_code ignored;
      const auto folder = std::ranges::find_if(folders, [&](const fs::path& one) {
        return (index > 0 || !one.empty()) && fs::is_regular_file(one / name, ignored);
      });
      if (folder == folders.end()) continue;
      const fs::path path = fs::canonical(*folder / name);
      const size_t place = std::ranges::find(paths, path) - paths.begin();
      source.listed.files[index].includes[std::string(spelling)] = place;
      if (place < paths.size()) continue;
      paths.push_back(path);
      std::ostringstream contents;
      contents << std::ifstream(path, std::ios::binary).rdbuf();
      source.listed.files.push_back({name, digest_of(source.texts.emplace_back(contents.str()))});
    }
  }
}

std::shared_ptr<Source> read_program(cl_program program, const std::string& options) {
  auto source = std::make_shared<Source>();
  try {
    const auto text = ask<std::string>(next->clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    if (text.empty())
      throw Obstacle(
          "its program came as a binary or as SPIR-V; if the application caches binaries, empty "
          "that cache");
    source->listed = {options, {{"program.cl", digest_of(text)}}};
    source->texts = {text};
    add_includes(*source);
    source->digest = digest_of(nlohmann::json(source->listed)
                                   .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  } catch (const std::exception& error) {
    source->obstacle = error.what();
  }
  return source;
}

void remember(cl_program program, std::shared_ptr<const Source> source) {
  const std::lock_guard lock(programs.mutex);
  programs.built[program] = std::move(source);
}

}  // namespace

std::shared_ptr<const Source> source_of(cl_program program) {
  const std::lock_guard lock(programs.mutex);
  if (const auto& source = programs.built[program]) return source;
  return std::make_shared<Source>(
      Source{.obstacle = "its program was linked from parts, or is built into the device"});
}

void hook_programs(cl_icd_dispatch& table) {
  table.clBuildProgram = [](cl_program program, cl_uint count, const cl_device_id* devices,
                            const char* options, auto... rest) {
    const std::string given = options != nullptr ? options : "";
    const std::shared_ptr<Source> source = read_program(program, given);
    remember(program, source);
    // Only with this option need a driver say which arguments are memory.
    return next->clBuildProgram(
        program, count, devices,
        source->obstacle.empty() ? (given + " -cl-kernel-arg-info").c_str() : options, rest...);
  };
  // A handle's address may be used again.
  table.clLinkProgram = [](auto... all) {
    cl_program program = next->clLinkProgram(all...);
    remember(program, nullptr);
    return program;
  };
  table.clCreateProgramWithBuiltInKernels = [](auto... all) {
    cl_program program = next->clCreateProgramWithBuiltInKernels(all...);
    remember(program, nullptr);
    return program;
  };
}

}  // namespace computectl::capture
