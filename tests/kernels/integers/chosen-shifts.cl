// A choice among constant shifts of a pair of words, as code that aligns bytes writes it.

#define PICK(none, one, two, three) (n == 0 ? (none) : n == 1 ? (one) : n == 2 ? (two) : n == 3 ? (three) : 0)
#define WINDOW(low, high, count) (uint)(upsample((uint)(high), (uint)(low)) >> (count))

//! run evenly_spaced global=64
kernel void evenly_spaced(CHECKS) {
    uint i = get_global_id(0), n = i & 3, a = (i + 1) * 0x9e3779b9, b = (i + 7) * 0x85ebca6b;
    CHECK(PICK(b, a >> 24 | b << 8, a >> 16 | b << 16, a >> 8 | b << 24) == WINDOW(a, b, 32 - 8 * n));
    CHECK(PICK(a, b << 24 | a >> 8, b << 16 | a >> 16, b << 8 | a >> 24) == WINDOW(a, b, 8 * n));
    CHECK(PICK(a >> 8 | b << 24, a >> 16 | b << 16, a >> 24 | b << 8, b) == WINDOW(a, b, 8 + 8 * n));
    CHECK(PICK(b, b << 8, b << 16, b << 24) == b << 8 * n);
    CHECK(PICK(0, a >> 24, a >> 16, a >> 8) == WINDOW(a, 0, 32 - 8 * n));
    CHECK(PICK(0x80, a >> 24 | 0x8000, a >> 16 | 0x800000, a >> 8 | 0x80000000) == WINDOW(a, 0x80, 32 - 8 * n));
    CHECK(PICK(a >> 9, a >> 7, a >> 5, a >> 3) == a >> (9 - 2 * n));
}

//! run with_a_case_that_does_not_fit global=64
kernel void with_a_case_that_does_not_fit(CHECKS) {
    uint i = get_global_id(0), n = i & 3, a = (i + 1) * 0x9e3779b9, b = (i + 7) * 0x85ebca6b;
    CHECK(PICK(a, a >> 8, a >> 16, a >> 23) == a >> min(8 * n, 23u));
    CHECK(PICK(a, a >> 8, a >> 16, b >> 24) == (n < 3 ? a : b) >> 8 * n);
    CHECK(PICK(a, a >> 8, a >> 16 | 1, a >> 24) == (a >> 8 * n | (n == 2)));
    CHECK(PICK(a, a >> 8, (uint)((int)a >> 16), a >> 24) == WINDOW(a, n == 2 ? -(a >> 31) : 0, 8 * n));
    // No shift of one word gives both of the ends.
    n = i & 4;
    CHECK((n == 0 ? a : n == 1 ? a >> 8 : n == 2 ? a >> 16 : n == 3 ? a >> 24 : 0) == WINDOW(a, 0, 8 * n));
}
