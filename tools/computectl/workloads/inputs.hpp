// From what was typed for a workload to a request: numbers are parsed, and files read or mapped.
#pragma once

#include "common/commands.hpp"
#include "formats/dataset.hpp"

namespace computectl {

class Inputs {
 public:
  // Parses the options. It reads no file, so that their mistakes are reported first.
  Inputs(const std::string& workload, Typed typed);

  // Maps each .npy input of at least `mapped_from` bytes, if that is set, and reads the others. A
  // large raster of a grid or of weights is then spooled by the `windows`.
  void read(std::optional<int64_t> mapped_from, Windows windows);

  [[nodiscard]] const std::vector<libcompute::ItemInfo>& items() const { return items_; }
  [[nodiscard]] bool has(const std::string& name) const { return typed_.contains(name); }
  // Whether the first input's cells may be missing.
  [[nodiscard]] bool has_grid() const {
    return items_[0].type == COMPUTE_TYPE_GRID || text("missing") == "skip";
  }
  // Empty if nothing was typed.
  [[nodiscard]] std::string text(const std::string& name) const {
    return has(name) ? typed_.at(name) : "";
  }
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  Dataset& file(const std::string& name) { return files_.at(name); }
  [[nodiscard]] const std::map<std::string, Dataset>& files() const { return files_; }
  // The first input, whose place on a map and missing cells the result shares.
  Dataset& first() { return file(items_[0].name); }
  [[nodiscard]] std::vector<libcompute::Array> mapped() const;
  // Enough about the files to tell a stale copy by.
  [[nodiscard]] std::string glance() const;
  // As in NumPy, a typed number takes the precision of the arrays that it meets.
  [[nodiscard]] bool narrows_numbers() const;

  // With the files' arrays and the grid's marker as they are now.
  libcompute::Request request();

 private:
  void parse(const libcompute::ItemInfo& item, const std::string& text);
  Dataset load(const libcompute::ItemInfo& item, std::optional<int64_t> mapped_from);
  void read_named(const std::string& name, const std::string& text,
                  std::optional<int64_t> mapped_from);
  void require_exact(const libcompute::ItemInfo& item);

  std::vector<libcompute::ItemInfo> items_;
  Typed typed_;
  libcompute::Request request_;
  std::map<std::string, Dataset> files_;
  std::vector<libcompute::Array> mapped_;
  Windows windows_;
  std::optional<double> marker_as_read_;
  compute_dtype dtype_as_read_ = 0;
  bool has_number_input_ = false;
};

}  // namespace computectl
