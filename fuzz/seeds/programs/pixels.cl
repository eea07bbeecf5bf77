kernel void grey(global uchar *out, global const uchar *in, constant short *weights, int width) {
    size_t at = get_global_id(1) * width + get_global_id(0);
    uchar3 pixel = vload3(at, in);
    short sum = pixel.x * weights[0] + pixel.y * weights[1] + in[3 * at + 2];
    out[2 * at] = convert_uchar_sat(sum >> 3);
    out[2 * at + 1] = max(pixel.x, pixel.z);
}
kernel void scale(global int *out, global const int *in, int factor) {
    size_t at = get_global_id(0);
    if (at < factor)
        out[at] = in[at] * factor + in[at + 1];
}
