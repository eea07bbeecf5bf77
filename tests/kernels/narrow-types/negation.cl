// The least value is its own negation, however that is written.
kernel void negation_wraps(CHECKS) {
    char byte = OPAQUE(0x80);
    short pair = OPAQUE(0x8000);
    CHECK(OPAQUE((int)(char)-byte) == -128);
    CHECK(OPAQUE((int)(char)(byte * 0xffffu)) == -128);
    CHECK(OPAQUE((int)(char)(~byte + 1)) == -128);
    CHECK(OPAQUE((int)(char)abs(byte)) == -128);
    CHECK(OPAQUE((int)(short)-pair) == -32768);
    CHECK(OPAQUE((int)((float)(short)-pair * 0.5f)) == -16384);
    CHECK(OPAQUE((int)(0 - ((uint)byte << 24)) >> 24) == -128);
}
