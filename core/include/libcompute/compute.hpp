// libcompute for C++20: a header-only layer over compute.h, with RAII, spans and exceptions.
#pragma once

#include "cpp/array.hpp"
#include "cpp/call.hpp"
#include "cpp/checks.hpp"
#include "cpp/device.hpp"
#include "cpp/error.hpp"
#include "cpp/request.hpp"
#include "cpp/workloads.hpp"
