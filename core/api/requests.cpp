// The C functions of request.h.
#include "api/boundary.hpp"
#include "engine/call.hpp"
#include "workloads/list.hpp"

using namespace libcompute;
using namespace libcompute::core;

namespace {

void add_values(Request& request, const compute_value* values, int64_t count) {
  for (int64_t n = 0; n < count; ++n) {
    const compute_value& value = (&required(values, "values"))[n];
    const std::string name = &required(value.name, "the name of a value");
    if (value.word != nullptr) {
      request.set(name, value.word);
      continue;
    }
    Argument argument = read_array(&value.array, name);
    argument.buffer = value.buffer;
    if (value.buffer != nullptr) {
      argument.data = nullptr;
      const auto& items = request.workload().items;
      const auto item = std::ranges::find(items, std::string_view(name), &Item::name);
      if (item != items.end() && item->role == COMPUTE_ROLE_OPTION) fetch(argument);
    }
    request.set(std::move(argument));
  }
}

// `out` may be null only for a query.
ReadRequest evaluation(const char* expression, const compute_value* values, int64_t count,
                       const compute_array* out) {
  return [=] {
    Request request(workload_named("evaluate"));
    request.set("expression", &required(expression, "expression"));
    add_values(request, values, count);
    if (out != nullptr) request.set(read_array(out, "out"));
    return request;
  };
}

Request read_request(const compute_request* pointer) {
  const compute_request given = read_sized(&required(pointer, "request"), "request");
  Request request(workload_named(&required(given.workload, "request->workload")));
  add_values(request, given.values, given.count);
  for (const Item& item : request.workload().items) {
    if (item.required != 0 && item.role <= COMPUTE_ROLE_OPTION && !request.has(item.name))
      reject("{} needs {}", given.workload, item.name);
  }
  return request;
}

struct KeptCase {
  Values owners;
  std::vector<compute_value> values;
};

const KeptCase& kept(const Case& seeded) {
  static std::mutex mutex;
  static auto* const cases = new std::map<const Case*, KeptCase>;
  const std::lock_guard lock(mutex);
  if (cases->contains(&seeded)) return cases->at(&seeded);
  KeptCase made{seeded.values()};
  for (const Value& value : made.owners) {
    made.values.push_back({value.name, value.word, value.array.layout().dense_to_c()});
    made.values.back().array.data = value.array.data();
  }
  return (*cases)[&seeded] = std::move(made);
}

}  // namespace

const compute_workload* compute_workload_at(int64_t index) {
  const compute_workload* found = nullptr;
  guarded([&] {
    if (index >= 0 && index < std::ssize(all_workloads())) found = &all_workloads()[index];
  });
  return found;
}

const compute_item* compute_workload_item(const char* workload, int64_t index) {
  const compute_item* found = nullptr;
  guarded([&] {
    const std::vector<Item>& items = workload_named(&required(workload, "workload")).items;
    if (index >= 0 && index < std::ssize(items)) found = &items[index];
  });
  return found;
}

compute_status compute_request_output(const compute_call* call, const compute_request* request,
                                      const char* name, compute_array* out) {
  return describe_output(
      call, [=] { return read_request(request); }, name, out);
}

compute_status compute_request_run(const compute_call* call, const compute_request* request,
                                   compute_report* report) {
  return run_call(
      call, [=] { return read_request(request); }, report);
}

compute_status compute_request_plan(const compute_call* call, const compute_request* request,
                                    compute_plan** plan) {
  return make_plan(
      call, [=] { return read_request(request); }, plan);
}

compute_status compute_plan_replace(compute_plan* plan, const compute_value* value) {
  return guarded([&] {
    Request request = required(plan, "plan").request;
    const std::string name = &required(required(value, "value").name, "the name of the value");
    Argument array = read_array(&value->array, name);
    if ((array.buffer = value->buffer) != nullptr) array.data = nullptr;
    request.replace(array);
    plan->replace(array, [&](Argument on_host) {
      request.replace(std::move(on_host));
      std::shared_ptr<Job> job = request.job(plan->precision);
      request.bind_outputs(*job);
      return job;
    });
  });
}

compute_status compute_evaluate_output(const compute_call* call, const char* expression,
                                       const compute_value* values, int64_t count,
                                       compute_array* out) {
  return describe_output(call, evaluation(expression, values, count, nullptr), "out", out);
}

compute_status compute_evaluate(const compute_call* call, const char* expression,
                                const compute_value* values, int64_t count,
                                const compute_array* out, compute_report* report) {
  return run_call(call, evaluation(expression, values, count, out), report);
}

compute_status compute_evaluate_plan(const compute_call* call, const char* expression,
                                     const compute_value* values, int64_t count,
                                     const compute_array* out, compute_plan** plan) {
  return make_plan(call, evaluation(expression, values, count, out), plan);
}

compute_status compute_case_request(const char* name, compute_request* request,
                                    int32_t* precision) {
  return guarded([&] {
    const Case& seeded = case_named(&required(name, "name"));
    const std::vector<compute_value>& values = kept(seeded).values;
    required(precision, "precision") = seeded.precision;
    write_sized({0, workload_of(seeded).name, values.data(), std::ssize(values)}, request,
                "request");
  });
}
