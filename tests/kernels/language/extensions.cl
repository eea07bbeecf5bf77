// What clang and GNU C add, and kernels use.

#define SWAP(a, b) ({ typeof(a) kept = (a); (a) = (b); (b) = kept; })

int first_even(const int *values) {
    for (int i = 0;; i++) {
        int value = ({ if (values[i] % 2) continue; values[i]; });
        return value;
    }
}

kernel void statement_expressions(CHECKS) {
    int values[] = {OPAQUE(1), 3, 8};
    CHECK(SWAP(values[0], values[1]) == 1 && values[0] == 3 && first_even(values) == 8);
    int calls = 0;
    CHECK((++calls ?: 5) == 1 && (--calls ?: 5) == 5);
}

int __attribute__((overloadable)) kind(int x) { return 1; }
int __attribute__((overloadable)) kind(float x) { return 2; }
int __attribute__((overloadable)) kind(int2 x) { return 3; }
int __attribute__((overloadable)) kind(global uint *x) { return 4; }
int __attribute__((overloadable)) kind(private uint *x) { return 5; }
typedef struct { int value; } boxed;
int __attribute__((overloadable)) min(boxed a, boxed b) { return min(a.value, b.value); }

kernel void overloads_are_ranked(CHECKS) {
    uint own;
    CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind((int2)1) == 3 && kind((global uint *)0) == 4 && kind(&own) == 5);
    CHECK(min((boxed){OPAQUE(4)}, (boxed){3}) == 3);
    CHECK(_Generic(1.0f, int: 1, float: 2, default: 3) == 2 && __builtin_types_compatible_p(uint, unsigned));
}

typedef int __attribute__((ext_vector_type(4))) quad;

kernel void compiler_built_ins(CHECKS) {
    uint word = OPAQUE(0x00f00100u);
    CHECK(__builtin_clz(word) == 8 && __builtin_ctzl(word) == 8 && __builtin_popcount(word) == 5);
    CHECK(__builtin_bswap32(word) == 0x0001f000 && __builtin_rotateright32(word, 12) == 0x10000f00);
    CHECK(__builtin_expect(word > 0, 1) && __builtin_constant_p(3) && __builtin_choose_expr(0, 1, 2) == 2);
    quad q = (quad)(1, 2, 3, OPAQUE(4));
    CHECK(all(__builtin_shufflevector(q, -q, 3, 4) == (int2)(4, -1)) && __builtin_convertvector(q, float4).w == 4.0f);
    int copied[4];
    __builtin_memcpy(copied, &q, sizeof q);
    CHECK(copied[3] == 4 && __func__[0] == 'c');
}

kernel void built_ins_of_the_c_library(CHECKS) {
    uchar from[4] = {1, 2, 3, 4}, to[4];
    __builtin_memset(to, 9, sizeof to);
    __builtin_memcpy(to, from + 1, OPAQUE(2));
    CHECK(to[0] == 2 && to[1] == 3 && to[2] == 9);
    CHECK(__builtin_ffs(OPAQUE(8)) == 4 && __builtin_ffsl(OPAQUE(0)) == 0 && __builtin_parity(OPAQUE(7)) == 1);
    CHECK(__builtin_abs(OPAQUE(-8)) - 9 < 0 && __builtin_fmaxf(OPAQUE(1), 2) == 2 && !__builtin_isnan(OPAQUE(1.0f)));
    CHECK(sizeof __builtin_sqrtf(4) == sizeof(float) && sizeof __builtin_sqrt(4.0f) == sizeof 4.0);
}

#if !__has_builtin(__builtin_sadd_overflow) || !__has_builtin(__builtin_expect) || __has_builtin(__builtin_made_up)
#error __has_builtin is wrong
#endif

kernel void arithmetic_that_tells_of_overflow(CHECKS) {
    int small;
    ulong large;
    CHECK(__builtin_sadd_overflow(OPAQUE(INT_MAX), 1, &small) && small == INT_MIN);
    CHECK(!__builtin_sadd_overflow(OPAQUE(1), -3, &small) && !__builtin_ssub_overflow(OPAQUE(1), -3, &small) && small == 4);
    CHECK(__builtin_ssub_overflow(OPAQUE(0), INT_MIN, &small) && __builtin_smul_overflow(OPAQUE(-1), INT_MIN, &small));
    CHECK(!__builtin_smul_overflow(OPAQUE(-2), 1 << 30, &small) && small == INT_MIN);
    CHECK(__builtin_uaddl_overflow(OPAQUE(ULONG_MAX), 2, &large) && large == 1);
    CHECK(__builtin_usubl_overflow(OPAQUE(1), 2, &large) && __builtin_umull_overflow(OPAQUE(1L << 32), 1L << 32, &large));
}

kernel void overflow_between_types(CHECKS) {
    uchar byte;
    long wide;
    ulong large;
    CHECK(__builtin_add_overflow(OPAQUE(200), (char)56, &byte) && byte == 0);
    CHECK(!__builtin_add_overflow(OPAQUE(-1), 256u, &byte) && byte == 255);
    CHECK(!__builtin_add_overflow(OPAQUE(ULONG_MAX), LONG_MIN, &wide) && wide == LONG_MAX);
    CHECK(__builtin_add_overflow(OPAQUE(LONG_MIN), LONG_MIN, &large) && large == 0);
    CHECK(!__builtin_sub_overflow(OPAQUE(1u), 2UL, &wide) && wide == -1 && __builtin_sub_overflow(OPAQUE(1), 2, &large));
    CHECK(!__builtin_sub_overflow(OPAQUE(LONG_MAX), LONG_MIN, &large) && large == ULONG_MAX);
    CHECK(!__builtin_mul_overflow(OPAQUE(-1), 1UL << 63, &wide) && wide == LONG_MIN);
    CHECK(__builtin_mul_overflow(OPAQUE(-1), LONG_MIN, &wide) && !__builtin_mul_overflow(OPAQUE(-1), LONG_MIN, &large));
    CHECK(__builtin_mul_overflow(OPAQUE(ULONG_MAX), ULONG_MAX, &large) && large == 1);
}

#if __INT_MAX__ != INT_MAX || __UINT16_MAX__ != 65535 || __SIZEOF_LONG__ != 8 || defined __INT7_MAX__
#error a macro that describes a type is wrong
#endif

kernel void macros_that_describe_types(CHECKS) {
    CHECK(sizeof(__SIZE_TYPE__) == sizeof(size_t) && __SIZEOF_POINTER__ == sizeof(void *) && __SIZE_MAX__ == (size_t)-1);
    CHECK((__UINT8_TYPE__)OPAQUE(-1) == 255 && (__INT16_TYPE__)OPAQUE(65535) == -1 && __FLT_MAX__ == FLT_MAX);
}

float old_style(count, values, scale)
float scale, values[];
{
    __asm__ volatile("" ::: "memory");
    return scale * values[count - 1];
}

kernel void old_style_definitions(CHECKS) {
    float values[] = {1, OPAQUE(3)};
    CHECK(old_style(2, values, 0.5f) == 1.5f);
}

enum colour : uchar { red, green = 200 };
enum : short { below = -1 };
constant int table[8] = {0};
constant int apart = &table[5] - &table[1];

kernel void what_clang_takes_for_constant(CHECKS) {
    enum { log2_of_64 = 31 - __builtin_clz(64) };
    int sized[__builtin_popcount(7) + __builtin_ctzl(4)];
    CHECK(log2_of_64 == 6 && sizeof sized == 20 && apart == 4);
    CHECK(sizeof(enum colour) == 1 && green == 200 && sizeof below == 2);
}
