kernel void byte_hash(global uint *out, global const uchar *text, int length) {
    uint hash = 2166136261u;
    global const uchar *mine = text + get_global_id(0) * length;
    for (int i = 0; i < length; i++) hash = (hash ^ mine[i]) * 16777619u;
    out[get_global_id(0)] = hash;
}
