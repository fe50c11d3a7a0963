// Each command's arguments, and the function that carries it out.
#pragma once

#include <map>
#include <optional>

#include "common/errors.hpp"

namespace computectl {

class OutputFile;
class Team;

struct Common {
  Team* team = nullptr;
  std::string request;  // The command, with the options that ranks must agree on.
  std::string device = "auto";
  libcompute::Mode mode = libcompute::Mode::reproducible;
  libcompute::Precision precision = libcompute::Precision::of_input;
  std::string profile;
  std::optional<std::string> plot;
  std::vector<std::string> creation_options;
  int64_t memory_limit = 0;
  bool verify = false;
  bool json = false;
};

ExitStatus run_devices(const Common& common);
// `root` is where /etc, /dev and /sys are found.
ExitStatus run_doctor(const Common& common, const std::string& root);

struct SelftestArguments {
  std::string only;
  std::string deadline = "120s";
  std::optional<std::string> soak, burn, junit, prometheus, html;
  std::string level;  // Empty unless it was given.
  std::string root = "/";
  bool verbose = false;
};
ExitStatus run_selftest(const Common& common, const SelftestArguments& arguments);
// Marks an earlier report at this path as unfinished, as does withdraw_page.
void withdraw_junit(const OutputFile& file);

struct RecordArguments {
  std::string output;
  std::vector<std::string> only;
  std::vector<std::string> program, kernels;
  std::optional<std::string> each, launches, max_size;
};
ExitStatus run_record(const Common& common, const RecordArguments& arguments);
// Ends as the program did.
ExitStatus run_record_program(const RecordArguments& arguments);

struct ReplayArguments {
  std::string record;
  std::string deadline = "30s";
  std::optional<std::string> html;
  bool as_recorded = false;
};
ExitStatus run_replay(const Common& common, const ReplayArguments& arguments);

struct CompareArguments {
  std::vector<std::string> sides;
  std::vector<std::string> only;
  std::optional<std::string> html;
  std::optional<double> rtol, atol;
  std::optional<int64_t> ulp;
  bool verbose = false;
};
ExitStatus run_compare(const Common& common, const CompareArguments& arguments);
void withdraw_page(const OutputFile& file);

struct BenchArguments {
  std::vector<std::string> only;
  std::vector<std::string> profiles;
  double size = 1;
  bool verify = true;
};
ExitStatus run_bench(const Common& common, const BenchArguments& arguments);

// What was typed for each item of a workload's description, by the item's name.
using Typed = std::map<std::string, std::string>;
ExitStatus run_workload(const Common& common, const std::string& workload, const Typed& typed);
struct FlowArguments {
  std::map<std::string, std::optional<std::string>> files;  // By the result that each is for.
  std::optional<std::string> pour_points;
  std::optional<int32_t> snap;
};
ExitStatus run_flow(const Common& common, const FlowArguments& arguments, const Typed& typed);

// Adds words of the form NAME=VALUE, under keys that no item has.
void add_named(Typed& typed, const std::vector<std::string>& pairs);
// As it is typed: "--batch-axis", or "grid" for an argument without a flag.
std::string option_name(const libcompute::ItemInfo& item);

}  // namespace computectl
