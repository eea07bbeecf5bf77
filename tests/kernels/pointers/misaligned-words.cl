// Undefined in OpenCL, but vendors' drivers let a cast reach any address, and released programs depend on that.

// Each width is read and written at each of 16 offsets, which the compiler cannot know.
#define READS(SPACE, T, bytes, at) { \
    union { T whole; uchar parts[sizeof(T)]; } read = { *(SPACE T *)(bytes + at) }; \
    for (uint i = 0; i < sizeof(T); i++) \
        CHECK(read.parts[i] == bytes[at + i]); \
}
#define WRITES(SPACE, T, bytes, at) { \
    union { T whole; uchar parts[sizeof(T)]; } written; \
    for (uint i = 0; i < sizeof(T); i++) \
        written.parts[i] = 200 + i; \
    for (uint i = 0; i < 48; i++) \
        bytes[i] = i; \
    *(SPACE T *)(bytes + at) = written.whole; \
    uint wrong = 0; \
    for (uint i = 0; i < 48; i++) \
        wrong += bytes[i] != (i - at < sizeof(T) ? 200 + i - at : i); \
    CHECK(wrong == 0); \
}
#define BOTH(SPACE, T, bytes, at) WRITES(SPACE, T, bytes, at) READS(SPACE, T, bytes, at + 3)
#define EACH_WIDTH(TEST, SPACE, bytes) \
    for (uint at = 0; at < OPAQUE(16); at++) { \
        TEST(SPACE, ushort, bytes, at) TEST(SPACE, uint, bytes, at) TEST(SPACE, uint2, bytes, at) TEST(SPACE, uint4, bytes, at) \
    }

//! run in_a_buffer global=1
//!   uchar[] 0*48
kernel void in_a_buffer(CHECKS, global uchar *bytes) { EACH_WIDTH(BOTH, global, bytes) }

//! run in_a_constant_buffer global=1
//!   uchar[] 0..32
kernel void in_a_constant_buffer(CHECKS, constant uchar *bytes) { EACH_WIDTH(READS, constant, bytes) }

kernel void in_local_memory(CHECKS) {
    local uchar bytes[48];
    EACH_WIDTH(BOTH, local, bytes)
}

kernel void in_private_memory(CHECKS) {
    uchar bytes[48];
    EACH_WIDTH(BOTH, private, bytes)
}

//! run through_a_chosen_pointer global=1
//!   uchar[] 0*48
//!   uchar[] 0*48
kernel void through_a_chosen_pointer(CHECKS, global uchar *first, global uchar *second) {
    global uchar *bytes = OPAQUE(1) ? second : first;
    for (uint at = 0; at < OPAQUE(4); at++) {
        BOTH(global, uint2, bytes, at)
    }
}

//! run through_a_table_of_pointers global=1
//!   uchar[] 0..16
kernel void through_a_table_of_pointers(CHECKS, global uchar *bytes) {
    global uint *words[] = {(global uint *)bytes, (global uint *)(bytes + 5)};
    CHECK(*words[OPAQUE(1)] == 0x08070605);
}

struct Block { ushort scale; uchar high[4], low[16]; };

//! run in_a_struct_of_22_bytes global=2
//!   uchar[] 0..44
//!   uint[] => 0x05040302 0x1b1a1918
kernel void in_a_struct_of_22_bytes(global struct Block *blocks, global uint *words) {
    words[get_global_id(0)] = *(global uint *)blocks[get_global_id(0)].high;
}

//! run at_an_argument global=1
//!   uchar[] 0..16
//!   uint[] => 0x07060504
//!   uint 4
//! run at_an_argument global=1
//!   uchar[] 0..16
//!   uint[] => 0x08070605
//!   uint 5
kernel void at_an_argument(global uchar *bytes, global uint *word, uint offset) { *word = *(global uint *)(bytes + offset); }

//! run vectors_between_their_places global=2
//!   uint[] 0..12
//!   uint[] 0*10 => 0 1 2 3 4 6 7 8 9 0
//!   uint 5
kernel void vectors_between_their_places(global uint *in, global uint *out, uint pitch) {
    size_t row = get_global_id(0);
    *(global uint4 *)(out + 4 * row + 1) = *(global uint4 *)(in + pitch * row + 1);
}

// So many loads get no test of their own. Each byte holds its own offset.
#define RISING(T, first) (T)((ulong)(first) * 0x0101010101010101 + 0x0706050403020100)
#define LOAD(T, offset) wrong += *(global T *)(bytes + at[offset]) != RISING(T, offset % 16);
#define THREE(offset) LOAD(ushort, offset) LOAD(uint, offset) LOAD(ulong, offset)
#define TWELVE(n) THREE(4 * n) THREE((4 * n + 1)) THREE((4 * n + 2)) THREE((4 * n + 3))
#define SIXTY(n) TWELVE(5 * n) TWELVE((5 * n + 1)) TWELVE((5 * n + 2)) TWELVE((5 * n + 3)) TWELVE((5 * n + 4))

//! run hundreds_of_loads global=1
//!   uchar[] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22
//!   uint[] 0*100
kernel void hundreds_of_loads(CHECKS, global const uchar *bytes, volatile global uint *at) {
    for (uint i = 0; i < OPAQUE(100); i++)
        at[i] = i % 16;
    uint wrong = 0;
    SIXTY(0) SIXTY(1) SIXTY(2) SIXTY(3) SIXTY(4)
    CHECK(wrong == 0);
}
