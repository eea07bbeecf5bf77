#define ITEMS 8

typedef union {
    uchar uchars[32];
    char chars[32];
    ushort ushorts[16];
    short shorts[16];
    uint uints[8];
    int ints[8];
    ulong ulongs[4];
    long longs[4];
    uint4 vectors[2];
} Area;

typedef struct __attribute__((packed)) {
    uchar f_uchar;
    uint f_uint;
    short f_short;
    ulong f_ulong;
    char f_char;
} Packed;

#define MIX(value) (hash = hash * 31u + (uint)(value))
#define MIX_LONG(value) (MIX(value), MIX((ulong)(value) >> 32))

#define DIVISIONS(T)                                                            \
    static inline T divide_##T(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; } \
    static inline T remainder_##T(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; }
DIVISIONS(int)
DIVISIONS(uint)
DIVISIONS(long)
DIVISIONS(ulong)
