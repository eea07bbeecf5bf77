//! Finds out whether a driver that ends loops early has done so.

use clvk_interface::{LaunchWord, report};
use clvk_ir::{Alu, Builder, Compare, Edge, Function, Input, Op, Terminator, Type, Value};

use crate::branches::run_only_if;
use crate::launch::launch;
use crate::lower::printf::store_word;

/// The cap is one budget for all loops; once it is spent, every loop ends after a single pass. So each work-item
/// ends with a loop of three passes, and reports if it made fewer.
pub fn probe(function: &mut Function, buffer: Value) {
    let blocks = function.reverse_postorder();
    let [probe, check, flag, end] = [(); 4].map(|()| function.add_block());
    let passes = function.add_block_param(probe, Type::I32);
    let mut builder = Builder::new(function, probe);
    let zero = launch(&mut builder, LaunchWord::Zero);
    for block in blocks {
        if matches!(builder.function[block].terminator, Terminator::Return(_)) {
            builder.function[block].terminator = Terminator::Jump(Edge::new(probe, &[zero]));
        }
    }
    // Shifting in ones has no closed form that the driver's optimiser knows.
    let shifted = builder.alu_with(Alu::Shl, passes, 1);
    let passes = builder.alu_with(Alu::Or, shifted, 1);
    let again = builder.compare_with(Compare::ULt, passes, 7);
    builder.branch(again, Edge::new(probe, &[passes]), check);

    builder.block = check;
    let finished = builder.alu(Alu::Xor, &[passes, zero]);
    let finished = builder.compare_with(Compare::Eq, finished, 7);
    builder.branch(finished, end, flag);

    builder.block = flag;
    let one = builder.word(1);
    store_word(&mut builder, buffer, report::LOOP_CAP_HIT, one);
    builder.jump(end, &[]);
    builder.function[end].terminator = Terminator::Return(None);
}

/// The invocations that pad a row may never leave a loop, and would spend the cap's budget.
pub fn turn_padding_away(function: &mut Function, row: u32) {
    const WIDEST_VECTOR: u32 = 16;
    if row.is_multiple_of(WIDEST_VECTOR) {
        return;
    }
    run_only_if(function, |builder| {
        // The zero keeps the driver's optimiser from proving what is true of real invocations.
        let (id, zero) =
            (builder.emit(Op::Input(Input::LocalId, 0), Type::I32, &[]), launch(builder, LaunchWord::Zero));
        let id = builder.alu(Alu::Xor, &[id, zero]);
        builder.compare_with(Compare::ULt, id, row.into())
    });
}
