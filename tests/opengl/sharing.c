// Shares objects of a real OpenGL or OpenGL ES context with OpenCL. Usage: sharing gl|gles|glx
#include "setup.h"

#define FAILS(code, call) CHECK(!call && status == code)
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { HALF_FLOAT_OES = 0x8d61 };
enum { WIDTH = 13, HEIGHT = 5, DEPTH = 3, MOST = WIDTH * WIDTH * DEPTH * 16 };

static cl_int status;
static unsigned char given[MOST], wanted[MOST], found[MOST];

// Small bytes, which make neither a NaN nor a denormal of any width, and can be tripled.
static void new_contents(void) {
    static int first;
    for (int i = first++, at = 0; at < MOST; i++, at++) given[at] = 8 + i % 53, wanted[at] = 3 * given[at];
}

static GLuint new_picture(void) {
    GLuint texture = new_texture(GL_TEXTURE_2D);
    GL(TexImage2D)(GL_TEXTURE_2D, 0, GL_RGBA, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, given);
    return texture;
}

static bool picture_is(GLuint texture, const void *expected) {
    GL(FramebufferTexture2D)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    GL(ReadPixels)(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, found);
    return !memcmp(found, expected, WIDTH * HEIGHT * 4);
}

static cl_event fence_as_event(void) {
    EGLSync fence = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
    cl_event event = clCreateEventFromEGLSyncKHR(context, fence, display, NULL);
    cl_uint type;
    CHECK(event && eglDestroySync(display, fence) && !clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(type == CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR && clSetUserEventStatus(event, 0) == CL_INVALID_EVENT);
    return event;
}

// LiteRT's sequence: a fence becomes an event and is destroyed at once, and only the release's event is waited for.
static void buffers(void) {
    strcpy(subject, "a buffer");
    GLuint name, queried;
    GL(GenBuffers)(1, &name), GL(BindBuffer)(GL_ARRAY_BUFFER, name);
    GL(BufferData)(GL_ARRAY_BUFFER, 1001, NULL, GL_DYNAMIC_COPY);
    cl_mem buffer = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name, NULL);
    cl_uint type;
    CHECK(buffer && !clGetGLObjectInfo(buffer, &type, &queried) && type == CL_GL_OBJECT_BUFFER && queried == name);
    for (int frame = 0; frame < 2; frame++) {
        new_contents(), GL(BufferSubData)(GL_ARRAY_BUFFER, 0, 1001, given);
        cl_event drawn = x11 ? NULL : fence_as_event(), released;
        CHECK(!clEnqueueAcquireGLObjects(queue, 1, &buffer, !x11, x11 ? NULL : &drawn, NULL) && !clFlush(queue));
        launch("triple", 1001, 1, 1, &buffer);
        CHECK(!clEnqueueReleaseGLObjects(queue, 1, &buffer, 0, NULL, &released) && !clWaitForEvents(1, &released));
        CHECK(!memcmp(GL(MapBufferRange)(GL_ARRAY_BUFFER, 0, 1001, GL_MAP_READ_BIT), wanted, 1001));
        GL(UnmapBuffer)(GL_ARRAY_BUFFER), clReleaseEvent(released);
        if (drawn) clReleaseEvent(drawn);
    }
    clReleaseMemObject(buffer);

    strcpy(subject, "a buffer that can be neither mapped nor updated");
    GLuint fixed;
    GL(GenBuffers)(1, &fixed), GL(BindBuffer)(GL_ARRAY_BUFFER, fixed);
    ((PFNGLBUFFERSTORAGEPROC)eglGetProcAddress(embedded ? "glBufferStorageEXT" : "glBufferStorage"))(GL_ARRAY_BUFFER, 1001, given, 0);
    CHECK((buffer = clCreateFromGLBuffer(context, 0, fixed, NULL)) && !clEnqueueAcquireGLObjects(queue, 1, &buffer, 0, NULL, NULL));
    launch("triple", 1001, 1, 1, &buffer);
    CHECK(!clEnqueueReleaseGLObjects(queue, 1, &buffer, 0, NULL, NULL) && !clFinish(queue) && !clReleaseMemObject(buffer));
    // The next check finds the result through this copy.
    GL(BindBuffer)(GL_COPY_WRITE_BUFFER, name), GL(CopyBufferSubData)(GL_ARRAY_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, 1001);

    strcpy(subject, "a buffer texture");
    GLuint texture;
    GL(GenTextures)(1, &texture), GL(BindTexture)(GL_TEXTURE_BUFFER, texture);
    GL(TexBuffer)(GL_TEXTURE_BUFFER, GL_RGBA8UI, name);
    cl_mem image = clCreateFromGLTexture(context, 0, GL_TEXTURE_BUFFER, 0, texture, NULL);
    CHECK(image && !clEnqueueAcquireGLObjects(queue, 1, &image, 0, NULL, NULL));
    CHECK(!clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){250, 1, 1}, 0, 0, found, 0, NULL, NULL));
    CHECK(!memcmp(found, wanted, 1000) && !clEnqueueReleaseGLObjects(queue, 1, &image, 0, NULL, NULL));
    clReleaseMemObject(image);
}

