//! options -cl-std=CL3.0
//! requires cl_khr_extended_bit_ops
//! requires cl_khr_integer_dot_product

kernel void fields_may_be_empty_or_whole(CHECKS) {
    CHECK(bitfield_insert(OPAQUE(0xffff0000u), 0xa5u, 12, 8) == 0xfffa5000u);
    CHECK(bitfield_insert(7, 9, OPAQUE(32u), OPAQUE(0u)) == 7 && bitfield_insert(7, 9, 0, OPAQUE(32u)) == 9);
    CHECK(bitfield_extract_signed(OPAQUE((uchar)0x70), 4, 3) == -1);
    CHECK(bitfield_extract_unsigned(OPAQUE((char)-16), 3, 5) == 30);
    CHECK(bitfield_extract_signed(-1L, 0, OPAQUE(0u)) == 0 && bitfield_extract_signed(-3L, 0, OPAQUE(64u)) == -3);
    CHECK(all(bitfield_extract_signed(OPAQUE((short2)(0x0f00, 0x0700)), 8, 4) == (short2)(-1, 7)));
    CHECK(bit_reverse(OPAQUE((uchar)3)) == 0xc0 && bit_reverse(OPAQUE(2UL)) == 1UL << 62);
    CHECK(ctz(OPAQUE((char)0)) == 8 && ctz(OPAQUE(1L << 40)) == 40);
}

kernel void dot_products_keep_each_sign(CHECKS) {
    uint a = OPAQUE(0x000002ffu), b = OPAQUE(0x000003feu);
    CHECK(dot_4x8packed_uu_uint(a, b) == 255 * 254 + 6 && dot_4x8packed_ss_int(a, b) == 8);
    CHECK(dot_4x8packed_us_int(a, b) == -504 && dot_4x8packed_su_int(a, b) == -248);
    CHECK(dot(as_uchar4(a), as_char4(b)) == -504);
    CHECK(dot_acc_sat(as_char4(a), as_uchar4(b), INT_MIN + 5) == INT_MIN);
}
