// Written by coefficients.sollya. `rest` is what rounding took from a constant.

@flushing

float __pi_float(void) { return 0x1.921fb6p1f; }
float __pi_rest_float(void) { return -0x1.777a5cp-24f; }
float __inverse_pi_float(void) { return 0x1.45f306p-2f; }
float __ln2_float(void) { return 0x1.62e43p-1f; }
float __ln2_short_float(void) { return 0x1.62ep-1f; }
float __ln2_short_rest_float(void) { return 0x1.0bfbe8p-15f; }
float __log2_e_float(void) { return 0x1.715476p0f; }
float __log2_e_rest_float(void) { return 0x1.4ae0cp-26f; }
float __log2_10_float(void) { return 0x1.a934fp1f; }
float __log2_10_rest_float(void) { return 0x1.2f346ep-24f; }
float __log10_e_float(void) { return 0x1.bcb7b2p-2f; }
float __log10_2_short_float(void) { return 0x1.344p-2f; }
float __log10_2_short_rest_float(void) { return 0x1.3509f8p-18f; }
float __sqrt2_float(void) { return 0x1.6a09e6p0f; }
float __log2_sqrt2_rest_float(void) { return -0x1.a82ebcp-26f; }
float __ln_sqrt_2pi_float(void) { return 0x1.d67f1cp-1f; }

double __pi_double(void) { return 0x1.921fb54442d18p1; }
double __pi_rest_double(void) { return 0x1.1a62633145c07p-53; }
double __inverse_pi_double(void) { return 0x1.45f306dc9c883p-2; }
double __ln2_double(void) { return 0x1.62e42fefa39efp-1; }
double __ln2_short_double(void) { return 0x1.62e42fefa38p-1; }
double __ln2_short_rest_double(void) { return 0x1.ef35793c7673p-45; }
double __log2_e_double(void) { return 0x1.71547652b82fep0; }
double __log2_e_rest_double(void) { return 0x1.777d0ffda0d24p-56; }
double __log2_10_double(void) { return 0x1.a934f0979a371p1; }
double __log2_10_rest_double(void) { return 0x1.7f2495fb7fa6dp-53; }
double __log10_e_double(void) { return 0x1.bcb7b1526e50ep-2; }
double __log10_2_short_double(void) { return 0x1.34413509f78p-2; }
double __log10_2_short_rest_double(void) { return 0x1.fef311f12b358p-46; }
double __sqrt2_double(void) { return 0x1.6a09e667f3bcdp0; }
double __log2_sqrt2_rest_double(void) { return 0x1.c6cdcb8cfcc24p-54; }
double __ln_sqrt_2pi_double(void) { return 0x1.d67f1c864beb5p-1; }

// x - k pi/2. Without a fused operation the pieces are short, so that their products are exact.
float __less_quarter_turns(float x, float k) {
#if __CLVK_FUSED_FMA32
    x = __ir(float, "muladd", k, -0x1.921fb6p0f, x);
    x = __ir(float, "muladd", k, 0x1.777a5cp-25f, x);
    x = __ir(float, "muladd", k, 0x1.ee59dap-50f, x);
#else
    x = __ir(float, "muladd", k, -0x1.922p0f, x);
    x = __ir(float, "muladd", k, 0x1.2aep-18f, x);
    x = __ir(float, "muladd", k, 0x1.deap-31f, x);
    x = __ir(float, "muladd", k, -0x1.184698p-44f, x);
#endif
    return x;
}

// x - k pi/2. Without a fused operation the pieces are short, so that their products are exact.
double __less_quarter_turns(double x, double k) {
#if __CLVK_FUSED_FMA64
    x = __ir(double, "muladd", k, -0x1.921fb54442d18p0, x);
    x = __ir(double, "muladd", k, -0x1.1a62633145c07p-54, x);
    x = __ir(double, "muladd", k, 0x1.f1976b7ed8fbcp-110, x);
#else
    x = __ir(double, "muladd", k, -0x1.921fb544p0, x);
    x = __ir(double, "muladd", k, -0x1.0b4611a6p-34, x);
    x = __ir(double, "muladd", k, -0x1.3198a2ep-69, x);
    x = __ir(double, "muladd", k, -0x1.b839a252049c1p-104, x);
#endif
    return x;
}

