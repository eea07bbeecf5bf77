// Most phones have no 64-bit integers.

kernel void carries_cross_the_halves(CHECKS) {
    ulong low = OPAQUE(0xffffffffUL);
    CHECK(low + 1 == 0x100000000 && 0x100000000 - low == 1 && -low == 0xffffffff00000001);
    CHECK(low * low == 0xfffffffe00000001);
    CHECK((long)(low << 32) < 0 && low << 32 > low);
}

kernel void shifts_by_any_amount(CHECKS) {
    long value = OPAQUE((long)0x8123456789abcdef);
    CHECK(value >> OPAQUE(0) == value && value << OPAQUE(64) == value);
    CHECK(value >> OPAQUE(32) == (long)0xffffffff81234567 && (ulong)value >> OPAQUE(60) == 8);
    CHECK(value << OPAQUE(36) == (long)0x9abcdef000000000 && rotate(value, OPAQUE(4L)) == 0x123456789abcdef8);
}

kernel void products_and_quotients(CHECKS) {
    ulong most = OPAQUE(ULONG_MAX);
    CHECK(mul_hi(most, most) == most - 1 && mul_hi(OPAQUE(LONG_MIN), OPAQUE(3L)) == -2);
    CHECK(most / OPAQUE(10UL) == 1844674407370955161 && most % OPAQUE(0x100000001UL) == 0);
    CHECK(OPAQUE(-7000000000000L) / OPAQUE(6000000001L) == -1166 && OPAQUE(-7000000000000L) % OPAQUE(6000000001L) == -3999998834);
}

kernel void conversions_round_once(CHECKS) {
    CHECK((float)OPAQUE(0x1000001000000001UL) == 0x1.000002p60f && (float)OPAQUE(0x1000001000000000UL) == 0x1p60f);
    CHECK((long)OPAQUE(-0x1.fffffep62f) == -0x7fffff8000000000);
}

kernel void an_extended_word_keeps_its_sign_when_shifted(CHECKS) {
    int word = OPAQUE(3);
    CHECK(OPAQUE((long)word << 31) == 0x180000000 && OPAQUE(word * 0x80000000l) == 0x180000000);
    CHECK(OPAQUE(rotate((long)word, 31l)) == 0x180000000 && OPAQUE((int)(short)word << 15) == 0x18000);
}

kernel void an_extended_word_spreads_its_sign(CHECKS) {
    long extended = OPAQUE(-7);
    CHECK(extended >> 63 == -1 && extended >> 63 != 0);
}

// Each is just past a tie between floats, by less than a double holds.
kernel void floats_round_once(CHECKS) {
    long own = get_global_id(0);
    CHECK((float)(OPAQUE(0x1000001000000001l) + own) == 0x1.000002p60f);
    CHECK((float)(OPAQUE(-0x1000001000000001l) - own) == -0x1.000002p60f);
    CHECK((float)(OPAQUE(0x8000008000000001ul) + own) == 0x1.000002p63f);
    CHECK((float)(OPAQUE(-3l) - own) == -3 - (int)own);
}
