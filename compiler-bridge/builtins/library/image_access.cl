// Image reads and writes. Samplers and formats are constants once the variant is known, so tests on them cost nothing.
//
// `N` counts a shape's coordinates, `GIVEN` is the width in which a program passes them, and the first `AXES` of them
// are addressed by the sampler: the one after those is an array layer.

@set shapes image1d_t,-,-,1 image1d_array_t,2,2,1 image2d_t,2,2,2 image2d_array_t,3,4,2 image3d_t,3,4,3
@for IMAGE,N,GIVEN,AXES in shapes image1d_buffer_t,-,-,1
@for K,T in f,float i,int ui,uint
@for ACCESS in read_only read_write
// Vulkan does not say what a fetch outside the image does, so stray coordinates are brought inside.
$T4 read_image$K($ACCESS $IMAGE image, int$GIVEN at) {
    int$N last = __image_extent(image) - 1;
    $T4 texel = __ir($T4, "image.fetch", image, $[ min((uint)at$., (uint)last$.) $]);
    texel = __colour(texel, get_image_channel_order(image), get_image_channel_data_type(image));
    return __is_past_buffer(image, at) ? ($T4)0 : texel;
}

@for IMAGE,N,GIVEN,AXES in shapes image1d_buffer_t,-,-,1
@for K,T in f,float i,int ui,uint
@for ACCESS in write_only read_write
void write_image$K($ACCESS $IMAGE image, int$GIVEN at, $T4 colour) {
    if (!__is_past_buffer(image, at))
        __ir(void, "image.write", image, __fit_channels(colour, get_image_channel_data_type(image)), $[ at$. $]);
}

@for IMAGE,N,GIVEN,AXES in shapes
@for ACCESS in read_only read_write
half4 read_imageh($ACCESS $IMAGE image, int$GIVEN at) { return __texel_as_halves(read_imagef(image, at)); }

@for IMAGE,N,GIVEN,AXES in shapes
@for ACCESS in write_only read_write
void write_imageh($ACCESS $IMAGE image, int$GIVEN at, half4 colour) { write_imagef(image, at, convert_float4(colour)); }

@for ACCESS in read_only read_write
// An access as integers makes the runtime bind a buffer image of halves as such, so that no bit is lost.
half4 read_imageh($ACCESS image1d_buffer_t image, int at) {
    half4 converted = __texel_as_halves(read_imagef(image, at));
    uint4 bits = read_imageui(image, at);
    bits.w *= __lacks_alpha(get_image_channel_order(image)) ? as_ushort((half)1) : 1;
    half4 stored = as_half4(convert_ushort4(bits));
    return get_image_channel_data_type(image) == CLK_HALF_FLOAT ? stored : converted;
}

@for ACCESS in write_only read_write
void write_imageh($ACCESS image1d_buffer_t image, int at, half4 colour) {
    if (get_image_channel_data_type(image) == CLK_HALF_FLOAT)
        write_imageui(image, at, convert_uint4(as_ushort4(colour)));
    else
        write_imagef(image, at, convert_float4(colour));
}

@for ACCESS in read_only write_only read_write
// Outside a buffer image, GPUs read zeros and write nothing. Programs pad their convolutions that way.
bool __is_past_buffer($ACCESS image1d_buffer_t image, int at) { return (uint)at >= (uint)get_image_width(image); }

@for IMAGE,N,GIVEN,AXES in shapes
@for ACCESS in read_only write_only read_write
bool __is_past_buffer($ACCESS $IMAGE image, int$GIVEN at) { return false; }

