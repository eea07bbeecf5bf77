// Times what applications vary from call to call, besides the sizes and queues of the habits. Every result is checked.
//   cc -O2 variations.c -lOpenCL -lpthread -lm -o variations && ./variations [WORKLOAD]
#include "../habits/workload.h"
#include <stdatomic.h>

static const char IMAGES[] =
    "kernel void blend(write_only image2d_t to, read_only image2d_t from, sampler_t sampler, float scale) {"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1)); float2 middle = convert_float2(at) + 0.5f;"
    "  write_imagef(to, at, 0.5f * (read_imagef(from, sampler, middle * scale) + read_imagef(from, sampler, (middle + 1) * scale))); }";

// A queue whose device has been opened, so that the clock does not count that.
static cl_command_queue ready_queue(void) {
    cl_command_queue queue = new_queue();
    word(queue, zeros(1), 0);
    return queue;
}

// A kernel that has run once.
static cl_kernel ready_spin(cl_command_queue queue) {
    cl_kernel kernel = clCreateKernel(build(SOURCE), "spin", NULL);
    spin(queue, kernel, zeros(64), 64, 1), clFinish(queue);
    return kernel;
}

static cl_mem image(cl_image_format format, size_t width, size_t height, void *texels) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height};
    cl_int status;
    cl_mem made = clCreateImage(context, texels ? CL_MEM_COPY_HOST_PTR : 0, &format, &description, texels, &status);
    return CL(status), made;
}

static void blend(cl_command_queue queue, cl_kernel kernel, cl_mem to, cl_mem from, cl_sampler sampler, float scale, size_t *size) {
    ARG(kernel, 0, to), ARG(kernel, 1, from), ARG(kernel, 2, sampler), ARG(kernel, 3, scale);
    CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
}

// Fills an image of this format with ones, and checks that a blend of it into floats has them.
static void blend_ones(cl_command_queue queue, cl_kernel kernel, cl_image_format format, cl_sampler sampler, float scale) {
    size_t size[] = {256, 256, 1}, one[] = {1, 1, 1};
    cl_mem from = image(format, 256, 256, NULL), to = image((cl_image_format){CL_RGBA, CL_FLOAT}, 256, 256, NULL);
    float texel[] = {1, 1, 1, 1};
    CL(clEnqueueFillImage(queue, from, texel, (size_t[3]){0}, size, 0, NULL, NULL));
    blend(queue, kernel, to, from, sampler, scale, size);
    CL(clEnqueueReadImage(queue, to, CL_TRUE, (size_t[]){9, 9, 0}, one, 0, 0, texel, 0, NULL, NULL));
    CHECK(fabs(texel[0] - 1) < 1e-3);
    clReleaseMemObject(from), clReleaseMemObject(to);
}

// An editor's inputs: a build, then one kernel on twelve formats.
static double new_formats(void) {
    cl_command_queue queue = ready_queue();
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    double start = now();
    cl_kernel kernel = clCreateKernel(build(IMAGES), "blend", NULL);
    for (int i = 0; i < 12; i++) {
        cl_channel_order order = (cl_channel_order[]){CL_RGBA, CL_RG, CL_R}[i / 4];
        cl_channel_type type = (cl_channel_type[]){CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT}[i % 4];
        blend_ones(queue, kernel, (cl_image_format){order, type}, sampler, 1);
    }
    return now() - start;
}

// A build, then one kernel with twelve samplers.
static double new_samplers(void) {
    cl_command_queue queue = ready_queue();
    double start = now();
    cl_kernel kernel = clCreateKernel(build(IMAGES), "blend", NULL);
    for (int i = 0; i < 12; i++) {
        cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
        cl_bool is_normalised = i >= 4;
        cl_sampler sampler = clCreateSampler(context, is_normalised, modes[i / 2 % (is_normalised ? 4 : 2)], i % 2 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, NULL);
        blend_ones(queue, kernel, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, sampler, is_normalised ? 1 / 256.0f : 1);
    }
    return now() - start;
}

