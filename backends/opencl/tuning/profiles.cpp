#include "opencl/tuning/profiles.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <mutex>

#include "base/error.hpp"
#include "base/support.hpp"

namespace libcompute::opencl {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const Profile*> profiles;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

struct Knob {
  std::string_view name;
  int Tuning::*member;
  int least;
  int most;
  bool power_of_two = false;
};

constexpr std::array knobs{
    Knob{"max_group", &Tuning::max_group, 1, 4096},
    Knob{"local_kib", &Tuning::local_kib, 32, 1024},
    Knob{"launch_log2", &Tuning::launch_log2, 4, 26},
    Knob{"group", &Tuning::group, 1, 4096},
    Knob{"run", &Tuning::run, 0, 1 << 20},
    Knob{"field.lanes", &Tuning::field_lanes, 1, 32, true},
    Knob{"field.group", &Tuning::field_group, 1, 4096},
    Knob{"field.unroll", &Tuning::field_unroll, 1, 32},
    Knob{"field.double_unroll", &Tuning::field_double_unroll, 1, 32},
    Knob{"field.fast_lanes", &Tuning::field_fast_lanes, 1, 16, true},
    Knob{"field.software", &Tuning::field_software, 0, 8},
    Knob{"stencil.bytes", &Tuning::stencil_bytes, 1, 64, true},
    Knob{"stencil.rows", &Tuning::stencil_rows, 1, 32},
    Knob{"stencil.group", &Tuning::stencil_group, 1, 4096},
    Knob{"stencil.planes", &Tuning::stencil_planes, 1, 4096},
    Knob{"stencil.known_log2", &Tuning::stencil_known_log2, 0, 62},
    Knob{"stencil.steps", &Tuning::stencil_steps, 1, 16},
    Knob{"stencil.table_log2", &Tuning::stencil_table_log2, 4, 28},
    Knob{"scale.bytes", &Tuning::scale_bytes, 1, 64, true},
    Knob{"scale.steps", &Tuning::scale_steps, 1, 16},
    Knob{"scale.group", &Tuning::scale_group, 1, 4096},
    Knob{"evaluate.bytes", &Tuning::evaluate_bytes, 4, 128, true},
    Knob{"evaluate.steps", &Tuning::evaluate_steps, 1, 16},
    Knob{"evaluate.group", &Tuning::evaluate_group, 1, 4096},
    Knob{"evaluate.sum_steps", &Tuning::evaluate_sum_steps, 1, 16},
    Knob{"evaluate.sum_group", &Tuning::evaluate_sum_group, 1, 4096},
    Knob{"fft.values", &Tuning::fft_values, 0, 64},
    Knob{"direct.bytes", &Tuning::direct_bytes, 4, 64, true},
    Knob{"direct.rows", &Tuning::direct_rows, 1, 16},
    Knob{"direct.group", &Tuning::direct_group, 1, 4096},
    Knob{"direct.known_log2", &Tuning::direct_known_log2, 0, 62},
    Knob{"direct.known_rows", &Tuning::direct_known_rows, 1, 128},
    Knob{"fft.plane_group", &Tuning::fft_plane_group, 1, 4096},
    Knob{"fft.in_turn", &Tuning::fft_in_turn, 0, 1},
    Knob{"fft.row_group", &Tuning::fft_row_group, 1, 4096},
    Knob{"fft.column_group", &Tuning::fft_column_group, 1, 4096},
    Knob{"fft.columns", &Tuning::fft_columns, 1, 16},
    Knob{"fft.block", &Tuning::fft_block, 1, 256, true},
    Knob{"fft.split", &Tuning::fft_split, 0, 1},
    Knob{"fft.ahead", &Tuning::fft_ahead, 0, 1000},
    Knob{"fft.pass_log2", &Tuning::fft_pass_log2, 4, 28},
    Knob{"whole.kib", &Tuning::whole_kib, 1, 1024},
    Knob{"whole.group", &Tuning::whole_group, 1, 4096},
};

Tuning tuning_named(std::string_view name) {
  std::string names;
  for (const Profile* profile : registered_profiles()) {
    if (profile->name == name) return profile->tuning;
    names += (names.empty() ? "" : ", ") + std::string(profile->name);
    for (const Variant& variant : profile->variants) {
      if (variant.name == name) return variant.tuning;
      names += ", " + std::string(variant.name);
    }
  }
  reject("there is no profile '{}'; the profiles are {}", name, names);
}

void override_knob(Tuning& tuning, std::string_view name, std::string_view text) {
  const auto* knob =
      std::find_if(knobs.begin(), knobs.end(), [&](const Knob& k) { return k.name == name; });
  if (knob == knobs.end()) reject("a profile has no setting '{}'", name);
  int value = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < knob->least ||
      value > knob->most ||
      (knob->power_of_two && !std::has_single_bit(static_cast<unsigned>(value)))) {
    reject("{} is '{}'; it must be {} from {} to {}", name, text,
           knob->power_of_two ? "a power of two" : "a whole number", knob->least, knob->most);
  }
  tuning.*(knob->member) = value;
}

}  // namespace

void register_profile(const Profile& profile) {
  const std::lock_guard lock(registry().mutex);
  auto& profiles = registry().profiles;
  // The core rejects a second plugin of one name, which must then claim nothing.
  const auto same_name = [&](const Profile* p) {
    return std::string_view(p->name) == profile.name;
  };
  if (std::none_of(profiles.begin(), profiles.end(), same_name)) profiles.push_back(&profile);
}

std::vector<const Profile*> registered_profiles() {
  const std::lock_guard lock(registry().mutex);
  return registry().profiles;
}

Tuning resolve_tuning(Tuning tuning, std::string_view request) {
  for (const std::string& word : split(request, ',')) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) {
      tuning = tuning_named(word);
    } else {
      override_knob(tuning, word.substr(0, equals), word.substr(equals + 1));
    }
  }
  return tuning;
}

}  // namespace libcompute::opencl
