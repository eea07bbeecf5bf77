// Private memory is bytes, whatever type it was declared with.

kernel void words_read_as_bytes(CHECKS) {
    uint words[3] = {0x04030201, 0x08070605, OPAQUE(0x0c0b0a09)};
    uint sum = 0;
    for (const uchar *byte = (const uchar *)words + OPAQUE(1); byte < (const uchar *)(words + 3); byte += 2)
        sum = sum * 16 + *byte;
    CHECK(sum == 0x2468ac);
}

kernel void bytes_written_into_a_long(CHECKS) {
    ulong value = 0;
    ((uchar *)&value)[OPAQUE(6)] = 0xab;
    ((ushort *)&value)[OPAQUE(1)] = 0x1234;
    CHECK(value == 0x00ab000012340000);
}

kernel void union_of_float_and_shorts(CHECKS) {
    union { float number; short halves[2]; } both = {OPAQUE(-1.0f)};
    CHECK(both.halves[OPAQUE(1)] == (short)0xbf80);
    both.halves[OPAQUE(1)] = 0x4040;
    CHECK(both.number == 3.0f);
}
