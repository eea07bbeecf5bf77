// What the habits and the variations share. With no argument, either program lists its workloads. Each prints one time
// in microseconds, or exits 1. Run each in its own process, with empty caches. SCALE=0.001 shortens the long kernels for
// a CPU driver.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("failed at line %d\n", __LINE__), exit(1)))
#define CL(call) CHECK((call) == CL_SUCCESS)
#define ARG(kernel, index, value) CL(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static cl_device_id device;
static cl_context context;
static double scale = 1;

static const char SOURCE[] =
    "kernel void spin(global uint *p, uint n) { uint x = p[get_global_id(0)];"
    "  for (uint i = 0; i < n; i++) x = (x ^ x >> 7) * 1664525u + 1013904223u; p[get_global_id(0)] = x; }\n"
    "kernel void mark(global uint *p) { p[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_global_id(1) + 1; }\n"
    "kernel void total(global uint *p, local uint *t) { uint l = get_local_id(0); t[l] = l; barrier(CLK_LOCAL_MEM_FENCE);"
    "  if (l == 0) { uint s = 0; for (uint i = 0; i < get_local_size(0); i++) s += t[i]; p[get_group_id(0)] = s; } }\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }
static double median(double *times, int count) { return qsort(times, count, sizeof *times, ascending), times[count / 2]; }
static cl_uint steps(double count) { return count * scale + 1; }
static cl_command_queue new_queue(void) { return clCreateCommandQueue(context, device, 0, NULL); }

static cl_uint spun(cl_uint x, size_t count) {
    while (count--) x = (x ^ x >> 7) * 1664525u + 1013904223u;
    return x;
}

static cl_program build(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

static cl_mem zeros(size_t words) {
    void *host = calloc(words, 4);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, words * 4, host, NULL);
    return free(host), buffer;
}

static cl_uint word(cl_command_queue queue, cl_mem buffer, size_t index) {
    cl_uint value;
    CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * 4, 4, &value, 0, NULL, NULL));
    return value;
}

static void spin(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t items, cl_uint count) {
    ARG(kernel, 0, buffer), ARG(kernel, 1, count);
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){64}, 0, NULL, NULL));
}

typedef struct { const char *name; double (*run)(void); } Workload;
#define WORKLOAD(name) {#name, name}

static int run_named(const Workload *workloads, size_t total, int count, char **arguments) {
    if (getenv("SCALE")) scale = atof(getenv("SCALE"));
    for (size_t i = 0; i < total; i++) {
        if (count < 2) puts(workloads[i].name);
        if (count < 2 || strcmp(arguments[1], workloads[i].name)) continue;
        cl_platform_id platform;
        CL(clGetPlatformIDs(1, &platform, NULL));
        CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        printf("%.1f\n", workloads[i].run());
        return 0;
    }
    return count >= 2;
}
