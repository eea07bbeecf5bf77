//! Library functions for the back end, compiled once for each device.

use std::collections::HashMap;
use std::sync::Arc;

use clvk_builtins::Base;
use clvk_ir::{Function, Module, Type};
use clvk_opencl_c::options::{Options, Version};
use clvk_opencl_c::session::Session;
use clvk_spirv_out::{Error, Support};
use parking_lot::Mutex;

use crate::Target;

pub(crate) struct LibrarySupport {
    pub target: Target,
    /// By the text of their wrappers.
    functions: Mutex<HashMap<String, Arc<Function>>>,
}

impl LibrarySupport {
    pub fn new(target: Target) -> Self {
        Self { target, functions: Mutex::default() }
    }
}

impl Support for LibrarySupport {
    fn function(&self, name: &str, params: &[Type]) -> Result<Arc<Function>, Error> {
        let text = wrapper(name, params)?;
        if let Some(function) = self.functions.lock().get(&text) {
            return Ok(function.clone());
        }
        let module = compile_library(&text, Options::default(), self.target.clone()).map_err(Error)?;
        let id = module.function_named("wrapper").ok_or_else(|| Error(format!("the library lacks '{name}'")))?;
        let function = Arc::new(
            clvk_passes::inline_all(&module, id, &self.target.tuning).map_err(|error| Error(error.to_string()))?,
        );
        self.functions.lock().insert(text, function.clone());
        Ok(function)
    }
}

/// Compiles text that sees the library's private names and all that the device offers.
pub(crate) fn compile_library(text: &str, options: Options, target: Target) -> Result<Module, String> {
    let mut session = Session::new(Options { version: Version::V3_1, names_version: true, ..options }, target);
    clvk_opencl_c::compile_library(&mut session, text).ok_or_else(|| session.log())
}

fn wrapper(name: &str, params: &[Type]) -> Result<String, Error> {
    let types = params.iter().map(|&ty| spelling(ty)).collect::<Result<Vec<_>, _>>()?;
    let list = |item: fn(usize, &str) -> String| {
        types.iter().enumerate().map(|(index, ty)| item(index, ty)).collect::<Vec<_>>().join(", ")
    };
    Ok(format!(
        "typeof({name}({})) wrapper({}) {{ return {name}({}); }}",
        list(|_, ty| format!("({ty})0")),
        list(|index, ty| format!("{ty} a{index}")),
        list(|index, _| format!("a{index}")),
    ))
}

fn spelling(ty: Type) -> Result<String, Error> {
    Base::of(ty, false)
        .map(|base| base.to_string())
        .ok_or_else(|| Error(format!("a support function cannot take {ty}")))
}
