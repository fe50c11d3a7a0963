// The command line: options, help and exit status.
#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>
#include <set>

#include "check/options.hpp"
#include "common/commands.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/output_file.hpp"

namespace computectl {
namespace {

using libcompute::BatchAxis;
using libcompute::ConvolveMethod;
using libcompute::ConvolveShape;
using libcompute::FieldForm;
using libcompute::Mode;
using libcompute::Precision;

// An option that takes one of a few words.
template <class Value>
void add_choice(CLI::App* command, const std::string& name, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto choose = [&value, choices](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first == word) value = choice.second;
    }
  };
  command->add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(words))
      ->type_name("");
}

class CommandLine {
 public:
  explicit CommandLine(Team& team) : common_{.team = &team} {
    app_.name(team.has_ranks() ? "computectl-mpi" : "computectl");
    app_.description("Field, stencil, fill, scale and convolve with the same bits on every GPU.");
    app_.footer(
        "Run `computectl COMMAND --help` for an example.\n"
        "Inputs: .npy, text tables, rasters, or raw as 'FILE:float32[51,51,51]'.\n"
        "Exit status: 0 success, 1 a check failed, 2 bad usage or input, 3 a device problem.");
    app_.set_version_flag("--version", fmt::format("computectl {} (numerics revision {})",
                                                   compute_version(), compute_numerics_revision()));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    add_diagnostics();
    add_field();
    add_stencil();
    add_fill();
    add_scale();
    add_convolve();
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
    const std::set<std::string> shared{"field", "stencil", "scale", "convolve", "selftest"};
    if (team.size() > 1 && !shared.contains(command->get_name())) {
      reject("{} runs in one process, so use computectl; ranks share {}", command->get_name(),
             fmt::join(shared, ", "));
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
    for (const std::string& path : app_.get_subcommand("compare")->get_option("--html")->results())
      withdraw_page(OutputFile(path));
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
    command->add_option("--device", common_.device, "auto, reference, or a name such as nvidia:0")
        ->type_name("NAME");
  }

  void add_mode(CLI::App* command) {
    add_choice(
        command, "--mode", common_.mode,
        {{"reproducible", Mode::reproducible}, {"fast", Mode::fast}, {"library", Mode::library}},
        "reproducible (default) gives the same bits everywhere");
  }

  void add_profile(CLI::App* command) {
    command
        ->add_option("--profile", common_.profile,
                     "Use the schedule of nvidia, amd, cpu or generic")
        ->type_name("NAME");
  }

  void add_workload_options(CLI::App* command, std::string& output) {
    command->add_option("-o,--output", output, "The file to write: .npy, .csv, .tif or .asc")
        ->required()
        ->type_name("FILE");
    command->add_option("--co", common_.creation_options, "A GDAL creation option for .tif files")
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE");
    command->add_option("--plot", common_.plot, "Also draw the result")->type_name("FILE.png");
    command
        ->add_option("--device", common_.device,
                     "auto, all, reference, or names such as nvidia:0,cpu:0")
        ->type_name("NAMES");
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

  static void add_input(CLI::App* command, const std::string& name, std::string& path,
                        const std::string& help) {
    command->add_option(name, path, help)->required()->type_name("FILE");
  }

  void add_selftest() {
    CLI::App* command = add_command("selftest", "Check that a device's answers can be trusted",
                                    "--device all --junit results.xml",
                                    [this] { return run_selftest(common_, selftest_); });
    command->add_option("--device", common_.device, "auto, all, or names with commas")
        ->type_name("NAMES");
    add_profile(command);
    add_choice(command, "--level", selftest_.full, {{"default", false}, {"full", true}},
               "full adds large and sustained memory checks");
    command->add_option("--only", selftest_.only, "Checks, groups or layers, with commas")
        ->type_name("NAMES");
    command->add_option("--soak", selftest_.soak, "Repeat the checks for 90s, 10m, 2h, ...")
        ->type_name("DURATION");
    command
        ->add_option("--deadline", selftest_.deadline, "When a check counts as hung; default 120s")
        ->type_name("DURATION");
    command->add_option("--junit", selftest_.junit, "Also write the results as JUnit XML")
        ->type_name("FILE");
    command->add_flag("--verbose", selftest_.verbose, "List every check");
  }

  static void add_case_choice(CLI::App* command, std::vector<std::string>& only) {
    command->add_option("--only", only, "Modes, workloads or cases, with commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAMES");
  }

  void add_record() {
    CLI::App* command = add_command("record", "Save a device's outputs for the seeded cases",
                                    "--device nvidia:0 -o h100.npz",
                                    [this] { return run_record(common_, record_); });
    command->add_option("-o,--output", record_.output, "The record to write")
        ->required()
        ->type_name("FILE");
    add_device(command);
    add_profile(command);
    add_case_choice(command, record_.only);
  }

  void add_compare() {
    CLI::App* command = add_command("compare", "Compare two devices, records or array files",
                                    "h100.npz cpu:0 --html report.html",
                                    [this] { return run_compare(common_, compare_); });
    command->add_option("A", compare_.a, "A device, a record or an array file")
        ->required()
        ->type_name("");
    command->add_option("B", compare_.b, "Another")->required()->type_name("");
    command->add_option("--html", compare_.html, "Also write a page with heat maps")
        ->type_name("FILE");
    command->add_option("--rtol", compare_.rtol, "Arrays: accept |A - B| <= atol + rtol |B|")
        ->type_name("NUMBER");
    command->add_option("--atol", compare_.atol, "Arrays: see --rtol")->type_name("NUMBER");
    command->add_option("--ulp", compare_.ulp, "Arrays: accept values this many steps apart")
        ->type_name("COUNT");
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
    add_compare();
    check::add_options(*add_command("check", "Find the bug in your own OpenCL kernel",
                                    check::example, [this] { return check::run(common_, check_); }),
                       common_, check_);
    add_bench();
  }

  void add_bench() {
    CLI::App* bench =
        add_command("bench", "Time the workloads on data resident on the device",
                    "--only copy,stencil", [this] { return run_bench(common_, bench_); });
    add_device(bench);
    add_mode(bench);
    bench
        ->add_option("--only", bench_.only,
                     "Rows, with commas; also any like same:4000x3000:129x129")
        ->delimiter(',')
        ->type_name("ROWS");
    bench->add_option("--profile", bench_.profiles, "Schedules to time side by side")
        ->type_name("NAME");
    bench->add_option("--size", bench_.size, "Multiply each row's work by about this")
        ->type_name("FACTOR");
    bench->add_flag("--verify,!--no-verify", bench_.verify, "Check outputs on the CPU (default)");
  }

  void add_field() {
    CLI::App* command = add_command(
        "field", "Sum w exp(ikR)/(ikR) over sources, at each target",
        "--targets screen.npy --sources atoms.npy --weights beta.npy --k 3 -o field.npy",
        [this] { return run_field(common_, field_); });
    add_input(command, "--targets", field_.targets, "Points, (..., 3)");
    add_input(command, "--sources", field_.sources, "Points, (N, 3)");
    add_input(command, "--weights", field_.weights, "Real or complex, (N), or (N, B) for B fields");
    command->add_option("--k", field_.k, "The wavenumber, as 3, -1.1 or 3+0.1i")
        ->required()
        ->type_name("NUMBER");
    add_choice(command, "--form", field_.form,
               {{"spherical", FieldForm::spherical}, {"green", FieldForm::green}},
               "green sums w exp(ikR)/(4 pi R) instead");
    add_workload_options(command, field_.output);
  }

  static void add_grid(CLI::App* command, std::string& grid, std::optional<std::string>& nodata,
                       int32_t& neighbours) {
    add_input(command, "grid", grid, "A 2-D grid");
    command->add_option("--nodata", nodata, "Marks missing cells, as NaN does")
        ->type_name("NUMBER");
    add_choice(command, "--neighbours", neighbours, {{"8", 8}, {"4", 4}}, "Default: 8");
  }

  void add_stencil() {
    using libcompute::Edge;
    CLI::App* command = add_command("stencil", "Take the minimum of each cell's neighbours",
                                    "dem.tif --size 31 -o lowest.tif",
                                    [this] { return run_stencil(common_, stencil_); });
    add_grid(command, stencil_.grid, stencil_.nodata, stencil_.options.neighbours);
    command->add_option("--size", stencil_.size, "A full rectangle, with its centre")
        ->type_name("H[xW]");
    command->add_option("--footprint", stencil_.footprint, "A mask of the cells that count")
        ->type_name("FILE");
    command->add_flag("--max", stencil_.options.maximum, "Take the maximum instead");
    add_choice(command, "--edge", stencil_.options.edge,
               {{"ignore", Edge::ignore},
                {"nearest", Edge::nearest},
                {"reflect", Edge::reflect},
                {"wrap", Edge::wrap},
                {"constant", Edge::constant}},
               "What lies beyond the grid; default: ignore");
    command->add_option("--value", stencil_.value, "For --edge constant; default 0")
        ->type_name("NUMBER");
    add_workload_options(command, stencil_.output);
  }

  void add_fill() {
    using libcompute::Holes;
    CLI::App* command = add_command("fill", "Fill the depressions of an elevation grid",
                                    "dem.tif -o filled.tif --depth depth.tif",
                                    [this] { return run_fill(common_, fill_); });
    add_grid(command, fill_.grid, fill_.nodata, fill_.options.neighbours);
    command->add_option("--epsilon", fill_.epsilon, "Give filled flats this slope per cell")
        ->type_name("NUMBER");
    add_choice(command, "--holes", fill_.options.holes,
               {{"outlet", Holes::outlet}, {"wall", Holes::wall}},
               "Missing cells inside the grid; default: outlet");
    command->add_option("--outlets", fill_.outlets, "A mask that replaces the default outlets")
        ->type_name("FILE");
    command->add_option("--depth", fill_.depth, "Also write how far each cell was raised")
        ->type_name("FILE");
    add_workload_options(command, fill_.output);
  }

  void add_scale() {
    CLI::App* command = add_command("scale", "Compute out[..., i] = (by[i] / over[i]) * C[..., i]",
                                    "C.npy --by EA.npy --over Le.npy -o Km.npy",
                                    [this] { return run_scale(common_, scale_); });
    add_input(command, "C", scale_.blocks, "The blocks");
    add_input(command, "--by", scale_.by, "One factor per block, or a number");
    command->add_option("--over", scale_.over, "One divisor per block, or a number")
        ->type_name("FILE");
    add_choice(command, "--batch-axis", scale_.options.batch_axis,
               {{"last", BatchAxis::last}, {"first", BatchAxis::first}},
               "Default: last, as in Fortran");
    add_workload_options(command, scale_.output);
  }

  void add_convolve() {
    CLI::App* command =
        add_command("convolve", "Convolve a grid with a kernel, in 1 to 3 dimensions",
                    "fluence.npy kernel.npy --shape same -o dose.npy",
                    [this] { return run_convolve(common_, convolve_); });
    add_input(command, "grid", convolve_.grid, "A grid, or a batch of them on leading axes");
    add_input(command, "kernel", convolve_.kernel, "Its rank sets the convolved axes");
    add_choice(command, "--shape", convolve_.options.shape,
               {{"same", ConvolveShape::same},
                {"full", ConvolveShape::full},
                {"valid", ConvolveShape::valid},
                {"circular", ConvolveShape::circular}},
               "Default: same");
    command
        ->add_option("--origin", convolve_.options.origin,
                     "The kernel's centre cell; default (K-1)//2")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("I,J,...");
    add_choice(command, "--method", convolve_.options.method,
               {{"auto", ConvolveMethod::automatic},
                {"fft", ConvolveMethod::fft},
                {"direct", ConvolveMethod::direct}},
               "auto (default) keeps small values; fft is the plain transform");
    add_workload_options(command, convolve_.output);
  }

  CLI::App app_;
  std::map<const CLI::App*, std::function<ExitStatus()>> actions_;
  Common common_;
  std::string root_ = "/";
  SelftestArguments selftest_;
  RecordArguments record_;
  CompareArguments compare_;
  check::Options check_;
  BenchArguments bench_;
  FieldArguments field_;
  StencilArguments stencil_;
  FillArguments fill_;
  ScaleArguments scale_;
  ConvolveArguments convolve_;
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
