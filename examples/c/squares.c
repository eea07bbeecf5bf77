#include "squares.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1000 };

static const char *source = "kernel void square(global int *values) {"
                            "    size_t i = get_global_id(0);"
                            "    values[i] *= values[i];"
                            "}";

// Runs a statement that sets `status`, and gives up if that is an error.
#define TRY(statement) \
    do { \
        statement; \
        if (status != CL_SUCCESS) { \
            snprintf(report, size, "Error %d from %s", status, #statement); \
            goto release; \
        } \
    } while (0)

bool sum_squares(char *report, size_t size) {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context = NULL;
    cl_command_queue queue = NULL;
    cl_program program = NULL;
    cl_kernel kernel = NULL;
    cl_mem buffer = NULL;
    cl_int status, values[COUNT], sum = 0;
    size_t count = COUNT;
    char name[256];
    for (int i = 0; i < COUNT; i++) values[i] = i;

    TRY(status = clGetPlatformIDs(1, &platform, NULL));
    TRY(status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    TRY(status = clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    TRY(context = clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    TRY(queue = clCreateCommandQueueWithProperties(context, device, NULL, &status));
    TRY(program = clCreateProgramWithSource(context, 1, &source, NULL, &status));
    TRY(status = clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    TRY(kernel = clCreateKernel(program, "square", &status));
    TRY(buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status));
    TRY(status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    TRY(status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    TRY(status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < COUNT; i++) sum += values[i];
    snprintf(report, size, "The squares add up to %d on %s.", sum, name);

release:
    if (buffer) clReleaseMemObject(buffer);
    if (kernel) clReleaseKernel(kernel);
    if (program) clReleaseProgram(program);
    if (queue) clReleaseCommandQueue(queue);
    if (context) clReleaseContext(context);
    return status == CL_SUCCESS;
}
