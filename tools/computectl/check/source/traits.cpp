#include "check/source/traits.hpp"

#include "check/source/loops.hpp"

namespace computectl::check {
namespace {

// Only where it is called, since a variable may well be named `length` or `atomic_count`.
bool calls(Phrase code, std::string_view functions) {
  for (size_t at = 0; at + 1 < code.size(); ++at) {
    if (code[at + 1] == "(" && code[at].is_one_of(functions)) return true;
  }
  return false;
}

bool uses(Phrase code, std::string_view words) { return first_of(code, words) != nullptr; }

Traits common_traits(Phrase code) {
  Traits traits{
      .open_loops = has_open_loop(code),
      .built_ins = calls(code,
                         "sin* cos* tan* asin* acos* atan* exp* log* pow* rootn sqrt* rsqrt* cbrt* "
                         "hypot* erf* tgamma* lgamma* mad dot cross length distance normalize mix "
                         "smoothstep"),
      .names_infinity =
          uses(code, "INFINITY HUGE_VAL* __builtin_inf* __builtin_huge_val* infinity"),
      .names_nan = uses(code, "NAN nan nanf __builtin_nan* quiet_NaN"),
      .prints = calls(code, "printf")};
  for (size_t at = 0; at + 1 < code.size(); ++at) {
    traits.casts_pointers |= code[at] == "*" && code[at + 1].is_one_of(") >");
    if (!code[at].is_one_of("if for while min clamp")) continue;
    const size_t close = closing_bracket(code, at + 1);
    for (size_t inside = at; inside < close && close < code.size(); ++inside) {
      if (code[inside].is_name()) traits.tested.emplace(code[inside]);
    }
  }
  return traits;
}

}  // namespace

Traits opencl_traits(Phrase code) {
  Traits traits = common_traits(code);
  const bool assembly = uses(code, "asm __asm __asm__ __builtin_amdgcn_* __nvvm_*");
  traits.sees_lanes =
      assembly || calls(code,
                        "sub_group_* get_sub_group_* intel_sub_group_* work_group_scan_* "
                        "work_group_broadcast get_local_linear_id get_global_linear_id");
  traits.local_memory = uses(code, "local __local");
  traits.barriers = calls(code, "barrier work_group_barrier");
  traits.atomics = assembly || calls(code, "atomic_* atom_*");
  traits.open_loops |= assembly;
  for (const Token& token : code) {
    if (token.starts_with("async_work_group_")) traits.copy_lines.insert(token.line);
  }
  traits.rough_built_ins =
      calls(
          code,
          "native_* fast_length fast_distance fast_normalize half_sin half_cos half_tan half_exp* "
          "half_log* half_powr half_recip half_divide half_sqrt half_rsqrt") ||
      uses(code, "CLK_FILTER_LINEAR");
  for (size_t at = 0; at + 1 < code.size(); ++at) {
    if (code[at + 1] == "(" &&
        code[at].is_one_of(
            "native_* fast_length fast_distance fast_normalize sin cos tan sincos sinpi cospi "
            "tanpi sinh cosh tanh asin acos atan atan2 asinh acosh atanh "
            "exp exp2 exp10 expm1 log log2 log10 log1p pow pown powr rootn sqrt rsqrt cbrt hypot "
            "erf erfc tgamma lgamma mad dot cross length distance normalize mix smoothstep"))
      traits.inexact_calls.emplace(code[at]);
  }
  traits.may_wait = traits.open_loops && (traits.atomics || uses(code, "volatile"));
  traits.sees_groups = traits.sees_lanes || traits.local_memory || traits.barriers ||
                       calls(code,
                             "get_local_* get_enqueued_local_size get_group_id get_num_groups "
                             "work_group_* reqd_work_group_size");
  return traits;
}

Traits cuda_traits(Phrase code) {
  Traits traits = common_traits(code);
  traits.sees_groups = true;
  traits.local_memory = uses(code, "__shared__");
  traits.barriers = calls(code, "__syncthreads* sync");
  traits.atomics = calls(code,
                         "atomicAdd* atomicSub* atomicExch* atomicMin* atomicMax* atomicInc* "
                         "atomicDec* atomicCAS* atomicAnd* atomicOr* atomicXor*");
  traits.rough_built_ins =
      calls(code, "__sinf __cosf __sincosf __tanf __exp* __log* __powf __fdividef");
  traits.may_wait = traits.open_loops && (traits.atomics || uses(code, "volatile"));
  return traits;
}

}  // namespace computectl::check
