//! Gives launches what they need of a compiled program, and keeps its pipelines in the disk cache.

use std::io::Write;
use std::process::Command;

use clvk_compiler_bridge::{
    self as bridge, KernelSignature, KernelUsage, PrintfArgument, ProgramData, Shader, Variant,
};

use crate::cache::{self, Key};
use crate::printf::{self, Strings};
use crate::vulkan::PipelineCache;
use crate::{Device, Error, ErrorKind, Result, settings, trace};

/// Kernels are named by index.
pub(super) struct Executable {
    program: bridge::Program,
    device: &'static Device,
}

impl Executable {
    pub fn new(program: bridge::Program, device: &'static Device) -> Self {
        Self { program, device }
    }

    pub fn program_data(&self) -> &ProgramData {
        self.program.program_data()
    }

    /// Equal for two executables only if their kernels compile to the same shaders.
    pub fn fingerprint(&self) -> [u8; 32] {
        // A kernel's covers its whole program.
        self.program.kernels().first().map_or([0; 32], bridge::Kernel::fingerprint)
    }

    pub fn kernel_count(&self) -> usize {
        self.program.kernels().len()
    }

    pub fn signature(&self, kernel: usize) -> &KernelSignature {
        self.program.kernels()[kernel].signature()
    }

    pub fn usage(&self, kernel: usize) -> Result<KernelUsage> {
        let _span = trace::span("optimise a kernel");
        self.program.kernels()[kernel].usage().cloned().map_err(cannot_compile)
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Shader> {
        let _span = trace::span("emit SPIR-V");
        let shader = self.program.kernels()[kernel].shader(variant).map_err(cannot_compile)?;
        self.validate(kernel, &shader)?;
        Ok(shader)
    }

    pub fn load_pipeline(&self, shader: &Shader) -> Option<Vec<u8>> {
        cache::load(&self.pipeline_key(shader))
    }

    /// The driver is asked for the data off the launch's path, or not at all.
    pub fn store_pipeline(&self, shader: &Shader, compiled: PipelineCache) {
        cache::store(self.pipeline_key(shader), move || compiled.data());
    }

    /// Prints a finished launch's records. `lost` says that more did not fit.
    pub fn print(&self, sites: &[Vec<PrintfArgument>], records: &[u32], lost: bool, program_data_address: u64) {
        let strings = Strings { data: &self.program.program_data().bytes, address: program_data_address };
        printf::print(sites, records, lost, &strings);
    }

    fn pipeline_key(&self, shader: &Shader) -> Key {
        let identity = &self.device.capabilities().identity;
        let driver = (identity.vendor_id, identity.device_id, identity.driver_version, identity.pipeline_cache_uuid);
        Key::new("pipeline").with(&(driver, usize::BITS)).with_bytes(&spirv_bytes(shader))
    }

    fn validate(&self, kernel: usize, shader: &Shader) -> Result<()> {
        let level = settings::get().spirv_validation.get();
        if level == 0 {
            return Ok(());
        }
        if let Err(reason) = run_validator(shader, self.device.capabilities().identity.vulkan_version) {
            let message = format!("spirv-val did not pass kernel '{}': {reason}", self.signature(kernel).name);
            if level == 2 {
                return Err(ErrorKind::InvalidProgramExecutable.because(message));
            }
            log::warn!("{message}");
        }
        Ok(())
    }
}

fn spirv_bytes(shader: &Shader) -> Vec<u8> {
    shader.spirv.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn run_validator(shader: &Shader, (major, minor): (u32, u32)) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&spirv_bytes(shader))?;
    let environment = format!("vulkan{major}.{}", minor.min(3));
    let output = Command::new("spirv-val").args(["--target-env", &environment]).arg(file.path()).output()?;
    if output.status.success() { Ok(()) } else { Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}

fn cannot_compile(error: bridge::Error) -> Error {
    ErrorKind::OutOfResources.because(error.to_string())
}
