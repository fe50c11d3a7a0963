// The command line: options, help and exit status.
#include "command_line.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <set>

#include "check/options.hpp"
#include "common/commands.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/output_file.hpp"
#include "formats/base/text.hpp"
#include "replay/replay.hpp"

namespace computectl {
namespace {

using libcompute::Mode;
using libcompute::Precision;

// An option that takes one of a few words.
template <class Value>
void add_choice(CLI::App* command, const std::string& name, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
  const auto choose = [&value, choices](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first == word) value = choice.second;
    }
  };
  command->add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(choices))
      ->type_name("");
}

template <class Value>
CLI::Option* add(CLI::App* command, const char* name, Value& value, const char* type,
                 const char* help) {
  return command->add_option(name, value, help)->type_name(type);
}

class CommandLine {
 public:
  explicit CommandLine(Team& team) : common_{.team = &team} {
    app_.name(team.has_ranks() ? "computectl-mpi" : "computectl");
    app_.description("Computes on any OpenCL device, with the same bits on every GPU.");
    app_.footer(
        "Run `computectl COMMAND --help` for an example.\n"
        "Inputs: .npy, text tables, rasters, or raw as 'FILE:float32[51,51,51]'.\n"
        "Exit status: 0 success, 1 a check failed, 2 bad usage or input, 3 a device problem.");
    app_.set_version_flag("--version", fmt::format("computectl {} (numerics revision {})",
                                                   compute_version(), compute_numerics_revision()));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    add_diagnostics();
    for (const libcompute::WorkloadInfo& workload : libcompute::workloads()) add_workload(workload);
  }