// The bits of 2/pi, after precision - 11 zeros.
uint8 __two_over_pi_float(void) {
    return (uint8)(
        0x000517ccu, 0x1b727220u, 0xa94fe13au, 0xbe8fa9a6u, 0xee06db14u, 0xacc9e21cu, 0x820ff28bu, 0x1d5ef5deu);
}

constant ulong __two_over_pi_double[19] = {
    0x000000000028be60ul, 0xdb9391054a7f09d5ul, 0xf47d4d377036d8a5ul, 0x664f10e4107f9458ul, 0xeaf7aef1586dc91bul,
    0x8e909374b801924bul, 0xba827464873f877aul, 0xc72c4a69cfba208dul, 0x7d4baed1213a671cul, 0x09ad17df904e6475ul,
    0x8e60d4ce7d272117ul, 0xe2ef7e4a0ec7fe25ul, 0xfff7816603fbcbc4ul, 0x62d6829b47db4d9ful, 0xb3c9f2c26dd3d18ful,
    0xd9a797fa8b5d49eeul, 0xb1faf97c5ecf41ceul, 0x7de294a4ba9afed7ul, 0xec47e357421580ccul,
};

constant double __two_over_pi_pieces[7] = {
    0x1.45f306ep-1, -0x1.b1bbeaep-32, 0x1.3f84ebp-61, -0x1.7056592p-91, 0x1.c0db62ap-120, -0x1.4cd8778df7c03p-149, 0,
};

// (e^x - 1 - x) / x^2; weighted error below 2^-26.
float __exp_tail(float x) {
    float p = 0x1.6d5984p-10f;
    p = __ir(float, "muladd", p, x, 0x1.1227bp-7f);
    p = __ir(float, "muladd", p, x, 0x1.5554dep-5f);
    p = __ir(float, "muladd", p, x, 0x1.5554bp-3f);
    return __ir(float, "muladd", p, x, 0x1p-1f);
}

// (e^x - 1 - x) / x^2; weighted error below 2^-55.
double __exp_tail(double x) {
    double p = 0x1.af799a17f9149p-26;
    p = __ir(double, "muladd", p, x, 0x1.28a0f1012429cp-22);
    p = __ir(double, "muladd", p, x, 0x1.71dde8cde0da4p-19);
    p = __ir(double, "muladd", p, x, 0x1.a019a8a16ea77p-16);
    p = __ir(double, "muladd", p, x, 0x1.a01a01b6174abp-13);
    p = __ir(double, "muladd", p, x, 0x1.6c16c17e53a4ap-10);
    p = __ir(double, "muladd", p, x, 0x1.111111110e70ap-7);
    p = __ir(double, "muladd", p, x, 0x1.55555555525b8p-5);
    p = __ir(double, "muladd", p, x, 0x1.555555555555cp-3);
    return __ir(double, "muladd", p, x, 0x1.0000000000004p-1);
}

// (2^x - 1) / x; weighted error below 2^-27.
float __exp2_slope(float x) {
    float p = 0x1.442888p-13f;
    p = __ir(float, "muladd", p, x, 0x1.5ef8bp-10f);
    p = __ir(float, "muladd", p, x, 0x1.3b2a48p-7f);
    p = __ir(float, "muladd", p, x, 0x1.c6af98p-5f);
    p = __ir(float, "muladd", p, x, 0x1.ebfbep-3f);
    return __ir(float, "muladd", p, x, 0x1.62e43p-1f);
}

