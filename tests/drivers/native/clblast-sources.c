// clblast-sources FOLDER: saves each program that CLBlast builds for the first device, as FOLDER/NUMBER.cl.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

int CLBlastFillCache(cl_device_id device);
int CLBlastSconvgemm(int mode, size_t channels, size_t height, size_t width, size_t kernel_h, size_t kernel_w,
                     size_t pad_h, size_t pad_w, size_t stride_h, size_t stride_w, size_t dilation_h, size_t dilation_w,
                     size_t kernels, size_t batches, cl_mem in, size_t in_offset, cl_mem weights, size_t weights_offset,
                     cl_mem out, size_t out_offset, cl_command_queue *queue, cl_event *event);

static const char *folder;

// CLBlast finds this before the ICD loader's function of the same name.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                     cl_int *status) {
    static int number;
    char path[4096];
    snprintf(path, sizeof path, "%s/%03d.cl", folder, number++);
    FILE *file = fopen(path, "w");
    if (!file) return *status = CL_OUT_OF_RESOURCES, NULL;
    for (cl_uint i = 0; i < count; i++) fwrite(texts[i], 1, lengths[i], file);
    fclose(file);
    __typeof__(clCreateProgramWithSource) *create = dlsym(RTLD_NEXT, __func__);
    return create(context, count, texts, lengths, status);
}

int main(int argc, char **argv) {
    enum { CROSS_CORRELATION = 151 };
    cl_platform_id platform;
    cl_device_id device;
    folder = argv[1];
    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL)) return 1;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_command_queue queue = clCreateCommandQueue(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), device, 0, NULL);
    // Filling the cache leaves this routine out. It builds its program before it refuses the empty sizes.
    CLBlastSconvgemm(CROSS_CORRELATION, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, NULL, 0, NULL, 0, &queue, NULL);
    return CLBlastFillCache(device) != 0;
}
