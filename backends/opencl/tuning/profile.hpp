// What a vendor's plugin supplies, and how it turns that into a plugin table.
#pragma once

#include <libcompute/plugin.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#define OPENCL_LAYER_API __attribute__((visibility("default")))

namespace libcompute::opencl {

// Which of a workload's two sets of kernels runs. Either works on any device.
enum class KernelSet { gpu, cpu };

// The schedule. No value here changes a reproducible result. docs/performance.md lists the names by
// which a call's profile string overrides them. The defaults suit any OpenCL GPU.
struct Tuning {
  int max_group = 256;
  int local_kib = 32;
  int launch_log2 = 20;  // A launch covers up to 2^this cells per compute unit.
  int group = 256;       // For kernels without a value of their own.
  int run = 0;  // If not 0, the cells along a row that a work-item takes in a loop, as on a CPU.

  int field_lanes = 2;  // Targets per work-item.
  int field_group = 128;
  int field_unroll = 4;
  int field_double_unroll = 32;  // A limit on that, in double precision.
  int field_fast_lanes = 2;
  int field_software = 2;  // In fast mode, of 8 sines and cosines, those left to fma units.

  int stencil_bytes = 16;  // Of each row, per work-item.
  int stencil_rows = 4;
  int stencil_group = 128;
  int stencil_planes = 32;      // Through which a work-item moves a small window.
  int stencil_known_log2 = 17;  // From 2^this cells on, each small window has its own program.
  int stencil_steps = 4;        // Vectors per work-item, in the tables of other windows.
  int stencil_table_log2 = 24;  // Each of those has about 2^this cells.

  int scale_bytes = 16;
  int scale_steps = 2;  // Vectors per work-item.
  int scale_group = 256;

  int evaluate_bytes = 16;  // Of the widest type, in a pack of neighbouring cells.
  int evaluate_steps = 1;   // Packs per work-item.
  int evaluate_group = 256;
  int evaluate_sum_steps = 4;  // These two are for reductions.
  int evaluate_sum_group = 128;

  int direct_bytes = 4;  // Of each row, per work-item.
  int direct_rows = 8;
  int direct_group = 128;
  int direct_known_log2 = 17;   // From 2^this outputs on, each size of kernel has its own program.
  int direct_known_rows = 128;  // Unless the kernel has more rows than this.

  int fft_values = 16;     // Per work-item. 0 gives an item 8 whole transforms, in vector lanes.
  int fft_row_group = 64;  // Short transforms share a group, up to these sizes.
  int fft_column_group = 64;
  int fft_plane_group = 256;
  int fft_in_turn = 1;     // 1 makes neighbouring items share a row, not interleave rows.
  int fft_columns = 2;     // The fewest columns in a group, where its limits allow.
  int fft_block = 2;       // Columns that lie side by side in the spectra.
  int fft_split = 0;       // 1 exchanges real and imaginary parts in turn even if both fit.
  int fft_ahead = 100;     // How far ahead large work is fetched, in per cent of the usual.
  int fft_pass_log2 = 24;  // Tiles go through the passes together, up to 2^this cells.

  int whole_kib = 32;  // Local memory for a group of the whole route.
  int whole_group = 256;

  [[nodiscard]] KernelSet kernels() const { return run > 0 ? KernelSet::cpu : KernelSet::gpu; }
};

// What a profile sees when it decides whether a device is its own.
struct Identity {
  int32_t kind;  // A COMPUTE_KIND_ value.
  uint32_t vendor_id;
  std::string_view platform;
  int wave;  // The work-items that run in step, or 0 if the driver does not say.
};

// Another schedule, for some of a profile's devices.
struct Variant {
  const char* name;
  bool (*suits)(const Identity& device);
  Tuning tuning;
};

// Work-arounds for faults of a driver. They follow the device, whichever schedule is asked for.
struct Quirks {
  bool scalar_field = false;  // One target per work-item.
  // Loops are unrolled whole or not at all, in clang's own words for that.
  bool unroll_only_whole = false;
  bool prune_radices = false;      // A transform's source has only the radices that it uses.
  bool min_by_comparison = false;  // The rectangular stencil slides without the built-in min.
};

struct Profile {
  const char* name;
  // Null claims the devices that no other profile does.
  bool (*claims)(const Identity& device);
  Tuning tuning;
  std::span<const Variant> variants{};
  Quirks (*quirks)(const Identity& device) = nullptr;
  // Devices of this platform are numbered first.
  std::string_view preferred_platform{};
  // What to do when it finds no device, or null if that is normal.
  const char* advice = nullptr;
  // Drivers to try, in turn, while the ICD loader lists none of this profile's devices.
  std::vector<std::string> (*unregistered_drivers)() = [] { return std::vector<std::string>(); };
  // Whether native_rsqrt, native_sin and native_cos are good to a few units of 2^-24 on its own
  // devices. OpenCL promises nothing, so elsewhere fast mode keeps to the reproducible kernels.
  bool accurate_native_math = false;
  // Whether its own devices' compiler takes PTX in asm statements.
  bool inline_ptx = false;
  // The float32 lanes of what the driver counts as a compute unit. Intel counts units of 8.
  int (*lanes_per_unit)(const Identity& device) = [](const Identity&) { return 8; };
};

// Registers the profile, and gives a table that lacks the slots below.
OPENCL_LAYER_API compute_plugin shared_table(const Profile& profile);
OPENCL_LAYER_API compute_status enumerate(const Profile& profile, int64_t* count);
OPENCL_LAYER_API compute_status describe(const Profile& profile, int64_t index,
                                         compute_device_info* info);
OPENCL_LAYER_API compute_status open(const Profile& profile, int64_t index,
                                     compute_plugin_queue** queue);
OPENCL_LAYER_API compute_status adopt_queue(const Profile& profile, void* native, int64_t* index,
                                            compute_plugin_queue** queue);
OPENCL_LAYER_API compute_status adopt_cuda_stream(const Profile& profile, int32_t ordinal,
                                                  void* stream, int64_t* index,
                                                  compute_plugin_queue** queue);

template <const Profile& profile>
const compute_plugin* plugin_for() {
  static const compute_plugin table = [] {
    compute_plugin own = shared_table(profile);
    own.enumerate = [](int64_t* count) { return enumerate(profile, count); };
    own.describe = [](int64_t i, compute_device_info* info) { return describe(profile, i, info); };
    own.open = [](int64_t i, compute_plugin_queue** queue) { return open(profile, i, queue); };
    own.adopt_queue = [](void* native, int64_t* index, compute_plugin_queue** queue) {
      return adopt_queue(profile, native, index, queue);
    };
    own.adopt_cuda_stream = [](int32_t ordinal, void* stream, int64_t* index,
                               compute_plugin_queue** queue) {
      return adopt_cuda_stream(profile, ordinal, stream, index, queue);
    };
    return own;
  }();
  return &table;
}

}  // namespace libcompute::opencl