// (2^x - 1) / x; weighted error below 2^-57.
double __exp2_slope(double x) {
    double p = 0x1.eb3d8dd2a5119p-32;
    p = __ir(double, "muladd", p, x, 0x1.e61e02820a65cp-28);
    p = __ir(double, "muladd", p, x, 0x1.b523fa7d9891ap-24);
    p = __ir(double, "muladd", p, x, 0x1.62bfc6218fa67p-20);
    p = __ir(double, "muladd", p, x, 0x1.ffcbfced7bc4fp-17);
    p = __ir(double, "muladd", p, x, 0x1.4309130f64c8fp-13);
    p = __ir(double, "muladd", p, x, 0x1.5d87fe7885706p-10);
    p = __ir(double, "muladd", p, x, 0x1.3b2ab6fb9feb1p-7);
    p = __ir(double, "muladd", p, x, 0x1.c6b08d704a19p-5);
    p = __ir(double, "muladd", p, x, 0x1.ebfbdff82c5a5p-3);
    return __ir(double, "muladd", p, x, 0x1.62e42fefa39efp-1);
}

// (10^x - 1) / x; weighted error below 2^-28.
float __exp10_slope(float x) {
    float p = 0x1.a8e39ap-3f;
    p = __ir(float, "muladd", p, x, 0x1.156584p-1f);
    p = __ir(float, "muladd", p, x, 0x1.2bd77ap0f);
    p = __ir(float, "muladd", p, x, 0x1.046fa2p1f);
    p = __ir(float, "muladd", p, x, 0x1.53524cp1f);
    return __ir(float, "muladd", p, x, 0x1.26bb1cp1f);
}

// (10^x - 1) / x; weighted error below 2^-56.
double __exp10_slope(double x) {
    double p = 0x1.f8227d2e13f73p-13;
    p = __ir(double, "muladd", p, x, 0x1.2f70c5d134bf4p-10);
    p = __ir(double, "muladd", p, x, 0x1.48998f5d9e292p-8);
    p = __ir(double, "muladd", p, x, 0x1.411661cdcbf6ap-6);
    p = __ir(double, "muladd", p, x, 0x1.16e4df03b8462p-4);
    p = __ir(double, "muladd", p, x, 0x1.a7ed709fa1751p-3);
    p = __ir(double, "muladd", p, x, 0x1.1429ffd219fd4p-1);
    p = __ir(double, "muladd", p, x, 0x1.2bd7609fd58f7p0);
    p = __ir(double, "muladd", p, x, 0x1.0470591de2b54p1);
    p = __ir(double, "muladd", p, x, 0x1.53524c73cea74p1);
    return __ir(double, "muladd", p, x, 0x1.26bb1bbb55516p1);
}

// (sinh(r) - r) / r^3 of x = r^2; weighted error below 2^-26.
float __sinh_tail(float x) {
    float p = 0x1.1227a4p-7f;
    return __ir(float, "muladd", p, x, 0x1.5554bp-3f);
}

// (sinh(r) - r) / r^3 of x = r^2; weighted error below 2^-61.
double __sinh_tail(double x) {
    double p = 0x1.af5feca8f7e78p-26;
    p = __ir(double, "muladd", p, x, 0x1.71ddf7aea2b25p-19);
    p = __ir(double, "muladd", p, x, 0x1.a01a01b022277p-13);
    p = __ir(double, "muladd", p, x, 0x1.111111110f625p-7);
    return __ir(double, "muladd", p, x, 0x1.5555555555559p-3);
}

// (cosh(r) - 1) / r^2 of x = r^2; weighted error below 2^-32.
float __cosh_tail(float x) {
    float p = 0x1.6d307ep-10f;
    p = __ir(float, "muladd", p, x, 0x1.5555p-5f);
    return __ir(float, "muladd", p, x, 0x1p-1f);
}

// (cosh(r) - 1) / r^2 of x = r^2; weighted error below 2^-57.
double __cosh_tail(double x) {
    double p = 0x1.28b198a93c742p-22;
    p = __ir(double, "muladd", p, x, 0x1.a01995190920ep-16);
    p = __ir(double, "muladd", p, x, 0x1.6c16c18639db1p-10);
    p = __ir(double, "muladd", p, x, 0x1.555555554fd69p-5);
    return __ir(double, "muladd", p, x, 0x1.000000000000cp-1);
}