// OpenCL must find `given` in the image. What it writes must be there when a new memory object is made and acquired.
static void round_trip(GLenum target, GLint level, GLuint name, cl_image_format format, size_t region[3], size_t bytes) {
    size_t origin[3] = {0};
    for (int pass = 0; pass < 2; pass++) {
        cl_mem image = target == GL_RENDERBUFFER ? clCreateFromGLRenderbuffer(context, CL_MEM_READ_ONLY, name, NULL)
                                                 : clCreateFromGLTexture(context, CL_MEM_READ_ONLY, target, level, name, NULL);
        cl_image_format its;
        CHECK(image && !clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof its, &its, NULL) && !memcmp(&its, &format, sizeof its));
        CHECK(!clEnqueueAcquireGLObjects(queue, 1, &image, 0, NULL, NULL));
        CHECK(!clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, found, 0, NULL, NULL));
        CHECK(!memcmp(found, given, bytes * region[0] * region[1] * region[2]));
        if (pass == 0) {
            new_contents();
            CHECK(!clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, given, 0, NULL, NULL));
        }
        CHECK(!clEnqueueReleaseGLObjects(queue, 1, &image, 0, NULL, NULL) && !clFinish(queue));
        clReleaseMemObject(image);
    }
}

static void formats(void) {
    static const struct { GLenum internal, channels, numbers; cl_image_format opencl; size_t bytes; } all[] = {
        {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, {CL_RGBA, CL_UNORM_INT8}, 4},
        {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, {CL_sRGBA, CL_UNORM_INT8}, 4},
        {GL_RGBA8_SNORM, GL_RGBA, GL_BYTE, {CL_RGBA, CL_SNORM_INT8}, 4},
        {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT, {CL_RGBA, CL_UNORM_INT16}, 8},
        {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, {CL_RGBA, CL_HALF_FLOAT}, 8},
        {GL_RGBA32F, GL_RGBA, GL_FLOAT, {CL_RGBA, CL_FLOAT}, 16},
        {GL_RGBA8I, GL_RGBA_INTEGER, GL_BYTE, {CL_RGBA, CL_SIGNED_INT8}, 4},
        {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, {CL_RGBA, CL_UNSIGNED_INT32}, 16},
        {GL_R8, GL_RED, GL_UNSIGNED_BYTE, {CL_R, CL_UNORM_INT8}, 1},
        {GL_R32F, GL_RED, GL_FLOAT, {CL_R, CL_FLOAT}, 4},
        {GL_RG16UI, GL_RG_INTEGER, GL_UNSIGNED_SHORT, {CL_RG, CL_UNSIGNED_INT16}, 4},
        {GL_R8_SNORM, GL_RED, GL_BYTE, {CL_R, CL_SNORM_INT8}, 1},
        {GL_RG16_SNORM, GL_RG, GL_SHORT, {CL_RG, CL_SNORM_INT16}, 4},
        // OpenGL ES takes the size of these from the type.
        {GL_RGBA, GL_RGBA, GL_FLOAT, {CL_RGBA, CL_FLOAT}, 16},
        {GL_RGBA, GL_RGBA, HALF_FLOAT_OES, {CL_RGBA, CL_HALF_FLOAT}, 8},
    };
    for (size_t i = 0; i < COUNT(all); i++) {
        if (all[i].internal == GL_RGBA && !embedded) continue;
        sprintf(subject, "a texture of format %#x and type %#x", all[i].internal, all[i].numbers);
        // A framebuffer may clamp what is negative.
        if (all[i].numbers == GL_BYTE || all[i].numbers == GL_SHORT) given[0] |= 128, given[1] |= 128;
        GLuint texture = new_texture(GL_TEXTURE_2D);
        GL(TexImage2D)(GL_TEXTURE_2D, 0, all[i].internal, WIDTH, HEIGHT, 0, all[i].channels, all[i].numbers, given);
        round_trip(GL_TEXTURE_2D, 0, texture, all[i].opencl, (size_t[]){WIDTH, HEIGHT, 1}, all[i].bytes);
        if (all[i].numbers != GL_BYTE) continue;
        texture = new_texture(GL_TEXTURE_3D);
        GL(TexImage3D)(GL_TEXTURE_3D, 0, all[i].internal, WIDTH, HEIGHT, DEPTH, 0, all[i].channels, GL_BYTE, given);
        round_trip(GL_TEXTURE_3D, 0, texture, all[i].opencl, (size_t[]){WIDTH, HEIGHT, DEPTH}, all[i].bytes);
    }
}

