//! Built-ins compile to valid SPIR-V on a bare phone, a recent phone and a desktop GPU.
//!
//! By default one overload of each name is tried on each; `TEST_EVERY_OVERLOAD=1` tries them all.

use std::fmt::Write;

use clvk_builtins::{Base, Environment, Library, Overload, Scalar, Space, Type};
use clvk_compiler_bridge::*;
use spirv_tools::TargetEnv;
use spirv_tools::val::Validator;

const CALLS_IN_A_KERNEL: usize = 32;

fn recent_phone() -> Target {
    Target {
        addressing: Addressing::Physical,
        spirv_minor_version: 5,
        int8: true,
        int16: true,
        storage8: true,
        storage16: true,
        float16: Some(FloatSupport::default()),
        subgroups: Some(Subgroups {
            size: 128,
            clustered: false,
            extended_types: false,
            selectable_sizes: 0,
            max_count: 0,
        }),
        ..Target::default()
    }
}

fn desktop() -> Target {
    let floats = FloatSupport {
        fused_fma: true,
        has_fma_instruction: false,
        preserves_special_values: true,
        preserves_denormals: true,
        rounds_to_even: true,
        atomic_add: true,
    };
    Target {
        spirv_minor_version: 6,
        int64: true,
        int64_atomics: true,
        memory_model: true,
        float16: Some(FloatSupport { atomic_add: false, ..floats }),
        float32: floats,
        float64: Some(floats),
        subgroups: Some(Subgroups {
            size: 32,
            clustered: true,
            extended_types: true,
            selectable_sizes: 0,
            max_count: 0,
        }),
        integer_dot_product: true,
        subgroup_clock: true,
        device_clock: true,
        ..recent_phone()
    }
}

/// A kernel whose calls take their arguments from memory and leave their results there, so that none folds away.
#[derive(Default)]
struct Calls {
    parameters: String,
    body: String,
    images: Vec<ArgumentVariant>,
    slots: usize,
}

impl Calls {
    fn slot(&mut self, ty: impl std::fmt::Display) -> String {
        self.slots += 1;
        format!("*(global {ty} *)(data + {})", self.slots)
    }

    fn argument(&mut self, name: &str, ty: Type) -> String {
        match (ty.pointer.map(|pointer| pointer.space), ty.base) {
            (Some(Space::Global), _) => format!("({ty})data"),
            (Some(Space::Constant), _) => format!("({ty})table"),
            (Some(Space::Local), _) => format!("({ty})shared"),
            (Some(Space::Private), _) => format!("({ty})&own"),
            (Some(Space::Generic), _) => format!("{} ? ({ty})data : ({ty})shared", self.slot("int")),
            (None, Base::Image(..)) => self.image(name, ty),
            (None, Base::Sampler) => ["linear", "bordered"][self.slots % 2].into(),
            (None, Base::Event) => "0".into(),
            (None, Base::Number(Scalar::UInt, 1)) if name.contains("clustered") => "2u".into(),
            (None, _) => self.slot(ty),
        }
    }

    fn image(&mut self, name: &str, ty: Type) -> String {
        let (texel, channel_type) = match name {
            "read_imagei" | "write_imagei" => (TexelKind::Signed, 0x10d7),
            "read_imageui" | "write_imageui" => (TexelKind::Unsigned, 0x10da),
            _ => (TexelKind::Float, 0x10de),
        };
        self.images.push(ArgumentVariant::Image(ImageVariant {
            channel_order: 0x10b5,
            channel_type,
            texel,
            filters: self.images.len().is_multiple_of(2),
            storage_format: 0,
            storage_swizzle: [0, 1, 2, 3],
            drops_writes: false,
        }));
        write!(self.parameters, ", {ty} image{}", self.images.len()).unwrap();
        format!("image{}", self.images.len())
    }

