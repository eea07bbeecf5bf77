// A * B lies halfway between two numbers of type T, and C is too small to show even in the next wider type. Only one
// rounding of the exact sum goes up. Drivers treat constants, uniform values and the rest apart, so each kind is tried.
kernel void probe(global uchar *is_fused, uint zero) {
    T uniform = zero, varying = zero & get_global_id(0);
    is_fused[get_global_id(0)] = fma(A + uniform, B + uniform, C + uniform) == ROUNDED_UP
        && fma(A + varying, B + varying, C + varying) == ROUNDED_UP
        && fma(A + varying, B, C) == ROUNDED_UP
        && fma(A, B + uniform, C + varying) == ROUNDED_UP;
}
