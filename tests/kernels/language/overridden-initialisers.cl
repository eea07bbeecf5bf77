// A later designator replaces only what it names.

typedef struct { int x, y, row[3]; } part;

part counted(int *calls) { return (part){++*calls, 2, {3, 4, 5}}; }

kernel void part_of_a_value(CHECKS) {
    int calls = OPAQUE(0);
    struct { part a, b; } both = {.a = counted(&calls), .a.x = 0, .a.row[1] = 9, .b = (part){6, 7, {8, 8}}, .b.row = {1}};
    CHECK(calls == 1 && both.a.x == 0 && both.a.y == 2);
    CHECK(both.a.row[0] == 3 && both.a.row[1] == 9 && both.a.row[2] == 5);
    CHECK(both.b.x == 6 && both.b.row[0] == 1 && both.b.row[1] == 0);
}

kernel void another_member_of_a_union(CHECKS) {
    union word { int whole; uchar bytes[4], first; };
    union word narrowed = {.whole = OPAQUE(-1), .bytes[1] = 2, .bytes[0] = 1};
    union word single = {.bytes = {1, 2, 3, 4}, .first = OPAQUE(7)};
    CHECK(narrowed.whole == 0x201 && single.whole == 7);
}

kernel void a_range_computes_its_value_once(CHECKS) {
    int next = OPAQUE(4);
    int values[] = {[0 ... 3] = next++, [0] = 1};
    CHECK(next == 5 && values[0] == 1 && values[1] == 4 && values[3] == 4);
}
