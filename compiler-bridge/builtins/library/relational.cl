// Relational functions. Classification looks at the bits, because a driver may assume that floats are finite.

@lanewise mask
@for T in floats
$T.unsigned __magnitude_bits($T x) { return as_$T.unsigned(x) & $T.signed.max; }

int isnan($T x) { return __magnitude_bits(x) > as_$T.unsigned($T.max); }

int isinf($T x) { return __magnitude_bits(x) == as_$T.unsigned($T.max); }

int isfinite($T x) { return __magnitude_bits(x) < as_$T.unsigned($T.max); }

int isnormal($T x) {
    $T.unsigned least = ($T.unsigned)1 << ($T.precision - 1);
    return ($T.unsigned)(__magnitude_bits(x) - least) < as_$T.unsigned($T.max) - least;
}

int signbit($T x) { return as_$T.signed(x) < 0; }

int isunordered($T x, $T y) { return isnan(x) | isnan(y); }

int isordered($T x, $T y) { return !isunordered(x, y); }

int islessgreater($T x, $T y) { return (x < y) | (x > y); }

@lanewise mask
@for T in floats
@for NAME,OPERATOR in equal,== notequal,!= greater,> greaterequal,>= less,< lessequal,<=
int is$NAME($T x, $T y) { return x $OPERATOR y; }

@for T in signed
@for NAME,OPERATOR in any,| all,&
int $NAME($T x) { return x < 0; }

int $NAME($T3 x) { return (x.x $OPERATOR x.y $OPERATOR x.z) < 0; }

@for T in signed
@for NAME,OPERATOR in any,| all,&
@for N,HALF in 2,- 4,2 8,4 16,8
int $NAME($T$N x) { return $NAME(($T$HALF)(x.lo $OPERATOR x.hi)); }

@lanewise
@for T in numbers
$T bitselect($T a, $T b, $T mask) {
    $T.unsigned x = as_$T.unsigned(a);
    return as_$T(($T.unsigned)(x ^ ((x ^ as_$T.unsigned(b)) & as_$T.unsigned(mask))));
}

// A scalar condition is true when it is not zero, a vector's lane when its top bit is set.
@for T in numbers
@for N in widths
@for MASK in $T.signed $T.unsigned
$T$N select($T$N a, $T$N b, $MASK$N condition) { return as_$T.signed$N(condition) ? b : a; }
