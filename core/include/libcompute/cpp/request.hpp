// Workloads by name, as request.h describes them.
#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <map>
#include <optional>
#include <variant>

#include "../request.h"
#include "call.hpp"

namespace libcompute {

using WorkloadInfo = compute_workload;
using ItemInfo = compute_item;

inline std::vector<WorkloadInfo> workloads() {
  std::vector<WorkloadInfo> all;
  while (const WorkloadInfo* next = compute_workload_at(std::ssize(all))) all.push_back(*next);
  return all;
}

inline std::vector<ItemInfo> items_of(const std::string& workload) {
  std::vector<ItemInfo> all;
  while (const ItemInfo* next = compute_workload_item(workload.c_str(), std::ssize(all)))
    all.push_back(*next);
  if (all.empty()) detail::check(COMPUTE_INVALID_ARGUMENT);
  return all;
}

class Request {
 public:
  explicit Request(std::string workload) : workload_(std::move(workload)) {}

  // The inputs and options of a seeded case. `call` gets the precision that it asks for.
  static Request of_case(const std::string& name, Call& call) {
    auto raw = detail::sized<compute_request>();
    int32_t precision = 0;
    detail::check(compute_case_request(name.c_str(), &raw, &precision));
    call.precision = static_cast<Precision>(precision);
    Request request(raw.workload);
    for (const compute_value& value : std::span(raw.values, raw.count)) {
      value.word != nullptr ? request.set_word(value.name, value.word)
                            : request.set(value.name, View(value.array));
    }
    return request;
  }

  // Each replaces any value of that name.
  Request& set(const std::string& name, const View& array) { return put(name, {"", array}); }
  Request& set(const std::string& name, const MutableView& out) {
    return put(name, {"", out, true});
  }
  // An array that lies in a buffer.
  Request& set(const std::string& name, const View& layout, const Buffer& buffer) {
    return put(name, {"", layout, true, buffer});
  }
  Request& set_word(const std::string& name, const std::string& word) { return put(name, {word}); }
  Request& set_number(const std::string& name, std::complex<double> number) {
    const Array array(number.imag() == 0 ? COMPUTE_FLOAT64 : COMPUTE_COMPLEX128, {});
    std::memcpy(array.raw().data, &number, array.bytes());
    return set(name, array);
  }
  Request& set_integers(const std::string& name, const Shape& integers) {
    const Array array(COMPUTE_INT64, {std::ssize(integers)});
    std::copy(integers.begin(), integers.end(), array.values<int64_t>().begin());
    return set(name, array);
  }
  void erase(const std::string& name) { values_.erase(name); }

  [[nodiscard]] const std::string& workload() const { return workload_; }
  [[nodiscard]] std::optional<View> array(const std::string& name) const {
    return values_.contains(name) ? values_.at(name).array : std::nullopt;
  }

  // The names of the arrays that a plan takes as buffers before `out`, in that order.
  [[nodiscard]] std::vector<std::string> inputs() const {
    std::vector<std::string> names;
    for (const ItemInfo& item : items_of(workload_)) {
      for (const auto& [name, value] : values_) {
        const bool is_it = item.type == COMPUTE_TYPE_NAMED ? name != "out" : name == item.name;
        if (item.role == COMPUTE_ROLE_INPUT && is_it && value.array) names.push_back(name);
      }
    }
    return names;
  }

  // The type, shape and order of an output.
  [[nodiscard]] View output(const Call& call, const std::string& name = "out") const {
    compute_array out{};
    detail::check(
        compute_request_output(detail::RawCall(call).get(), Raw(*this).get(), name.c_str(), &out));
    return View(out);
  }

  // Writes each output to the array that was set under its name.
  Report run_into(
      const Call& call) const {  // NOLINT(modernize-use-nodiscard): the report is optional.
    require_writable_outputs();
    auto report = detail::sized<Report>();
    detail::check(compute_request_run(detail::RawCall(call).get(), Raw(*this).get(), &report));
    return report;
  }

  // The same with no report, so that work on buffers need not be waited for.
  void queue(const Call& call) const {
    require_writable_outputs();
    detail::check(compute_request_run(detail::RawCall(call).get(), Raw(*this).get(), nullptr));
  }

  // As run_into, but it allocates `out`.
  [[nodiscard]] Result run(const Call& call) const {
    if (array("out")) throw Error(COMPUTE_INVALID_ARGUMENT, "out is set, so use run_into");
    Result result = detail::new_result(call, output(call));
    result.report = Request(*this).set("out", result).run_into(call);
    return result;
  }

  // For an `out` as `output` describes it, unless one was set.
  [[nodiscard]] Plan plan(const Call& call) const {
    Request whole = *this;
    if (!array("out")) whole.set("out", output(call));
    return Plan(call, compute_request_plan, *Raw(whole).get());
  }

 private:
  struct Value {
    std::string word;
    std::optional<View> array{};
    bool is_writable = false;
    std::optional<Buffer> buffer{};
  };

  class Raw {
   public:
    explicit Raw(const Request& request) {
      for (const auto& [name, value] : request.values_) {
        values_.push_back(value.array
                              ? compute_value{name.c_str(), nullptr, value.array->raw(),
                                              value.buffer ? value.buffer->get() : nullptr}
                              : compute_value{name.c_str(), value.word.c_str(), {}, nullptr});
      }
      raw_ = {sizeof raw_, request.workload_.c_str(), values_.data(), std::ssize(values_)};
    }
    [[nodiscard]] const compute_request* get() const { return &raw_; }

   private:
    std::vector<compute_value> values_;
    compute_request raw_{};
  };

  void require_writable_outputs() const {
    for (const ItemInfo& item : items_of(workload_)) {
      if (item.role == COMPUTE_ROLE_OUTPUT && array(item.name) &&
          !values_.at(item.name).is_writable)
        throw Error(COMPUTE_INVALID_ARGUMENT, std::string(item.name) + " must be a MutableView");
    }
  }

  Request& put(const std::string& name, Value value) {
    values_.insert_or_assign(name, std::move(value));
    return *this;
  }

  std::string workload_;
  std::map<std::string, Value> values_;
};

// An array, or a number that takes the type of what it meets, under its name in an expression.
struct Named {
  std::string name;
  std::variant<std::complex<double>, View> value;
};

inline Request request_evaluate(const std::string& expression, const std::vector<Named>& names) {
  Request request("evaluate");
  request.set_word("expression", expression);
  for (const auto& [name, value] : names) {
    if (const auto* array = std::get_if<View>(&value)) {
      request.set(name, *array);
      continue;
    }
    const auto text = [](double x) {
      std::array<char, 32> digits{};
      return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), x).ptr);
    };
    const std::complex<double> number = std::get<0>(value);
    request.set_word(
        name, text(number.real()) + (number.imag() == 0 ? "" : "+" + text(number.imag()) + "j"));
  }
  return request;
}

inline Result evaluate(const Call& call, const std::string& expression,
                       const std::vector<Named>& names) {
  return request_evaluate(expression, names).run(call);
}

inline Report evaluate_into(const Call& call, const std::string& expression,
                            const std::vector<Named>& names, const MutableView& out) {
  return request_evaluate(expression, names).set("out", out).run_into(call);
}

// For buffers that hold the arrays, in the order of their names, and then `out`.
inline Plan plan_evaluate(const Call& call, const std::string& expression,
                          const std::vector<Named>& names, const View& out) {
  return request_evaluate(expression, names).set("out", out).plan(call);
}

}  // namespace libcompute
