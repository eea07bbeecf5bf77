// Small arrays that are indexed at run time live in registers.

kernel void stores_and_loads_at_any_index(CHECKS) {
    int counts[5] = {0};
    for (int i = 0; i < OPAQUE(23); i++)
        if (i % 3)
            counts[i * i % 5] += i;
    CHECK(counts[0] == 35 && counts[OPAQUE(1)] == 65 && counts[2] == 0 && counts[OPAQUE(4)] == 69);
}

kernel void vectors_and_bytes(CHECKS) {
    float4 rows[3] = {1, 2, 3};
    rows[OPAQUE(1)] += rows[OPAQUE(2)];
    CHECK(rows[OPAQUE(1)].w == 5 && rows[0].x == 1);
    uchar text[7] = {1, 2, 3, 4, 5, 6, 7};
    text[OPAQUE(5)] = text[OPAQUE(6)] + 250;
    CHECK(text[4] == 5 && text[OPAQUE(5)] == 1 && text[6] == 7);
}
