// A kernel's first parameter, if it uses CHECK or OPAQUE. The words are: zero, whether a CHECK ran, a failed line.
#define CHECKS global uint *checks
#define CHECK(...) (checks[1] = 1, (__VA_ARGS__) ? (void)0 : (void)(checks[2] = __LINE__))
// The value of a scalar or vector, hidden from constant folding.
#define OPAQUE(...) ({ __typeof__(__VA_ARGS__) shown = (__VA_ARGS__), hidden = 0; if (checks[0]) shown = hidden; shown; })
#line 1
