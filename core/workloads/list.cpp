#include "workloads/list.hpp"

#include <fmt/ranges.h>

#include "job/request.hpp"

namespace libcompute::core {

// Neither list is ever destroyed, since a thread may still call while the process exits.
const std::vector<Workload>& all_workloads() {
  static const auto* const workloads = [] {
    auto* all = new std::vector<Workload>;
    for (const auto describe : descriptions) all->push_back(describe());
    return all;
  }();
  return *workloads;
}

const std::vector<Case>& all_cases() {
  static const auto* const cases = [] {
    auto* all = new std::vector<Case>;
    for (const Workload& one : all_workloads())
      all->insert(all->end(), one.cases.begin(), one.cases.end());
    return all;
  }();
  return *cases;
}

const Workload& workload_named(std::string_view name) {
  std::vector<const char*> names;
  for (const Workload& workload : all_workloads()) {
    if (names.emplace_back(workload.name) == name) return workload;
  }
  reject("there is no workload '{}'; there are {}", name, fmt::join(names, ", "));
}

const Case& case_named(std::string_view name) {
  for (const Case& seeded : all_cases()) {
    if (seeded.name == name) return seeded;
  }
  reject("there is no seeded case '{}'", name);
}

const Workload& workload_of(const Case& seeded) {
  return workload_named(seeded.name.substr(0, seeded.name.find('/')));
}

std::shared_ptr<Job> job_of(const Case& seeded) {
  return Request(workload_of(seeded), seeded.values()).job(seeded.precision);
}

}  // namespace libcompute::core
