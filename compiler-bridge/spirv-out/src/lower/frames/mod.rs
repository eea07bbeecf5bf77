//! Keeps in private memory what a loop of subroutines carries, if no GPU has the registers for it.
//!
//! A driver would spill those values too, but only after giving each a phi at every merge and a place in every block's
//! set of live values. That takes it minutes and gigabytes, and Turnip's spilling may crash.

mod params;
mod slots;
mod webs;

use clvk_interface::LaunchWord;
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{ArrayAccess, Block, Builder, Function, Op, Type, Unroll, Value};

use super::memory::{Array, Storage};
use super::structurise::Structure;
use crate::Job;
use crate::launch::launch;
use crate::workarounds::pressure;

/// One private array for each type.
pub struct Frames {
    /// The number of the first among the shader's arrays.
    first_array: u32,
    /// The type and the length of each.
    arrays: Vec<(Type, u32)>,
}

/// An element of one of those arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    array: u32,
    index: u32,
}

impl Frames {
    /// Before structurising: takes the parameters off each loop of subroutines that has too many.
    pub fn new(function: &mut Function, arrays: &[Array], job: Job) -> Option<Self> {
        let most_carried = job.target.tuning.carried_values;
        let is_crowded = |block: Block| {
            function[block].unroll == Some(Unroll::Dispatch) && function[block].params.len() > most_carried
        };
        function.blocks.keys().find(|&block| is_crowded(block))?;
        let mut frames = Self { first_array: arrays.len() as u32, arrays: Vec::new() };
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let cells = webs::find(function, &cfg, &Loops::new(&cfg, &dominators), is_crowded, &mut frames);
        params::move_to_cells(function, &dominators, &cells);
        if job.target.faults.spills_badly {
            pressure::split_blocks(function, arrays, &mut frames);
        }
        Some(frames)
    }

    /// After structurising, which may have made variables of hundreds of values more.
    pub fn finish(mut self, function: &mut Function, structure: &mut Structure, arrays: &mut Vec<Array>, job: Job) {
        slots::move_to_cells(function, structure, &mut self);
        for (element, length) in self.arrays {
            Builder::prepend(function, |builder| keep_in_memory(builder, arrays.len() as u32, element));
            let storage = Storage::Private { arena: u32::MAX, bytes: length * element.bytes(0) };
            arrays.push(Array { storage, element, written: true, is_plain: false });
        }
        if job.target.faults.spills_badly {
            pressure::free_registers(function, structure, arrays);
        }
        structure.drop_empty_arms(function);
    }

    /// Gives the first of `count` new cells.
    pub fn add_cells(&mut self, ty: Type, count: u32) -> Cell {
        let position = self.arrays.iter().position(|it| it.0 == ty).unwrap_or_else(|| {
            self.arrays.push((ty, 0));
            self.arrays.len() - 1
        });
        let length = &mut self.arrays[position].1;
        *length += count;
        Cell { array: self.first_array + position as u32, index: *length - count }
    }
}

impl Cell {
    fn load(self, builder: &mut Builder, ty: Type) -> Value {
        let index = builder.word(self.index);
        builder.emit(Op::ArrayLoad(volatile(self.array)), ty, &[index])
    }

    pub fn store(self, builder: &mut Builder, value: Value) {
        let (index, access) = (builder.word(self.index), ArrayAccess { volatile: false, ..volatile(self.array) });
        if builder.function[value].op != Op::Undef {
            builder.emit(Op::ArrayStore(access), Type::VOID, &[index, value]);
        }
    }
}

/// A volatile access to an array. Only a volatile load is not replaced by the value that was stored.
pub fn volatile(array: u32) -> ArrayAccess {
    ArrayAccess { array, volatile: true, invariant: false }
}

/// One index that the driver cannot know keeps it from taking a private array apart into registers.
pub fn keep_in_memory(builder: &mut Builder, array: u32, element: Type) {
    let operands = [launch(builder, LaunchWord::Zero), builder.function.undef(element)];
    builder.emit(Op::ArrayStore(volatile(array)), Type::VOID, &operands);
}
