/* Prints the bytes of the scaled C, then of the filled dem, from a folder of column-major files. */
#include <libcompute/compute.h>
#include <stdio.h>
#include <stdlib.h>

static compute_array load(const char* folder, const char* name, compute_array array) {
  char path[4096];
  size_t count = 1;
  for (int axis = 0; axis < array.rank; ++axis) count *= array.shape[axis];
  array.dtype = COMPUTE_FLOAT32;
  array.order = COMPUTE_FORTRAN_ORDER;
  array.data = malloc(count * sizeof(float));
  snprintf(path, sizeof path, "%s/%s.bin", folder, name);
  FILE* file = fopen(path, "rb");
  if (file == NULL || fread(array.data, sizeof(float), count, file) != count) exit(2);
  fclose(file);
  return array;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const compute_array c = load(argv[1], "C", (compute_array){.rank = 3, .shape = {4, 4, 1500}});
  const compute_array ea = load(argv[1], "EA", (compute_array){.rank = 1, .shape = {1500}});
  const compute_array le = load(argv[1], "Le", (compute_array){.rank = 1, .shape = {1500}});
  const compute_array dem = load(argv[1], "dem", (compute_array){.rank = 2, .shape = {59, 47}});
  if (compute_scale(NULL, NULL, &c, &ea, &le, &c, NULL) != COMPUTE_OK ||
      compute_fill(NULL, NULL, &dem, &dem, NULL) != COMPUTE_OK) {
    fprintf(stderr, "%s\n", compute_last_error());
    return 1;
  }
  fwrite(c.data, sizeof(float), 4 * 4 * 1500, stdout);
  fwrite(dem.data, sizeof(float), 59 * 47, stdout);
  return 0;
}
