//! Makes a variant's pipeline, from a program binary, the disk cache or the compilers.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use clvk_compiler_bridge::{Optimisations, Resource, Shader, Tuning, Variant};

use super::background;
use super::executable::{KernelCode, cannot_compile};
use crate::cache::{self, Key};
use crate::stream::Slowness;
use crate::vulkan::{Gpu, Pipeline};
use crate::{Capabilities, ErrorKind, Result, exit, settings, trace};

/// One variant of a kernel, ready to run.
pub(crate) struct Compiled {
    pub pipeline: Arc<Pipeline>,
    pub shader: Shader,
    pub is_rehearsed: AtomicBool,
    pub slowness: Slowness,
    pub(super) variant: Variant,
    pub(super) driver_data: DriverData,
}

/// The driver's cached form of a pipeline, which may be empty. The driver is asked for it off the launch's path.
pub(super) type DriverData = Arc<LazyLock<Vec<u8>, Box<dyn FnOnce() -> Vec<u8> + Send>>>;

/// What a program binary held of a variant.
pub(super) struct Saved {
    pub shader: Shader,
    pub driver_data: Vec<u8>,
}

/// Differs for any two drivers that cannot read each other's pipeline data.
pub(super) fn driver_key(device: &Capabilities) -> Key {
    device.identity.driver_key().with(&("pipeline", usize::BITS))
}

impl KernelCode<'_> {
    /// Makes a variant's pipeline. If the driver refuses the shader, it is given a plainer one.
    pub fn compile(self, gpu: &'static Gpu, variant: &Variant, saved: Option<&Saved>) -> Result<Arc<Compiled>> {
        let emit = |variant| {
            let _span = trace::span("emit SPIR-V");
            self.kernel().shader(variant).map_err(cannot_compile)
        };
        let shader = saved.map_or_else(|| emit(variant), |saved| Ok(saved.shader.clone()))?;
        let tuning = Some(Tuning { skipped: Optimisations::all(), ..self.device().target.tuning });
        let plain = Variant { tuning, ..variant.clone() };
        self.check_image_limits(&shader)?;
        self.validate(&shader)?;
        let data = saved.map(|saved| saved.driver_data.clone()).filter(|data| !data.is_empty());
        let _in_driver = (background::enter_driver()?, exit::enter_driver()?);
        self.with_pipeline(gpu, variant, shader, data).or_else(|error| {
            log::warn!("kernel {} is compiled again with fewer optimisations: {error}", self.signature().name);
            self.with_pipeline(gpu, variant, emit(&plain)?, None)
        })
    }

    fn with_pipeline(
        self,
        gpu: &'static Gpu,
        variant: &Variant,
        shader: Shader,
        data: Option<Vec<u8>>,
    ) -> Result<Arc<Compiled>> {
        // Many image formats, samplers and alignments make no difference to the code.
        let (pipeline, driver_data) = match self.variants().with_code_of(&shader) {
            Some(twin) => (twin.pipeline.clone(), twin.driver_data.clone()),
            None => self.pipeline(gpu, &shader, data)?,
        };
        Ok(Arc::new(Compiled {
            pipeline,
            shader,
            is_rehearsed: false.into(),
            slowness: Slowness::default(),
            variant: variant.clone(),
            driver_data,
        }))
    }

    fn pipeline(
        self,
        gpu: &'static Gpu,
        shader: &Shader,
        data: Option<Vec<u8>>,
    ) -> Result<(Arc<Pipeline>, DriverData)> {
        let _span = trace::span("create pipeline");
        let key = driver_key(self.device()).with_bytes(&spirv_bytes(shader));
        let known = data.or_else(|| cache::load(&key)).unwrap_or_default();
        let (pipeline, fresh) = Pipeline::new(gpu, shader, self.signature(), &known)?;
        let place = if background::is_this_thread() { ", in the background" } else { "" };
        log::info!("made a pipeline for kernel {}{place}", self.signature().name);
        let is_fresh = fresh.is_some();
        let data: DriverData = Arc::new(LazyLock::new(Box::new(move || fresh.map_or(known, |cache| cache.data()))));
        if is_fresh {
            let data = data.clone();
            cache::store(key, move || (!data.is_empty()).then(|| data.to_vec()));
        }
        Ok((Arc::new(pipeline), data))
    }

    fn check_image_limits(self, shader: &Shader) -> Result<()> {
        let limits = &self.device().images;
        let check = |what: &str, most: u32, is_one: fn(&&Resource) -> bool| {
            let (name, count) = (&self.signature().name, shader.resources.iter().filter(is_one).count());
            let message = || format!("{name} uses {count} {what}, and the device allows {most}");
            if count > most as usize { Err(ErrorKind::OutOfResources.because(message())) } else { Ok(()) }
        };
        check("read-only images", limits.max_sampled, |it| matches!(it, Resource::SampledImage { .. }))?;
        check("writable images", limits.max_storage, |it| matches!(it, Resource::StorageImage { .. }))?;
        check("buffers and images", self.device().max_resources, |it| !matches!(it, Resource::Sampler(_)))?;
        check("samplers", limits.max_samplers, |it| matches!(it, Resource::Sampler(_)))
    }

    fn validate(self, shader: &Shader) -> Result<()> {
        let level = settings::get().spirv_validation.get();
        if level == 0 {
            return Ok(());
        }
        if let Err(reason) = run_validator(shader, self.device().identity.vulkan_version) {
            let message = format!("spirv-val did not pass kernel '{}': {reason}", self.signature().name);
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
