// GPU makers' own functions, on a device that presents itself as theirs.

// cl_arm_integer_dot_product_*
@for NARROW,RESULT in uchar,uint char,int
@if __CLVK_MALI
$RESULT arm_dot($NARROW4 a, $NARROW4 b) { return dot(a, b); }

$RESULT arm_dot_acc($NARROW4 a, $NARROW4 b, $RESULT sum) { return dot(a, b) + sum; }

$RESULT arm_dot_acc_sat($NARROW4 a, $NARROW4 b, $RESULT sum) { return dot_acc_sat(a, b, sum); }

@for NARROW,RESULT in ushort,uint short,int
@if __CLVK_MALI
$RESULT arm_dot_acc($NARROW2 a, $NARROW2 b, $RESULT sum) { return ($RESULT)a.x * b.x + ($RESULT)a.y * b.y + sum; }

// Qualcomm's shuffles work within runs of `width` lanes, and give `otherwise` where the source lies outside.
@for T in numbers
@for KIND,SOURCE in xor,lane^offset up,lane-offset down,lane+offset
@if __CLVK_ADRENO
$T qcom_sub_group_shuffle_$KIND($T x, uint offset, uint width, $T otherwise) {
    uint lane = get_sub_group_local_id(), source = $SOURCE;
    $T found = sub_group_shuffle(x, source);
    return ((source ^ lane) < min(width, get_max_sub_group_size())) & (source < get_sub_group_size()) ? found : otherwise;
}

// Adreno's sub-groups copy into a `constant` argument that is really memory on the chip, each in the part that its
// physical id gives it. The back end gives each work-item a private copy of such an argument, so none need wait.
@if __CLVK_ADRENO
uint qcom_get_physical_sub_group_id(void) { return 0; }

void qcom_sub_group_sync(uint flags) {}

@for T in half float
@for N in 4 8
@if __CLVK_ADRENO
void qcom_sub_group_constant_load$N(constant $T$N *to, constant $T$N *from, uint to_offset, uint from_offset,
                                    uint count) {
    _Pragma("unroll") for (uint i = 0; i < count; i++)
        __ir(void, "store.8", to + to_offset + i, from[from_offset + i]);
}

// The value of the lane that is `delta` further on, where the lanes' `next` values follow their `current` ones.
@for T in numbers
$T __sub_group_window($T current, $T next, uint delta) {
    uint size = get_max_sub_group_size(), source = get_sub_group_local_id() + delta;
    $T near = sub_group_shuffle(current, source % size), far = sub_group_shuffle(next, source % size);
    return source < size ? near : far;
}

// cl_intel_subgroups
@set intel_shuffled long,- ulong,- half,- double,- int,- int,2 int,3 int,4 int,8 int,16 uint,- uint,2 uint,3 uint,4
@set intel_shuffled uint,8 uint,16 float,- float,2 float,3 float,4 float,8 float,16
@for T,N in intel_shuffled
@if __CLVK_INTEL
$T$N intel_sub_group_shuffle($T$N x, uint lane) { return ($T$N)($[ sub_group_shuffle(x$., lane) $]); }

$T$N intel_sub_group_shuffle_xor($T$N x, uint mask) { return ($T$N)($[ sub_group_shuffle_xor(x$., mask) $]); }

$T$N intel_sub_group_shuffle_down($T$N current, $T$N next, uint delta) {
    return ($T$N)($[ __sub_group_window(current$., next$., delta) $]);
}

$T$N intel_sub_group_shuffle_up($T$N previous, $T$N current, uint delta) {
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - delta);
}

@for N in - 2 4 8
@if __CLVK_INTEL
uint$N intel_sub_group_block_read$N(const global uint *p) {
    return (uint$N)($[ p[get_sub_group_local_id() + $# * get_max_sub_group_size()] $]);
}

void intel_sub_group_block_write$N(global uint *p, uint$N data) {
    $[ p[get_sub_group_local_id() + $# * get_max_sub_group_size()] = data$. $];
}

@for N in - 2 4 8
@for ACCESS in read_only read_write
@if __CLVK_INTEL
uint$N intel_sub_group_block_read$N($ACCESS image2d_t image, int2 at) {
    return (uint$N)($[ __image_word(image, at.x + 4 * (int)get_sub_group_local_id(), at.y + $#) $]);
}

@for N in - 2 4 8
@for ACCESS in write_only read_write
@if __CLVK_INTEL
void intel_sub_group_block_write$N($ACCESS image2d_t image, int2 at, uint$N data) {
    $[ __set_image_word(image, at.x + 4 * (int)get_sub_group_local_id(), at.y + $#, data$.) $];
}
