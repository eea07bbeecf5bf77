//! Build options.

use std::path::PathBuf;

use clvk_ir::FloatFlags;

use crate::warnings::Warnings;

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
    /// `-cl-std` was given.
    pub names_version: bool,
    /// `-cl-std` names C++ for OpenCL, in this spelling.
    pub cxx_standard: Option<String>,
    pub macros: Vec<MacroOption>,
    pub include_folders: Vec<PathBuf>,
    pub warnings: Warnings,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub asked_for_uniform_work_groups: bool,
    /// Asked for, or implied by a version of OpenCL C before 2.0.
    pub uniform_work_groups: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkOptions {
    pub create_library: bool,
}

impl Options {
    /// An `Err` says which option is wrong.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::from_words(split(text))
    }

    fn from_words(words: Vec<String>) -> Result<Self, String> {
        let mut options = Self::default();
        let mut words = words.into_iter().flat_map(without_wrapper);
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) else {
                options.set(&word)?;
                continue;
            };
            let value = if joined.is_empty() { words.next() } else { Some(joined.into()) };
            let value = value.ok_or_else(|| format!("argument to '{flag}' is missing"))?;
            match flag {
                "-I" => options.include_folders.push(unquoted(&value).into()),
                "-U" => options.macros.push(MacroOption::Undefine(value)),
                _ => options.macros.push(definition(&value)),
            }
        }
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math_only |= options.fast_relaxed_math;
        options.mad_enable |= options.unsafe_math;
        options.no_signed_zeros |= options.unsafe_math;
        options.denorms_are_zero |= options.unsafe_math;
        options.uniform_work_groups = options.asked_for_uniform_work_groups || options.version < Version::V2_0;
        Ok(options)
    }

    /// The version whose built-in functions and types a program sees. One that names none has those of the newest, since
    /// programs use whatever the device lists.
    pub fn library_version(&self) -> Version {
        if self.names_version { self.version } else { Version::V3_1 }
    }

    /// What the options allow, or demand, of every float operation.
    pub fn float_flags(&self) -> FloatFlags {
        let mut flags = FloatFlags::empty();
        flags.set(FloatFlags::CONTRACT, self.mad_enable);
        flags.set(FloatFlags::NO_SIGNED_ZERO, self.no_signed_zeros);
        flags.set(FloatFlags::FINITE, self.finite_math_only);
        flags.set(FloatFlags::REASSOCIATE | FloatFlags::APPROXIMATE, self.unsafe_math);
        flags.set(FloatFlags::FLUSH, self.denorms_are_zero);
        flags.set(FloatFlags::ROUND_CORRECTLY, self.correctly_rounded_divide_sqrt && !self.unsafe_math);
        flags
    }

    fn set(&mut self, option: &str) -> Result<(), String> {
        match option {
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.correctly_rounded_divide_sqrt = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-no-signed-zeros" => self.no_signed_zeros = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-fast-relaxed-math" => self.fast_relaxed_math = true,
            "-cl-uniform-work-group-size" => self.asked_for_uniform_work_groups = true,
            "-w" => self.warnings.are_hidden = true,
            // These permit or ask for things that change no result.
            "-cl-opt-disable" | "-cl-kernel-arg-info" => {}
            "-cl-strict-aliasing" | "-cl-no-subgroup-ifp" | "-g" | "-O0" | "-O1" | "-O2" | "-O3" => {}
            _ if option.starts_with("-W") => self.warnings.obey(&option[2..]),
            _ => match option.strip_prefix("-cl-std=") {
                Some(standard) => self.set_standard(standard)?,
                None => return Err(format!("unknown build option '{option}'")),
            },
        }
        Ok(())
    }

    fn set_standard(&mut self, standard: &str) -> Result<(), String> {
        self.names_version = true;
        let upper = standard.to_ascii_uppercase();
        self.cxx_standard = ["CLC++", "CLC++1.0", "CLC++2021"].contains(&upper.as_str()).then(|| upper.clone());
        if self.cxx_standard.is_none() {
            let named = |version: &Version| upper == format!("CL{}.{}", version.major(), version.minor());
            self.version = Version::ALL.into_iter().find(named).ok_or_else(|| {
                format!(
                    "invalid value '{standard}' in '-cl-std'; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CL3.1 or CLC++"
                )
            })?;
        }
        Ok(())
    }
}

impl LinkOptions {
    /// Compile options are checked and ignored: wrappers pass one string to both steps, and a linker need not apply any.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut words = split(text);
        let mut take = |flag| words.extract_if(.., |word| word == flag).count() > 0;
        let create_library = take("-create-library");
        if take("-enable-link-options") && !create_library {
            return Err("'-enable-link-options' needs '-create-library'".into());
        }
        Options::from_words(words)?;
        Ok(Self { create_library })
    }
}

/// `-Wp,-DA,-DB` hands options to the preprocessor. Only those about macros and folders mean anything here.
fn without_wrapper(word: String) -> Vec<String> {
    let Some(list) = word.strip_prefix("-Wp,") else { return vec![word] };
    let joined = list.replace("-D,", "-D").replace("-U,", "-U").replace("-I,", "-I");
    let matters = |option: &&str| option.len() > 2 && matches!(option.get(..2), Some("-D" | "-U" | "-I"));
    joined.split(',').filter(matters).map(Into::into).collect()
}

/// Splits at white space outside quotes. No shell is involved, so backslashes and quotes inside a word stay; a word
/// that is wholly in double quotes loses them.
fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let mut end = 0;
        while let Some(byte) = rest.as_bytes().get(end).filter(|byte| !byte.is_ascii_whitespace()) {
            end += match byte {
                b'"' | b'\'' => quoted_length(&rest.as_bytes()[end..]).unwrap_or(1),
                b'\\' if matches!(rest.as_bytes().get(end + 1), Some(b'"' | b' ')) => 2,
                _ => 1,
            };
        }
        words.push(unquoted(&rest[..end]).replace("\\ ", " "));
        rest = rest[end..].trim_start();
    }
    words
}

/// With both quotes. An apostrophe opens only a character constant, so that it may stand in a path.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut end = 1;
    while *text.get(end)? != text[0] && (text[0] == b'"' || end < 3) {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    (text[end] == text[0]).then_some(end + 1)
}

fn unquoted(word: &str) -> &str {
    let is_quoted = word.starts_with('"') && quoted_length(word.as_bytes()) == Some(word.len());
    if is_quoted { &word[1..word.len() - 1] } else { word }
}

/// As on a command line, `N="a b"` defines two tokens and `N=\"a\"` a string.
fn definition(text: &str) -> MacroOption {
    let (name, body) = text.split_once('=').unwrap_or((text, "1"));
    let body = unquoted(body).lines().next().unwrap_or_default().replace("\\\"", "\"");
    MacroOption::Define { name: name.into(), body }
}
