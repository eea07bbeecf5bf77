// Times a 4K frame: acquire two textures, run a kernel from one to the other, release and wait.
// Usage: frame gl|gles|glx
#include <time.h>

#include "setup.h"

enum { WIDTH = 3840, HEIGHT = 2160, WARM_FRAMES = 5 };

static double milliseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void attach(GLuint texture) {
    GL(FramebufferTexture2D)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

int main(int count, char **arguments) {
    open_both(count > 1 ? arguments[1] : "gl");
    GLuint textures[2];
    cl_mem images[2];
    for (int i = 0; i < 2; i++) {
        textures[i] = new_texture(GL_TEXTURE_2D), GL(TexStorage2D)(GL_TEXTURE_2D, 1, GL_RGBA8, WIDTH, HEIGHT);
        cl_mem_flags flags = i ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
        CHECK(images[i] = clCreateFromGLTexture(context, flags, GL_TEXTURE_2D, 0, textures[i], NULL));
    }
    attach(textures[0]);
    int frames = -WARM_FRAMES, shade;
    double start = 0, busy = 0;
    do {
        if (frames == 0) start = milliseconds(CLOCK_MONOTONIC), busy = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
        shade = 1 + (frames + WARM_FRAMES) % 80;
        clear(shade);
        CHECK(!clEnqueueAcquireGLObjects(queue, 2, images, 0, NULL, NULL));
        launch("paint", WIDTH, HEIGHT, 2, images);
        CHECK(!clEnqueueReleaseGLObjects(queue, 2, images, 0, NULL, NULL) && !clFinish(queue));
    } while (++frames <= 0 || milliseconds(CLOCK_MONOTONIC) < start + 500);
    double elapsed = milliseconds(CLOCK_MONOTONIC) - start;
    busy = milliseconds(CLOCK_PROCESS_CPUTIME_ID) - busy;

    static unsigned char found[WIDTH * HEIGHT * 4];
    attach(textures[1]), GL(ReadPixels)(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, found);
    size_t at = 0;
    while (at + 1 < sizeof found && found[at] == 3 * shade) at++;
    sprintf(subject, "byte %zu of shade %d is %d", at, shade, found[at]);
    CHECK(found[at] == 3 * shade);
    printf("%.3f ms a frame, and %.3f ms of CPU, with %s\n", elapsed / frames, busy / frames, GL(GetString)(GL_VERSION));
}
