//! `clvk compile`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clvk_compiler_bridge::{Compiler, Error, HostServices, Input, Kernel, Program, Shader, Spirv};
use rspirv::binary::Disassemble;

use crate::ir_dump::IrDump;
use crate::profile::Profile;

/// Check or compile an OpenCL C or SPIR-V file, with no device
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clvk compile blur.cl --profile android7 -- -DRADIUS=3
  clvk compile blur.cl --emit spirv-text --kernel blur
  clvk compile blur.cl --ir-after unroll
  clvk compile blur.cl --emit binary --output blur.bin")]
pub struct Compile {
    /// OpenCL C source, or a module of Kernel SPIR-V
    file: PathBuf,
    /// The kind of device to compile for
    #[arg(long, default_value = "desktop")]
    profile: Profile,
    /// What to write; without it the file is only checked
    #[arg(long)]
    emit: Option<Emit>,
    /// Print the IR each time that this pass changes it; `all` stands for every pass
    #[arg(long, value_name = "PASS", conflicts_with = "emit")]
    ir_after: Option<String>,
    /// Write to this file, not to standard output
    #[arg(long, short, requires = "emit", required_if_eq_any = [("emit", "spirv"), ("emit", "binary")])]
    output: Option<PathBuf>,
    /// Only this kernel
    #[arg(long)]
    kernel: Option<String>,
    /// Build options, as for clBuildProgram
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// The compiler's IR, before optimisation
    Ir,
    /// Vulkan SPIR-V as text, for a typical launch of each kernel
    SpirvText,
    /// The same as a module, for one kernel
    Spirv,
    /// A program binary for clCreateProgramWithBinary, on any device
    Binary,
}

impl Compile {
    pub fn execute(self) -> Result<ExitCode> {
        let metadata = self.file.metadata().with_context(|| self.file.display().to_string())?;
        ensure!(metadata.is_file(), "{} is not a file", self.file.display());
        let overwrites =
            self.output.as_ref().and_then(|output| output.canonicalize().ok()) == Some(self.file.canonicalize()?);
        ensure!(!overwrites, "the output would replace {}", self.file.display());
        let outcome = self.translate();
        if let Some(Error { log, .. }) = outcome.as_ref().err().and_then(anyhow::Error::downcast_ref) {
            print_log(log);
            return Ok(ExitCode::FAILURE);
        }
        match &self.output {
            Some(path) => std::fs::write(path, outcome?).with_context(|| path.display().to_string())?,
            None => std::io::stdout().write_all(&outcome?)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn translate(&self) -> Result<Vec<u8>> {
        let dump = self.ir_after.as_deref().map(IrDump::start).transpose()?;
        let compiler = Compiler::new(self.profile.target(), HostServices::default());
        let program = self.build(&compiler)?;
        print_log(program.log());
        let is_chosen = |kernel: &&Kernel| self.kernel.as_ref().is_none_or(|name| *name == kernel.signature().name);
        let kernels: Vec<_> = program.kernels().iter().filter(is_chosen).collect();
        if let (Some(name), []) = (&self.kernel, &*kernels) {
            bail!("there is no kernel '{name}'");
        }
        // Some faults, such as too much local memory, only show when a kernel is made into a shader.
        let shaders = || kernels.iter().map(|kernel| kernel.typical_shader()).collect::<Result<Vec<_>, _>>();
        if let Some(dump) = dump {
            shaders()?;
            return Ok(dump.text()?.into());
        }
        Ok(match self.emit {
            Some(Emit::Ir) => program.ir_text(&compiler)?.into(),
            Some(Emit::Binary) => shaders().map(|_| program.binary())?,
            Some(Emit::Spirv) => match &*shaders()? {
                [shader] => shader.spirv.iter().flat_map(|word| word.to_le_bytes()).collect(),
                shaders => bail!("there are {} kernels; choose one with --kernel", shaders.len()),
            },
            Some(Emit::SpirvText) => {
                let text = |(kernel, shader): (&&Kernel, Shader)| {
                    let module = rspirv::dr::load_words(shader.spirv).map_err(|error| anyhow::anyhow!("{error}"))?;
                    Ok(format!("; kernel {}\n{}\n", kernel.signature().name, module.disassemble()))
                };
                kernels.iter().zip(shaders()?).map(text).collect::<Result<String>>()?.into()
            }
            None => {
                let line = |(kernel, shader): (&&Kernel, Shader)| {
                    format!("{}: ok, {} bytes of local memory\n", kernel.signature().name, shader.local_bytes)
                };
                kernels.iter().zip(shaders()?).map(line).collect::<String>().into()
            }
        })
    }

    fn build(&self, compiler: &Compiler) -> Result<Program> {
        let quoted = |option: &String| {
            if option.contains(char::is_whitespace) { format!("\"{option}\"") } else { option.clone() }
        };
        let options = self.options.iter().map(quoted).collect::<Vec<_>>().join(" ");
        let bytes = std::fs::read(&self.file).with_context(|| self.file.display().to_string())?;
        if bytes.starts_with(&rspirv::spirv::MAGIC_NUMBER.to_le_bytes()) {
            return Ok(compiler
                .build(Input::Spirv { module: &Spirv::parse(&bytes)?, constants: &BTreeMap::new() }, &options)?);
        }
        // Included, the file has its own name in diagnostics, and finds the headers that lie beside it.
        let name = self.file.to_str().filter(|name| !name.contains(['"', '\n']));
        let name = name.context("the file's name must be UTF-8, with no quotation mark or line break")?;
        let text = format!("#include \"{name}\"\n");
        Ok(compiler.build(Input::Source { text: text.as_bytes(), headers: &[] }, &options)?)
    }
}

/// Leaves out the `#include` line that stands for the whole source.
fn print_log(log: &str) {
    eprint!("{}", log.replace("In file included from <source>:1:\n", ""));
}
