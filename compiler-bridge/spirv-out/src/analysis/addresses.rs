//! Finds whether addresses pass between a launch and the world outside it.
//!
//! A kernel that only chooses between its buffers, keeps a private table of them or aligns a pointer through an
//! integer needs neither lasting addresses nor a check of where its pointers lead.

use clvk_interface::BufferSource;
use clvk_ir::{Alu, Atomic, Cast, Function, Inst, Op, SecondaryMap, Space, Value};
use rustc_hash::FxHashMap;

use crate::lower::memory::{Origins, Region};

/// A value may be made from the address of something that this launch has.
const OWN: u8 = 1;
/// A value may be made from a number that came from outside the launch.
const OUTSIDE: u8 = 2;
/// Every buffer starts at a multiple of this, so lower bits say nothing of where it is.
const BUFFER_ALIGNMENT: u64 = 128;

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// An access may follow a pointer that the host or another launch made.
    pub imports: bool,
    /// The address of a buffer argument may be left where the host or another launch finds it, or be set against one
    /// that they made.
    pub exports: bool,
}

struct Taints<'a> {
    function: &'a Function,
    origins: &'a Origins,
    values: SecondaryMap<Value, u8>,
    /// Of what is stored in local and private objects.
    contents: FxHashMap<Region, u8>,
    changed: bool,
}

pub fn traffic(function: &Function, origins: &Origins) -> Traffic {
    let is_access = |inst: &&Inst| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(_));
    let accesses = || function.instructions().map(|value| &function[value]).filter(is_access);
    let is_open = |pointer| origins.is_unknown(pointer) && may_be_in_buffer(function, pointer);
    let compares_unknown = |inst: &Inst| matches!(inst.op, Op::Compare(_)) && inst.args.iter().any(|&it| is_open(it));
    let exposes = origins.escaped().any(|region| matches!(region, Region::Buffer(BufferSource::Argument(_))))
        || function.instructions().any(|value| compares_unknown(&function[value]));
    if !exposes && !accesses().any(|inst| is_open(inst.args[0])) {
        return Traffic::default();
    }
    let mut taints =
        Taints { function, origins, values: SecondaryMap::new(), contents: FxHashMap::default(), changed: true };
    for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_floating()) {
        taints.values[value] = match inst.op {
            Op::Const(_) | Op::Undef => 0,
            _ if inst.ty.space().is_some() => OWN,
            _ => OUTSIDE,
        };
    }
    while std::mem::take(&mut taints.changed) {
        taints.sweep();
    }
    let holds_own = |values: &[Value]| values.iter().any(|&value| taints.values[value] & OWN != 0);
    let publishes = |inst: &Inst| match inst.op {
        Op::Store(_) | Op::Atomic(_) => may_be_in_buffer(function, inst.args[0]) && holds_own(&inst.args[1..]),
        Op::Printf => holds_own(&inst.args[1..]),
        Op::Image(_) => holds_own(&inst.args),
        Op::PointerAdd { .. } => holds_own(&inst.args[1..]),
        Op::Compare(_) => {
            let is_own_or_null = |&value: &Value| taints.values[value] == OWN || function.as_constant(value) == Some(0);
            holds_own(&inst.args) && !inst.args.iter().all(is_own_or_null)
        }
        _ => false,
    };
    let switches_on_own =
        || function.reverse_postorder().iter().any(|&block| holds_own(function[block].terminator.operand().as_slice()));
    Traffic {
        imports: accesses().any(|inst| is_open(inst.args[0]) && taints.values[inst.args[0]] != OWN),
        exports: exposes && (function.instructions().any(|value| publishes(&function[value])) || switches_on_own()),
    }
}

fn may_be_in_buffer(function: &Function, pointer: Value) -> bool {
    !matches!(function.ty(pointer).space(), Some(Space::Local | Space::Private))
}

impl Taints<'_> {
    fn sweep(&mut self) {
        let function = self.function;
        for block in function.reverse_postorder() {
            for &value in &function[block].insts {
                let taint = self.instruction(&function[value]);
                self.add(value, taint);
            }
            for edge in function[block].terminator.edges() {
                for (&argument, &param) in edge.args.iter().zip(&function[edge.block].params) {
                    self.add(param, self.values[argument]);
                }
            }
        }
    }

    fn add(&mut self, value: Value, taint: u8) {
        self.changed |= taint & !self.values[value] != 0;
        self.values[value] |= taint;
    }

    fn union(&self, values: &[Value]) -> u8 {
        values.iter().fold(0, |taint, &value| taint | self.values[value])
    }

    fn instruction(&mut self, inst: &Inst) -> u8 {
        let (function, args) = (self.function, &inst.args);
        match inst.op {
            Op::Load(_) => self.access(args[0], 0),
            Op::Store(_) => self.access(args[0], self.values[args[1]]),
            Op::Atomic(Atomic::Load) => self.access(args[0], 0),
            Op::Atomic(_) => self.access(args[0], self.union(&args[3..])),
            Op::Image(_) => OUTSIDE,
            Op::PointerAdd { .. } => self.values[args[0]],
            Op::Compare(_) | Op::InSpace(_) => 0,
            Op::Alu(Alu::And) if function.as_constant(args[1]).is_some_and(|mask| mask < BUFFER_ALIGNMENT) => 0,
            Op::Alu(Alu::Sub) if self.region_of(args[0]).is_some_and(|it| self.region_of(args[1]) == Some(it)) => 0,
            // What is scaled, or is an argument and added to something, is an offset. It does not take an address of
            // our own out of its object.
            Op::Alu(Alu::Mul | Alu::Shl) if self.union(args) & OWN == 0 => 0,
            Op::Alu(Alu::Add | Alu::Sub) => {
                args.iter().filter(|&&term| !self.is_argument(term)).fold(0, |taint, &term| taint | self.values[term])
            }
            _ => self.union(args),
        }
    }

    /// Adds `stored` to whatever the pointer may lead to, and gives what may be found there.
    fn access(&mut self, pointer: Value, stored: u8) -> u8 {
        let is_open = self.origins.is_unknown(pointer) && may_be_in_buffer(self.function, pointer);
        let mut found = if is_open { OUTSIDE } else { 0 };
        for region in self.origins.candidates(self.function, pointer) {
            if let Region::Buffer(_) = region {
                found |= OUTSIDE;
                continue;
            }
            let held = self.contents.entry(region).or_insert(if region == Region::ValueArgument { OUTSIDE } else { 0 });
            self.changed |= stored & !*held != 0;
            *held |= stored;
            found |= *held;
        }
        found
    }

    fn is_argument(&self, value: Value) -> bool {
        match self.function[value].op {
            Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate) => {
                self.is_argument(self.function[value].args[0])
            }
            op => matches!(op, Op::Param(_)),
        }
    }

    /// The one region whose address the integer is.
    fn region_of(&self, integer: Value) -> Option<Region> {
        let inst = &self.function[integer];
        let pointer =
            (Cast::PointerToInt == inst.op).then(|| inst.args[0]).filter(|&it| !self.origins.is_unknown(it))?;
        let mut regions = self.origins.regions(pointer);
        regions.next().filter(|_| regions.next().is_none())
    }
}
