#define OFFSET(type, member) ((size_t)&((type *)0)->member)

struct padded { char a; float3 b; short c; };
struct __attribute__((packed)) tight { char a; int b; short c[2]; };
struct spaced { char a; int b __attribute__((aligned(32))); char c; int d __attribute__((packed)); };
#pragma pack(push, 2)
struct halfway { char a; long b; };
#pragma pack(pop)
typedef float4 __attribute__((aligned(4))) loose4;
struct loose { int a; loose4 b; };

_Static_assert(sizeof(struct padded) == 48 && __builtin_offsetof(struct padded, c) == 32, "vectors are aligned to their size");
_Static_assert(sizeof(struct tight) == 9 && __builtin_offsetof(struct tight, c[1]) == 7, "packed");
_Static_assert(__builtin_offsetof(struct spaced, d) == 37 && sizeof(struct spaced) == 64, "attributes of members");
_Static_assert(sizeof(struct halfway) == 10 && _Alignof(struct halfway) == 2, "pragma pack");
_Static_assert(sizeof(struct loose) == 20, "a typedef may lower an alignment");

constant size_t folded_offset = OFFSET(struct padded, c);

enum small { FIRST, FIFTH = FIRST + 4, SIXTH, };
enum wide { LOW = 1, HIGH = 1UL << 40 };
_Static_assert(SIXTH == 5 && sizeof(enum small) == 4 && sizeof(enum wide) == 8 && HIGH >> 40 == 1, "enumerations");

kernel void packed_members_are_reached_unaligned(CHECKS) {
    struct tight items[2] = {{1, 0x01020304, {5, 6}}};
    items[OPAQUE(1)] = items[0];
    items[OPAQUE(1)].c[OPAQUE(1)] += 0x100;
    CHECK(folded_offset == 32);
    CHECK(items[1].b == 0x01020304 && items[1].c[1] == 0x106 && ((uchar *)items)[10] == 4);
}

typedef struct { int values[3]; } triple;

triple rotated(triple from) {
    int first = from.values[0];
    from.values[0] = from.values[1];
    from.values[1] = from.values[2];
    from.values[2] = first;
    return from;
}

kernel void records_are_passed_and_returned_by_value(CHECKS) {
    triple a = {{OPAQUE(1), 2, 3}}, b, c;
    c = b = rotated(a);
    CHECK(a.values[0] == 1 && b.values[0] == 2 && c.values[2] == 1);
    a = rotated(rotated(a));
    CHECK(a.values[0] == 3 && rotated(a).values[OPAQUE(0)] == 1);
    CHECK((OPAQUE(0) ? a : b).values[0] == 2);
}

struct node { struct node *next; int value; };

kernel void records_point_at_their_own_kind(CHECKS) {
    struct node last = {0, 1}, first = {&last, 2};
    int total = 0;
    for (struct node *at = OPAQUE(1) ? &first : NULL; at; at = at->next) total = total * 10 + at->value;
    CHECK(total == 21);
}

kernel void pointers_step_by_their_pointee(CHECKS) {
    triple rows[4];
    int grid[3][5], (*row)[5] = grid;
    uint back = OPAQUE(2u);
    CHECK(&rows[3] - &rows[OPAQUE(1)] == 2 && rows - (rows + back) == -2 && rows + 3 - back == &rows[1]);
    row[back][1] = 7;
    CHECK(grid[2][1] == 7 && 1 [2 [grid]] == 7 && (char *)(row + 1) - (char *)row == 20 && row < row + back);
}
