// A workload's arguments, from names and values or from the typed functions, checked against its
// description.
#pragma once

#include <cstring>
#include <map>
#include <set>

#include "job/workload.hpp"

namespace libcompute::core {

class Request {
 public:
  explicit Request(const Workload& workload)
      : workload_(workload), options_(workload.options_size) {}
  Request(const Workload& workload, const Values& values);

  [[nodiscard]] const Workload& workload() const { return workload_; }
  // These two refuse a name that the workload does not take, and a value of the wrong kind.
  void set(const std::string& name, std::string_view word);
  void set(Argument argument);
  // Refuses all but the workload's replaceable array, in the type and shape that it had.
  void replace(Argument argument);
  // The workload's struct of compute.h, for the typed functions to fill.
  std::span<std::byte> option_bytes() { return options_; }

  // The rest is for the workload's `make`.
  template <class Options>
  [[nodiscard]] Options options() const {
    Options all;
    std::memcpy(&all, options_.data(), sizeof all);
    return all;
  }
  // Whether it was given by name.
  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::optional<Argument> optional(const std::string& name) const;
  [[nodiscard]] Argument array(const std::string& name) const;
  [[nodiscard]] const std::map<std::string, Argument>& arrays() const { return arrays_; }
  // Those that are no choice from a list.
  [[nodiscard]] const std::map<std::string, std::string>& words() const { return words_; }

  [[nodiscard]] std::shared_ptr<Job> job(int32_t precision) const {
    return workload_.make(*this, precision);
  }
  // Those that were given.
  void bind_outputs(Job& job) const;
  // Equal for requests whose jobs differ only in their inputs' values, and in their outputs.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] int64_t option_array_bytes() const;

 private:
  const Item& take(const std::string& name);
  void store_number(const Item& item, const Argument& number);
  void store_list(const Item& item, const Argument& list);
  template <class T>
  void store(size_t offset, const T& value) {
    std::memcpy(&options_.at(offset), &value, sizeof value);
  }

  const Workload& workload_;
  std::vector<std::byte> options_;
  std::map<std::string, Argument> arrays_;
  std::map<std::string, std::string> words_;
  std::set<std::string> given_;
};

}  // namespace libcompute::core