    fn call(&mut self, name: &str, overload: &Overload) {
        let arguments: Vec<_> = overload.parameters.iter().map(|&ty| self.argument(name, ty)).collect();
        let destination = match overload.result.base {
            _ if overload.result.pointer.is_some() => self.slot("long") + " = (size_t)",
            // One that traps must not make the later calls dead.
            Base::Void if arguments.is_empty() => format!("if ({}) ", self.slot("int")),
            Base::Void | Base::Event => String::new(),
            Base::Number(Scalar::Bool, _) => self.slot("int") + " = ",
            _ => self.slot(overload.result) + " = ",
        };
        writeln!(self.body, "{destination}{name}({});", arguments.join(", ")).unwrap();
    }

    fn source(&self) -> String {
        format!(
            "constant sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
             constant sampler_t bordered = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
             kernel void calls(global long16 *data, constant long16 *table{}) {{
             local long16 shared[2]; long16 own = 0;\n{}data[0] = own + shared[0]; }}",
            self.parameters, self.body
        )
    }

    fn compile(&self, compiler: &Compiler) -> Result<(), Box<dyn std::error::Error>> {
        let program =
            compiler.build(Input::Source { text: self.source().as_bytes(), headers: &[] }, "-cl-std=CL3.0")?;
        let buffer = |group| BufferVariant { group, align: 16, has_offset: false, extent: Extent::Small };
        let kernel = &program.kernels()[0];
        let buffers = [0, 1].map(|group| ArgumentVariant::Buffer(buffer(group)));
        let shader = kernel.shader(&Variant {
            local_size: [100, 1, 1],
            arguments: buffers.into_iter().chain(self.images.iter().copied()).collect(),
            program_data: kernel.usage()?.program_data.is_used().then(|| buffer(2)),
            report: kernel.usage()?.reports.then(|| buffer(3)),
            ..Variant::default()
        })?;
        let environment = match compiler.target().spirv_minor_version {
            0 => TargetEnv::Vulkan_1_0,
            _ => TargetEnv::Vulkan_1_3,
        };
        Ok(spirv_tools::val::create(Some(environment)).validate(&shader.spirv, None)?)
    }
}

/// Halves a failing batch until the fault is in one call, or needs them all.
fn failures(compiler: &Compiler, batch: &[(String, Overload)]) -> Vec<String> {
    let mut calls = Calls::default();
    batch.iter().for_each(|(name, overload)| calls.call(name, overload));
    let Err(error) = calls.compile(compiler) else { return Vec::new() };
    let halves = batch.chunks(batch.len().div_ceil(2)).filter(|half| half.len() < batch.len());
    let narrowed: Vec<_> = halves.flat_map(|half| failures(compiler, half)).collect();
    if narrowed.is_empty() { vec![format!("{}{error}", calls.body)] } else { narrowed }
}

fn pick(index: usize, mut all: Vec<Overload>, target: &Target) -> Vec<Overload> {
    if std::env::var_os("TEST_EVERY_OVERLOAD").is_some() {
        return all;
    }
    // Emulated doubles take long to compile, so few are tried.
    let takes_doubles =
        |overload: &Overload| overload.parameters.iter().any(|ty| matches!(ty.base, Base::Number(Scalar::Double, _)));
    all.retain(|overload| target.float64.is_some() || index.is_multiple_of(16) || !takes_doubles(overload));
    all.get(index * 7919 % all.len().max(1)).cloned().into_iter().collect()
}

fn check(target: Target) {
    let library = Library::new(Environment::new(target.clone()));
    let names = Library::names().into_iter().filter(|name| !Library::is_private(name));
    let mut overloads = Vec::new();
    for (index, name) in names.enumerate() {
        overloads.extend(
            pick(index, library.overloads(&name), &target).into_iter().map(|overload| (name.clone(), overload)),
        );
    }
    assert!(overloads.len() > 800, "only {} overloads were found", overloads.len());
    let compiler = Compiler::new(target, HostServices::default());
    let failed: Vec<_> =
        overloads.chunks(CALLS_IN_A_KERNEL).flat_map(|batch| failures(&compiler, batch)).take(20).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n\n"));
}

#[test]
fn built_ins_compile_for_a_bare_phone() {
    check(Target::default());
}

#[test]
fn built_ins_compile_for_a_recent_phone() {
    check(recent_phone());
}

#[test]
fn built_ins_compile_for_a_desktop() {
    check(desktop());
}