// (tanh(r) - r) / r^3 of x = r^2; weighted error below 2^-29.
float __tanh_tail(float x) {
    float p = -0x1.946a7ap-8f;
    p = __ir(float, "muladd", p, x, 0x1.58144ap-6f);
    p = __ir(float, "muladd", p, x, -0x1.b905e2p-5f);
    p = __ir(float, "muladd", p, x, 0x1.110c5ep-3f);
    return __ir(float, "muladd", p, x, -0x1.555548p-2f);
}

// (tanh(r) - r) / r^3 of x = r^2; weighted error below 2^-59.
double __tanh_tail(double x) {
    double p = -0x1.3c7a42c28d414p-16;
    p = __ir(double, "muladd", p, x, 0x1.5928e638408fap-14);
    p = __ir(double, "muladd", p, x, -0x1.e7efd3d7cfef7p-13);
    p = __ir(double, "muladd", p, x, 0x1.345defea504d4p-11);
    p = __ir(double, "muladd", p, x, -0x1.7d8b3d72f446p-10);
    p = __ir(double, "muladd", p, x, 0x1.d6d24078bc15cp-9);
    p = __ir(double, "muladd", p, x, -0x1.226e2cd3fddc6p-7);
    p = __ir(double, "muladd", p, x, 0x1.664f4847e37d6p-6);
    p = __ir(double, "muladd", p, x, -0x1.ba1ba1b92f518p-5);
    p = __ir(double, "muladd", p, x, 0x1.1111111110242p-3);
    return __ir(double, "muladd", p, x, -0x1.555555555554bp-2);
}

// (ln(1 + x) - x) / x^2; weighted error below 2^-24.
float __log_tail(float x) {
    float p = 0x1.6f9d92p-4f;
    p = __ir(float, "muladd", p, x, -0x1.272fdap-3f);
    p = __ir(float, "muladd", p, x, 0x1.30bd86p-3f);
    p = __ir(float, "muladd", p, x, -0x1.53068cp-3f);
    p = __ir(float, "muladd", p, x, 0x1.98dd4cp-3f);
    p = __ir(float, "muladd", p, x, -0x1.000678p-2f);
    p = __ir(float, "muladd", p, x, 0x1.5556dap-2f);
    return __ir(float, "muladd", p, x, -0x1.fffff6p-2f);
}

// 2 (atanh(r) - r) / r^3 of x = r^2; weighted error below 2^-59.
double __atanh_tail(double x) {
    double p = 0x1.2effdda0c42d7p-3;
    p = __ir(double, "muladd", p, x, 0x1.39a2483fec648p-3);
    p = __ir(double, "muladd", p, x, 0x1.7466396bf38fep-3);
    p = __ir(double, "muladd", p, x, 0x1.c71c5223c9a5ap-3);
    p = __ir(double, "muladd", p, x, 0x1.24924941d1983p-2);
    p = __ir(double, "muladd", p, x, 0x1.999999997ffd1p-2);
    return __ir(double, "muladd", p, x, 0x1.5555555555592p-1);
}

// 2 atanh(r) / (r ln 2) of x = r^2, less twice the rounded log2(e); weighted error below 2^-30.
float __log2_rest(float x) {
    float p = 0x1.ba19cep-2f;
    p = __ir(float, "muladd", p, x, 0x1.27471ap-1f);
    p = __ir(float, "muladd", p, x, 0x1.ec70e6p-1f);
    return __ir(float, "muladd", p, x, 0x1.39d9a4p-25f);
}

// 2 atanh(r) / (r ln 2) of x = r^2, less twice the rounded log2(e); weighted error below 2^-66.
double __log2_rest(double x) {
    double p = 0x1.d0fb7c3935231p-3;
    p = __ir(double, "muladd", p, x, 0x1.0c8cccd9e7f05p-2);
    p = __ir(double, "muladd", p, x, 0x1.484b25abd1a76p-2);
    p = __ir(double, "muladd", p, x, 0x1.a617629bd6029p-2);
    p = __ir(double, "muladd", p, x, 0x1.2776c50efb9c3p-1);
    p = __ir(double, "muladd", p, x, 0x1.ec709dc3a03fap-1);
    return __ir(double, "muladd", p, x, 0x1.77bcf9259379cp-55);
}

