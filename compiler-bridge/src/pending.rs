//! Stands in for the stages that are not written yet.
#![allow(dead_code)]
use clvk_ir::{Function, FunctionId, Module, Type};
use std::sync::Arc;

use crate::{KernelUsage, ProgramData, Shader, Target, Variant};

pub struct Error(pub String);
pub trait Support: Send + Sync {
    fn function(&self, name: &str, params: &[Type]) -> Result<Arc<Function>, Error>;
}
pub struct PreparedKernel {
    pub usage: KernelUsage,
}
pub struct Backend(Module, ProgramData);
impl Backend {
    pub fn new(module: Module, _: Target, _: Arc<dyn Support>) -> Result<Self, Error> {
        Ok(Self(module, ProgramData::default()))
    }
    pub fn module(&self) -> &Module {
        &self.0
    }
    pub fn program_data(&self) -> &ProgramData {
        &self.1
    }
    pub fn prepare(&self, _: FunctionId) -> Result<PreparedKernel, Error> {
        Err(Error("no back end".into()))
    }
    pub fn shader(&self, _: &PreparedKernel, _: &Variant) -> Result<Shader, Error> {
        Err(Error("no back end".into()))
    }
}
pub fn flatten(_: &Module, _: FunctionId) -> Result<Function, String> {
    Err("no passes".into())
}
