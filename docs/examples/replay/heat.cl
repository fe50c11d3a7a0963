kernel void spread(global const float* old, global float* next, int n) {
  const int i = get_global_id(0);
  next[i] = 0.5f * old[i] + 0.25f * (old[max(i - 1, 0)] + old[min(i + 1, n - 1)]);
}

kernel void warm(global const float* old, global float* next, float time) {
  const int i = get_global_id(0);
  next[i] = old[i] + 0.1f * sin(time + 0.01f * i);
}

kernel void expose(global const float* heat, global float* dose, float step) {
  const int i = get_global_id(0);
  dose[i] += step * heat[i];
}
