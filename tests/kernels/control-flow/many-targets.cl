// Dozens of blocks that work-items may be heading for at once, each needing values of its own.

#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH(f) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3) EIGHT(f, 4)

// An exit that is taken in the second pass gives what that pass computed.
#define EXIT(n) \
    seen = seen * 3 + n; \
    if (n + 100 * pass == wanted) { \
        out[1] = seen; \
        result = n + 0.5f * pass; \
        break; \
    }

kernel void each_exit_sees_its_own_values(CHECKS) {
    volatile uint out[2];
    for (int wanted = OPAQUE(108); wanted < 150; wanted++) {
        uint seen = OPAQUE(1u), expected = 1;
        float result = -1;
        for (int pass = 0; pass < OPAQUE(2); pass++) {
            EACH(EXIT)
        }
        bool exists = wanted >= 110 && wanted % 10 < 8;
        for (int step = OPAQUE(10); step <= (exists ? wanted : 147); step++)
            if (step % 10 < 8 && step % 100 >= 10 && step % 100 < 50)
                expected = expected * 3 + step % 100;
        CHECK(seen == expected);
        CHECK(exists ? out[1] == expected && result == wanted - 99.5f : result == -1);
    }
}

// Each state is entered from the switch, from the state before it, and from the one across the table.
#define ENTER(n) case n: goto state##n;
#define STATE(n, across) \
    state##n: \
    trace = trace * 5 + n; \
    sum += n; \
    if (--left == 0) \
        goto done; \
    if (trace & 4) \
        goto state##across;
#define ROW(n, other) \
    STATE(n##0, other##7) STATE(n##1, other##6) STATE(n##2, other##5) STATE(n##3, other##4) \
    STATE(n##4, other##3) STATE(n##5, other##2) STATE(n##6, other##1) STATE(n##7, other##0)

kernel void a_state_machine_of_labels(CHECKS) {
    for (int first = OPAQUE(10); first < 48; first += first % 10 == 7 ? 3 : 1) {
        uint trace = OPAQUE(1u), left = OPAQUE(9), expected_trace = 1, expected_sum = 0;
        float sum = 0;
        switch (first) { EACH(ENTER) }
        ROW(1, 4) ROW(2, 3) ROW(3, 2) ROW(4, 1)
    done:
        for (int state = first, step = 0; step < OPAQUE(9) && state < 50; step++) {
            expected_trace = expected_trace * 5 + state;
            expected_sum += state;
            state = expected_trace & 4 ? 57 - state : state + (state % 10 == 7 ? 3 : 1);
        }
        CHECK(trace == expected_trace && sum == expected_sum);
    }
}

// The cases share their arithmetic, and put it in different places.
#define PAIR(i) (w[i] << bits | (i ? w[(i) - 1 & 3] >> 1 >> (31 - bits) : 0))

kernel void cases_that_shift_an_array(CHECKS) {
    for (uint count = OPAQUE(0); count < 160; count += 11) {
        uint w[4] = {OPAQUE(0x89abcdefu), OPAQUE(0x01234567u), OPAQUE(0xdeadbeefu), OPAQUE(0x0badf00du)};
        uint out[4] = {0}, bits = count % 32;
        switch (count / 32) {
        case 0: out[0] = PAIR(0), out[1] = PAIR(1), out[2] = PAIR(2), out[3] = PAIR(3); break;
        case 1: out[1] = PAIR(0), out[2] = PAIR(1), out[3] = PAIR(2); break;
        case 2: out[2] = PAIR(0), out[3] = PAIR(1); break;
        case 3: out[3] = PAIR(0); break;
        }
        ulong low = upsample(w[1], w[0]), high = upsample(w[3], w[2]);
        for (uint step = 0; step < count; step++)
            high = high << 1 | low >> 63, low <<= 1;
        CHECK(upsample(out[1], out[0]) == low && upsample(out[3], out[2]) == high);
    }
}
