// Shuffles. A lane is picked by halving the vector, which folds away for a constant mask and needs no memory.

@for T in numbers
$T __pick_lane($T x, uint index) { return x; }

@for T in numbers
@for M,HALF in 2,- 4,2 8,4 16,8
$T __pick_lane($T$M x, uint index) { return __pick_lane(($T$HALF)(index & $HALF.count ? x.hi : x.lo), index); }

@for T in numbers
@for M in 2 4 8 16
@for N in 2 4 8 16
$T$N shuffle($T$M x, $T.unsigned$N mask) { return ($T$N)($[ __pick_lane(x, (uint)mask$.) $]); }

$T$N shuffle2($T$M x, $T$M y, $T.unsigned$N mask) {
    return ($T$N)($[ __pick_lane((uint)mask$. & $M ? y : x, (uint)mask$.) $]);
}
