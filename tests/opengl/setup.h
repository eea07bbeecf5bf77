// An OpenGL context, and an OpenCL context that shares its objects.
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_egl.h>
#include <CL/opencl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(...) \
    do { \
        if (!(__VA_ARGS__)) fprintf(stderr, "%s, line %d: not %s\n", subject, __LINE__, #__VA_ARGS__), exit(1); \
    } while (0)
// The function is the same for a context of GLX.
#define GL(name) ((__typeof__(&gl##name))eglGetProcAddress("gl" #name))

static char subject[64] = "setting up";
static bool embedded;
// Only for GLX.
static Display *x11;
static EGLDisplay display;
static void *opengl;
static cl_context_properties properties[7];
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static const char *source =
    "kernel void triple(global uchar *bytes) { bytes[get_global_id(0)] *= 3; }"
    "kernel void paint(read_only image2d_t from, write_only image2d_t to) {"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));"
    "    write_imagef(to, at, 3 * read_imagef(from, at));"
    "}";

static void open_egl(void) {
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    // One context has a configuration, as an Android app's does, and the other has none.
    EGLConfig config = EGL_NO_CONFIG_KHR;
    EGLint count, es3[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0, EGL_NONE};
    CHECK(!embedded || eglChooseConfig(display, es3, &config, 1, &count));
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, embedded ? 1 : 3, EGL_NONE};
    opengl = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
    CHECK(opengl && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, opengl));
}

static void open_glx(void) {
    CHECK(x11 = XOpenDisplay(NULL));
    XVisualInfo *visual = glXChooseVisual(x11, DefaultScreen(x11), (int[]){GLX_RGBA, None});
    CHECK(visual && (opengl = glXCreateContext(x11, visual, NULL, True)));
    CHECK(glXMakeContextCurrent(x11, None, None, opengl));
}

// `api` is gl or gles for EGL, or glx.
static void open_both(const char *api) {
    // Vulkan comes first, since a newer lavapipe than the system's needs its own copies of libraries that EGL loads.
    cl_platform_id platform;
    CHECK(!clGetPlatformIDs(1, &platform, NULL));
    embedded = !strcmp(api, "gles");
    (strcmp(api, "glx") ? open_egl : open_glx)();
    GL(PixelStorei)(GL_PACK_ALIGNMENT, 1), GL(PixelStorei)(GL_UNPACK_ALIGNMENT, 1);
    GLuint framebuffer;
    GL(GenFramebuffers)(1, &framebuffer), GL(BindFramebuffer)(GL_FRAMEBUFFER, framebuffer);

    properties[0] = CL_CONTEXT_PLATFORM, properties[1] = (intptr_t)platform;
    properties[2] = CL_GL_CONTEXT_KHR, properties[3] = (intptr_t)opengl;
    properties[4] = x11 ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR, properties[5] = x11 ? (intptr_t)x11 : (intptr_t)display;
    CHECK(!clGetGLContextInfoKHR(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof device, &device, NULL));
    CHECK(context = clCreateContext(properties, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

static void launch(const char *name, size_t width, size_t height, cl_uint count, const cl_mem *arguments) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; i < count; i++) CHECK(!clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){width, height}, NULL, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

static GLuint new_texture(GLenum target) {
    GLuint texture;
    GL(GenTextures)(1, &texture), GL(BindTexture)(target, texture);
    GL(TexParameteri)(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

// Gives every byte of the framebuffer this value.
static void clear(int shade) {
    GL(ClearBufferfv)(GL_COLOR, 0, (float[]){shade / 255.f, shade / 255.f, shade / 255.f, shade / 255.f});
}
