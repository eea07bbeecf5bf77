// launch FILE OPTIONS GROUP [KERNEL...] [-- FILE OPTIONS GROUP [KERNEL...]]...
//
// Builds each FILE and launches each kernel, or each one named, with made-up arguments, so that the driver compiles it.
// GROUP is a work-group size such as 16x16, `largest` for the most that each kernel takes, or `none` to build only.
// Progress goes to standard error, between the driver's own messages, in lines that start with @.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "time-limit.h"

enum { MAX_KERNELS = 1024, MAX_ARGUMENTS = 256, MAX_VALUE_BYTES = 4096 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void CL_CALLBACK explain(const char *cause, const void *details, size_t size, void *data) {
    if (!strstr(cause, "arg_size")) fprintf(stderr, "@cause %s\n", cause);
}

static void require(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "@cause cannot %s (%d)\n", step, status);
    exit(1);
}

static void open_device(void) {
    cl_platform_id platform;
    cl_int status;
    require(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, explain, NULL, &status);
    require(status, "make a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    require(status, "make a queue");
}

static cl_program build(const char *path, const char *options) {
    static char text[1 << 23], log[1 << 20], all_options[1 << 13];
    FILE *file = fopen(path, "r");
    require(!file || fread(text, 1, sizeof text, file) == sizeof text, "read the source");
    text[ftell(file)] = 0;
    fclose(file);
    const char *source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    snprintf(all_options, sizeof all_options, "%s -cl-kernel-arg-info", options);
    cl_int status = clBuildProgram(program, 0, NULL, all_options, NULL, NULL);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    if (status != CL_SUCCESS) fprintf(stderr, "%s\n", log);
    require(status, "build the program");
    return program;
}

static cl_mem make_buffer(void) { return clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 16, NULL, NULL); }

// `type` is the argument's, such as image2d_array_t.
static cl_mem make_image(const char *type) {
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_width = 64, .image_height = 64, .image_depth = 4, .image_array_size = 4};
    int is_array = strstr(type, "array") != NULL;
    if (strstr(type, "buffer")) {
        shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
        shape.buffer = make_buffer();
    } else if (strstr(type, "1d")) {
        shape.image_type = is_array ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE1D;
    } else if (strstr(type, "2d")) {
        shape.image_type = is_array ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE2D;
    } else {
        shape.image_type = CL_MEM_OBJECT_IMAGE3D;
    }
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    if (shape.buffer) clReleaseMemObject(shape.buffer);
    return image;
}

// Gives the memory object that it made, if any.
static cl_mem set_argument(cl_kernel kernel, cl_uint index) {
    static const cl_int value[MAX_VALUE_BYTES / 4] = {16};
    cl_kernel_arg_address_qualifier space;
    char type[256];
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    if (strcmp(type, "sampler_t") == 0) {
        cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
        clSetKernelArg(kernel, index, sizeof sampler, &sampler);
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        clSetKernelArg(kernel, index, 1024, NULL);
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        // OpenCL does not tell a value's size.
        for (size_t size = 1; size <= MAX_VALUE_BYTES && clSetKernelArg(kernel, index, size, value);) size++;
    } else {
        cl_mem memory = strchr(type, '*') ? make_buffer() : make_image(type);
        clSetKernelArg(kernel, index, sizeof memory, &memory);
        return memory;
    }
    return NULL;
}

static void choose_group(cl_kernel kernel, const char *wanted, size_t group[3]) {
    size_t largest;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3 * sizeof *group, group, NULL);
    if (group[0]) return;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    group[2] = 1;
    if (sscanf(wanted, "%zux%zu", &group[0], &group[1]) == 2 && group[0] * group[1] <= largest) return;
    group[0] = largest;
    group[1] = 1;
}

static cl_int launch(cl_kernel kernel, const char *wanted_group) {
    cl_mem made[MAX_ARGUMENTS];
    cl_uint arguments;
    size_t group[3];
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    require(arguments > MAX_ARGUMENTS, "hold so many arguments");
    for (cl_uint index = 0; index < arguments; index++) made[index] = set_argument(kernel, index);
    choose_group(kernel, wanted_group, group);
    size_t range[3] = {4 * group[0], 4 * group[1], group[2]};
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, group[2] > 1 ? 3 : 2, NULL, range, group, 0, NULL, NULL);
    if (status == CL_SUCCESS) status = clFinish(queue);
    for (cl_uint index = 0; index < arguments; index++)
        if (made[index]) clReleaseMemObject(made[index]);
    return status;
}

static int is_among(const char *name, char **names) {
    while (*names && strcmp(*names, name)) names++;
    return *names != NULL;
}

// `wanted` ends with a null pointer.
static void launch_all(const char *path, const char *options, const char *group, char **wanted) {
    static cl_kernel kernels[MAX_KERNELS];
    static char names[MAX_KERNELS][256];
    cl_uint count;
    start_a_step();
    fprintf(stderr, "@build\n");
    cl_program program = build(path, options);
    require(clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &count), "make the kernels");
    for (cl_uint k = 0; k < count; k++) {
        clGetKernelInfo(kernels[k], CL_KERNEL_FUNCTION_NAME, sizeof names[k], names[k], NULL);
        if (!*wanted || is_among(names[k], wanted)) fprintf(stderr, "@kernel %s\n", names[k]);
    }
    for (cl_uint k = 0; k < count; k++) {
        if (strcmp(group, "none") && (!*wanted || is_among(names[k], wanted))) {
            start_a_step();
            fprintf(stderr, "@start %s\n", names[k]);
            fprintf(stderr, "@end %d\n", launch(kernels[k], group));
        }
        clReleaseKernel(kernels[k]);
    }
    clReleaseProgram(program);
}

int main(int argc, char **argv) {
    start_a_step();
    open_device();
    for (int first = 1, end; first < argc; first = end + 1) {
        for (end = first; end < argc && strcmp(argv[end], "--");) end++;
        require(end - first < 3, "run without FILE OPTIONS GROUP");
        argv[end] = NULL;
        launch_all(argv[first], argv[first + 1], argv[first + 2], argv + first + 3);
    }
    return 0;
}
