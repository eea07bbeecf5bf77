#define LARGER(a, b) ({ const __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })

typedef struct { short low, high; } Halves;

kernel void inferred_types_and_empty_assembly(CHECKS) {
    CHECK(LARGER(OPAQUE(2), 2.5f) == 2.5f && sizeof LARGER(1l, 2) == 8);
    int kept = OPAQUE(3), tied, evaluated = 0;
    float real = OPAQUE(1.5f);
    __asm__ volatile("" : "+r"(kept), [named] "=r"(tied), "+f"(real) : "1"(kept + 1), "r"(evaluated++) : "memory");
    CHECK(kept == 3 && tied == 4 && real == 1.5f && evaluated == 1);
    __asm__("" : "+r"(kept), [out] "=r"(tied) : [in] "[out]"(kept + 2));
    CHECK(tied == 5);
}

kernel void integers(CHECKS) {
    uint carry;
    CHECK(__builtin_addc(OPAQUE(0xffffffffu), 0, 1, &carry) == 0 && carry == 1);
    CHECK(__builtin_subc(OPAQUE(5u), 5, 1, &carry) == 0xffffffff && carry == 1);
    CHECK(__builtin_clrsb(OPAQUE(-2)) == 30 && __builtin_clzs(OPAQUE(1)) == 15 && __builtin_ctzg(OPAQUE(0u), 99) == 99);
    CHECK(__builtin_align_up(OPAQUE(13), 8) == 16 && __builtin_align_down(13, 8) == 8 && !__builtin_is_aligned(12, 8));
    CHECK(__builtin_bit_cast(Halves, OPAQUE(0x20001)).high == 2 && __builtin_bit_cast(int, OPAQUE(1.0f)) == 0x3f800000);
    int4 lanes = (int4)(OPAQUE(3), -9, 4, 1);
    CHECK(__builtin_reduce_add(lanes) == -1 && __builtin_reduce_min(lanes) == -9 && __builtin_reduce_xor(lanes) == -15);
    CHECK(__builtin_elementwise_abs(lanes).y == 9 && __builtin_elementwise_max(lanes, -lanes).x == 3);
}

kernel void hints_evaluate_their_operands(CHECKS) {
    int values[2] = {1, 2}, *next = values, count = OPAQUE(0);
    __builtin_prefetch(next++);
    CHECK(__builtin_expect(*next, count++) == 2 && __builtin_expect_with_probability(7, count++, 0.5f) == 7);
    CHECK(count == 2);
}

kernel void floats(CHECKS) {
    CHECK(__builtin_lroundf(OPAQUE(2.5f)) == 3 && __builtin_nearbyintf(OPAQUE(2.5f)) == 2);
    CHECK(__builtin_scalbnf(OPAQUE(3.0f), 2) == 12 && __builtin_elementwise_floor((float2)OPAQUE(-0.5f)).y == -1);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, as_float(OPAQUE(1))) == 3 && __builtin_isinf_sign(OPAQUE(-INFINITY)) == -1);
    CHECK(__builtin_issignaling(__builtin_nansf("")) && __builtin_isfpclass(OPAQUE(-0.0f), 0x20));
}

kernel void memory_and_strings(CHECKS) {
    char text[16] = "abcdef";
    __builtin_memmove(text + OPAQUE(1), text, 4);
    CHECK(__builtin_strcmp(text, "aabcdf") == 0 && __builtin_memcmp(text, "ab", OPAQUE(2)) < 0);
    __builtin_strcat(text, "XY");
    CHECK(__builtin_strlen(text) == 8 && __builtin_strstr(text, "fX") == text + 5 && !__builtin_strchr(text, 'e'));
    CHECK(__builtin_strcasecmp(text + 6, "xy") == 0 && __builtin_strspn(text, "ba") == 3);
    __builtin_nontemporal_store('z', __builtin_addressof(text[2]));
    CHECK(__builtin_nontemporal_load(text + 2) == 'z');
}

#if !__has_builtin(__builtin_memmove) || !__has_builtin(__builtin_sqrtf) || !__has_builtin(__sync_fetch_and_add)
#error "a built-in is missing"
#elif __has_builtin(__builtin_alloca) || __has_builtin(__wide_add)
#error "a built-in is made up"
#endif

//! run gnu_atomics global=8 local=8
//!   int[] 0 0 -1 0 => 8 28 -256 7
//!   uchar[] 1 250 2 3 => 1 2 2 3
kernel void gnu_atomics(CHECKS, global int *words, global uchar *bytes) {
    int id = get_global_id(0), seen = __atomic_load_n(words + 3, __ATOMIC_RELAXED);
    CHECK(__sync_add_and_fetch(words, 1) > 0);
    __atomic_fetch_add(words + 1, id, __ATOMIC_ACQ_REL);
    __sync_fetch_and_and(words + 2, ~(1 << id));
    while (seen < id && !__atomic_compare_exchange_n(words + 3, &seen, id, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {}
    __sync_fetch_and_add(bytes + 1, 1);
    int own = 6;
    CHECK(__sync_nand_and_fetch(&own, 3) == ~2 && __sync_val_compare_and_swap(&own, 0, 1) == ~2);
}

// With no -cl-std, newer built-ins are there unless the program takes their names.
typedef float atomic_flag;
int __attribute__((overloadable)) get_enqueued_local_size(float x) { return 77; }

//! run newer_built_ins global=4 local=4
//!   float[] 0.5 => 6.5
kernel void newer_built_ins(CHECKS, global atomic_float *total) {
    atomic_fetch_add_explicit(total, (float)get_local_linear_id(), memory_order_relaxed, memory_scope_device);
    CHECK((atomic_flag)0.5f == 0.5f && get_enqueued_local_size(0u) == 77);
}

kernel void other_spellings(CHECKS) {
    local uint counter;
    char text[] = "abcab";
    counter = 5;
    CHECK(__sync_fetch_and_add_4(&counter, 2) == 5 && __sync_val_compare_and_swap_4(&counter, 7, 1) == 7 && counter == 1);
    CHECK(__builtin_index(text, OPAQUE('b')) == text + 1 && __builtin_rindex(text, OPAQUE('b')) == text + 4);
}
