// Arguments that Vulkan has no direct form for.

typedef struct {
    char sign;
    ushort steps[3];
    float scale;
    uint spare;
    long base;
} settings;

static void advance(settings *s, uint step) {
    s->base += s->sign * (long)(s->steps[step] * s->scale);
}

// Each work-item edits a copy of its own.
//! run edit_a_struct global=3
//!   long[] => 4294967291 4294967286 4294967281
//!   uint 0x000a00ff 0x001e0014 0x3f000000 0 0 1
kernel void edit_a_struct(global long *out, settings s) {
    advance(&s, get_global_id(0));
    out[get_global_id(0)] = s.base;
}

//! run mixed_widths
//!   char -3
//!   ulong 0x1122334455667788
//!   uchar 1 2 3 0
//!   short -300
//!   float 1..9
kernel void mixed_widths(CHECKS, char a, ulong b, uchar3 c, short d, float8 e) {
    CHECK(a == -3 && b == 0x1122334455667788 && d == -300);
    CHECK(all(c == (uchar3)(1, 2, 3)) && e.s0 == 1 && e.s7 == 8);
}

// OpenCL C forbids these parameters, but their meaning is plain: a byte that is not zero is true.
//! run booleans
//!   int[] => 1 3 2
//!   uchar 1
//!   uchar 0
//!   uchar 2
kernel void booleans(global int *out, bool one, bool zero, bool two) {
    out[0] = one;
    out[1] = zero ? 7 : 3;
    out[2] = two + 1;
}
