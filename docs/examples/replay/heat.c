/* Heat spreads along a rod, and each cell adds up its dose. The program has one bug. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { cells = 4096 };

static void require(cl_int code) {
  if (code != CL_SUCCESS) exit(1);
}

static void launch(cl_command_queue queue, cl_program program, const char* name, cl_mem from,
                   cl_mem to, const void* number) {
  const size_t items = cells;
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  require(clSetKernelArg(kernel, 0, sizeof(cl_mem), &from));
  require(clSetKernelArg(kernel, 1, sizeof(cl_mem), &to));
  require(clSetKernelArg(kernel, 2, 4, number));
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
  clReleaseKernel(kernel);
}

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  require(clGetPlatformIDs(1, &platform, NULL));
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const char* source = "#include \"heat.cl\"";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  require(clBuildProgram(program, 1, &device, "-I .", NULL, NULL));

  static float values[cells];
  for (int i = 0; i < cells; ++i) values[i] = (float)(20 + i * 37 % 11);
  cl_mem heat = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem next = clCreateBuffer(context, 0, sizeof values, NULL, NULL);
  cl_mem dose = clCreateBuffer(context, 0, sizeof values, NULL, NULL);
  const int count = cells;
  const float step = 0.3F;
  for (int n = 0; n < 8; ++n) {
    const float time = step * (float)n;
    launch(queue, program, "spread", heat, next, &count);
    launch(queue, program, "warm", next, heat, &time);
    launch(queue, program, "expose", heat, dose, &step);
  }
  require(clEnqueueReadBuffer(queue, dose, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  printf("The dose in the middle is %.3f\n", values[cells / 2]);
  return 0;
}
