// Loops that are partly unrolled, at every length around the factors and at the ends of their counters' ranges.

constant uint table[8] = {3, 5, 7, 11, 13, 17, 19, 23};

#define SAME(T, first, test, next)                                                                                     \
    {                                                                                                                  \
        uint sums[2] = {1, 1};                                                                                         \
        T i;                                                                                                           \
        for (i = first; test; next) sums[0] = sums[0] * 31 + table[i & 7];                                             \
        T last = i;                                                                                                    \
        _Pragma("nounroll") for (i = first; test; next) sums[1] = sums[1] * 31 + table[i & 7];                         \
        CHECK(sums[0] == sums[1] && i == last);                                                                        \
    }

//! run every_length global=40
kernel void every_length(CHECKS) {
    int n = get_global_id(0), step = OPAQUE(3);
    ulong bound = OPAQUE(40);
    SAME(int, 0, i < n, i++)
    SAME(int, -5, i <= n - 9, i += 2)
    SAME(int, n, i > 0, i--)
    SAME(int, n, i >= -60, i -= step)
    SAME(int, 1, i < 3 * n, i += step)
    SAME(size_t, n, i < 25 * bound, i += get_global_size(0))
    SAME(long, -1, i < (long)n << 32, i += 1l << 32)
    SAME(int, n - 3, i < bound, i++)
}

//! run ends_of_ranges global=40
kernel void ends_of_ranges(CHECKS) {
    uint n = get_global_id(0), leap = OPAQUE(0x11111111u), back = OPAQUE(~0u);
    SAME(int, INT_MAX - n, i < INT_MAX, i++)
    SAME(int, INT_MIN + n, i > INT_MIN, i--)
    SAME(uint, UINT_MAX - n, i < UINT_MAX, i++)
    SAME(uint, n, i < 0xe0000000, i += leap)
    SAME(uint, n, i < 100, i += back)
    SAME(int, INT_MAX - n, i < 1ul << 40, i = (uint)i + 1)
}

//! run a_factor_on_request global=12
kernel void a_factor_on_request(CHECKS) {
    uint n = get_global_id(0), power = 1;
#pragma unroll 3
    for (uint i = 0; i < n; i++) power *= 2;
    CHECK(power == 1 << n);
}
