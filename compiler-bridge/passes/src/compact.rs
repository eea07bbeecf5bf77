//! Drops the garbage from a function's arenas, and numbers what is left in order.

use clvk_ir::Function;

use crate::duplicate::Importer;

pub fn run(function: &mut Function) -> bool {
    *function = compacted(function);
    true
}

pub fn compacted(function: &Function) -> Function {
    let mut copy = Function::new(&function.name, function.linkage, function.params.clone(), function.result);
    copy.kernel.clone_from(&function.kernel);
    Importer::new(function, None).import_blocks(&mut copy);
    copy
}
