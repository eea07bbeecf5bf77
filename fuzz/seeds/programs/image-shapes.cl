kernel void volume(read_only image3d_t in, write_only image2d_array_t out, sampler_t given) {
    int4 at = (int4)(get_global_id(0), 1, get_image_array_size(out), 0);
    uint4 texel = read_imageui(in, given, convert_float4(at + get_image_dim(in)));
    write_imageui(out, at, texel);
}
static int4 fetch(read_write image1d_t line, int x) {
    return read_imagei(line, x);
}
kernel void lines(read_write image1d_t line, read_only image1d_buffer_t table) {
    int x = get_global_id(0);
    write_imagei(line, x, read_imagei(table, x));
    barrier(CLK_IMAGE_MEM_FENCE);
    write_imagei(line, x + 1, fetch(line, x) + get_image_channel_data_type(table));
}
