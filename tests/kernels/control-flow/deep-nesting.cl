// More nesting than the structuriser keeps: it lays the rest side by side.

#define TEN(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7) M(n##8) M(n##9)
#define NINETY(M) TEN(M, 1) TEN(M, 2) TEN(M, 3) TEN(M, 4) TEN(M, 5) TEN(M, 6) TEN(M, 7) TEN(M, 8) TEN(M, 9)
#define LEAVE_AT(n) trail[me] = n; if (limit == n) goto done; sum += trail[me ^ 1] > 0 ? n : 0;
#define FALL_FROM(n) case n: sum += n; if (sum > limit) break;

//! run many_early_exits global=1
//!   int[] 0 1 => 97 1
kernel void many_early_exits(CHECKS, global volatile int *trail) {
    int me = get_global_id(0), limit = OPAQUE(97), sum = 0;
    NINETY(LEAVE_AT)
    sum = -1;
done:
    CHECK(sum == (10 + 96) * 87 / 2);
}

kernel void a_switch_falls_through_and_leaves_its_loop(CHECKS) {
    int sum = 0, limit = OPAQUE(500), rounds = 0;
    for (int start = OPAQUE(98); ; start -= 4, rounds++) {
        switch (start) {
            NINETY(FALL_FROM)
            continue;
        }
        break;
    }
    // 98 + 99, then 94 + 95 + 96 + 97 passes the limit.
    CHECK(rounds == 1 && sum == 579);
}