static void shapes(void) {
    static const struct { GLenum target; size_t size[3]; bool is_embedded_too; } all[] = {
        {GL_TEXTURE_2D, {WIDTH, HEIGHT, 1}, true},           {GL_TEXTURE_CUBE_MAP, {WIDTH, WIDTH, 1}, true},
        {GL_TEXTURE_2D_ARRAY, {WIDTH, HEIGHT, DEPTH}, true}, {GL_TEXTURE_3D, {WIDTH, HEIGHT, DEPTH}, true},
        {GL_TEXTURE_1D, {WIDTH, 1, 1}, false},               {GL_TEXTURE_1D_ARRAY, {WIDTH, DEPTH, 1}, false},
        {GL_TEXTURE_RECTANGLE, {WIDTH, HEIGHT, 1}, false},
    };
    const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
    for (size_t i = 0; i < COUNT(all); i++) {
        if (embedded && !all[i].is_embedded_too) continue;
        GLenum target = all[i].target, face = target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_NEGATIVE_Y : target;
        size_t size[] = {all[i].size[0], all[i].size[1], all[i].size[2]};
        GLint level = target == GL_TEXTURE_2D;
        sprintf(subject, "a texture of target %#x", target);
        GLuint texture = new_texture(target);
        if (size[2] > 1) {
            GL(TexImage3D)(target, 0, GL_RGBA8, size[0], size[1], size[2], 0, GL_RGBA, GL_UNSIGNED_BYTE, given);
        } else if (size[1] > 1) {
            GL(TexStorage2D)(target, level + 1, GL_RGBA8, size[0] << level, size[1] << level);
            GL(TexSubImage2D)(face, level, 0, 0, size[0], size[1], GL_RGBA, GL_UNSIGNED_BYTE, given);
        } else {
            GL(TexImage1D)(target, 0, GL_RGBA8, size[0], 0, GL_RGBA, GL_UNSIGNED_BYTE, given);
        }
        round_trip(face, level, texture, rgba, size, 4);
    }

    strcpy(subject, "a renderbuffer");
    GLuint renderbuffer;
    GL(GenRenderbuffers)(1, &renderbuffer), GL(BindRenderbuffer)(GL_RENDERBUFFER, renderbuffer);
    GL(RenderbufferStorage)(GL_RENDERBUFFER, GL_RGBA8, WIDTH, HEIGHT);
    GL(FramebufferRenderbuffer)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    clear(51), memset(given, 51, MOST);
    round_trip(GL_RENDERBUFFER, 0, renderbuffer, rgba, (size_t[]){WIDTH, HEIGHT, 1}, 4);
    GL(ReadPixels)(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, found);
    CHECK(!memcmp(found, given, WIDTH * HEIGHT * 4));
}

