// Common functions.

@lanewise
@for T,WORK in half,float float,float double,double
$T min($T x, @shared $T y) { return __ir($T, "fmin", x, y); }

$T max($T x, @shared $T y) { return __ir($T, "fmax", x, y); }

$T clamp($T x, @shared $T least, @shared $T greatest) { return min(max(x, least), greatest); }

$T degrees($T x) { return ($WORK)x * ($WORK)57.295779513082320877; }

$T radians($T x) { return ($WORK)x * ($WORK)0.017453292519943295769; }

$T mix($T x, $T y, @shared $T a) { return mad(($WORK)y - ($WORK)x, ($WORK)a, ($WORK)x); }

$T step(@shared $T edge, $T x) { return x < edge ? ($T)0 : ($T)1; }

$T smoothstep(@shared $T start, @shared $T end, $T x) {
    $WORK t = clamp((($WORK)x - ($WORK)start) / (($WORK)end - ($WORK)start), ($WORK)0, ($WORK)1);
    return t * t * mad(t, ($WORK)-2, ($WORK)3);
}

$T sign($T x) {
    $T.unsigned sign_bit = as_$T.unsigned(x) & ($T.unsigned)$T.signed.min;
    $T.unsigned one = __magnitude_bits(x) ? as_$T.unsigned(($T)1) : 0;
    return isnan(x) ? ($T)0 : as_$T(($T.unsigned)(sign_bit | one));
}