  ExitStatus run(int argc, char** argv) {
    const Team& team = *common_.team;
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (!team.leads()) return error.get_exit_code() == 0 ? exit_ok : exit_bad_input;
      if (app_.exit(error) == 0) return exit_ok;
      withdraw_reports();
      return exit_bad_input;
    }
    if (app_.get_subcommands().empty()) {
      if (team.leads()) fmt::print(stderr, "{}", app_.help());
      return exit_bad_input;
    }
    const CLI::App* command = app_.get_subcommands().front();
    if (team.size() > 1 && !shared_.contains(command->get_name())) {
      reject("{} runs in one process, so use computectl; ranks share {}", command->get_name(),
             fmt::join(shared_, ", "));
    }
    const std::set<std::string> own{"--device", "--memory-limit", "--profile", "--json"};
    common_.request = command->get_name();
    for (const CLI::Option* option : command->get_options()) {
      if (option->count() == 0 || own.contains(option->get_name())) continue;
      common_.request +=
          fmt::format(" {}={}", option->get_name(), fmt::join(option->results(), ","));
    }
    return actions_.at(command)();
  }

 private:
  // Those named before a mistake in the command line.
  void withdraw_reports() const {
    for (const std::string& path :
         app_.get_subcommand("selftest")->get_option("--junit")->results())
      withdraw_junit(OutputFile(path));
    for (const char* command : {"compare", "replay"}) {
      for (const std::string& path : app_.get_subcommand(command)->get_option("--html")->results())
        withdraw_page(OutputFile(path));
    }
  }

  CLI::App* add_command(const std::string& name, const std::string& summary,
                        const std::string& example, std::function<ExitStatus()> action) {
    CLI::App* command = app_.add_subcommand(name, summary);
    command->footer("Example:\n  computectl " + name + " " + example);
    command->add_flag("--json", common_.json, "Print the report as JSON");
    actions_[command] = std::move(action);
    return command;
  }

  void add_device(CLI::App* command) {
    add(command, "--device", common_.device, "NAME", "auto, reference, or a name such as nvidia:0");
  }

  void add_mode(CLI::App* command) {
    add_choice(
        command, "--mode", common_.mode,
        {{"reproducible", Mode::reproducible}, {"fast", Mode::fast}, {"library", Mode::library}},
        "reproducible (default) gives the same bits everywhere");
  }

  void add_profile(CLI::App* command) {
    add(command, "--profile", common_.profile, "NAME", "Use another device's tuning, such as amd");
  }

  void add_workload_options(CLI::App* command) {
    add(command, "--co", common_.creation_options, "NAME=VALUE",
        "A GDAL creation option for .tif files")
        ->allow_extra_args(false);
    add(command, "--plot", common_.plot, "FILE.png", "Also draw the result");
    add(command, "--device", common_.device, "NAMES",
        "auto, all, reference, or names such as nvidia:0,cpu:0");
    const auto limit = [this](const std::string& text) {
      common_.memory_limit = bytes_in(text, "--memory-limit");
    };
    command
        ->add_option_function<std::string>(
            "--memory-limit", limit, "On each device, as 24MiB or 8GB; the work is split to fit")
        ->type_name("SIZE");
    add_mode(command);
    add_choice(command, "--precision", common_.precision,
               {{"single", Precision::float32}, {"double", Precision::float64}},
               "Default: that of the inputs");
    command->add_flag("--verify", common_.verify, "Check the result by another route");
    add_profile(command);
  }

  void add_selftest() {
    CLI::App* command = add_command("selftest", "Check that a device's answers can be trusted",
                                    "--device all --junit results.xml",
                                    [this] { return run_selftest(common_, selftest_); });
    add(command, "--device", common_.device, "NAMES",
        "auto, all, nvidia for all of its cards, or names with commas");
    add_profile(command);
    add(command, "--level", selftest_.level, "",
        "quick suits a job's prolog; full adds large and sustained memory checks")
        ->check(CLI::IsMember({"quick", "default", "full"}));
    add(command, "--burn", selftest_.burn, "DURATION",
        "Load the device for so long, and check every result");
    add(command, "--only", selftest_.only, "NAMES", "Checks, groups or layers, with commas");
    add(command, "--soak", selftest_.soak, "DURATION", "Repeat the checks for 90s, 10m, 2h, ...");
    add(command, "--deadline", selftest_.deadline, "DURATION",
        "When a check counts as hung; default 120s");
    add(command, "--junit", selftest_.junit, "FILE", "Also write the results as JUnit XML");
    add(command, "--prometheus", selftest_.prometheus, "FILE",
        "Also write them for the node exporter");
    add(command, "--html", selftest_.html, "FILE", "Also write a page, with charts of a burn");
    command->add_option("--root", selftest_.root, "Read the counters of the /sys under this folder")
        ->group("");
    command->add_flag("--verbose", selftest_.verbose, "List every check");
  }

  static void add_case_choice(CLI::App* command, std::vector<std::string>& only) {
    add(command, "--only", only, "NAMES", "Modes, workloads or cases, with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_record() {
    CLI::App* command = add_command(
        "record", "Save a program's OpenCL launches, or a device's seeded cases",
        "-o app.npz -- ./app input.dat\n  computectl record --device nvidia:0 -o h100.npz", [this] {
          return record_.program.empty() ? run_record(common_, record_)
                                         : run_record_program(record_);
        });
    add(command, "-o,--output", record_.output, "FILE", "The record to write")->required();
    add_device(command);
    add_profile(command);
    add_case_choice(command, record_.only);
    CLI::Option* program =
        add(command, "PROGRAM", record_.program, "", "After --, the program and its arguments");
    for (const char* name : {"--device", "--profile", "--only", "--json"}) program->excludes(name);
    add(command, "--each", record_.each, "COUNT",
        "Keep so many first launches of each kernel, or all; default 4")
        ->needs(program);
    add(command, "--kernel", record_.kernels, "NAMES", "Keep only these kernels, with commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(program);
    add(command, "--launches", record_.launches, "NUMBERS",
        "Keep only these launches, as 7,100-120")
        ->needs(program);
    add(command, "--max-size", record_.max_size, "SIZE",
        "Of the record, before compression; default 1GiB")
        ->needs(program);
  }

  void add_replay() {
    CLI::App* command = add_command(
        "replay", "Run a recorded program's launches on a device, and explain a difference",
        "app.npz --device amd\n\nThis runs the code in the record, so replay only records that you "
        "trust.",
        [this] { return run_replay(common_, replay_); });
    add(command, "RECORD", replay_.record, "", "From computectl record -- PROGRAM")->required();
    add(command, "--device", common_.device, "NAME", "auto, or a name such as amd:0");
    add(command, "--html", replay_.html, "FILE", "Also write a page with heat maps");
    add(command, "--deadline", replay_.deadline, "DURATION",
        "When a launch counts as hung; default 30s");
    command->add_flag("--as-recorded", replay_.as_recorded,
                      "Do without the runs that vary unset memory and the order of work");
  }

  void add_compare() {
    CLI::App* command = add_command("compare", "Compare devices, records, array files or folders",
                                    "h100.npz cpu:0 --html report.html",
                                    [this] { return run_compare(common_, compare_); });
    add(command, "SIDES", compare_.sides, "",
        "Two or more devices, records, array files, .npz files or folders")
        ->required()
        ->expected(2, -1);
    add(command, "--html", compare_.html, "FILE", "Also write a page with heat maps");
    add(command, "--rtol", compare_.rtol, "NUMBER", "Arrays: accept |A - B| <= atol + rtol |B|");
    add(command, "--atol", compare_.atol, "NUMBER", "Arrays: see --rtol");
    add(command, "--ulp", compare_.ulp, "COUNT", "Arrays: accept values this many steps apart");
    add_profile(command);
    add_case_choice(command, compare_.only);
    command->add_flag("--verbose", compare_.verbose, "Give every case's figures");
  }

  void add_diagnostics() {
    add_command("devices", "List the devices", "--json", [this] { return run_devices(common_); });

    add_command("doctor", "Explain why a device is missing, and what to do", "--json",
                [this] { return run_doctor(common_, root_); })
        ->add_option("--root", root_, "Examine the /etc, /dev and /sys under this folder")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("FOLDER");
    add_selftest();
    add_record();
    add_replay();
    add_compare();
    check::add_options(
        *add_command("check", "Find the bug in your own OpenCL or CUDA kernel", check::example,
                     [this] {
                       return check_.launch ? run_check_of_record(common_, check_)
                                            : check::run(common_, check_);
                     }),
        common_, check_);
    add_bench();
  }

  void add_bench() {
    CLI::App* bench =
        add_command("bench", "Time the workloads on data resident on the device",
                    "--only copy,stencil", [this] { return run_bench(common_, bench_); });
    add_device(bench);
    add_mode(bench);
    add(bench, "--only", bench_.only, "ROWS",
        "Rows, with commas; also any like same:4000x3000:129x129")
        ->delimiter(',');
    add(bench, "--profile", bench_.profiles, "NAME", "Profiles to time side by side");
    add(bench, "--size", bench_.size, "FACTOR", "Multiply each row's work by about this");
    bench->add_flag("--verify,!--no-verify", bench_.verify, "Check outputs on the CPU (default)");
  }

  // Its results are files of their own, and it takes sizes and points from the map.
  void add_flow(const libcompute::WorkloadInfo& workload) {
    CLI::App* command = add_command(workload.name, workload.summary, workload.example,
                                    [this] { return run_flow(common_, flow_, typed_); });
    add(command, "-o,--directions", flow_.files["directions"], "FILE",
        "The neighbour that each cell drains to: .npy, .csv, .tif or .asc");
    add(command, "--accumulation", flow_.files["accumulation"], "FILE",
        "How many cells drain through each, itself included");
    add(command, "--basins", flow_.files["basins"], "FILE", "The number of each cell's basin");
    CLI::Option* points = add(command, "--pour-points", flow_.pour_points, "FILE",
                              "A table of x and y on the map: the points whose basins are wanted");
    add(command, "--snap", flow_.snap, "CELLS",
        "Move each to the largest river within so many cells")
        ->needs(points)
        ->check(CLI::Range(0, 10000).description(""));
    const std::set<std::string_view> own{"result", "cell_size", "pour_points"};
    for (const libcompute::ItemInfo& item : libcompute::items_of(workload.name)) {
      if (item.role <= COMPUTE_ROLE_OPTION && !own.contains(item.name)) add_item(command, item);
    }
    add_workload_options(command);
  }

  void add_workload(const libcompute::WorkloadInfo& workload) {
    if (std::string_view(workload.name) == "flow") return add_flow(workload);
    CLI::App* command =
        add_command(workload.name, workload.summary, workload.example,
                    [this, workload] { return run_workload(common_, workload.name, typed_); });
    if (workload.has_parts != 0) shared_.insert(workload.name);
    for (const libcompute::ItemInfo& item : libcompute::items_of(workload.name)) {
      if (item.role != COMPUTE_ROLE_FIGURE) add_item(command, item);
    }
    add_workload_options(command);
  }

  void add_item(CLI::App* command, const libcompute::ItemInfo& item) {
    const std::string name = option_name(item);
    if (item.type == COMPUTE_TYPE_FLAG) {
      command->add_flag_callback(
          name, [this, item] { typed_[item.name] = "1"; }, item.help);
      return;
    }
    if (item.type == COMPUTE_TYPE_NAMED) {
      const auto keep = [this](const std::vector<std::string>& pairs) { add_named(typed_, pairs); };
      command->add_option_function<std::vector<std::string>>(item.name, keep, item.help)
          ->type_name("NAME=FILE|NUMBER");
      return;
    }
    const bool has_words = item.words[0] != '\0';
    const std::vector<std::string> words = parts_of(item.words, ' ');
    std::string help = item.help + (has_words ? "; default: " + words.front() : "");
    if (name == "--output") help += ": .npy, .csv, .tif or .asc";
    const auto keep = [this, item](const std::string& text) { typed_[item.name] = text; };
    CLI::Option* option = command
                              ->add_option_function<std::string>(
                                  name == "--output" ? "-o,--output" : name, keep, help)
                              ->required(item.required != 0)
                              ->type_name(has_words ? "" : type_name(item));
    if (has_words) option->check(CLI::IsMember(words));
    if (item.type == COMPUTE_TYPE_INDICES) option->join(',');
  }

  static const char* type_name(const libcompute::ItemInfo& item) {
    if (item.type <= COMPUTE_TYPE_MASK) return "FILE";
    if (item.type == COMPUTE_TYPE_TEXT) return "TEXT";
    if (item.type == COMPUTE_TYPE_INDICES) return "I,J,...";
    return item.type == COMPUTE_TYPE_SIDES ? "N|HxW|DxHxW" : "NUMBER";
  }

  CLI::App app_;
  std::map<const CLI::App*, std::function<ExitStatus()>> actions_;
  Common common_;
  std::string root_ = "/";
  SelftestArguments selftest_;
  RecordArguments record_;
  ReplayArguments replay_;
  CompareArguments compare_;
  check::Options check_;
  BenchArguments bench_;
  FlowArguments flow_;
  Typed typed_;
  std::set<std::string> shared_{"selftest"};  // The commands that ranks can share.
};

}  // namespace

ExitStatus run_command_line(int argc, char** argv, Team& team) {
  const auto complain = [&](const char* message, ExitStatus status) {
    team.fail(message, status);
    return status;
  };
  try {
    const Ledger ledger;
    const ExitStatus status = CommandLine(team).run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      reject("cannot write the report to standard output");
    return status;
  } catch (const libcompute::Error& error) {
    return complain(error.what(), exit_status_for(error.status()));
  } catch (const std::bad_alloc&) {
    return complain("out of host memory", exit_device);
  } catch (const std::exception& error) {
    return complain(error.what(), exit_device);
  }
}

}  // namespace computectl
