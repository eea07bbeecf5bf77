//! Build options.

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Version {
    V1_0 = 100,
    V1_1 = 110,
    #[default]
    V1_2 = 120,
    V2_0 = 200,
    V3_0 = 300,
    V3_1 = 310,
}

impl Version {
    pub const ALL: [Self; 6] = [Self::V1_0, Self::V1_1, Self::V1_2, Self::V2_0, Self::V3_0, Self::V3_1];

    pub fn major(self) -> u32 {
        self as u32 / 100
    }

    pub fn minor(self) -> u32 {
        self as u32 / 10 % 10
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Report,
    Ignore,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `name` may have a parameter list.
    Define {
        name: String,
        body: String,
    },
    Undefine(String),
}

/// An option that implies others sets them too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub version: Version,
    /// `-cl-std` names C++ for OpenCL, in this spelling.
    pub cxx_standard: Option<String>,
    pub macros: Vec<MacroOption>,
    pub include_folders: Vec<PathBuf>,
    pub warnings: Warnings,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    /// `-cl-uniform-work-group-size`, or a version before 2.0.
    pub uniform_work_groups: bool,
    pub kernel_arg_info: bool,
}
