int classify(int value) {
    int trail = 0;
    switch (value) {
    case -1: trail += 1;
    default: trail += 10;
    case 3: trail += 100; break;
    case 10 ... 20: return 7;
    }
    return trail;
}

kernel void cases_fall_through(CHECKS) {
    CHECK(classify(OPAQUE(-1)) == 111 && classify(OPAQUE(9)) == 110 && classify(OPAQUE(3)) == 100);
    CHECK(classify(OPAQUE(10)) == 7 && classify(OPAQUE(20)) == 7 && classify(OPAQUE(21)) == 110);
}

kernel void cases_enter_loops(CHECKS) {
    int left = OPAQUE(7), steps = 0;
    switch (left % 3) {
        do {
        case 0: steps++;
        case 2: steps++;
        case 1: steps++;
        } while ((left -= 3) > 0);
    }
    CHECK(steps == 7);
}

kernel void break_and_continue_find_their_statement(CHECKS) {
    int total = 0;
    for (int i = 0; i < OPAQUE(6); i++) {
        switch (i) {
        case 1: continue;
        case 2: break;
        case 4: goto done;
        }
        do {
            if (i == 3) continue;
            total += 100;
        } while (0);
        total += i;
    }
done:
    CHECK(total == 205);
}

kernel void jumps_may_pass_declarations(CHECKS) {
    int total = 0;
    if (OPAQUE(0)) goto late;
    int step = OPAQUE(3);
late:
    total += step;
    if (total < 9) goto late;
    CHECK(total == 9);
}

typedef int number;

kernel void inner_names_hide_outer_ones(CHECKS) {
    number value = OPAQUE(1);
    {
        int number = 5, value = number * 2;
        CHECK(number * value == 50);
    }
    for (int value = 7; value < 8; value++) {
        int value = 9;
        CHECK(value == 9);
    }
    CHECK((number)value == 1);
}

kernel void unrolling_changes_no_result(CHECKS) {
    int total = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) total += i;
#pragma unroll 2 + 1
    for (int i = 0; i < OPAQUE(4); i++) total += i;
#pragma nounroll
    while (total < 20) total += 3;
    CHECK(total == 21);
}
