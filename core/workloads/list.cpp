#include "workloads/list.hpp"

namespace libcompute::core {

const std::vector<Case>& all_cases() {
  static const auto* const cases = [] {
    auto* all = new std::vector<Case>;
    for (const auto& some :
         {field_cases(), stencil_cases(), fill_cases(), scale_cases(), convolve_cases()}) {
      all->insert(all->end(), some.begin(), some.end());
    }
    return all;
  }();
  return *cases;
}

const Case& case_named(std::string_view name) {
  for (const Case& seeded : all_cases()) {
    if (seeded.name == name) return seeded;
  }
  reject("there is no seeded case '{}'", name);
}

}  // namespace libcompute::core
