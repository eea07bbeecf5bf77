//! requires cl_arm_integer_dot_product_int8

kernel void dot_products(CHECKS) {
    uchar4 bytes = OPAQUE((uchar4)(255, 2, 3, 4));
    CHECK(arm_dot(bytes, bytes) == 65054 && arm_dot(as_char4(bytes), (char4)(5, 1, 1, 1)) == 4);
    CHECK(arm_dot_acc(bytes, (uchar4)1, 6u) == 270 && arm_dot_acc_sat(bytes, bytes, UINT_MAX - 9) == UINT_MAX);
    CHECK(arm_dot_acc(OPAQUE((short2)(-32768, 3)), (short2)(2, 5), 1) == -65520);
    CHECK(arm_dot_acc(OPAQUE((ushort2)(65535, 1)), (ushort2)(65535, 5), 1u) == 4294836231u);
}
