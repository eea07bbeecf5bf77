//! OpenCL C's predefined macros, found by name when a program first uses one.

use std::f64::consts;

use clvk_interface::{GpuFamily, SamplerState, Target};
use clvk_ir::memory;

use crate::features;
use crate::options::Version;
use crate::session::Session;
use crate::types::Scalar;

/// Numbered from `CL_R` and from `CL_SNORM_INT8`, as in the host API.
const CHANNEL_ORDERS: (u32, [&str; 20]) = (
    0x10b0,
    [
        "R",
        "A",
        "RG",
        "RA",
        "RGB",
        "RGBA",
        "BGRA",
        "ARGB",
        "INTENSITY",
        "LUMINANCE",
        "Rx",
        "RGx",
        "RGBx",
        "DEPTH",
        "DEPTH_STENCIL",
        "sRGB",
        "sRGBx",
        "sRGBA",
        "sBGRA",
        "ABGR",
    ],
);
const CHANNEL_TYPES: (u32, [&str; 17]) = (
    0x10d0,
    [
        "SNORM_INT8",
        "SNORM_INT16",
        "UNORM_INT8",
        "UNORM_INT16",
        "UNORM_SHORT_565",
        "UNORM_SHORT_555",
        "UNORM_INT_101010",
        "SIGNED_INT8",
        "SIGNED_INT16",
        "SIGNED_INT32",
        "UNSIGNED_INT8",
        "UNSIGNED_INT16",
        "UNSIGNED_INT32",
        "HALF_FLOAT",
        "FLOAT",
        "UNORM_INT24",
        "UNORM_INT_101010_2",
    ],
);

/// What follows the name in the macro's `#define`. The library sees the newest language.
pub(super) fn definition(name: &str, session: &Session, for_library: bool) -> Option<String> {
    let Session { target, options, .. } = session;
    let version = if for_library { Version::V3_1 } else { options.version };
    let has_atomics = for_library || options.library_version() >= Version::V2_0;
    let body = match name.split_once('_').unwrap_or((name, "")) {
        ("kernel", "exec") | ("", "_kernel_exec") => {
            let attributes = "__attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))";
            return Some(format!("(X, typen) __kernel {attributes}"));
        }
        ("ATOMIC", "VAR_INIT") if has_atomics => return Some("(value) (value)".into()),
        ("ATOMIC", "FLAG_INIT") if has_atomics => "0".into(),
        ("cl", _) => flag(features::offers(target, name))?,
        ("", rest) if rest.starts_with("_opencl_c_") => flag(features::has_feature_macro(target, version, name))?,
        ("", "_OPENCL_VERSION__") => target.opencl_version.to_string(),
        ("", "_OPENCL_C_VERSION__") => (version as u32).to_string(),
        ("", "_FAST_RELAXED_MATH__") => flag(options.fast_relaxed_math)?,
        ("", "_FINITE_MATH_ONLY__") => u8::from(options.finite_math_only).to_string(),
        ("CL", rest) => {
            let named = |version: &Version| rest == format!("VERSION_{}_{}", version.major(), version.minor());
            (Version::ALL.into_iter().find(named)? as u32).to_string()
        }
        ("CLK" | "QCOM", _) if target.presented_family == GpuFamily::Adreno && name.contains("QCOM") => {
            qualcomm_enumerator(name)?.to_string()
        }
        ("CLK", rest) => enumerator(rest)?.to_string(),
        // Programs use `M_PI` on devices without doubles, where it is a float like any unsuffixed literal.
        ("M", rest) => match (rest.strip_suffix("_F"), rest.strip_suffix("_H")) {
            (Some(constant), _) => format!("{:?}f", mathematical(constant)?),
            (_, Some(constant)) => format!("{:?}h", mathematical(constant)?),
            _ => format!("{:?}", mathematical(rest)?),
        },
        ("HALF", limit) => float_limit(limit)?[0].into(),
        ("FLT", limit) => float_limit(limit)?[1].into(),
        ("DBL", limit) => float_limit(limit)?[2].into(),
        ("HUGE", "VAL") => "__builtin_inf()".into(),
        ("FP", rest) if rest.starts_with("FAST_") => flag(has_fast_fma(rest, target))?,
        _ => unconditional(name).map(String::from).or_else(|| description_of_type(name, session))?,
    };
    Some(format!(" {body}"))
}

/// The macros such as `__INT_MAX__` and `__UINT32_TYPE__`, with which C's headers are written.
fn description_of_type(name: &str, session: &Session) -> Option<String> {
    let name = name.strip_prefix("__")?.strip_suffix("__")?;
    let address_bytes = session.target.address_bits() / 8;
    let integer = |name: &str| {
        let (stem, is_signed) = name.strip_prefix('U').map_or((name, name != "SIZE"), |stem| (stem, false));
        let bytes = match stem {
            "SCHAR" | "INT8" => 1,
            "SHRT" | "SHORT" | "INT16" => 2,
            "INT" | "INT32" => 4,
            "LONG" | "LONG_LONG" | "INT64" | "INTMAX" => 8,
            "SIZE" | "SIZE_T" | "PTRDIFF" | "PTRDIFF_T" | "INTPTR" | "POINTER" => address_bytes,
            _ => return None,
        };
        Some(Scalar::integer(bytes, is_signed))
    };
    match (name.split_once('_')?, name.rsplit_once('_')?) {
        (("FLT" | "DBL", _), _) => definition(name, session, false),
        (("SIZEOF", "FLOAT"), _) => Some("4".into()),
        (("SIZEOF", "DOUBLE"), _) => Some("8".into()),
        (("SIZEOF", ty), _) => Some(integer(ty)?.bytes().to_string()),
        (_, (ty, "TYPE")) => Some(integer(ty)?.name().into()),
        (_, (ty, "MAX")) => {
            let limit = integer(ty)?.name().to_uppercase().replace("SHORT", "SHRT") + "_MAX";
            unconditional(&limit).map(String::from)
        }
        _ => None,
    }
}

