//! C++ for OpenCL, which an installed clang and the Khronos translator turn into SPIR-V.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::{env, io};

use clvk_opencl_c::options::{MacroOption, Options};

use crate::{Error, ErrorKind, Target, language};

/// The first with C++ for OpenCL 2021, to well past the present.
const CLANG_VERSIONS: std::ops::Range<u32> = 14..32;

pub(crate) struct Tools {
    clang: PathBuf,
    translator: PathBuf,
}

/// The translator reads only the bitcode of its own version of LLVM, so the two are found as a pair.
pub(crate) static TOOLS: LazyLock<Option<Tools>> = LazyLock::new(|| {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute()).collect();
    let find = |name: String| folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file());
    let mut suffixes = CLANG_VERSIONS.rev().map(|version| format!("-{version}")).chain([String::new()]);
    suffixes.find_map(|suffix| {
        Some(Tools { translator: find(format!("llvm-spirv{suffix}"))?, clang: find(format!("clang{suffix}"))? })
    })
});

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::failed(format_args!("cannot run clang for C++ for OpenCL: {error}"))
    }
}

/// Gives the module and the warnings.
pub(crate) fn to_spirv(
    text: &[u8],
    headers: &[(String, Arc<[u8]>)],
    options: &Options,
    target: &Target,
) -> Result<(Vec<u8>, String), Error> {
    let tools = TOOLS.as_ref().ok_or_else(|| {
        Error::failed(
            "C++ for OpenCL needs clang and llvm-spirv of one version, 14 or later, on the PATH \
             (on Debian 12: apt install clang-15 llvm-spirv-15)",
        )
    })?;
    let folder = tempfile::tempdir()?;
    let [source, bitcode, module, include] =
        ["source", "unit.bc", "unit.spv", "include"].map(|name| folder.path().join(name));
    fs::write(&source, text)?;
    // The first header of a name wins, so it is written last.
    for (name, text) in headers.iter().rev() {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Error::failed(format_args!(
                "the embedded header '{name}' must have a relative name without '..'"
            )));
        }
        let path = include.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    let mut clang = Command::new(&tools.clang);
    clang.arg("-I").arg(include).args(arguments(options, target)).arg("-o").arg(&bitcode).arg("-");
    let log = run(clang.stdin(File::open(source)?))?;
    let extensions = language::spirv_extensions(target).filter(|name| TRANSLATED_EXTENSIONS.contains(name));
    let extensions: Vec<_> = extensions.map(|name| format!("+{name}")).collect();
    let mut translator = Command::new(&tools.translator);
    translator.arg(format!("--spirv-ext={}", extensions.join(","))).arg(bitcode).arg("-o").arg(&module);
    run(translator.stdin(Stdio::null())).map_err(|error| error.after(&log))?;
    Ok((fs::read(module)?, log))
}

/// Those that every version of the translator knows.
const TRANSLATED_EXTENSIONS: [&str; 5] = [
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
];

/// Optimising is left to us: LLVM's optimiser makes types and intrinsics that the translator refuses.
fn arguments(options: &Options, target: &Target) -> Vec<String> {
    let offered = language::extensions(target).chain(language::optional_features(target));
    let offered: String = offered.map(|named| format!(",+{}", named.name)).collect();
    let mut list =
        Vec::from(["-x", "cl", "-c", "-emit-llvm", "-O0", "-fno-discard-value-names", "-Xclang"].map(String::from));
    list.push(format!("-cl-ext=-all,+cl_khr_subgroups{offered}"));
    list.push(format!("--target=spirv{}", target.address_bits()));
    // Clang leaves this macro to the platform.
    list.push(format!("-D__OPENCL_VERSION__={}", target.opencl_version));
    list.extend(options.cxx_standard.iter().map(|standard| format!("-cl-std={standard}")));
    list.extend(options.macros.iter().map(|option| match option {
        MacroOption::Define { name, body } => format!("-D{name}={body}"),
        MacroOption::Undefine(name) => format!("-U{name}"),
    }));
    list.extend(options.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
    let flags = [
        (options.single_precision_constant, "-cl-single-precision-constant"),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
        (options.warnings.are_hidden, "-w"),
        (options.warnings.are_errors, "-Werror"),
    ];
    list.extend(flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag.into()));
    list
}

fn run(command: &mut Command) -> Result<String, Error> {
    let output = command.output()?;
    let log = String::from_utf8_lossy(&output.stderr).replace("<stdin>", "<source>").replace('\0', " ");
    match output.status.code() {
        Some(0) => Ok(log),
        Some(_) if !log.is_empty() => Err(Error { kind: ErrorKind::Failed, log }),
        _ => {
            Err(Error::failed(format_args!("{} ended with {}", command.get_program().display(), output.status))
                .after(&log))
        }
    }
}
