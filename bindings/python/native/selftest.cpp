// The self-test, with each check handed to a Python function.
#include "objects.hpp"

namespace libcompute::python {
namespace {

const char* outcome_name(int32_t outcome) {
  switch (outcome) {
    case COMPUTE_CHECK_PASS: return "pass";
    case COMPUTE_CHECK_WARN: return "warning";
    case COMPUTE_CHECK_SKIP: return "skipped";
    default: return "fail";
  }
}

int32_t report_check(void* user, const compute_check* check) noexcept {
  return call_python([&] {
    nb::dict fields;
    fields["name"] = text(check->name);
    fields["layer"] = text(check->layer);
    fields["outcome"] = outcome_name(check->outcome);
    fields["detail"] = text(check->detail);
    fields["diagnosis"] = text(check->diagnosis);
    fields["digest"] = text(check->digest);
    fields["intermittent"] = check->intermittent != 0;
    fields["seconds"] = check->seconds;
    nb::handle(static_cast<PyObject*>(user))(fields);
  });
}

// Whether the device passed.
bool run_selftest(const Device& device, const std::string& only, const std::string& level,
                  const std::string& profile, nb::handle on_check) {
  const compute_selftest_options options{
      .size = sizeof options,
      .only = only.c_str(),
      .profile = profile.c_str(),
      .on_check = report_check,
      .user = on_check.ptr(),
      .level = choice("level", level,
                      {{"default", COMPUTE_LEVEL_DEFAULT}, {"full", COMPUTE_LEVEL_FULL}})};
  compute_status status = COMPUTE_OK;
  call_library([&] {
    status = compute_selftest(device.handle.get(), &options);
    return status == COMPUTE_CHECK_FAILED ? compute_status{COMPUTE_OK} : status;
  });
  return status == COMPUTE_OK;
}

}  // namespace

void bind_selftest(nb::module_& module) { module.def("selftest", run_selftest); }

}  // namespace libcompute::python
