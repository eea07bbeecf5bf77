// The arm64 end of the bridge, which calls the real Vulkan loader.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bridge.h"
#include "time-limit.h"

// The client's pages that this call has touched.
static struct {
    char *address, before[PAGE];
} pages[1 << 14];
static volatile int page_count;

static void tell(Kind kind, long target, long size) { put(&(Message){kind, target, {size}}, sizeof(Message)); }

static void fetch_page(int number, siginfo_t *fault, void *context) {
    char *address = (char *)((long)fault->si_addr & -PAGE), *before = pages[page_count].before;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    tell(FETCH, (long)address, 0);
    if (!get(before, PAGE) || mmap(address, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0) != address) {
        signal(SIGSEGV, SIG_DFL); // The driver's own crash.
        return;
    }
    memcpy(address, before, PAGE);
    pages[page_count++].address = address;
}

// Only changed bytes go back, since the client's other threads may have written the rest.
static void give_back(char *address, const char *before) {
    if (memcmp(address, before, PAGE)) {
        for (int start = 0, end; start < PAGE; start = end + 1) {
            for (end = start; end < PAGE && address[end] != before[end];) end++;
            if (end > start) {
                tell(STORE, (long)address + start, end - start);
                put(address + start, end - start);
            }
        }
    }
    munmap(address, PAGE);
}

int main(void) {
    void *look_up = dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = fetch_page, .sa_flags = SA_SIGINFO}, NULL);
    for (Message call; get(&call, sizeof call);) {
        long (*function)(PARAMETERS) = call.target ? (void *)call.target : look_up;
        long *w = call.words;
        start_a_step();
        long result = function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
        for (; page_count; page_count--) give_back(pages[page_count - 1].address, pages[page_count - 1].before);
        tell(DONE, result, 0);
    }
    _exit(0);
}