// A filter that makes and releases two full-HD images for each of 40 frames.
static double image_a_frame(void) {
    enum { WIDTH = 1920, HEIGHT = 1080 };
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = clCreateKernel(build(IMAGES), "blend", NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    unsigned char *in = malloc(WIDTH * HEIGHT * 4), *out = calloc(WIDTH * HEIGHT, 4);
    double times[40];
    for (int i = 0; i < 40; i++) {
        memset(in, i, WIDTH * HEIGHT * 4);
        double start = now();
        cl_mem from = image(format, WIDTH, HEIGHT, in), to = image(format, WIDTH, HEIGHT, NULL);
        size_t size[] = {WIDTH, HEIGHT, 1};
        blend(queue, kernel, to, from, sampler, 1, size);
        CL(clEnqueueReadImage(queue, to, CL_TRUE, (size_t[3]){0}, size, 0, 0, out, 0, NULL, NULL));
        clReleaseMemObject(from), clReleaseMemObject(to);
        times[i] = now() - start;
        CHECK(out[WIDTH * HEIGHT * 4 - 1] == i);
    }
    return median(times, 40);
}

// An arena: 500 sub-buffers of different offsets and sizes, each launched on and read.
static double sub_buffers(void) {
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = ready_spin(queue);
    cl_mem arena = zeros(500 * 1024);
    double start = now();
    for (size_t i = 0; i < 500; i++) {
        size_t items = 64 * (1 + i % 16);
        cl_mem part = clCreateSubBuffer(arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){i * 4096, items * 4}, NULL);
        spin(queue, kernel, part, items, i % 5);
        CHECK(word(queue, part, items - 1) == spun(0, i % 5));
        clReleaseMemObject(part);
    }
    return now() - start;
}

// Builds a program, runs a kernel of it once, and releases all that it made.
static void one_job(cl_context owner, cl_command_queue queue, const char *options) {
    cl_program program = clCreateProgramWithSource(owner, 1, &(const char *){"kernel void set(global uint *p) { p[get_global_id(0)] = VALUE; }"}, NULL, NULL);
    CL(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "set", NULL);
    cl_mem buffer = clCreateBuffer(owner, 0, 1 << 20, NULL, NULL);
    ARG(kernel, 0, buffer);
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1 << 18}, NULL, 0, NULL, NULL));
    CHECK(word(queue, buffer, 1000) == (cl_uint)atoi(strchr(options, '=') + 1));
    clReleaseMemObject(buffer), clReleaseKernel(kernel), clReleaseProgram(program);
}

// A library that keeps no program: the same source is built for each of 50 calls.
static double rebuilds(void) {
    cl_command_queue queue = ready_queue();
    double start = now();
    for (int i = 0; i < 50; i++) one_job(context, queue, "-DVALUE=7");
    return now() - start;
}

static void *own_builds(void *number) {
    cl_command_queue queue = new_queue();
    char options[32];
    for (int i = 0; i < 4; i++) sprintf(options, "-DVALUE=%d", (int)(size_t)number * 4 + i), one_job(context, queue, options);
    return NULL;
}

// Eight threads each build and run four programs of their own.
static double parallel_builds(void) {
    pthread_t threads[8];
    ready_queue();
    double start = now();
    for (size_t i = 0; i < 8; i++) pthread_create(&threads[i], NULL, own_builds, (void *)i);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    return now() - start;
}

// A service with a context for each of ten jobs.
static double context_a_job(void) {
    ready_queue();
    double start = now();
    for (int i = 0; i < 10; i++) {
        cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        cl_command_queue queue = clCreateCommandQueue(own, device, 0, NULL);
        one_job(own, queue, "-DVALUE=7");
        clReleaseCommandQueue(queue), clReleaseContext(own);
    }
    return now() - start;
}

// A binding that makes a queue and a kernel object for each of 300 calls.
static double objects_a_call(void) {
    cl_program program;
    CL(clGetKernelInfo(ready_spin(ready_queue()), CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    cl_mem buffer = zeros(64);
    double start = now();
    for (int i = 0; i < 300; i++) {
        cl_command_queue queue = new_queue();
        cl_kernel kernel = clCreateKernel(program, "spin", NULL);
        spin(queue, kernel, buffer, 64, 1);
        CHECK(word(queue, buffer, 0) == spun(0, i + 1));
        clReleaseKernel(kernel), clReleaseCommandQueue(queue);
    }
    return now() - start;
}

// An array library: 100 temporaries of 1 to 256 MiB, each filled, used and released.
static double temporaries(void) {
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = ready_spin(queue);
    double start = now();
    for (cl_uint i = 0; i < 100; i++) {
        size_t words = (1 + i * 37 % 256) * (size_t)(scale < 1 ? 1 << 10 : 1 << 18);
        cl_mem buffer = clCreateBuffer(context, 0, words * 4, NULL, NULL);
        CL(clEnqueueFillBuffer(queue, buffer, &i, 4, 0, words * 4, 0, NULL, NULL));
        spin(queue, kernel, buffer, words, 1);
        CHECK(word(queue, buffer, words - 1) == spun(i, 1));
        clReleaseMemObject(buffer);
    }
    return now() - start;
}

// The caller's own array of 4 MiB is wrapped, worked on and mapped, 50 times.
static double wrapped_arrays(void) {
    enum { WORDS = 1 << 20 };
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = ready_spin(queue);
    cl_uint *array = calloc(WORDS, 4);
    double start = now();
    for (int i = 0; i < 50; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, WORDS * 4, array, NULL);
        spin(queue, kernel, buffer, WORDS, 1);
        CHECK(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, WORDS * 4, 0, NULL, NULL, NULL) == array);
        CHECK(array[WORDS - 1] == spun(0, i + 1));
        CL(clEnqueueUnmapMemObject(queue, buffer, array, 0, NULL, NULL)), CL(clFinish(queue));
        clReleaseMemObject(buffer);
    }
    return now() - start;
}

