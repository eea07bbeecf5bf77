// Explicit conversions. Vulkan rounds one way only, so the other modes work on integer bits.

@for D in numbers
@for N in widths
@for SAT in - _sat
@for R,NEAREST in -,0 _rte,1 _rtz,0 _rtp,0 _rtn,0
@for S in numbers
@if !$D.isfloat $SAT.isempty
$D$N convert_$D$N$SAT$R($S$N x) {
#if $N.count > 1
    return ($D$N)($[ convert_$D$SAT$R(x$.) $]);
#elif $D.isfloat && ($R.isempty || $S.precision <= $D.precision)
    return ($D)x;
#elif $D.isfloat
    return __round_to_$D$R(x);
#elif $S.isfloat && $NEAREST && $D.bits <= 16 && $S.bits <= 32
    // Floats near 2^23 are one apart, so the sum holds the rounded integer; GPUs add faster than they convert.
    return ($D)as_int(__clamp_to_$D((float)x) + 0x1.8p23f);
#elif $S.isfloat && $SAT.isempty
    return ($D)__round_to_whole$R(x);
#elif $S.isfloat
    return __saturate_to_$D(__round_to_whole$R(x));
#elif $SAT.isempty
    return ($D)x;
#else
    return __saturate_to_$D(x);
#endif
}

// The cast that follows does the rounding towards zero.
@for S,WORK in half,float float,float double,double
@for R in - _rtz
$WORK __round_to_whole$R($S x) { return x; }

@for S,WORK in half,float float,float double,double
@for R,OP in _rte,roundeven _rtp,ceil _rtn,floor
$WORK __round_to_whole$R($S x) { return __ir($WORK, "$OP", ($WORK)x); }

@for D in integers
@for S in integers
$D __saturate_to_$D($S x) {
#if $S.issigned && (!$D.issigned || $D.bits < $S.bits)
    x = max(x, ($S)$D.min);
#endif
#if $D.precision < $S.precision
    x = min(x, ($S)$D.max);
#endif
    return x;
}

@for D in integers
@for S in float double
$S __clamp_to_$D($S x) {
    // `max` prefers a number to a NaN, and for unsigned types that number is the 0 that a NaN must become.
    x = $D.issigned && isnan(x) ? ($S)0 : max(x, ($S)$D.min);
    return $D.precision <= $S.precision ? min(x, ($S)$D.max) : x;
}

$D __saturate_to_$D($S x) {
    // A greatest integer that is no float rounds up to a power of two, the first value that is out of range.
    return $D.precision > $S.precision && x >= ($S)$D.max ? $D.max : ($D)__clamp_to_$D(x);
}

@for D in floats
@for S in numbers
$D __round_to_$D_rte($S x) { return ($D)x; }

// Drops the bits that do not fit, which makes the cast exact, then steps away from zero if the mode says so.
@for D in floats
@for S,WORK in short,uint ushort,uint int,uint uint,uint long,ulong ulong,ulong
@for R,AWAY in _rtz,false _rtp,!negative _rtn,negative
$D __round_to_$D$R($S x) {
    bool negative = $S.issigned && x < 0;
    $WORK magnitude = abs(x);
    $WORK kept = magnitude & ~($WORK.max >> $D.precision >> clz(magnitude | 1));
#if $D.bits == 16
    kept = min(kept, ($WORK)65504);
#endif
    $D.unsigned bits = as_$D.unsigned(($D)kept) + ($AWAY & (kept != magnitude));
    return as_$D(($D.unsigned)(negative ? bits | $D.signed.min : bits));
}

@for D,S in half,float half,double float,double
@for R in _rtz _rtp _rtn
$D __round_to_$D$R($S x) { return as_$D(($D.unsigned)__$D_bits$R(x)); }

// The bits of the narrower float, with subnormals, on any device. `carry` is what makes the dropped bits round up.
@for D,S,REBIAS,INFINITE in half,float,112,0x7c00 half,double,1008,0x7c00 float,double,896,0x7f800000
@for R,NEAREST,AWAY in _rte,1,true _rtz,0,false _rtp,0,!negative _rtn,0,negative
uint __$D_bits$R($S x) {
#if $NEAREST && $S.bits == 32
    return __nearest_half_bits(x);
#else
    bool negative = signbit(x);
    $S.unsigned magnitude = __magnitude_bits(x);
    $S.unsigned hidden = ($S.unsigned)1 << ($S.precision - 1);
    int exponent = (int)(magnitude >> ($S.precision - 1)) - $REBIAS;
    $S.unsigned significand = magnitude < hidden ? magnitude : (magnitude & (hidden - 1)) | hidden;
    int dropped = $S.precision - $D.precision + clamp(1 - exponent, 0, $D.precision + 1);
    $S.unsigned mask = (($S.unsigned)1 << dropped) - 1;
#if $NEAREST
    $S.unsigned carry = (mask >> 1) + (significand >> dropped & 1);
#else
    $S.unsigned carry = $AWAY ? mask : 0;
#endif
    uint scale = clamp(exponent - 1, 0, $INFINITE >> ($D.precision - 1));
    uint bits = (scale << ($D.precision - 1)) + (uint)((significand + carry) >> dropped);
    bits = min(bits, $AWAY | isinf(x) ? $INFINITEu : $INFINITEu - 1);
    return (isnan(x) ? $D.signed.max : bits) | (uint)negative << ($D.bits - 1);
#endif
}

@plain
uint __nearest_half_bits(float x) {
#if __CLVK_FLOAT16 && __CLVK_DENORMALS16 && __CLVK_ROUNDS_TO_EVEN16 && __CLVK_SPECIAL_VALUES16
    return as_ushort((half)x);
#else
    uint magnitude = __magnitude_bits(x);
    uint normal = min((magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00u);
    // Floats between 0.5 and 1 are as far apart as subnormal halves, so the addition rounds.
    uint subnormal = as_uint(as_float(magnitude) + 0.5f) - as_uint(0.5f);
    uint bits = magnitude < as_uint(0x1p-14f) ? subnormal : normal;
    return (isnan(x) ? 0x7fff : bits) | (as_uint(x) >> 16 & 0x8000);
#endif
}

// The nearest half, as a float. Floats near `coarse` are as far apart as halves near x, so the addition rounds.
float __nearest_half_value(float x) {
    float coarse = as_float(clamp(as_uint(x) & 0x7f800000u, as_uint(0x1p-14f), as_uint(0x1p15f)) + (13 << 23));
    // What is too large for a half overflows on the way.
    return copysign(((fabs(x) + coarse) - coarse) * 0x1p112f * 0x1p-112f, x);
}

float __from_half_bits(ushort bits) {
#if __CLVK_FLOAT16 && __CLVK_DENORMALS16 && __CLVK_SPECIAL_VALUES16
    return as_half(bits);
#else
    uint subnormal = as_uint((float)(bits & 0x3ff) * 0x1p-24f) | (uint)(bits & 0x8000) << 16;
    return bits & 0x7c00 ? __ir(float, "unpackhalf", (uint)bits) : as_float(subnormal);
#endif
}
