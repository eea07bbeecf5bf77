typedef unsigned __int128 u128;

#define WIDE(high, low) ((u128)(high) << 64 | (low))
#define HIDDEN(high, low) WIDE(OPAQUE((ulong)high), OPAQUE((ulong)low))

constant u128 MERSENNE = ((u128)1 << 127) - 1;
constant struct { char tag; __int128_t value; } RECORD = {1, -2};

kernel void arithmetic(CHECKS) {
    u128 a = HIDDEN(0x0123456789abcdef, 0xfedcba9876543210), b = HIDDEN(3, 0xffffffffffffffff);
    CHECK(a + b == WIDE(0x0123456789abcdf3, 0xfedcba987654320f) && a + b - b == a);
    CHECK(a * b == WIDE(0xfa4fa4fa4fa4fa50, 0x0123456789abcdf0));
    CHECK(a / b == 0x48d159e26af37b && a % b == a - a / b * b && b / a == 0);
    CHECK(MERSENNE % HIDDEN(0, 1000000007) == 639816141);
    CHECK((a & ~b | b ^ 1) == WIDE(0x0123456789abcdef, 0xfffffffffffffffe));
    b++;
    b >>= 65;
    CHECK(b == 2 && !!a && !(a - a) && (a ? b : 7) == 2);
}

kernel void signs_and_shifts(CHECKS) {
    __int128 minus = OPAQUE(-7);
    CHECK(minus < 0 && (u128)minus > MERSENNE && minus / 2 == -3 && minus % 2 == -1 && -minus == 7);
    CHECK(minus >> OPAQUE(100) == -1 && (u128)minus >> OPAQUE(125) == 7 && minus >> OPAQUE(0) == -7);
    CHECK(HIDDEN(0, 0x8000000000000001) << OPAQUE(1) == WIDE(1, 2) && HIDDEN(0, 5) << OPAQUE(64) == WIDE(5, 0));
    CHECK(RECORD.value == -2 && sizeof RECORD == 32 && (int)minus == -7 && (__int128)OPAQUE(0xffffffffu) > 0);
}

kernel void floats(CHECKS) {
    CHECK((float)HIDDEN(0x1000001, 0) == 0x1p88f && (float)HIDDEN(0x1000001, 1) == 0x1.000002p88f);
    CHECK((float)-(__int128)HIDDEN(0, 3) == -3 && HIDDEN(0, 3) * 0.5f == 1.5f);
    CHECK((__int128)OPAQUE(-0x1.8p100f) == -(__int128)WIDE(3ul << 35, 0) && (u128)OPAQUE(2.9f) == 2);
}

kernel void subscripts_and_vectors(CHECKS) {
    int table[] = {10, 11, 12};
    __int128 two = HIDDEN(0, 2);
    CHECK(table[two] == 12 && (table + 2)[-two] == 10 && (int4)(5, 6, 7, 8)[two] == 7);
    CHECK(all((uint4)HIDDEN(9, 0x100000005) == 5) && all((float2)HIDDEN(1, 0) == 0x1p64f));
}

int classify(u128 value) {
    switch (value) {
    case 1: return 1;
    case WIDE(1, 1): value = 0;
    case WIDE(1, 2): return value ? 3 : 2;
    case WIDE(0x7fffffffffffffff, 5) ... WIDE(0x8000000000000000, 5): return 4;
    case -1: return 5;
    }
    return 0;
}

kernel void switches(CHECKS) {
    CHECK(classify(HIDDEN(0, 1)) == 1 && classify(HIDDEN(1, 1)) == 2 && classify(HIDDEN(1, 2)) == 3);
    CHECK(classify(HIDDEN(2, 1)) == 0 && classify(HIDDEN(0, -1)) == 0 && classify(HIDDEN(-1, -1)) == 5);
    CHECK(classify(HIDDEN(0x8000000000000000, 5)) == 4 && classify(HIDDEN(0x8000000000000000, 6)) == 0);
    CHECK(classify(HIDDEN(0x7fffffffffffffff, 5)) == 4 && classify(HIDDEN(0x7fffffffffffffff, 4)) == 0);
    int taken = 0;
    for (__int128 value = OPAQUE(-3); value < 3;)
        switch (value++) {
        default: taken += 100; break;
        case -2 ... 1: taken++;
        }
    switch (OPAQUE(7)) {
    case WIDE(1, 7): taken += 1000;
    }
    CHECK(taken == 1204);
}

kernel void overflow(CHECKS) {
    u128 most = HIDDEN(-1, -1), power = HIDDEN(1, 0), wide;
    __int128 least = HIDDEN(0x8000000000000000, 0), sum;
    CHECK(__builtin_add_overflow(most, 1, &wide) && wide == 0);
    CHECK(!__builtin_add_overflow(most, -1, &wide) && wide == most - 1);
    CHECK(!__builtin_add_overflow(most, least, &sum) && sum == MERSENNE);
    CHECK(__builtin_sub_overflow(least, 1u, &sum) && sum == MERSENNE);
    CHECK(__builtin_sub_overflow(0, least, &sum) && !__builtin_sub_overflow(0, least, &wide) && wide == MERSENNE + 1);
    CHECK(__builtin_mul_overflow(power, power, &wide) && wide == 0);
    CHECK(!__builtin_mul_overflow(power + 1, power - 1, &wide) && wide == most);
    CHECK(__builtin_mul_overflow(power + 2, power - 1, &wide) && wide == power - 2);
    CHECK(!__builtin_mul_overflow(power, OPAQUE(LONG_MIN), &sum) && sum == least);
    CHECK(__builtin_mul_overflow(least, -1, &sum) && !__builtin_mul_overflow(least, 0, &wide) && wide == 0);
    CHECK(!__builtin_mul_overflow(OPAQUE(ULONG_MAX), ULONG_MAX, &wide) && wide == WIDE(-2, 1));
    char small;
    CHECK(!__builtin_sub_overflow(power, power + 128, &small) && small == -128);
    CHECK(__builtin_add_overflow(power, 5, &small) && small == 5);
}
