#pragma once
#define CAT(a, b) a ## b
#define STR(x) #x
#define CALL(f, ...) f(0 __VA_OPT__(,) __VA_ARGS__) g(1, ## __VA_ARGS__)
#define SELF SELF + \
    CAT(SE, LF)
#if defined(CAT) && (1 << 3 > '\x07' ? 0x10u : -1) / 2 || __has_include("self.h") && __has_builtin(x)
CALL(STR, CAT(1, e+), "s\"") SELF __LINE__ __FILE__ __DATE__ __COUNTER__ FLT_MAX
#elifdef X
#error no
#else
#endif
#line 9 "other"
#include STR(self.h)
_Pragma(STR(unroll 4))
#pragma pack(push, name, 2)
#pragma pack(pop)
#pragma push_macro("CAT")
#undef CAT
#pragma pop_macro("CAT")
#pragma OPENCL EXTENSION all : disable
#pragma clang loop unroll_count(2)
/* comment */ ??= <: 0x1.8p3h // end
