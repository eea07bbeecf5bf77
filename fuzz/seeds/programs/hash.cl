typedef struct { ulong state[4]; uchar block[24]; uint length; } Context;
constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static void absorb(Context *context, global const uchar *text, uint count) {
    for (uint i = 0; i < count; i++)
        context->block[context->length++ % 24] = text[i];
    for (int round = 0; round < 8; round++) {
        ulong word = ((uint *)context->block)[round % 6] + table[round];
        context->state[round & 3] ^= rotate(word, 13ul) * context->state[(round + 1) & 3];
    }
}
kernel void hash(global Context *out, global const uchar *text, Context first, volatile global uint *found) {
    Context context = first;
    absorb(&context, text + get_global_id(0), first.length);
    if (context.state[0] / context.state[1] == 7)
        out[atomic_inc(found)] = context;
}
