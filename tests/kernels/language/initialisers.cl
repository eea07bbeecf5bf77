typedef struct { int x, y; } point;
typedef struct { char tag; point corners[2]; union { float real; uint bits; }; } shape;

constant shape triangle = {'t', 1, 2, {3}, {.bits = 9}};
constant int sparse[] = {[4] = 40, 50, [1] = 10, [7 ... 9] = 7};
constant char greeting[] = "hi" " there";
constant char words[][4] = {"one", {"two"}, {'s', 'i', 'x'}, "full"};
constant char *constant names[] = {"zero", greeting + 3, &words[1][1]};
constant float2 axes[] = {(float2)(1, 0) * 2.0f, {0, 1}, 3};
constant int derived = sizeof(sparse) / sizeof(sparse[0]) + (int)2.5f;
constant uint infinity_bits = as_uint(INFINITY);

kernel void constants_hold_what_was_written(CHECKS) {
    int one = OPAQUE(1);
    CHECK(triangle.corners[one - 1].y == 2 && triangle.corners[one].x == 3 && triangle.corners[one].y == 0);
    CHECK(triangle.bits == 9);
    CHECK(derived == 12 && sparse[one] == 10 && sparse[one + 1] == 0 && sparse[one + 4] == 50 && sparse[one + 7] == 7);
    CHECK(sizeof(greeting) == 9 && greeting[one + 7] == 0 && sizeof(words) == 16 && words[one + 2][3] == 'l');
    CHECK(names[one - 1][3] == 'o' && names[one][0] == 't' && *names[one + 1] == 'w');
    CHECK(axes[one - 1].x == 2 && axes[one].y == 1 && axes[one + 1].y == 3);
    CHECK(infinity_bits == 0x7f800000);
}

kernel void what_is_left_out_is_zero_each_time(CHECKS) {
    for (int round = OPAQUE(0); round < 2; round++) {
        int values[4] = {round};
        shape empty = {};
        char text[6] = "ab";
        CHECK(values[0] == round && values[OPAQUE(3)] == 0 && empty.corners[1].y == 0 && text[OPAQUE(5)] == 0);
        values[3] = empty.corners[1].y = text[5] = 1;
    }
}

kernel void designators_move_the_cursor(CHECKS) {
    point origin = {.y = OPAQUE(2), .x = 1};
    shape s = {.corners[0].y = 5, 6, .real = 1.0f, .tag = 'a'};
    CHECK(s.corners[0].x == 0 && s.corners[0].y == 5 && s.corners[1].x == 6 && s.bits == 0x3f800000 && s.tag == 'a');
    point list[] = {origin, 3, 4, {5, 6}, [2] = {7}};
    CHECK(sizeof(list) == 24 && list[0].y == 2 && list[1].y == 4 && list[2].x == 7 && list[2].y == 0);
    int grid[][2] = {1, 2, 3};
    CHECK(sizeof(grid) == 16 && grid[1][0] == 3 && grid[1][1] == 0);
}

int sum(const int *values, int count) {
    int total = 0;
    while (count--) total += *values++;
    return total;
}

kernel void compound_literals_are_objects(CHECKS) {
    point p = {OPAQUE(1), 2};
    p = (point){p.y, p.x};
    CHECK(p.x == 2 && p.y == 1 && sum((int[]){1, 2, p.x}, 3) == 5);
    point *q = &(point){.y = 4};
    q->x++;
    CHECK(q->x == 1 && q->y == 4);
}

kernel void private_tables_keep_their_values(CHECKS) {
    point read[] = {{1, 2}, {3, 4}, {5, 6}}, written[] = {{1, 2}, {3, 4}, {5, 6}};
    written[OPAQUE(1)] = read[OPAQUE(2)];
    CHECK(read[OPAQUE(1)].y == 4 && written[OPAQUE(1)].y == 6 && written[0].x == read[0].x);
}

constant struct { int count, items[]; } LIST = {3, {10, 20, 30}};
constant int AFTER_LIST[] = {1, 2, 3};

kernel void a_flexible_array_member_grows_its_variable(CHECKS) {
    CHECK(LIST.items[OPAQUE(2)] == 30 && AFTER_LIST[OPAQUE(1)] == 2);
}
