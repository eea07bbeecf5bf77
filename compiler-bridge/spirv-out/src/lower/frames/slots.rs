//! Moves the structuriser's variables to cells. A driver would keep each in a register from its first store on, in every
//! arm that a work-item passes by.

use std::collections::BTreeMap;

use clvk_ir::{Block, Builder, Function, Op, SecondaryMap, Type, Value};

use super::{Cell, Frames};
use crate::analysis::intervals::{Interval, OpenLoops, place};
use crate::lower::structurise::Structure;

pub(super) fn move_to_cells(function: &mut Function, structure: &Structure, frames: &mut Frames) {
    let (mut spilled, types) = intervals(function, structure);
    let mut cells = SecondaryMap::<Value, Option<Cell>>::new();
    while let Some(ty) = spilled.first().map(|it| types[&it.value]) {
        let (places, count) = place(spilled.extract_if(.., |it| types[&it.value] == ty).collect(), 1);
        let first = frames.add_cells(ty, count);
        for (slot, place) in places.iter().filter_map(|(slot, &place)| Some((slot, place?))) {
            cells[slot] = Some(Cell { index: first.index + place, ..first });
        }
    }
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let cell = cells[*inst.args.first()?]?;
        Some(match inst.args.get(1) {
            None => cell.load(builder, inst.ty),
            Some(&stored) => {
                cell.store(builder, stored);
                builder.nothing()
            }
        })
    });
}

/// For each slot, the blocks from its first store to its last access, and its type.
fn intervals(function: &Function, structure: &Structure) -> (Vec<Interval>, BTreeMap<Value, Type>) {
    let mut positions = SecondaryMap::<Block, usize>::new();
    structure.blocks.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let (mut intervals, mut types) = (BTreeMap::<Value, Interval>::new(), BTreeMap::new());
    let mut loops = OpenLoops::default();
    for (position, &block) in structure.blocks.iter().enumerate() {
        loops.enter_block(position, structure.latch(block).map(|latch| positions[latch]));
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            if let (Op::Load(_) | Op::Store(_), Some(&value)) = (inst.op, inst.args.first()) {
                let interval = intervals.entry(value).or_insert(Interval { first: position, last: position, value });
                loops.note_use(interval, position);
                types.insert(value, function.accessed_type(inst));
            }
        }
    }
    (intervals.into_values().collect(), types)
}
