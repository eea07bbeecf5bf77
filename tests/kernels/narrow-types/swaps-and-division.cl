//! run swap_bytes global=3
//!   ushort[] 0x1234 0xffff 0x00ab => 0x3412 0xffff 0xab00
kernel void swap_bytes(global ushort *values) {
    ushort value = values[get_global_id(0)];
    values[get_global_id(0)] = value << 8 | value >> 8;
}

// A lane that divides by zero gets any value; its neighbours are not harmed.
kernel void division_by_zero_stays_in_its_lane(CHECKS) {
    uchar4 divisors = as_uchar4(OPAQUE(0x03070000u)), dividends = as_uchar4(OPAQUE(0x0a0a0a0au));
    CHECK(OPAQUE(as_uint(dividends / divisors)) >> 16 == 0x0301);
    CHECK(OPAQUE(as_uint(dividends % divisors)) >> 16 == 0x0103);
}

kernel void signed_lanes_divide_by_minus_one_and_zero(CHECKS) {
    char4 dividends = as_char4(OPAQUE(0xf9070707u)), divisors = as_char4(OPAQUE(0xfffffe00u));
    CHECK(all((divisors == (char4)0 ? (char4)9 : dividends / divisors) == (char4)(9, -3, -7, 7)));
    CHECK(all((divisors == (char4)0 ? (char4)9 : dividends % divisors) == (char4)(9, 1, 0, 0)));
}
