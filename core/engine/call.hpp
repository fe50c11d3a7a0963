// A call of a workload by its request, on host arrays or on a device's buffers. What it prepares is
// kept for the next request like it.
#pragma once

#include "engine/host_call.hpp"
#include "job/request.hpp"

namespace libcompute::core {

// Makes an argument in a buffer one on the host. Gives its copy of the bytes that it spans.
Array fetch(Argument& argument);

// The layout that suits the output called `name`. `device` may be null.
Layout output_of(const std::shared_ptr<Device>& device, const Request& request,
                 const Settings& settings, std::string_view name);

// Without a report, a call on buffers may return while its work is still queued.
void call(const Devices& devices, const Request& request, const Settings& settings,
          compute_report* report);

}  // namespace libcompute::core
