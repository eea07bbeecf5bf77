// These need no half support.
#define STORED(mode, x) ({ ushort stored; vstore_half##mode(x, 0, (half *)&stored); stored; })

float loaded(ushort bits) { return vload_half(0, (half *)&bits); }

//! run every_finite_half_and_its_neighbourhood global=31743
kernel void every_finite_half_and_its_neighbourhood(CHECKS) {
    uint bits = get_global_id(0), exponent = bits >> 10;
    float step = as_float((max(exponent, 1u) + 102) << 23);
    float x = step * ((bits & 1023) + (exponent ? 1024 : 0));
    CHECK(loaded(bits) == x && loaded(bits | 0x8000) == -x);
    CHECK(STORED(_rte, x) == bits && STORED(_rtp, x) == bits && STORED(_rtn, -x) == (bits | 0x8000));

    float low = x + step / 4, tie = x + step / 2, high = tie + step / 4;
    CHECK(STORED(, low) == bits && STORED(, tie) == bits + (bits & 1) && STORED(, high) == bits + 1);
    CHECK(STORED(_rtz, high) == bits && STORED(_rtp, low) == bits + 1 && STORED(_rtn, high) == bits);
    CHECK(STORED(_rtp, -high) == (bits | 0x8000) && STORED(_rtn, -low) == (bits + 1 | 0x8000));
}

kernel void overflow_follows_the_rounding_mode(CHECKS) {
    CHECK(STORED(, OPAQUE(65519.0f)) == 0x7bff && STORED(, OPAQUE(65520.0f)) == 0x7c00);
    CHECK(STORED(_rtz, OPAQUE(1e30f)) == 0x7bff && STORED(_rtz, OPAQUE(INFINITY)) == 0x7c00);
    CHECK(STORED(_rtp, OPAQUE(-1e30f)) == 0xfbff && STORED(_rtn, OPAQUE(-1e30f)) == 0xfc00);
    CHECK(isnan(loaded(STORED(, OPAQUE(NAN)))) && isnan(loaded(STORED(_rtz, OPAQUE(as_float(0x7f800001))))));
}

//! run three_lanes_are_packed_unless_aligned
//!   ushort[] 0*12 => 0*3 0x3c00 0x4000 0x4200 0 0 0x3c00 0x4000 0x4200 0
kernel void three_lanes_are_packed_unless_aligned(global half *data) {
    vstore_half3((float3)(1, 2, 3), 1, data);
    vstorea_half3(vload_half3(1, data), 2, data);
}
