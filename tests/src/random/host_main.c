// Runs each of `kernels` on copies of `initial`, and writes out the two buffers that it may change.
static _Alignas(128) uchar buffers[3][sizeof initial[0]];

static void *work(void *number) {
    item = (size_t)number;
    for (size_t next = 0; next < sizeof kernels / sizeof *kernels; next++) {
        if (item == 0) memcpy(buffers, initial, sizeof buffers);
        barrier(0);
        kernels[next](buffers[0], buffers[1], buffers[2]);
        barrier(0);
        if (item == 0) fwrite(buffers, sizeof buffers[0], 2, stdout);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[ITEMS];
    pthread_barrier_init(&meeting, NULL, ITEMS);
    for (size_t number = 0; number < ITEMS; number++) pthread_create(&threads[number], NULL, work, (void *)number);
    for (size_t number = 0; number < ITEMS; number++) pthread_join(threads[number], NULL);
}
