//! Reads Kernel SPIR-V into the IR.
//!
//! Instructions that stand for built-in functions become calls into a small OpenCL C unit, which the caller compiles
//! against the same library that source programs use.
#![forbid(unsafe_code)]

/// Returns an error that says what is wrong with the module.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(format!($($message)*))
    };
}

mod body;
mod constants;
mod declarations;
mod decorations;
pub mod environment;
mod kernels;
mod library;
mod mangled;
mod type_declarations;
mod types;
mod words;

use std::collections::BTreeMap;

use clvk_interface::Target;
use clvk_ir::{FloatFlags, Module};
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use declarations::Declarations;
use decorations::Decorations;
use words::Words;

/// The error says why the module is refused.
pub type Result<T> = std::result::Result<T, String>;

type Id = u32;

/// What a module is translated for.
pub struct Request<'a> {
    pub target: &'a Target,
    /// The bits of specialisation constants, by `SpecId`.
    pub constants: &'a BTreeMap<u32, u64>,
    /// What the build options allow of every float operation.
    pub float_flags: FloatFlags,
    pub uniform_work_groups: bool,
    /// Whether to refuse an execution mode or decoration that changes results and cannot be honoured.
    pub refuses_lost_meaning: bool,
    /// Compiles OpenCL C as library code, with pointers of the given width.
    pub compile_library: &'a dyn Fn(&str, u32) -> Result<Module>,
}

/// Checks the module's outline, and gives the size in bytes of each specialisation constant by `SpecId`.
pub fn survey(bytes: &[u8]) -> Result<BTreeMap<u32, usize>> {
    let words = Words::new(bytes)?;
    let instructions = words.instructions()?;
    let decorations = Decorations::collect(&instructions)?;
    let (mut widths, mut sizes) = (FxHashMap::default(), BTreeMap::new());
    for instruction in &instructions {
        let bytes = match instruction.op {
            Op::TypeInt | Op::TypeFloat => {
                widths.insert(instruction.word(0)?, instruction.word(1)? as usize / 8);
                continue;
            }
            Op::SpecConstantTrue | Op::SpecConstantFalse => 1,
            Op::SpecConstant => *widths.get(&instruction.word(0)?).ok_or("a specialisation constant is no number")?,
            _ => continue,
        };
        sizes.extend(decorations.word(instruction.word(1)?, Decoration::SpecId).map(|id| (id, bytes)));
    }
    Ok(sizes)
}

/// Turns a module's bytes into verified IR, with the built-ins that it uses.
pub fn translate(bytes: &[u8], request: &Request) -> Result<Module> {
    let words = Words::new(bytes)?;
    let instructions = words.instructions()?;
    let mut declarations = Declarations::read(&instructions, request)?;
    if request.refuses_lost_meaning {
        declarations.decorations.refuse_layouts()?;
    }
    for (id, instructions) in std::mem::take(&mut declarations.bodies) {
        body::translate(&mut declarations, id, instructions)?;
    }
    declarations.add_kernels()?;
    let Declarations { mut module, imports, .. } = declarations;
    clvk_ir::verify_module(&module).map_err(|fault| format!("the module breaks SPIR-V's rules: {fault}"))?;
    imports.resolve(&mut module, request)?;
    Ok(module)
}
