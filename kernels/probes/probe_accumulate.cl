// The running sum of the field-accumulate scenario. One work-item adds one element.

__kernel void accumulate(__global float2* total, __global const float2* term) {
  total[get_global_id(0)] += term[get_global_id(0)];
}
