//! Lets a shader choose which of the range's groups it runs.

use clvk_interface::LaunchWord;
use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Block, Builder, Function, Input, Op, Type};

use crate::Job;
use crate::launch::launch;

/// Starts the groups from the end of the axis that the launch asks for.
///
/// When a large launch ends, the cache holds what its last groups touched. If the next one begins where that one ended,
/// it finds that much there.
pub fn make_reversible(function: &mut Function, axis: u8, job: Job) {
    let body = take_body(function, axis, job);
    let builder = &mut Builder::new(function, function.entry());
    let (first, own) =
        (launch(builder, LaunchWord::FirstToStart), builder.emit(Op::Input(Input::GroupId, axis), Type::I32, &[]));
    let distance = builder.alu(Alu::Sub, &[first, own]);
    let id = builder.alu(Alu::SAbs, &[distance]);
    builder.jump(body, &[id]);
}

/// Moves a specialised kernel to a new block, whose parameter is its group's id along the axis. The caller must fill the
/// entry block.
pub fn take_body(function: &mut Function, axis: u8, job: Job) -> Block {
    let (entry, body, start) = (function.entry(), function.add_block(), function.add_block());
    let [group, global, local] = [Input::GroupId, Input::GlobalId, Input::LocalId]
        .map(|input| function.floating(Op::Input(input, axis), Type::I32));
    let id = function.add_block_param(body, Type::I32);
    let builder = &mut Builder::new(function, body);
    let first = builder.alu_with(Alu::Mul, id, job.invocations()[usize::from(axis)].into());
    let new = [(group, id), (global, builder.alu(Alu::Add, &[first, local]))];
    builder.jump(start, &[]);
    function.visit_uses(&Cfg::new(function), |_, used| {
        *used = new.iter().find(|it| it.0 == *used).map_or(*used, |it| it.1)
    });
    function[start] = std::mem::take(&mut function[entry]);
    body
}
