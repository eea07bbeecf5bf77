//! The checks, and how a child process runs one.

use anyhow::{Context, Result, anyhow};
use clvk_kernel_file::{self as file, CHECKS_BYTES, Directives, Launch, PRELUDE};
use serde::{Deserialize, Serialize};

use super::commands;
use crate::library;
use crate::opencl::{Argument, Memory, OpenCl, Program, Session};

pub struct Check {
    pub name: &'static str,
    body: Body,
}

enum Body {
    /// A file of tests/kernels.
    Kernels(&'static str),
    Commands(fn(&Session) -> Result<Passed>),
}

#[derive(Serialize, Deserialize)]
pub enum Passed {
    Run,
    Skipped(String),
}

macro_rules! checks {
    (commands { $($command:literal => $function:path,)* } kernels { $($file:literal)* }) => {
        &[
            $(Check { name: concat!("commands/", $command), body: Body::Commands($function) },)*
            $(Check {
                name: $file,
                body: Body::Kernels(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/kernels/", $file, ".cl"))),
            },)*
        ]
    };
}

/// The kernel files are those that depend on the driver: one or more for each lowering, and for each known fault.
pub const CHECKS: &[Check] = checks! {
    commands {
        "transfers" => commands::transfers,
        "dependent-launches" => commands::dependent_launches,
        "many-groups" => commands::many_groups,
        "long-loop" => commands::long_loop,
        "images" => commands::images,
        "image-layers" => commands::image_layers,
        "early-return" => commands::early_return,
        "probed-fma" => commands::probed_fma,
    }
    kernels {
        "arguments/by-value" "arguments/indexed-structs" "arguments/local-sizes"
        "builtins/atomics" "builtins/bit_fields_and_dot_products" "builtins/conversions" "builtins/conversions_double"
        "builtins/double_denormals" "builtins/float_atomics" "builtins/float_functions" "builtins/half_arithmetic"
        "builtins/half_atomics" "builtins/half_storage" "builtins/integer"
        "builtins/maths_values" "builtins/special_values"
        "builtins/required_sub_group_sizes" "builtins/sub_groups" "builtins/work_groups"
        "control-flow/counted-loops" "control-flow/deep-nesting" "control-flow/driver-faults"
        "control-flow/irreducible" "control-flow/many-targets" "control-flow/register-pressure"
        "control-flow/subroutines"
        "integers/division" "integers/sixty-four-bits"
        "language/generic-space"
        "local-memory/strided-tiles" "local-memory/wide-and-narrow"
        "narrow-types/negation" "narrow-types/shared-words" "narrow-types/swaps-and-division"
        "pointers/misaligned-words" "pointers/shared-indices" "pointers/sums-in-memory"
        "pointers/null-and-aliased-arguments" "pointers/pointers-as-data" "pointers/private-bytes"
        "pointers/reinterpreted-buffers" "pointers/small-private-arrays" "pointers/step-past-the-end"
        "printf/conversions"
        "synchronisation/barriers-and-atomics" "synchronisation/divergent-fences" "synchronisation/large-groups"
        "synchronisation/sequential-consistency"
    }
};

impl Check {
    /// What its kernels must print.
    pub fn prints(&self) -> String {
        let Body::Kernels(source) = self.body else { return String::new() };
        Directives::parse(source).launches.into_iter().map(|launch| launch.prints).collect()
    }
}

pub fn run_check(device: usize, name: &str) -> Result<Passed> {
    let check = CHECKS.iter().find(|check| check.name == name).context("there is no such check")?;
    let session = OpenCl::open(library::find()?)?.open_platform(device)?;
    match check.body {
        Body::Commands(run) => run(&session),
        Body::Kernels(source) => run_file(&session, source),
    }
}

fn run_file(session: &Session, source: &str) -> Result<Passed> {
    let directives = Directives::parse(source);
    for name in &directives.requires {
        if !session.supports(name)? {
            return Ok(Passed::Skipped(format!("the device lacks {name}")));
        }
    }
    let program = session.build(&[PRELUDE, source].concat(), &directives.options)?;
    for launch in directives.launches_of(&program.kernel_names()?) {
        run_launch(session, &program, &launch)?;
    }
    Ok(Passed::Run)
}

fn run_launch(session: &Session, program: &Program, launch: &Launch) -> Result<()> {
    let buffer_for = |argument: &file::Argument| match argument {
        file::Argument::Buffer { initial, .. } => session.buffer(initial).map(Some),
        _ => Ok(None),
    };
    let buffers: Vec<_> = launch.arguments.iter().map(buffer_for).collect::<Result<_>>()?;
    let buffer = |index: usize| buffers[index].as_ref().map_or(Argument::Null, Argument::Memory);
    let kernel = program.kernel(&launch.kernel)?;
    let takes_checks = kernel.parameter_count()? > buffers.len();
    let checks = takes_checks.then(|| session.buffer(&[0_u8; CHECKS_BYTES])).transpose()?;
    let given = launch.arguments.iter().enumerate().map(|(index, argument)| match argument {
        file::Argument::Buffer { .. } | file::Argument::Null => buffer(index),
        file::Argument::SameAs(other) => buffer(*other),
        file::Argument::Value(bytes) => Argument::Value(bytes),
        file::Argument::Local(size) => Argument::Local(*size),
    });
    let arguments: Vec<_> = checks.iter().map(Argument::Memory).chain(given).collect();
    let ran = session.run(&kernel, &launch.range, &arguments).and_then(|()| session.finish());
    ran.with_context(|| launch.kernel.clone())?;
    let read = |buffer: &Option<Memory>| buffer.as_ref().map(|buffer| session.read(buffer)).transpose();
    let mut contents: Vec<_> = buffers.iter().map(read).collect::<Result<_>>()?;
    let contents = |index: usize| contents[index].take().unwrap_or_default();
    launch.verify(read(&checks)?.as_deref(), contents).map_err(|fault| anyhow!(fault))
}