fn flag(is_set: bool) -> Option<String> {
    is_set.then(|| "1".into())
}

fn has_fast_fma(name: &str, target: &Target) -> bool {
    // An emulated type's `fma` is fused, but not fast.
    match name {
        "FAST_FMA_HALF" => target.float16.is_some() && target.fuses_fma(16),
        "FAST_FMAF" => target.fuses_fma(32),
        "FAST_FMA" => target.float64.is_some() && target.fuses_fma(64),
        _ => false,
    }
}

fn unconditional(name: &str) -> Option<&'static str> {
    Some(match name {
        "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__" | "__STDC__" | "__CLVK_RS__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__STDC_HOSTED__" => "0",
        "__ROUNDING_MODE__" => "rte",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__SIZEOF_INT128__" => "16",
        "__ATOMIC_RELAXED" | "__OPENCL_MEMORY_SCOPE_WORK_ITEM" => "0",
        "__OPENCL_MEMORY_SCOPE_WORK_GROUP" => "1",
        "__ATOMIC_CONSUME" | "__ATOMIC_ACQUIRE" | "__OPENCL_MEMORY_SCOPE_DEVICE" => "2",
        "__ATOMIC_RELEASE" | "__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES" => "3",
        "__ATOMIC_ACQ_REL" | "__OPENCL_MEMORY_SCOPE_SUB_GROUP" => "4",
        "__ATOMIC_SEQ_CST" => "5",
        "NULL" => "((void*)0)",
        "CHAR_BIT" | "__CHAR_BIT__" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "MAXFLOAT" => float_limit("MAX")?[1],
        "INFINITY" | "HUGE_VALF" => "__builtin_inff()",
        "NAN" => "__builtin_nanf(\"\")",
        _ => return None,
    })
}

/// For half, float and double.
fn float_limit(name: &str) -> Option<[&'static str; 3]> {
    Some(match name {
        "DIG" => ["3", "6", "15"],
        "MANT_DIG" => ["11", "24", "53"],
        "MAX_10_EXP" => ["4", "38", "308"],
        "MAX_EXP" => ["16", "128", "1024"],
        "MIN_10_EXP" => ["(-4)", "(-37)", "(-307)"],
        "MIN_EXP" => ["(-13)", "(-125)", "(-1021)"],
        "RADIX" => ["2"; 3],
        "MAX" => ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"],
        "MIN" => ["0x1p-14h", "0x1p-126f", "0x1p-1022"],
        "EPSILON" => ["0x1p-10h", "0x1p-23f", "0x1p-52"],
        _ => return None,
    })
}

fn mathematical(name: &str) -> Option<f64> {
    Some(match name {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}

fn qualcomm_enumerator(name: &str) -> Option<u32> {
    Some(match name {
        "CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM" => 4,
        "CLK_SUB_GROUP_SHUFFLE_WIDTH_W8_QCOM" => 8,
        "CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM" => 128,
        "QCOM_CLK_CONST_LOAD_SYNC" => 1,
        _ => return None,
    })
}

/// The value of `CLK_name`.
fn enumerator(name: &str) -> Option<u32> {
    let among = |first: u32, names: &[&str]| Some(first + names.iter().position(|&known| known == name)? as u32);
    Some(match name {
        "LOCAL_MEM_FENCE" => memory::LOCAL_FENCE as u32,
        "GLOBAL_MEM_FENCE" => memory::GLOBAL_FENCE as u32,
        "IMAGE_MEM_FENCE" => memory::IMAGE_FENCE as u32,
        "NORMALIZED_COORDS_FALSE" => 0,
        "NORMALIZED_COORDS_TRUE" => SamplerState::NORMALIZED,
        "ADDRESS_NONE" => SamplerState::ADDRESS_NONE,
        "ADDRESS_CLAMP_TO_EDGE" => SamplerState::ADDRESS_CLAMP_TO_EDGE,
        "ADDRESS_CLAMP" => SamplerState::ADDRESS_CLAMP,
        "ADDRESS_REPEAT" => SamplerState::ADDRESS_REPEAT,
        "ADDRESS_MIRRORED_REPEAT" => SamplerState::ADDRESS_MIRRORED_REPEAT,
        "FILTER_NEAREST" => SamplerState::FILTER_NEAREST,
        "FILTER_LINEAR" => SamplerState::FILTER_LINEAR,
        _ => among(CHANNEL_ORDERS.0, &CHANNEL_ORDERS.1).or_else(|| among(CHANNEL_TYPES.0, &CHANNEL_TYPES.1))?,
    })
}
