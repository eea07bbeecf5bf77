// OpenCL C in GNU C. Each work-item is a thread.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define kernel static
#define global
#define local
#define private
#define constant const
#define GROUP_VARIABLE static

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define VECTOR_TYPE(T, n) typedef T T##n __attribute__((vector_size(n * sizeof(T))));
#define BIT_COUNT(T) (8 * (int)sizeof(T))
#define INTEGER_TYPE(T, U, WIDE)                                                                      \
    VECTOR_TYPE(T, 2) VECTOR_TYPE(T, 4) VECTOR_TYPE(T, 8) VECTOR_TYPE(T, 16)                          \
    static inline T min_##T(T a, T b) { return a < b ? a : b; }                                       \
    static inline T max_##T(T a, T b) { return a < b ? b : a; }                                       \
    static inline T mul_hi_##T(T a, T b) { return (WIDE)a * b >> BIT_COUNT(T); }                      \
    static inline T hadd_##T(T a, T b) { return ((WIDE)a + b) >> 1; }                                 \
    static inline T add_sat_##T(T a, T b) {                                                           \
        T sum, top = (T)-1 < 0 ? (U)-1 >> 1 : (U)-1;                                                  \
        return !__builtin_add_overflow(a, b, &sum) ? sum : b < 0 ? ~top : top;                        \
    }                                                                                                 \
    static inline T rotate_##T(T a, T b) {                                                            \
        int count = (U)b % BIT_COUNT(T);                                                              \
        return count ? (ulong)(U)a << count | (U)a >> (BIT_COUNT(T) - count) : (ulong)a;              \
    }                                                                                                 \
    static inline T popcount_##T(T a) { return __builtin_popcountl((U)a); }                           \
    static inline T clz_##T(T a) { return a ? __builtin_clzl((U)a) - 64 + BIT_COUNT(T) : BIT_COUNT(T); } \
    static inline U abs_##T(T a) { return a < 0 ? -(U)a : (U)a; }
INTEGER_TYPE(char, uchar, long)
INTEGER_TYPE(uchar, uchar, ulong)
INTEGER_TYPE(short, ushort, long)
INTEGER_TYPE(ushort, ushort, ulong)
INTEGER_TYPE(int, uint, long)
INTEGER_TYPE(uint, uint, ulong)
INTEGER_TYPE(long, ulong, __int128)
INTEGER_TYPE(ulong, ulong, unsigned __int128)

#define VECTOR(T, ...) ((T){__VA_ARGS__})
#define SWIZZLE(vector, lanes, T, ...) ((T){__VA_ARGS__})
#define LANE(vector, name, index) ((vector)[index])
#define CONVERT(T, vector) __builtin_convertvector(vector, T)
#define REINTERPRET(T, vector) ((T)(vector))
#define CHOOSE(T, mask, a, b) ({ T chosen = (T)(mask); (chosen & (a)) | (~chosen & (b)); })
#define LOAD(T, lanes, offset, pointer) ({ T loaded; memcpy(&loaded, (pointer) + (offset) * lanes, sizeof loaded); loaded; })
#define STORE(T, lanes, vector, offset, pointer) ({ T stored = vector; memcpy((pointer) + (offset) * lanes, &stored, sizeof stored); })
#define BUILTIN(name, T, ...) name##_##T(__VA_ARGS__)

static _Thread_local size_t item;
static pthread_barrier_t meeting;
#define get_global_id(axis) item
#define get_local_id(axis) item
#define barrier(flags) pthread_barrier_wait(&meeting)