// (sin(r) - r) / r^3 of x = r^2; weighted error below 2^-27.
float __sin_tail(float x) {
    float p = -0x1.991c5p-13f;
    p = __ir(float, "muladd", p, x, 0x1.1106c6p-7f);
    return __ir(float, "muladd", p, x, -0x1.555544p-3f);
}

// (sin(r) - r) / r^3 of x = r^2; weighted error below 2^-57.
double __sin_tail(double x) {
    double p = 0x1.5d7ff760fb265p-33;
    p = __ir(double, "muladd", p, x, -0x1.ae5e2552aaf1p-26);
    p = __ir(double, "muladd", p, x, 0x1.71de3525c8569p-19);
    p = __ir(double, "muladd", p, x, -0x1.a01a019bb42bep-13);
    p = __ir(double, "muladd", p, x, 0x1.111111110f596p-7);
    return __ir(double, "muladd", p, x, -0x1.5555555555547p-3);
}

// (cos(r) - 1) / r^2 of x = r^2; weighted error below 2^-24.
float __cos_tail(float x) {
    float p = -0x1.64269ap-10f;
    p = __ir(float, "muladd", p, x, 0x1.553d98p-5f);
    return __ir(float, "muladd", p, x, -0x1.ffffaep-2f);
}

// (cos(r) - 1) / r^2 of x = r^2; weighted error below 2^-61.
double __cos_tail(double x) {
    double p = -0x1.8ff5dfd307ab7p-37;
    p = __ir(double, "muladd", p, x, 0x1.1eea7ccdd092p-29);
    p = __ir(double, "muladd", p, x, -0x1.27e4f8e9a6bd3p-22);
    p = __ir(double, "muladd", p, x, 0x1.a01a019df53a8p-16);
    p = __ir(double, "muladd", p, x, -0x1.6c16c16c15eeap-10);
    p = __ir(double, "muladd", p, x, 0x1.5555555555552p-5);
    return __ir(double, "muladd", p, x, -0x1p-1);
}

// (tan(r) - r) / r^3 of x = r^2; weighted error below 2^-25.
float __tan_tail(float x) {
    float p = 0x1.39e91cp-7f;
    p = __ir(float, "muladd", p, x, 0x1.6e4d5cp-9f);
    p = __ir(float, "muladd", p, x, 0x1.938cd2p-6f);
    p = __ir(float, "muladd", p, x, 0x1.b51718p-5f);
    p = __ir(float, "muladd", p, x, 0x1.113132p-3f);
    return __ir(float, "muladd", p, x, 0x1.5554cep-2f);
}

// (tan(r) - r) / r^3 of x = r^2; weighted error below 2^-55.
double __tan_tail(double x) {
    double p = 0x1.6dec6235b4a65p-16;
    p = __ir(double, "muladd", p, x, -0x1.99b3ba5a09c07p-15);
    p = __ir(double, "muladd", p, x, 0x1.962d898f7bda2p-14);
    p = __ir(double, "muladd", p, x, -0x1.2134b3a27f4ccp-15);
    p = __ir(double, "muladd", p, x, 0x1.2a6e44368f087p-13);
    p = __ir(double, "muladd", p, x, 0x1.cc70ef5287dadp-13);
    p = __ir(double, "muladd", p, x, 0x1.387dc91be50d2p-11);
    p = __ir(double, "muladd", p, x, 0x1.7d4ba1f156c64p-10);
    p = __ir(double, "muladd", p, x, 0x1.d6da8218bbd5cp-9);
    p = __ir(double, "muladd", p, x, 0x1.226e0900661ccp-7);
    p = __ir(double, "muladd", p, x, 0x1.664f49fe37534p-6);
    p = __ir(double, "muladd", p, x, 0x1.ba1ba1b29cb1cp-5);
    p = __ir(double, "muladd", p, x, 0x1.111111111a9fdp-3);
    return __ir(double, "muladd", p, x, 0x1.55555555554cdp-2);
}