// Frames go from a texture to another through a kernel, held back by a user event.
static void frames(bool is_egl) {
    strcpy(subject, is_egl ? "EGL images" : "a frame");
    GLuint textures[] = {new_picture(), new_picture()};
    cl_mem images[2];
    for (int i = 0; i < 2; i++) {
        cl_mem_flags flags = i ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
        EGLImage image = is_egl ? eglCreateImage(display, opengl, EGL_GL_TEXTURE_2D, (void *)(intptr_t)textures[i], NULL) : NULL;
        CHECK(images[i] = is_egl ? clCreateFromEGLImageKHR(context, display, image, flags, NULL, NULL)
                                 : clCreateFromGLTexture(context, flags, GL_TEXTURE_2D, 0, textures[i], NULL));
    }
    for (int frames_left = 3; frames_left--;) {
        new_contents(), GL(BindTexture)(GL_TEXTURE_2D, textures[0]);
        GL(TexSubImage2D)(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, given);
        cl_event gate = clCreateUserEvent(context, NULL);
        CHECK(!(is_egl ? clEnqueueAcquireEGLObjectsKHR : clEnqueueAcquireGLObjects)(queue, 2, images, 1, &gate, NULL));
        launch("paint", WIDTH, HEIGHT, 2, images);
        CHECK(!(is_egl ? clEnqueueReleaseEGLObjectsKHR : clEnqueueReleaseGLObjects)(queue, 2, images, 0, NULL, NULL));
        cl_int mixed = (is_egl ? clEnqueueAcquireGLObjects : clEnqueueAcquireEGLObjectsKHR)(queue, 2, images, 0, NULL, NULL);
        CHECK(mixed == (is_egl ? CL_INVALID_GL_OBJECT : CL_INVALID_EGL_OBJECT_KHR));
        if (!frames_left) clReleaseMemObject(images[0]), clReleaseMemObject(images[1]);
        CHECK(!clSetUserEventStatus(gate, CL_COMPLETE) && !clFinish(queue) && !clReleaseEvent(gate));
        CHECK(picture_is(textures[0], given) && picture_is(textures[1], wanted));
    }
}

// The application draws each frame on a texture that stays attached to its framebuffer.
static void drawn_frames(void) {
    strcpy(subject, "a drawn frame");
    GLuint texture = new_picture();
    cl_mem image = clCreateFromGLTexture(context, CL_MEM_READ_ONLY, GL_TEXTURE_2D, 0, texture, NULL);
    CHECK(image && picture_is(texture, given));
    for (int shade = 1; shade < 5; shade++) {
        clear(shade), memset(wanted, shade, MOST);
        CHECK(!clEnqueueAcquireGLObjects(queue, 1, &image, 0, NULL, NULL));
        CHECK(!clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){WIDTH, HEIGHT, 1}, 0, 0, found, 0, NULL, NULL));
        CHECK(!memcmp(found, wanted, WIDTH * HEIGHT * 4));
        CHECK(!clEnqueueReleaseGLObjects(queue, 1, &image, 0, NULL, NULL) && !clFinish(queue));
    }
    clReleaseMemObject(image);
}

