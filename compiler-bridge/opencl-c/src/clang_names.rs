//! The names of clang's own functions, other than those that the library defines under the same name.

use clvk_builtins::Library;

/// Those after `__builtin_` that the parser or the checker expands.
const EXPANDED: &str = "addressof align_down align_up annotation assume assume_aligned astype bit_cast bitreverse16 \
    bitreverse32 bitreverse64 bitreverse8 bswap16 bswap32 bswap64 choose_expr classify_type clz clzl clzll clzs constant_p \
    convertvector ctz ctzl ctzll ctzs dynamic_object_size expect expect_with_probability huge_val huge_valf huge_valf16 \
    huge_vall inf inff inff16 infl is_aligned is_constant_evaluated launder nan nanf nanf16 nanl nans nansf nansf16 nansl \
    nondeterministic_value nontemporal_load nontemporal_store object_size offsetof popcount popcountl popcountll prefetch \
    preserve_access_index printf reduce_add reduce_and reduce_max reduce_min reduce_mul reduce_or reduce_xor rotateleft16 \
    rotateleft32 rotateleft64 rotateleft8 rotateright16 rotateright32 rotateright64 rotateright8 shufflevector \
    types_compatible_p unpredictable unreachable";

/// Whether `__has_builtin` knows the name.
pub fn exists(name: &str) -> bool {
    let is_in_library = |name: &str| !Library::is_private(name) && Library::has_function(name);
    match name.strip_prefix("__builtin_") {
        None if name == "__arithmetic_fence" => true,
        Some(rest) if EXPANDED.split(' ').any(|known| known == rest) => true,
        Some(rest)
            if ["", "f", "f16", "l"]
                .iter()
                .filter_map(|it| rest.strip_suffix(it))
                .any(|it| is_in_library(maths_name(it))) =>
        {
            true
        }
        _ => {
            name.starts_with("__")
                && (is_in_library(name) || renamed(name).is_some_and(|it| Library::has_function(&it)))
        }
    }
}

/// OpenCL C's name for one of C's maths functions.
pub fn maths_name(name: &str) -> &str {
    match name {
        "nearbyint" | "roundeven" => "rint",
        "scalbn" => "ldexp",
        "powi" => "pown",
        "nexttoward" => "nextafter",
        other => other,
    }
}

/// The built-in that one of clang's is, with the same arguments.
pub fn renamed(name: &str) -> Option<String> {
    if let Some(operation) = name.strip_prefix("__opencl_atomic_").or(name.strip_prefix("__c11_atomic_")) {
        return Some(match operation {
            "init" => "atomic_init".into(),
            "thread_fence" | "signal_fence" => format!("__atomic_{operation}"),
            _ => format!("atomic_{operation}_explicit"),
        });
    }
    if name.starts_with("__sync_") {
        return ["_1", "_2", "_4", "_8"].iter().find_map(|bytes| name.strip_suffix(bytes)).map(String::from);
    }
    if let Some(direction @ ("" | "r")) = name.strip_prefix("__builtin_").and_then(|it| it.strip_suffix("index")) {
        return Some(format!("__builtin_str{direction}chr"));
    }
    Some(match name.strip_prefix("__builtin_elementwise_")? {
        "bitreverse" => "bit_reverse".into(),
        "maxnum" | "minnum" => format!("f{}", &name[name.len() - 6..name.len() - 3]),
        own @ ("abs" | "max" | "min" | "canonicalize") => format!("__number_{own}"),
        other => maths_name(other).into(),
    })
}
