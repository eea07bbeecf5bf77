// Places are counted in units of T: the first, then the steps between rows and between slices.
#define COPY(name, T)                                                                                                  \
    kernel void name(global T *to, global const T *from, uint4 to_at, uint4 from_at, uint2 size) {                     \
        uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);                                         \
        if (x < size.x && y < size.y)                                                                                  \
            to[to_at.x + x + y * to_at.y + z * to_at.z] = from[from_at.x + x + y * from_at.y + z * from_at.z];         \
    }

COPY(copy_bytes, uchar)
COPY(copy_words, uint)
COPY(copy_vectors, uint4)

// Each work-item strides over the vectors, with four loads on their way at a time. `at` is the two first places.
kernel void copy_narrowly(global uint4 *to, global const uint4 *from, uint2 at, uint count) {
    uint index = get_global_id(0), step = get_global_size(0);
    to += at.x, from += at.y;
#pragma unroll 1
    for (; index + 3 * step < count; index += 4 * step) {
        uint4 a = from[index], b = from[index + step], c = from[index + 2 * step], d = from[index + 3 * step];
        to[index] = a, to[index + step] = b, to[index + 2 * step] = c, to[index + 3 * step] = d;
    }
#pragma unroll 1
    for (; index < count; index += step) to[index] = from[index];
}

// Places are counted in bytes. Each work-item has one aligned vector of the destination, which may reach past its row.
kernel void copy_shifted(global uint4 *to, global const uint *from, uint4 to_at, uint4 from_at, uint2 size) {
    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    uint row = to_at.x + y * to_at.y + z * to_at.z, first = (row / 16 + x) * 16, end = y < size.y ? row + size.x : 0;
    uint source = from_at.x + y * from_at.y + z * from_at.z + first - row;
    if (first >= row && first + 16 <= end) {
        uint4 low = vload4(0, from + source / 4), high = (uint4)(low.yzw, from[(source + 15) / 4]);
        to[first / 16] = low >> source % 4 * 8 | high << 1 << (31 - source % 4 * 8);
    } else if (first < end) {
#pragma unroll
        for (uint byte = 0; byte < 16; byte++)
            if (first + byte >= row && first + byte < end)
                ((global uchar *)to)[first + byte] = ((global const uchar *)from)[source + byte];
    }
}

// Each work-item has one aligned vector, of which it fills the bytes from `start` up to `end`.
kernel void fill(global uint4 *to, uint4 pattern, uint start, uint end) {
    uint index = start / 16 + get_global_id(0), first = 16 * index;
    if (first >= start && first + 16 <= end) {
        to[index] = pattern;
    } else if (first < end) {
#pragma unroll
        for (uint byte = 0; byte < 16; byte++)
            if (first + byte >= start && first + byte < end)
                ((global uchar *)to)[first + byte] = pattern[byte / 4] >> byte % 4 * 8;
    }
}

// `at` is the first row's place and the step between rows, in texels. `box` is the origin, then the size.
#define EXCHANGE(bytes, T, widened, part)                                                                              \
    kernel void to_texels_##bytes(write_only image2d_t image, global const T *rows, uint2 at, int4 box) {              \
        int2 id = (int2)(get_global_id(0), get_global_id(1));                                                          \
        if (all(id < box.zw)) {                                                                                        \
            T texel = rows[at.x + id.x + id.y * at.y];                                                                 \
            write_imageui(image, box.xy + id, widened);                                                                \
        }                                                                                                              \
    }                                                                                                                  \
    kernel void from_texels_##bytes(read_write image2d_t image, global T *rows, uint2 at, int4 box) {                  \
        int2 id = (int2)(get_global_id(0), get_global_id(1));                                                          \
        if (all(id < box.zw)) rows[at.x + id.x + id.y * at.y] = read_imageui(image, box.xy + id).part;                 \
    }

EXCHANGE(1, uchar, (uint4)texel, x)
EXCHANGE(2, ushort, (uint4)texel, x)
EXCHANGE(4, uint, (uint4)texel, x)
EXCHANGE(8, uint2, texel.xyxy, xy)
EXCHANGE(16, uint4, texel, xyzw)
