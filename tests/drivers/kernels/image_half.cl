// A pointwise convolution, as phones' inference libraries write it.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant sampler_t zero = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void image_half(write_only image2d_t out, read_only image2d_t in, global const half4 *weights, int slices) {
    int x = get_global_id(0), y = get_global_id(1);
    half4 sum = 0;
    for (int s = 0; s < slices; s++, weights += 4) {
        half4 v = convert_half4(read_imagef(in, zero, (int2)(x, y * slices + s)));
        sum += weights[0] * v.x + weights[1] * v.y + weights[2] * v.z + weights[3] * v.w;
    }
    write_imagef(out, (int2)(x, y), convert_float4(max(sum, (half)0)));
}
