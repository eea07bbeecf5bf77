// The library's text sees none of a program's names, and a program may take a built-in's name for itself.

#define x )
#define result (
typedef struct { int unused; } p0;

int abs_diff(int a, int b) { return a * b; }
inline int twice(int a) { return 2 * a; }
int never_defined(void);

kernel void names_do_not_collide(CHECKS) {
    CHECK(abs_diff(OPAQUE(3), 5) == 15 && twice(4) == 8);
    CHECK(all(clamp((int2)(OPAQUE(-5), 5), 0, 3) == (int2)(0, 3)));
    int step = 2, length = (max)(step, OPAQUE(3));
    if (sizeof(int) == 2) length = never_defined();
    CHECK(length == 3);
}

typedef void nothing;
int caf\u00e9(nothing) { return 7; }

kernel void a_universal_character_name_is_its_character(CHECKS) {
    CHECK(café() == 7 && caf\U000000E9() == 7);
}
