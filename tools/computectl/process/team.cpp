#include "process/team.hpp"

#include <unistd.h>

#include <array>
#include <sstream>

namespace computectl {

void Team::fail(const std::string& message, ExitStatus /*status*/) {
  std::fflush(stdout);
  std::fprintf(stderr, "computectl: %s\n", message.c_str());
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<std::string> devices_named(const std::string& wanted, const Json& devices, All all) {
  std::vector<std::string> names;
  std::istringstream words(wanted);
  for (std::string word; std::getline(words, word, ',');) {
    const size_t known = names.size();
    for (const Json& device : devices) {
      const std::string name = device["name"];
      if (device["duplicate"] == true) continue;
      const bool is_gpu = device["kind"] == "gpu";
      const bool is_in_all =
          all == All::to_test ? device["kind"] != "reference" : is_gpu || device["kind"] == "cpu";
      if (name.starts_with(word + ":") || (word == "auto" && is_gpu) ||
          (word == "all" && is_in_all)) {
        names.push_back(name);
      }
    }
    // Opening it gives the device, or the reason why there is none.
    if (names.size() == known) names.push_back(word == "all" ? "auto" : word);
  }
  if (names.empty()) reject("--device is empty");
  return names;
}

std::string device_for_rank(const std::string& wanted, const Json& devices, int local_rank) {
  const std::vector<std::string> names = devices_named(wanted, devices, All::to_share);
  return names[local_rank % names.size()];
}

}  // namespace computectl
