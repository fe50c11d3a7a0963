/* Km(:,:,i) = EA(i) / Le(i) * C(:,:,i) for two 2x2 blocks, in one blocking call. */
#include <libcompute/compute.h>
#include <stdio.h>

int main(void) {
  double c[] = {1, 2, 3, 4, 5, 6, 7, 8};
  double ea[] = {100, 80};
  double le[] = {2, 4};
  const compute_array blocks = {.data = c,
                                .dtype = COMPUTE_FLOAT64,
                                .rank = 3,
                                .shape = {2, 2, 2},
                                .order = COMPUTE_FORTRAN_ORDER};
  const compute_array by = {.data = ea, .dtype = COMPUTE_FLOAT64, .rank = 1, .shape = {2}};
  const compute_array over = {.data = le, .dtype = COMPUTE_FLOAT64, .rank = 1, .shape = {2}};

  compute_call call = COMPUTE_INIT(compute_call);
  compute_report report = COMPUTE_INIT(compute_report);
  call.verify = 1;
  if (compute_scale(&call, NULL, &blocks, &by, &over, &blocks, &report) != COMPUTE_OK) {
    fprintf(stderr, "%s\n", compute_last_error());
    return 1;
  }
  for (int i = 0; i < 8; ++i) printf("%g ", c[i]);
  printf("on %s, verified on %s\n", report.device, report.verified_on);
  return 0;
}