// (asin(r) - r) / r^3 of x = r^2; weighted error below 2^-27.
float __asin_tail(float x) {
    float p = 0x1.594484p-5f;
    p = __ir(float, "muladd", p, x, 0x1.8c57ap-6f);
    p = __ir(float, "muladd", p, x, 0x1.74799ap-5f);
    p = __ir(float, "muladd", p, x, 0x1.330212p-4f);
    return __ir(float, "muladd", p, x, 0x1.5555c8p-3f);
}

// (asin(r) - r) / r^3 of x = r^2; weighted error below 2^-55.
double __asin_tail(double x) {
    double p = 0x1.057029a5cc967p-5;
    p = __ir(double, "muladd", p, x, -0x1.09db0f2831d0bp-6);
    p = __ir(double, "muladd", p, x, 0x1.3ff99e6b8c989p-6);
    p = __ir(double, "muladd", p, x, 0x1.abc846a65ea2ap-8);
    p = __ir(double, "muladd", p, x, 0x1.8ec3c81b1aebfp-7);
    p = __ir(double, "muladd", p, x, 0x1.c6fda3f55b5c5p-7);
    p = __ir(double, "muladd", p, x, 0x1.1c6be3114c5d2p-6);
    p = __ir(double, "muladd", p, x, 0x1.6e89f42a08be6p-6);
    p = __ir(double, "muladd", p, x, 0x1.f1c72c39c993dp-6);
    p = __ir(double, "muladd", p, x, 0x1.6db6db42784f6p-5);
    p = __ir(double, "muladd", p, x, 0x1.333333336e82ep-4);
    return __ir(double, "muladd", p, x, 0x1.555555555539p-3);
}

// (atan(r) - r) / r^3 of x = r^2; weighted error below 2^-25.
float __atan_tail(float x) {
    float p = 0x1.7eb174p-9f;
    p = __ir(float, "muladd", p, x, -0x1.0c1c1cp-6f);
    p = __ir(float, "muladd", p, x, 0x1.61f13ep-5f);
    p = __ir(float, "muladd", p, x, -0x1.35519p-4f);
    p = __ir(float, "muladd", p, x, 0x1.b4dedep-4f);
    p = __ir(float, "muladd", p, x, -0x1.230a96p-3f);
    p = __ir(float, "muladd", p, x, 0x1.9978ecp-3f);
    return __ir(float, "muladd", p, x, -0x1.5554dcp-2f);
}

// (atan(r) - r) / r^3 of x = r^2; weighted error below 2^-54.
double __atan_tail(double x) {
    double p = -0x1.5409e94420ec2p-16;
    p = __ir(double, "muladd", p, x, 0x1.d3e51290f3e8bp-13);
    p = __ir(double, "muladd", p, x, -0x1.3140b28b8deacp-10);
    p = __ir(double, "muladd", p, x, 0x1.f98a06251169ep-9);
    p = __ir(double, "muladd", p, x, -0x1.2d04644ccf3b2p-7);
    p = __ir(double, "muladd", p, x, 0x1.16348846a12edp-6);
    p = __ir(double, "muladd", p, x, -0x1.a72e8cd5c5f0cp-6);
    p = __ir(double, "muladd", p, x, 0x1.1718b2f0d99b2p-5);
    p = __ir(double, "muladd", p, x, -0x1.4f46b2a49c397p-5);
    p = __ir(double, "muladd", p, x, 0x1.7ee49efd011d5p-5);
    p = __ir(double, "muladd", p, x, -0x1.ad32f05f52b28p-5);
    p = __ir(double, "muladd", p, x, 0x1.e1782437d5f32p-5);
    p = __ir(double, "muladd", p, x, -0x1.11089e29afabfp-4);
    p = __ir(double, "muladd", p, x, 0x1.3b12b30e1d7aep-4);
    p = __ir(double, "muladd", p, x, -0x1.745d02343764ep-4);
    p = __ir(double, "muladd", p, x, 0x1.c71c709e46328p-4);
    p = __ir(double, "muladd", p, x, -0x1.2492491fa2bb8p-3);
    p = __ir(double, "muladd", p, x, 0x1.999999998413p-3);
    return __ir(double, "muladd", p, x, -0x1.555555555544cp-2);
}