// A solver's steps: 1,000 times, a few small writes, three launches and a small read.
static double small_steps(void) {
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = ready_spin(queue);
    cl_mem buffers[] = {zeros(1 << 14), zeros(1 << 14), zeros(1 << 14)};
    cl_uint sums[64];
    double start = now();
    for (cl_uint i = 0; i < 1000; i++) {
        for (int b = 0; b < 3; b++) {
            CL(clEnqueueWriteBuffer(queue, buffers[b], CL_TRUE, 0, 4, &i, 0, NULL, NULL));
            spin(queue, kernel, buffers[b], 1 << 14, 2);
        }
        CL(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL));
        CHECK(sums[0] == spun(i, 2));
    }
    return now() - start;
}

// A program that times itself: 2,000 launches with events, read back in tens.
static double profiled(void) {
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_kernel kernel = ready_spin(queue);
    cl_mem buffer = zeros(64);
    ARG(kernel, 0, buffer);
    cl_event events[10];
    double start = now();
    for (int i = 0; i < 200; i++) {
        for (int e = 0; e < 10; e++) CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, &(size_t){64}, 0, NULL, &events[e]));
        CL(clWaitForEvents(10, events));
        for (int e = 0; e < 10; e++) {
            cl_ulong began, ended;
            CL(clGetEventProfilingInfo(events[e], CL_PROFILING_COMMAND_START, 8, &began, NULL));
            CL(clGetEventProfilingInfo(events[e], CL_PROFILING_COMMAND_END, 8, &ended, NULL));
            CHECK(began <= ended), clReleaseEvent(events[e]);
        }
    }
    CHECK(word(queue, buffer, 0) == spun(0, 2000));
    return now() - start;
}

static void CL_CALLBACK count_one(cl_event event, cl_int status, void *count) { atomic_fetch_add((atomic_int *)count, status == CL_COMPLETE); }

// An event loop: each of 500 launches follows the callback of the one before.
static double callbacks(void) {
    cl_command_queue queue = ready_queue();
    cl_kernel kernel = ready_spin(queue);
    cl_mem buffer = zeros(64);
    ARG(kernel, 0, buffer);
    static atomic_int count;
    double start = now();
    for (int i = 0; i < 500; i++) {
        cl_event event;
        CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, &(size_t){64}, 0, NULL, &event));
        CL(clSetEventCallback(event, CL_COMPLETE, count_one, &count)), CL(clFlush(queue));
        while (atomic_load(&count) <= i) sched_yield();
        clReleaseEvent(event);
    }
    CHECK(word(queue, buffer, 0) == spun(0, 500));
    return now() - start;
}

// Uploads on one queue and launches on another, joined by events, over two buffers of 4 MiB in ordinary memory.
static double two_stages(void) {
    enum { WORDS = 1 << 20 };
    cl_command_queue upload = new_queue(), compute = ready_queue();
    cl_kernel kernel = ready_spin(compute);
    cl_mem buffers[] = {zeros(WORDS), zeros(WORDS)};
    cl_uint *host = calloc(WORDS, 4), count = steps(2000);
    cl_event written, used[2];
    ARG(kernel, 1, count);
    double start = now();
    for (int i = 0; i < 100; i++) {
        CL(clEnqueueWriteBuffer(upload, buffers[i % 2], CL_FALSE, 0, WORDS * 4, host, i > 1, i > 1 ? &used[i % 2] : NULL, &written));
        ARG(kernel, 0, buffers[i % 2]);
        CL(clEnqueueNDRangeKernel(compute, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){64}, 1, &written, &used[i % 2]));
        clFlush(upload), clFlush(compute);
    }
    CHECK(word(compute, buffers[1], WORDS - 1) == spun(0, count));
    return now() - start;
}

static const Workload WORKLOADS[] = {
    WORKLOAD(new_formats), WORKLOAD(new_samplers), WORKLOAD(image_a_frame), WORKLOAD(sub_buffers), WORKLOAD(rebuilds),
    WORKLOAD(parallel_builds), WORKLOAD(context_a_job), WORKLOAD(objects_a_call), WORKLOAD(temporaries),
    WORKLOAD(wrapped_arrays), WORKLOAD(small_steps), WORKLOAD(profiled), WORKLOAD(callbacks), WORKLOAD(two_stages),
};

int main(int count, char **arguments) { return run_named(WORKLOADS, sizeof WORKLOADS / sizeof *WORKLOADS, count, arguments); }
