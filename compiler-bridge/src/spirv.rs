//! Kernel SPIR-V as input.

use std::collections::BTreeMap;
use std::sync::Arc;

use clvk_ir::Module;
use clvk_opencl_c::options::Options;
use clvk_opencl_c::warnings::{Group, Level};
use clvk_spirv_in::Request;

use crate::support::compile_library;
use crate::{Addressing, Error, ErrorKind, Target};

/// A module of Kernel SPIR-V that an application has given.
#[derive(Clone, Debug)]
pub struct Spirv {
    pub(crate) bytes: Arc<[u8]>,
    constant_sizes: Arc<BTreeMap<u32, usize>>,
}

impl Spirv {
    /// Checks the module's outline. Its instructions are checked when it is compiled.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let sizes = clvk_spirv_in::survey(bytes).map_err(|reason| refusal(ErrorKind::InvalidInput, &reason))?;
        Ok(Self { bytes: bytes.into(), constant_sizes: sizes.into() })
    }

    /// The module's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size in bytes of the specialisation constant with this id, if the module has one.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constant_sizes.get(&id).copied()
    }
}

fn refusal(kind: ErrorKind, reason: &str) -> Error {
    Error::new(kind, format_args!("SPIR-V: {reason}"))
}

/// The target for which OpenCL C has pointers of this width. The back end takes 64-bit modules in either mode.
pub(crate) fn with_pointer_bits(target: &Target, bits: u32) -> Target {
    Target { addressing: if bits == 64 { Addressing::Physical } else { Addressing::Bound }, ..target.clone() }
}

pub(crate) fn translate(
    bytes: &[u8],
    constants: &BTreeMap<u32, u64>,
    options: &Options,
    target: &Target,
) -> Result<Module, Error> {
    let request = Request {
        target,
        constants,
        float_flags: options.float_flags(),
        uniform_work_groups: options.asked_for_uniform_work_groups,
        refuses_lost_meaning: options.warnings.level(Group::IgnoredMeaning) == Level::Error,
        compile_library: &|text, bits| compile_library(text, options.clone(), with_pointer_bits(target, bits)),
    };
    clvk_spirv_in::translate(bytes, &request).map_err(|reason| refusal(ErrorKind::Failed, &reason))
}