static void refusals(void) {
    strcpy(subject, "a refusal");
    GLuint picture = new_picture(), empty = new_texture(GL_TEXTURE_2D), rgb = new_texture(GL_TEXTURE_2D);
    GL(TexStorage2D)(GL_TEXTURE_2D, 1, GL_RGB565, 4, 4);
    FAILS(CL_INVALID_GL_OBJECT, clCreateFromGLBuffer(context, 0, 999, &status));
    FAILS(CL_INVALID_GL_OBJECT, clCreateFromGLRenderbuffer(context, 0, 999, &status));
    FAILS(CL_INVALID_GL_OBJECT, clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, 999, &status));
    FAILS(CL_INVALID_GL_OBJECT, clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, empty, &status));
    FAILS(CL_INVALID_GL_OBJECT, clCreateFromGLTexture(context, 0, GL_TEXTURE_3D, 0, picture, &status));
    FAILS(CL_INVALID_VALUE, clCreateFromGLTexture(context, 0, GL_TEXTURE_CUBE_MAP, 0, picture, &status));
    FAILS(CL_INVALID_VALUE, clCreateFromGLTexture(context, CL_MEM_USE_HOST_PTR, GL_TEXTURE_2D, 0, picture, &status));
    FAILS(CL_INVALID_MIP_LEVEL, clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 4, picture, &status));
    FAILS(CL_INVALID_MIP_LEVEL, clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, -1, picture, &status));
    FAILS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, rgb, &status));
    cl_context plain = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    FAILS(CL_INVALID_CONTEXT, clCreateFromGLTexture(plain, 0, GL_TEXTURE_2D, 0, picture, &status));
    clReleaseContext(plain);

    properties[3] = (intptr_t)given;
    FAILS(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, clCreateContext(properties, 1, &device, NULL, NULL, &status));
    properties[4] = CL_WGL_HDC_KHR;
    FAILS(CL_INVALID_OPERATION, clCreateContext(properties, 1, &device, NULL, NULL, &status));
}

static void egl_refusals(void) {
    strcpy(subject, "a refusal");
    FAILS(CL_INVALID_EGL_OBJECT_KHR, clCreateFromEGLImageKHR(context, display, NULL, 0, NULL, &status));
    FAILS(CL_INVALID_VALUE, clCreateFromEGLImageKHR(context, NULL, given, 0, NULL, &status));
    FAILS(CL_INVALID_EGL_OBJECT_KHR, clCreateEventFromEGLSyncKHR(context, NULL, display, &status));
}

// Whether OpenGL can import Vulkan's memory, and on a GPU its semaphores, so that nothing need pass through the host.
static bool can_import(void) {
    unsigned char ours[2][CL_UUID_SIZE_KHR], theirs[2][GL_UUID_SIZE_EXT];
    cl_device_type type;
    CHECK(!clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    GL(GetUnsignedBytevEXT)(GL_DRIVER_UUID_EXT, theirs[0]), GL(GetUnsignedBytei_vEXT)(GL_DEVICE_UUID_EXT, 0, theirs[1]);
    if (!(type & CL_DEVICE_TYPE_CPU)) GL(IsSemaphoreEXT)(0);
    return GL(GetError)() == GL_NO_ERROR && !clGetDeviceInfo(device, CL_DRIVER_UUID_KHR, sizeof *ours, ours[0], NULL) &&
           !clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof *ours, ours[1], NULL) && !memcmp(ours, theirs, sizeof ours);
}

int main(int count, char **arguments) {
    open_both(count > 1 ? arguments[1] : "gl"), new_contents();
    buffers(), formats(), shapes(), frames(false), drawn_frames(), refusals();
    if (!x11) frames(true), egl_refusals();
    CHECK(GL(GetError)() == GL_NO_ERROR && (x11 || eglGetCurrentContext() == opengl));
    printf("shared with %s, which %s import\n", GL(GetString)(GL_VERSION), can_import() ? "can" : "cannot");
    // Programs often close their window before their destructors release OpenCL's objects.
    if (x11) glXMakeContextCurrent(x11, None, None, NULL), glXDestroyContext(x11, opengl), XCloseDisplay(x11);
    CHECK(!clReleaseProgram(program) && !clReleaseCommandQueue(queue) && !clReleaseContext(context));
}
