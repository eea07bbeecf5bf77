// Each function on all pairs and triples of edge values, against the same arithmetic in a wider type.
#define EDGES(T, MIN, MAX) {0, 1, 2, 7, (T)-1, (T)-2, MIN, MIN + 1, MAX, MAX - 1, MAX / 2, MAX / 2 + 1, MAX / 181}
#define SATURATE(x, MIN, MAX) ((x) < MIN ? MIN : (x) > MAX ? MAX : (x))

#define AGAINST_WIDER(T, WIDE, MIN, MAX)                                              \
    constant T T##_edges[] = EDGES(T, MIN, MAX);                                      \
    kernel void T##_matches_wider_arithmetic(CHECKS) {                                \
        for (int i = OPAQUE(0); i < 13 * 13 * 13; i++) {                              \
            T a = T##_edges[i % 13], b = T##_edges[i / 13 % 13], c = T##_edges[i / 169]; \
            long x = a, y = b;                                                        \
            WIDE product = (WIDE)a * b;                                               \
            CHECK(add_sat(a, b) == SATURATE(x + y, MIN, MAX));                        \
            CHECK(sub_sat(a, b) == SATURATE(x - y, MIN, MAX));                        \
            CHECK(hadd(a, b) == (x + y) >> 1 && rhadd(a, b) == (x + y + 1) >> 1);     \
            CHECK(abs_diff(a, b) == (x < y ? y - x : x - y));                         \
            CHECK(abs(a) == (x < 0 ? -x : x));                                        \
            CHECK(mul_hi(a, b) == product >> 8 * sizeof(T));                          \
            CHECK(mad_sat(a, b, c) == SATURATE(product + c, MIN, MAX));               \
        }                                                                             \
    }

AGAINST_WIDER(char, long, CHAR_MIN, CHAR_MAX)
AGAINST_WIDER(uchar, long, 0, UCHAR_MAX)
AGAINST_WIDER(short, long, SHRT_MIN, SHRT_MAX)
AGAINST_WIDER(ushort, long, 0, USHRT_MAX)
AGAINST_WIDER(int, long, INT_MIN, INT_MAX)
AGAINST_WIDER(uint, ulong, 0, UINT_MAX)

kernel void longs_saturate(CHECKS) {
    long big = OPAQUE(1L << 32);
    CHECK(add_sat(OPAQUE(LONG_MAX), 1L) == LONG_MAX && sub_sat(OPAQUE(LONG_MIN), 1L) == LONG_MIN);
    CHECK(mad_sat(big, big / 2, -1L) == LONG_MAX && mad_sat(big, big / 2, -2L) == LONG_MAX - 1);
    CHECK(mad_sat(-big, big / 2, 1L) == LONG_MIN + 1 && mad_sat(-big, big, 5L) == LONG_MIN);
    CHECK(mad_sat((ulong)big, (ulong)big, 0UL) == ULONG_MAX && mad_sat((ulong)big, 3UL, 1UL) == 0x300000001);
    CHECK(abs_diff(OPAQUE(LONG_MIN), LONG_MAX) == ULONG_MAX);
}

kernel void bits_are_counted_in_the_operands_width(CHECKS) {
    CHECK(clz(OPAQUE((char)1)) == 7 && clz(OPAQUE((char)-1)) == 0 && clz(OPAQUE((ushort)0)) == 16);
    CHECK(clz(OPAQUE(1L << 33)) == 30 && popcount(OPAQUE((short)-1)) == 16);
    CHECK(rotate(OPAQUE((uchar)0x81), (uchar)9) == 3 && rotate(OPAQUE(1UL), 127UL) == 1UL << 63);
    CHECK(upsample(OPAQUE((char)-2), (uchar)0x80) == (short)0xfe80 && upsample(OPAQUE(-1), 2u) == -0xfffffffeL);
}

kernel void scalars_are_shared_by_all_lanes(CHECKS) {
    CHECK(all(clamp(OPAQUE((int3)(-5, 3, 9)), 0, 4) == (int3)(0, 3, 4)));
    CHECK(all(max(OPAQUE((uchar2)(1, 200)), (uchar)7) == (uchar2)(7, 200)));
}
