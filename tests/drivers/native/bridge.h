// Lets an x86-64 program use an arm64 Vulkan driver that runs under qemu-user.
//
// Vulkan's structures have the same layout on both, so the client sends a call as twelve words. The server fetches each
// page of the caller that the driver touches, and sends back the bytes that it changed. Mapped memory is not shared,
// which does no harm where nothing executes.
#include <sys/socket.h>

enum { PAGE = 4096 };

typedef enum {
    CALL,  // To the server: `target` is a function, or zero for vkGetInstanceProcAddr.
    FETCH, // To the client: it answers with the page at `target`.
    STORE, // To the client: `words[0]` bytes follow, which belong at `target`.
    DONE,  // To the client: `target` is the call's result.
} Kind;

typedef struct {
    long kind, target, words[12];
} Message;

#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l

// The server has the socket as its standard input.
static int peer;

static int put(const void *bytes, long size) { return send(peer, bytes, size, MSG_NOSIGNAL) == size; }

static int get(void *bytes, long size) { return recv(peer, bytes, size, 0) == size; }
