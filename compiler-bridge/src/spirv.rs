//! Kernel SPIR-V as input.

use std::collections::BTreeMap;
use std::sync::Arc;

use clvk_ir::Module;
use clvk_opencl_c::options::Options;

use crate::{Error, ErrorKind, Target};

#[derive(Clone, Debug)]
pub struct Spirv {
    pub(crate) bytes: Arc<[u8]>,
    constant_sizes: Arc<BTreeMap<u32, usize>>,
}

impl Spirv {
    pub fn parse(_bytes: &[u8]) -> Result<Self, Error> {
        Err(Error::new(ErrorKind::InvalidInput, "SPIR-V input is not supported"))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Of the specialisation constant with this id, if the module has one.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constant_sizes.get(&id).copied()
    }
}

pub(crate) fn translate(_: &[u8], _: &BTreeMap<u32, u64>, _: Options, _: &Target) -> Result<Module, Error> {
    Err(Error::failed("SPIR-V input is not supported"))
}
