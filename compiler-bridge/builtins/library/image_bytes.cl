// An image's bytes as they lie in memory, for texels of up to four bytes. The format is a constant, so little remains.

@plain
uint __channel_bits(int type) {
    if (type == CLK_FLOAT | type == CLK_SIGNED_INT32 | type == CLK_UNSIGNED_INT32) return 32;
    return type == CLK_UNORM_INT8 | type == CLK_SNORM_INT8 | type == CLK_SIGNED_INT8 | type == CLK_UNSIGNED_INT8 ? 8 : 16;
}

int __texel_bytes(int order, int type) {
    int channels = order == CLK_RG | order == CLK_RA ? 2 : 4;
    if (order == CLK_R | order == CLK_A | order == CLK_INTENSITY | order == CLK_LUMINANCE) channels = 1;
    return min(channels * (int)__channel_bits(type) / 8, 4);
}

bool __is_signed_integer(int type) { return type == CLK_SIGNED_INT8 | type == CLK_SIGNED_INT16 | type == CLK_SIGNED_INT32; }

bool __is_unsigned_integer(int type) {
    return type == CLK_UNSIGNED_INT8 | type == CLK_UNSIGNED_INT16 | type == CLK_UNSIGNED_INT32;
}

// The stored integer that stands for 1.
float __normalised_one(int type) {
    return (1 << (__channel_bits(type) - (type == CLK_SNORM_INT8 | type == CLK_SNORM_INT16))) - 1;
}

// From a colour's order to memory's, and back.
uint4 __swap_channels(uint4 channels, int order) {
    return order == CLK_BGRA ? channels.zyxw : order == CLK_A ? channels.wyzx : order == CLK_RA ? channels.xwzy : channels;
}

@for ACCESS in read_only read_write
uint __texel_bits($ACCESS image2d_t image, int2 at) {
    int type = get_image_channel_data_type(image), order = get_image_channel_order(image);
    uint4 channels;
    if (__is_unsigned_integer(type)) {
        channels = read_imageui(image, at);
    } else if (__is_signed_integer(type)) {
        channels = as_uint4(read_imagei(image, at));
    } else {
        float4 colour = read_imagef(image, at);
        uint4 halves = (uint4)(__half_bits_rte(colour.x), __half_bits_rte(colour.y), 0, __half_bits_rte(colour.w));
        uint4 levels = as_uint4(convert_int4_rte(colour * __normalised_one(type)));
        channels = type == CLK_FLOAT ? as_uint4(colour) : type == CLK_HALF_FLOAT ? halves : levels;
    }
    uint bits = __channel_bits(type), texel = 0;
    channels = __swap_channels(channels, order) & UINT_MAX >> (32 - bits);
    for (uint channel = 0; channel * bits < 8 * __texel_bytes(order, type); channel++)
        texel |= __pick_lane(channels, channel) << channel * bits;
    return texel;
}

// The four bytes from byte `x` of a row on. The edges are repeated.
uint __image_word($ACCESS image2d_t image, int x, int y) {
    int bytes = __texel_bytes(get_image_channel_order(image), get_image_channel_data_type(image));
    int first = x >> ctz(bytes), skipped = x & (bytes - 1);
    int2 last = get_image_dim(image) - 1;
    uint word = 0;
    for (int texel = 0; texel < 4 / bytes; texel++)
        word |= __texel_bits(image, clamp((int2)(first + texel, y), 0, last)) << 8 * bytes * texel;
    if (skipped == 0) return word;
    return word >> 8 * skipped | __texel_bits(image, clamp((int2)(first + 4 / bytes, y), 0, last)) << (32 - 8 * skipped);
}

@for ACCESS in write_only read_write
void __set_texel_bits($ACCESS image2d_t image, int2 at, uint texel) {
    int type = get_image_channel_data_type(image);
    uint bits = __channel_bits(type);
    uint4 raised = __swap_channels((uint4)texel >> bits * (uint4)(0, 1, 2, 3), get_image_channel_order(image)) << (32 - bits);
    uint4 channels = raised >> (32 - bits);
    int4 with_sign = as_int4(raised) >> (32 - bits);
    if (__is_unsigned_integer(type)) {
        write_imageui(image, at, channels);
    } else if (__is_signed_integer(type)) {
        write_imagei(image, at, with_sign);
    } else {
        float4 halves = (float4)(__from_half_bits(channels.x), __from_half_bits(channels.y), 0, __from_half_bits(channels.w));
        int4 levels = type == CLK_SNORM_INT8 | type == CLK_SNORM_INT16 ? with_sign : as_int4(channels);
        float4 fractions = convert_float4(levels) / __normalised_one(type);
        write_imagef(image, at, type == CLK_FLOAT ? as_float4(channels) : type == CLK_HALF_FLOAT ? halves : fractions);
    }
}

// `x` is a multiple of four.
void __set_image_word($ACCESS image2d_t image, int x, int y, uint word) {
    int bytes = __texel_bytes(get_image_channel_order(image), get_image_channel_data_type(image));
    for (int texel = 0; texel < 4 / bytes; texel++)
        __set_texel_bits(image, (int2)((x >> ctz(bytes)) + texel, y), word >> 8 * bytes * texel);
}
