//! What the library's contents depend on.

use clvk_interface::{GpuFamily, Target};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Environment {
    pub target: Target,
    /// The language's version, as in `__OPENCL_C_VERSION__`: 120 or 300, for instance.
    pub language_version: u32,
    /// `-cl-fast-relaxed-math` or `-cl-unsafe-math-optimizations`.
    pub relaxed_math: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub round_divide_sqrt: bool,
}

impl Environment {
    /// The newest language, with no options.
    pub fn new(target: Target) -> Self {
        Self { target, language_version: 310, relaxed_math: false, round_divide_sqrt: false }
    }

    pub(crate) fn macros(&self) -> Vec<(&'static str, u32)> {
        let target = &self.target;
        let [half, float, double] = [16, 32, 64].map(|bits| target.float_support(bits).unwrap_or_default());
        vec![
            ("__CLVK_OPENCL_C_2", (self.language_version >= 200).into()),
            ("__CLVK_RELAXED_MATH", self.relaxed_math.into()),
            ("__CLVK_ROUND_DIVIDE_SQRT", self.round_divide_sqrt.into()),
            ("__CLVK_INT64", target.int64.into()),
            ("__CLVK_INT64_ATOMICS", target.int64_atomics.into()),
            ("__CLVK_FLOAT16", target.float16.is_some().into()),
            ("__CLVK_FLOAT64", target.float64.is_some().into()),
            ("__CLVK_DENORMALS16", half.preserves_denormals.into()),
            ("__CLVK_DENORMALS32", float.preserves_denormals.into()),
            ("__CLVK_DENORMALS64", double.preserves_denormals.into()),
            ("__CLVK_ROUNDS_TO_EVEN16", half.rounds_to_even.into()),
            ("__CLVK_SPECIAL_VALUES16", half.preserves_special_values.into()),
            ("__CLVK_SPECIAL_VALUES32", float.preserves_special_values.into()),
            ("__CLVK_SPECIAL_VALUES64", double.preserves_special_values.into()),
            ("__CLVK_ROUNDED_DIVIDE_SQRT32", target.hardware_maths.rounded_divide_sqrt32.into()),
            ("__CLVK_ROUNDED_DIVIDE_SQRT64", target.hardware_maths.rounded_divide_sqrt64.into()),
            ("__CLVK_TIGHT_ROOTS32", target.hardware_maths.tight_roots32.into()),
            ("__CLVK_BOUNDED_ROOTS32", target.hardware_maths.bounded_roots32.into()),
            ("__CLVK_TIGHT_EXP2", target.hardware_maths.tight_exp2.into()),
            ("__CLVK_ATOMIC_ADD16", half.atomic_add.into()),
            ("__CLVK_ATOMIC_ADD32", float.atomic_add.into()),
            ("__CLVK_ATOMIC_ADD64", double.atomic_add.into()),
            ("__CLVK_INTEGER_DOT_PRODUCT", target.integer_dot_product.into()),
            ("__CLVK_ADRENO", (target.presented_family == GpuFamily::Adreno).into()),
            ("__CLVK_INTEL", (target.presented_family == GpuFamily::Intel).into()),
            ("__CLVK_MALI", (target.presented_family == GpuFamily::Mali).into()),
            ("__CLVK_SUBGROUP_CLOCK", target.subgroup_clock.into()),
            ("__CLVK_DEVICE_CLOCK", target.device_clock.into()),
            ("__CLVK_SAMPLES_TEXELS", target.tuning.samples_texels.into()),
            ("__CLVK_FLUSHES_DOUBLES", target.faults.flushes_doubles.into()),
        ]
    }

    /// Puts its value in place of each `__CLVK_FUSED_FMA` macro. Finding one may take a probe of the device, which a
    /// program is spared unless it reaches a definition that depends on it.
    pub(crate) fn settle_fma(&self, mut text: String) -> String {
        for (name, bits) in [("__CLVK_FUSED_FMA16", 16), ("__CLVK_FUSED_FMA32", 32), ("__CLVK_FUSED_FMA64", 64)] {
            if text.contains(name) {
                text = text.replace(name, if self.target.fuses_fma(bits) { "1" } else { "0" });
            }
        }
        text
    }

    /// Whether any term of an `@if` line is true: each is 0, 1 or a macro, perhaps after `!`.
    pub(crate) fn holds(&self, condition: &str) -> bool {
        condition.split(' ').any(|term| {
            let name = term.trim_start_matches('!');
            let is_set = name == "1" || self.macros().iter().any(|&(each, value)| each == name && value != 0);
            is_set != term.starts_with('!')
        })
    }
}
