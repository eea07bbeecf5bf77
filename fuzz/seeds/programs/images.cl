constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
kernel void blur(read_only image2d_t in, write_only image2d_t out, sampler_t given, float step) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = read_imagef(in, at);
    for (int tap = -1; tap <= 1; tap++)
        sum += read_imagef(in, given, at + (int2)(tap, 0));
    sum += read_imagef(in, smooth, convert_float2(at) * step);
    if (at.x < get_image_width(out))
        write_imagef(out, at, sum / get_image_channel_order(in));
}
