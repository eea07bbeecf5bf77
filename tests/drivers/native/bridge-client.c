// The x86-64 end of the bridge, which stands in for libvulkan.so.1. BRIDGE_SERVER is the command that starts the other.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bridge.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pid_t server;
// The server's functions. Each has the stub of the same number.
static long functions[1000], function_count;
static long device_look_up, map_memory;

static void start_server(void) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    server = fork();
    if (server == 0) {
        // A compiler that hangs must not outlive the program that gave up on it.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDIN_FILENO);
        execl("/bin/sh", "sh", "-c", getenv("BRIDGE_SERVER"), NULL);
        _exit(127);
    }
    close(ends[1]);
    peer = ends[0];
}

// If the driver ends its process, this one ends likewise.
static long call(Message message) {
    pthread_mutex_lock(&turn);
    if (!server) start_server();
    put(&message, sizeof message);
    while (get(&message, sizeof message)) {
        // A short answer says that there is no such page.
        if (message.kind == FETCH && !put((void *)message.target, PAGE)) put("", 1);
        if (message.kind == STORE) get((void *)message.target, message.words[0]);
        if (message.kind == DONE) {
            pthread_mutex_unlock(&turn);
            return message.target;
        }
    }
    int status = 0;
    waitpid(server, &status, 0);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

// Stubs numbered from 1000 to 1999.
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define FIFTY(X, a, b, c, d, e) TEN(X, a) TEN(X, b) TEN(X, c) TEN(X, d) TEN(X, e)
#define HUNDRED(X, n) FIFTY(X, n##0, n##1, n##2, n##3, n##4) FIFTY(X, n##5, n##6, n##7, n##8, n##9)
#define ALL(X) \
    HUNDRED(X, 10) HUNDRED(X, 11) HUNDRED(X, 12) HUNDRED(X, 13) HUNDRED(X, 14) \
    HUNDRED(X, 15) HUNDRED(X, 16) HUNDRED(X, 17) HUNDRED(X, 18) HUNDRED(X, 19)
#define DEFINE(n) \
    static long stub##n(PARAMETERS) { \
        return call((Message){CALL, functions[n - 1000], {a, b, c, d, e, f, g, h, i, j, k, l}}); \
    }
#define NAME(n) stub##n,
ALL(DEFINE)
static void *stubs[] = {ALL(NAME)};

static int map_privately(long device, long memory, long offset, long size, long flags, void **out) {
    int result = call((Message){CALL, map_memory, {device, memory, offset, size, flags, (long)out}});
    *out = mmap(NULL, 1L << 32, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return result;
}

static void *get_device_function(long device, const char *name);

// `with` is the server's function that looks names up.
static void *get_function(long with, long handle, const char *name) {
    long function = call((Message){CALL, with, {handle, (long)name}}), number = 0;
    if (!function) return NULL;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
        device_look_up = function;
        return get_device_function;
    }
    if (strcmp(name, "vkMapMemory") == 0) {
        map_memory = function;
        return map_privately;
    }
    while (number < function_count && functions[number] != function) number++;
    if (number == function_count) functions[function_count++] = function;
    return stubs[number];
}

static void *get_device_function(long device, const char *name) { return get_function(device_look_up, device, name); }

void *vkGetInstanceProcAddr(long instance, const char *name) { return get_function(0, instance, name); }