// erf(r) / r of x = r^2; weighted error below 2^-22.
float __erf_slope(float x) {
    float p = -0x1.8f729p-6f;
    p = __ir(float, "muladd", p, x, 0x1.cc9a16p-4f);
    p = __ir(float, "muladd", p, x, -0x1.812218p-2f);
    return __ir(float, "muladd", p, x, 0x1.20dd72p0f);
}

// erf(r) / r of x = r^2; weighted error below 2^-55.
double __erf_slope(double x) {
    double p = 0x1.8a95f07c0f40ap-20;
    p = __ir(double, "muladd", p, x, -0x1.f20cb5f8a4931p-17);
    p = __ir(double, "muladd", p, x, 0x1.f98c5ff16c47dp-14);
    p = __ir(double, "muladd", p, x, -0x1.c02d458bd29acp-11);
    p = __ir(double, "muladd", p, x, 0x1.565bcbceddf71p-8);
    p = __ir(double, "muladd", p, x, -0x1.b82ce30e60634p-6);
    p = __ir(double, "muladd", p, x, 0x1.ce2f21a03b796p-4);
    p = __ir(double, "muladd", p, x, -0x1.812746b03798fp-2);
    return __ir(double, "muladd", p, x, 0x1.20dd750429b6dp0);
}

// log2(erfc(x)); weighted error below 2^-22.
float __log2_erfc(float x) {
    float p = -0x1.3d4efcp-9f;
    p = __ir(float, "muladd", p, x, 0x1.b61c58p-6f);
    p = __ir(float, "muladd", p, x, -0x1.249decp-3f);
    p = __ir(float, "muladd", p, x, -0x1.d913b6p-1f);
    p = __ir(float, "muladd", p, x, -0x1.a01f4p0f);
    return __ir(float, "muladd", p, x, -0x1.a375f4p-12f);
}

// (a + 3) erfc(a) exp(a^2) of x = a / (a + 3) - 1/2; weighted error below 2^-25.
float __erfc_scaled(float x) {
    float p = -0x1.fd9ca6p-5f;
    p = __ir(float, "muladd", p, x, 0x1.784f5cp-2f);
    p = __ir(float, "muladd", p, x, -0x1.6830fcp-4f);
    p = __ir(float, "muladd", p, x, -0x1.b6f94cp-1f);
    p = __ir(float, "muladd", p, x, 0x1.e9b496p0f);
    p = __ir(float, "muladd", p, x, -0x1.3debeep1f);
    p = __ir(float, "muladd", p, x, 0x1.2e3232p1f);
    p = __ir(float, "muladd", p, x, -0x1.c44c44p0f);
    return __ir(float, "muladd", p, x, 0x1.12f21ep0f);
}

// (a + 3) erfc(a) exp(a^2) of x = a / (a + 3) - 1/2; weighted error below 2^-53.
double __erfc_scaled(double x) {
    double p = -0x1.18256e20825a5p-7;
    p = __ir(double, "muladd", p, x, 0x1.108bc32d9510dp-6);
    p = __ir(double, "muladd", p, x, 0x1.06f1605246d67p-6);
    p = __ir(double, "muladd", p, x, -0x1.ca3f6f509d0cdp-6);
    p = __ir(double, "muladd", p, x, -0x1.c658671e063ddp-6);
    p = __ir(double, "muladd", p, x, 0x1.08ce312ee18c6p-5);
    p = __ir(double, "muladd", p, x, 0x1.744fc5732586fp-5);
    p = __ir(double, "muladd", p, x, -0x1.3e64c1e00703bp-5);
    p = __ir(double, "muladd", p, x, -0x1.2527dd3812a29p-4);
    p = __ir(double, "muladd", p, x, 0x1.fdfa00e7c6e86p-5);
    p = __ir(double, "muladd", p, x, 0x1.c325e31ea2a77p-4);
    p = __ir(double, "muladd", p, x, -0x1.2238efbaf73e9p-3);
    p = __ir(double, "muladd", p, x, -0x1.1f78e3c7031bep-3);
    p = __ir(double, "muladd", p, x, 0x1.8dae39fa5127bp-2);
    p = __ir(double, "muladd", p, x, -0x1.3dd3e6ff4d99p-4);
    p = __ir(double, "muladd", p, x, -0x1.b78993d662aa6p-1);
    p = __ir(double, "muladd", p, x, 0x1.e995f11b16e78p0);
    p = __ir(double, "muladd", p, x, -0x1.3deb21415dec8p1);
    p = __ir(double, "muladd", p, x, 0x1.2e326945de285p1);
    p = __ir(double, "muladd", p, x, -0x1.c44c471baa374p0);
    return __ir(double, "muladd", p, x, 0x1.12f21ddd9f5e2p0);
}

