// Promotions, conversions and operators on scalars, folded and at run time.

#define BOTH(type, value, test) { const type x = value; CHECK(test); } { type x = OPAQUE((type)(value)); CHECK(test); }

kernel void narrow_operands_are_promoted(CHECKS) {
    BOTH(uchar, 200, x + x == 400)
    BOTH(uchar, 1, -x == -1 && ~x == -2 && sizeof(+x) == 4)
    BOTH(uchar, 1, x << 8 == 256)
    BOTH(char, -128, x / -1 == 128)
    BOTH(ushort, 65535, x > -1)
    BOTH(uint, 1, x < -1)
    BOTH(uint, 1, x > -1L)
    BOTH(int, -7, x / 2 == -3 && x % 2 == -1 && x >> 1 == -4)
    BOTH(int, 35, 1 << x == 8 && 1L << x == 0x800000000)
}

kernel void literals_take_the_first_type_that_holds_them(CHECKS) {
    CHECK(sizeof(2147483647) == 4 && sizeof(2147483648) == 8 && sizeof(0x80000000) == 4);
    CHECK(-2147483648 < 0 && -0x80000000 > 0);
    CHECK(sizeof('a') == 4 && '\xff' == -1 && 010 == 8 && 0b101 == 5);
    CHECK(0x1.8p1f == 3.0f && as_uint(-0.0f) == 0x80000000);
}

kernel void conversions_to_bool_compare_with_zero(CHECKS) {
    BOTH(int, 256, (bool)x == 1)
    BOTH(float, 0.25f, (bool)x == 1 && !x == 0)
    BOTH(float, -0.0f, (bool)x == 0)
    BOTH(float, NAN, (bool)x == 1 && x != x && !(x <= x))
    bool flag = OPAQUE(1);
    flag += 1;
    CHECK(flag == 1 && (float)flag == 1.0f);
    flag--;
    CHECK(flag == 0);
}

kernel void integers_round_once_to_float(CHECKS) {
    BOTH(long, 0x1000001000000001, as_uint((float)x) == 0x5d800001)
    BOTH(uint, 0xffffffff, (float)x == 0x1p32f)
    BOTH(float, -2.75f, (int)x == -2 && (char)x == -2 && (long)x == -2)
}

int bump(int *counter) {
    return *counter += 10;
}

kernel void compound_assignment(CHECKS) {
    uchar small = OPAQUE(250);
    CHECK((small += 10) == 4);
    int whole = OPAQUE(7);
    whole *= 1.5f;
    CHECK(whole == 10);
    whole += bump(&whole);
    CHECK(whole == 40);

    int values[3] = {1, 2, 3}, index = OPAQUE(0);
    values[index++] += 5;
    values[index++]++;
    CHECK(index == 2 && values[0] == 6 && values[1] == 3 && values[2] == 3);
    CHECK(values[0]-- == 6 && --values[0] == 4);
}

kernel void only_the_chosen_operand_runs(CHECKS) {
    int count = 0, zero = OPAQUE(0);
    CHECK((zero && bump(&count)) == 0 && (!zero || bump(&count)) == 1 && count == 0);
    CHECK((zero ? bump(&count) : 3) == 3 && count == 0);
    CHECK((zero || bump(&count)) == 1 && count == 10);
    CHECK((bump(&count), bump(&count)) == 30);
    CHECK((zero ? 1u : -1) > 0);
}

kernel void contraction_keeps_signs(CHECKS) {
    float a = OPAQUE(3.0f), b = OPAQUE(5.0f), c = OPAQUE(2.0f);
    CHECK(a * b - c == 13.0f && c - a * b == -13.0f && a * b - b * c == 5.0f);
    c -= a * b;
    CHECK(c == -13.0f);
}

kernel void contraction_can_be_forbidden(CHECKS) {
#pragma OPENCL FP_CONTRACT OFF
    float a = OPAQUE(0x1.000002p0f), square = OPAQUE(0x1.000004p0f);
    CHECK(a * a - square == 0.0f);
}
