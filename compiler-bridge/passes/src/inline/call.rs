//! Puts a function's body in place of a call.

use clvk_ir::{Block, Builder, Edge, EntityRef, Function, Op, Terminator, Type, Value};

use crate::duplicate::Importer;

/// Gives the result, and leaves the builder where the callee returns to. Globals and functions that the callee names
/// must be those of the caller's module. Calls that it makes land in new blocks.
pub fn inline_call(builder: &mut Builder, callee: &Function, arguments: &[Value]) -> Value {
    let mut importer = Importer::new(callee, Some(arguments));
    let entry = &callee[callee.entry()];
    let is_straight = matches!(entry.terminator, Terminator::Return(_));
    if is_straight && !entry.insts.iter().any(|&value| matches!(callee[value].op, Op::Call(_))) {
        let result = importer.import_body(builder.function, callee.entry(), builder.block).operand();
        return result.unwrap_or_else(|| builder.nothing());
    }

    let first = builder.function.blocks.next_key();
    importer.import_blocks(builder.function);
    builder.jump(first, &[]);
    builder.block = builder.function.add_block();
    for block in (first.index()..builder.block.index()).map(Block::new) {
        let terminator = &mut builder.function.blocks[block].terminator;
        if let Terminator::Return(result) = *terminator {
            *terminator = Terminator::Jump(Edge::new(builder.block, result.as_slice()));
        }
    }
    match callee.result {
        Type::VOID => builder.nothing(),
        ty => builder.function.add_block_param(builder.block, ty),
    }
}
