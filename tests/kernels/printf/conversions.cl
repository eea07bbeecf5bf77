constant char unit[] = "mm";

//! run scalars_and_vectors
//!   int -7
//!   float 1.5
//!   prints [  -7] fff9 1.500000e+00 1.5 % c
//!   prints 1.5,3.0,4.5 -7,-14 0xf9,0x1 -7000000000000
//!   prints odd mm
kernel void scalars_and_vectors(int whole, float real) {
    printf("[%4d] %hx %e %g %% %c\n", whole, whole, real, real, 'c');
    printf("%.1v3hlf %v2hld %#v2hhx %ld\n", real * (float3)(1, 2, 3), whole * (int2)(1, 2), (uchar2)(whole, 1),
           whole * 1000000000000L);
    printf("%s %s\n", whole % 2 ? "odd" : "even", unit);
}
