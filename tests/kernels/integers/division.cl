// Quotients of every length, next to multiples of the divisor, where an estimate is most easily off by one.

//! run quotient_and_remainder_recombine global=64,64
kernel void quotient_and_remainder_recombine(CHECKS) {
    ulong state = get_global_id(0) * 64 + get_global_id(1) + 1;
    for (int round = 0; round < 24; round++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        ulong divisor = (round < 3 ? ~0ul - round : rotate(state, 23ul) | 1ul << 63) >> get_global_id(0);
        ulong dividend = (round % 2 ? ~0ul : state) >> get_global_id(1);
        if (round % 3 && dividend >= divisor)
            dividend -= dividend % divisor + round % 3 - 1;
        ulong quotient = dividend / divisor, remainder = dividend % divisor;
        CHECK(remainder < divisor && mul_hi(quotient, divisor) == 0 && quotient * divisor <= dividend);
        CHECK(quotient * divisor + remainder == dividend);
    }
}

//! run words_recombine global=32,32
kernel void words_recombine(CHECKS) {
    uint state = get_global_id(0) * 32 + get_global_id(1) + 1;
    for (int round = 0; round < 96; round++) {
        state = state * 1664525 + 1013904223;
        uint divisor = (round < 3 ? ~0u - round : round < 6 ? (1u << 31) + round - 3 : rotate(state, 13u) | 1u << 31);
        divisor >>= get_global_id(0);
        uint dividend = (round % 2 ? ~0u : state) >> get_global_id(1);
        if (round % 3 && dividend >= divisor)
            dividend -= dividend % divisor + round % 3 - 1;
        uint quotient = dividend / divisor, remainder = dividend % divisor;
        CHECK(remainder < divisor && (ulong)quotient * divisor + remainder == dividend);
    }
}

kernel void signs_and_wide_divisors(CHECKS) {
    CHECK(OPAQUE(-7) / OPAQUE(2) == -3 && OPAQUE(-7) % OPAQUE(2) == -1 && OPAQUE(7) % OPAQUE(-2) == 1);
    CHECK(OPAQUE(INT_MIN) / OPAQUE(INT_MIN) == 1 && OPAQUE(INT_MIN) / OPAQUE(3) == -715827882);
    CHECK((ulong)OPAQUE(~0u) / OPAQUE(0x100000003ul) == 0 && (ulong)OPAQUE(9u) % OPAQUE(0x100000000ul) == 9);
    CHECK((ulong)OPAQUE(~0u) / OPAQUE(0xfffffffful) == 1 && (ulong)OPAQUE(9u) % OPAQUE(-4) == 9);
}

kernel void zero_over_anything(CHECKS) {
    int zero = 0;
    CHECK(zero / OPAQUE(0) == 0 && zero % OPAQUE(0) == 0 && (zero % OPAQUE(1)) / OPAQUE(0) == 0);
    CHECK(0u / OPAQUE(0u) == 0 && 0ul / OPAQUE(0ul) == 0 && 0l % OPAQUE(0l) == 0);
}
