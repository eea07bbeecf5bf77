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