@for IMAGE,N,GIVEN,AXES in shapes
@for K,T in f,float i,int ui,uint
$T4 __texel_$K(read_only $IMAGE image, uint sampler, int$N at) {
#if $T.isfloat && $N.count == 2 && $AXES == 2
    // Here a Vulkan sampler gives exactly OpenCL's texel or border, with no tests.
    int order = get_image_channel_order(image), type = get_image_channel_data_type(image);
    bool samples = __CLVK_SAMPLES_TEXELS && (type == CLK_FLOAT | type == CLK_HALF_FLOAT | type == CLK_UNORM_INT8);
    float2 place = __CLVK_SAMPLES_TEXELS ? convert_float2(at) : convert_float2(at) + 0.5f;
    if (__addressing(sampler) == CLK_ADDRESS_CLAMP) {
        if ((samples || __ir(bool, "image.filters", image)) && order == CLK_RGBA)
            return __ir(float4, "image.sample", image, (uint)(CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST), place.x, place.y);
    } else if (samples) {
        uint at_edges = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        return __with_alpha(__ir(float4, "image.sample", image, at_edges, place.x, place.y), order);
    }
#endif
    int$N last = __image_extent(image) - 1;
    int$N nearest = (int$N)($[ __nearest_inside(at$., last$., $# < $AXES ? sampler : CLK_ADDRESS_CLAMP_TO_EDGE) $]);
    $T4 texel = __ir($T4, "image.fetch", image, $[ nearest$. $]);
    texel = __colour(texel, get_image_channel_order(image), get_image_channel_data_type(image));
    if (__addressing(sampler) != CLK_ADDRESS_CLAMP)
        return texel;
    $T4 border = ($T4)(0, 0, 0, ($T)__lacks_alpha(get_image_channel_order(image)));
    return __any_of($[ $# < $AXES && nearest$. != at$. $]) ? border : texel;
}

$T4 read_image$K(read_only $IMAGE image, sampler_t sampler, int$GIVEN at) {
    return __texel_$K(image, __ir(uint, "bitcast", sampler), (int$N)($[ at$. $]));
}

$T4 read_image$K(read_only $IMAGE image, sampler_t sampler, float$GIVEN at) {
    uint state = __ir(uint, "bitcast", sampler);
#if $T.isfloat
    if (state & CLK_FILTER_LINEAR)
        return __filter(image, state, (float$N)($[ at$. $]));
#endif
    int$N size = __image_extent(image);
    return __texel_$K(image, state, (int$N)($[ $# < $AXES ? __nearest_index(at$., size$., state) : __layer(at$.) $]));
}

float4 __filter(read_only $IMAGE image, uint sampler, float$N at) {
    int$N size = __image_extent(image);
    bool is_coarse = __filters_coarsely(get_image_channel_order(image), get_image_channel_data_type(image));
    if (__ir(bool, "image.filters", image) && !is_coarse) {
        // Vulkan's samplers take unnormalised coordinates only for 1D and 2D images.
        if (($N.count > $AXES || $AXES == 3) && !(sampler & CLK_NORMALIZED_COORDS_TRUE)) {
            at = (float$N)($[ $# < $AXES ? __ir_fast(float, "fdiv", at$., (float)size$.) : at$. $]);
            sampler |= CLK_NORMALIZED_COORDS_TRUE;
        }
        float4 texel =
            __ir(float4, "image.sample", image, sampler, $[ $# < $AXES ? at$. : __ir(float, "roundeven", at$.) $]);
        return __with_alpha(texel, get_image_channel_order(image));
    }
    float$N centred = (float$N)($[ __in_texels(at$., size$., sampler) $]) - 0.5f;
    float$N first = __ir(float$N, "floor", centred), fraction = centred - first;
    float4 sum = 0;
    for (int corner = 0; corner < 1 << $AXES; corner++) {
        int$N index = (int$N)($[ __wrap(__index(first$.) + (corner >> $# & 1), size$., sampler) $]);
        index = (int$N)($[ $# < $AXES ? index$. : __layer(at$.) $]);
        float weight = __product_of($[ $# >= $AXES ? 1.0f : corner >> $# & 1 ? fraction$. : 1.0f - fraction$. $]);
        sum += weight * __texel_f(image, sampler, index);
    }
    return sum;
}

@for IMAGE,N,GIVEN,AXES in shapes
@for C in int float
half4 read_imageh(read_only $IMAGE image, sampler_t sampler, $C$GIVEN at) {
    return __texel_as_halves(read_imagef(image, sampler, at));
}

@for NAME,T,OPERATOR in any,bool,| product,float,*
$T __$NAME_of($T a) { return a; }

$T __$NAME_of($T a, $T b) { return a $OPERATOR b; }

$T __$NAME_of($T a, $T b, $T c) { return a $OPERATOR b $OPERATOR c; }

@plain
uint __addressing(uint sampler) { return sampler & (CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT); }

// GPUs filter these in so few bits that the result can be off by more than one of the format's own steps.
bool __filters_coarsely(int order, int type) {
    return (order == CLK_sRGBA) | (order == CLK_sBGRA) | (type == CLK_SNORM_INT8);
}

// A GPU may widen five or six bits to eight before it divides, which misses OpenCL's value.
float4 __exact_levels(float4 texel, int type) {
    if (type != CLK_UNORM_SHORT_565)
        return texel;
    float4 step = (float4)(0x1.08421p-5f, 0x1.041042p-6f, 0x1.08421p-5f, 1);
    return __ir(float4, "roundeven", texel * (float4)(31, 63, 31, 1)) * step;
}

// The alpha that Vulkan supplies is not 1 on a transparent border, nor where channels are held as integers.
float4 __with_alpha(float4 texel, int order) { return __lacks_alpha(order) ? (float4)(texel.xyz, 1) : texel; }

float4 __colour(float4 texel, int order, int type) { return __with_alpha(__exact_levels(texel, type), order); }
int4 __colour(int4 texel, int order, int type) { return texel; }
uint4 __colour(uint4 texel, int order, int type) { return texel; }

// A texel may be rounded either way, and one of a half image is exact, so the hardware's conversion will do.
half4 __texel_as_halves(float4 texel) { return __ir_fast(half4, "fconvert", texel); }

// Where any texel will do for a stray coordinate, one unsigned comparison covers both sides.
int __nearest_inside(int at, int last, uint sampler) {
    bool any_will_do = (__addressing(sampler) == CLK_ADDRESS_NONE) | (__addressing(sampler) == CLK_ADDRESS_CLAMP);
    return any_will_do ? (int)min((uint)at, (uint)last) : clamp(at, 0, last);
}

float __in_texels(float at, int size, uint sampler) {
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return at;
    if (__addressing(sampler) == CLK_ADDRESS_REPEAT)
        at -= __ir(float, "floor", at);
    if (__addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = __ir(float, "fabs", at - 2.0f * __ir(float, "roundeven", 0.5f * at));
    return at * (float)size;
}

// A whole number far outside any image must still convert to an integer on its own side.
int __index(float whole) { return (int)clamp(whole, -0x1p30f, 0x1p30f); }

int __layer(float at) { return __index(__ir(float, "roundeven", at)); }

// For an index at most one step outside the image.
int __wrap(int index, int size, uint sampler) {
    return __addressing(sampler) != CLK_ADDRESS_REPEAT ? index : index < 0 ? size - 1 : index >= size ? 0 : index;
}

int __nearest_index(float at, int size, uint sampler) {
    return __wrap(__index(__ir(float, "floor", __in_texels(at, size, sampler))), size, sampler);
}

bool __lacks_alpha(int order) {
    return (order == CLK_R) | (order == CLK_RG) | (order == CLK_RGB) | (order == CLK_LUMINANCE) | (order == CLK_sRGB);
}

// Vulkan clamps normalised channels, but leaves integers that do not fit undefined.
float4 __fit_channels(float4 colour, int type) { return colour; }

int4 __fit_channels(int4 colour, int type) {
    return type == CLK_SIGNED_INT8    ? clamp(colour, SCHAR_MIN, SCHAR_MAX)
           : type == CLK_SIGNED_INT16 ? clamp(colour, SHRT_MIN, SHRT_MAX)
                                      : colour;
}

uint4 __fit_channels(uint4 colour, int type) {
    return type == CLK_UNSIGNED_INT8    ? min(colour, (uint)UCHAR_MAX)
           : type == CLK_UNSIGNED_INT16 ? min(colour, (uint)USHRT_MAX)
                                        : colour;
}
