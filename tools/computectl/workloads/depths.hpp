// What becomes of a fill's depths: the file of --depth, and the volume. On a globe each row has its
// own area, so the volume needs them even where no file does.
#pragma once

#include "workloads/command.hpp"

namespace computectl {

struct Volume {
  double total;
  double cell_area;  // At the middle of the grid.
  std::string area_unit;
};

class Depths {
 public:
  Depths(const Dataset& grid, const FillArguments& arguments, WorkloadCommand& command);

  // For the fill's options.
  [[nodiscard]] std::optional<libcompute::MutableView> view() const { return array_; }
  // The call, with its pieces of depths passing through here.
  libcompute::Call watching(libcompute::Call call);
  // Also adds depths that are held whole to the command's files.
  Volume complete(const libcompute::Result& result);

 private:
  void take(const libcompute::Array& depths, int64_t first_row, int64_t first_column);

  WorkloadCommand& delivery_;
  bool has_file_;
  Metadata metadata_;
  std::optional<double> marker_;  // For missing cells, where the file is no raster.
  std::optional<libcompute::Array> array_;
  long double volume_ = 0;  // On a globe.
};

}  // namespace computectl