// (1 / gamma(1 + x) - 1) / x; weighted error below 2^-26.
float __inverse_gamma_slope(float x) {
    float p = -0x1.1a80fcp-10f;
    p = __ir(float, "muladd", p, x, 0x1.d1d2f6p-8f);
    p = __ir(float, "muladd", p, x, -0x1.3bf908p-7f);
    p = __ir(float, "muladd", p, x, -0x1.598a62p-5f);
    p = __ir(float, "muladd", p, x, 0x1.551336p-3f);
    p = __ir(float, "muladd", p, x, -0x1.5817bep-5f);
    p = __ir(float, "muladd", p, x, -0x1.4fcf42p-1f);
    return __ir(float, "muladd", p, x, 0x1.2788dp-1f);
}

// (1 / gamma(1 + x) - 1) / x; weighted error below 2^-57.
double __inverse_gamma_slope(double x) {
    double p = 0x1.67822a682a70bp-28;
    p = __ir(double, "muladd", p, x, 0x1.4def248b658aap-28);
    p = __ir(double, "muladd", p, x, -0x1.b9f497a7c8d7ap-23);
    p = __ir(double, "muladd", p, x, 0x1.304afe117afa5p-20);
    p = __ir(double, "muladd", p, x, -0x1.4fa92a75fa4d2p-20);
    p = __ir(double, "muladd", p, x, -0x1.51cf18bc7d71ep-16);
    p = __ir(double, "muladd", p, x, 0x1.0c8a77351d5d9p-13);
    p = __ir(double, "muladd", p, x, -0x1.c364fc1341b03p-13);
    p = __ir(double, "muladd", p, x, -0x1.317112c89c15p-10);
    p = __ir(double, "muladd", p, x, 0x1.d919c5268902bp-8);
    p = __ir(double, "muladd", p, x, -0x1.3b4af2848e9e1p-7);
    p = __ir(double, "muladd", p, x, -0x1.59af103c32349p-5);
    p = __ir(double, "muladd", p, x, 0x1.5512320b4400dp-3);
    p = __ir(double, "muladd", p, x, -0x1.5815e8fa270cfp-5);
    p = __ir(double, "muladd", p, x, -0x1.4fcf4026afa2ep-1);
    return __ir(double, "muladd", p, x, 0x1.2788cfc6fb619p-1);
}

// a (lgamma(a) - (a - 1/2) ln(a) + a - ln(2 pi) / 2) of x = 1 / a^2; weighted error below 2^-28.
float __stirling_tail(float x) {
    float p = -0x1.6a715cp-9f;
    return __ir(float, "muladd", p, x, 0x1.55554ep-4f);
}

// a (lgamma(a) - (a - 1/2) ln(a) + a - ln(2 pi) / 2) of x = 1 / a^2; weighted error below 2^-57.
double __stirling_tail(double x) {
    double p = -0x1.b17b373866c1ap-10;
    p = __ir(double, "muladd", p, x, 0x1.b6ffb7584e80cp-11);
    p = __ir(double, "muladd", p, x, -0x1.380ed18649997p-11);
    p = __ir(double, "muladd", p, x, 0x1.a019fd536e05ap-11);
    p = __ir(double, "muladd", p, x, -0x1.6c16c16bbae83p-9);
    return __ir(double, "muladd", p, x, 0x1.5555555555553p-4);
}
