#pragma OPENCL FP_CONTRACT OFF

#define GROUP_VARIABLE local
#define VECTOR(T, ...) ((T)(__VA_ARGS__))
#define SWIZZLE(vector, lanes, T, ...) ((vector).lanes)
#define LANE(vector, name, index) ((vector).name)
#define CONVERT(T, vector) convert_##T(vector)
#define REINTERPRET(T, vector) as_##T(vector)
#define CHOOSE(T, mask, a, b) ((mask) ? (a) : (b))
#define LOAD(T, lanes, offset, pointer) vload##lanes(offset, pointer)
#define STORE(T, lanes, vector, offset, pointer) vstore##lanes(vector, offset, pointer)
#define BUILTIN(name, T, ...) name(__VA_ARGS__)
