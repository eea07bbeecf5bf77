//! Keeps in a register, for the length of a loop, a place in memory that each iteration updates.
//!
//! `out[i] += x[j]` then costs one load before the loop and one store after it. The place is given a private variable,
//! which `mem2reg` turns into values. So is a place that the loop only reads, although it writes others.

use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{Block, Builder, Edge, Effect, Function, MemoryAccess, Module, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::alias::{Aliases, Location, Spaces};
use crate::licm::{first_test, first_working_block, invariants, preheader};

/// How many places of one loop are tried.
const MAX_CANDIDATES: usize = 32;
/// How many words of one loop's places are worth a register each.
const MAX_WORDS: u32 = 16;

struct Promotion {
    pointer: Value,
    ty: Type,
    access: MemoryAccess,
    /// All of the loop's loads and stores of the place.
    uses: Vec<Value>,
    is_stored: bool,
}

struct Plan {
    id: Loop,
    body: Block,
    invariants: Vec<Value>,
    /// Those that are stored come first.
    promotions: Vec<Promotion>,
}

/// `read_words` bounds the places of a loop that are only read.
pub fn run(function: &mut Function, module: &Module, read_words: u32) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let aliases = Aliases::new(function, &cfg, module.pointer_bits);
    let innermost = loops.all().filter(|&id| loops[id].is_innermost);
    let plans: Vec<_> =
        innermost.filter_map(|id| Plan::new(function, &cfg, &dominators, &loops, &aliases, id, read_words)).collect();
    // Splitting one loop's exits moves the edges into the next, so all the preheaders come first.
    let preheaders: Vec<_> = plans.iter().map(|plan| preheader(function, &cfg, &loops, plan.id)).collect();
    for (plan, preheader) in plans.iter().zip(preheaders) {
        plan.apply(function, &loops, preheader);
    }
    !plans.is_empty()
}

impl Plan {
    fn new(
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        loops: &Loops,
        aliases: &Aliases,
        id: Loop,
        read_words: u32,
    ) -> Option<Self> {
        let (header, blocks) = (loops[id].header, loops.blocks(id));
        let body = first_working_block(function, cfg, loops, id).unwrap_or(header);
        let mut accesses = Vec::new();
        for (block, value) in blocks.iter().flat_map(|&block| function[block].insts.iter().map(move |&it| (block, it)))
        {
            match function[value].op {
                Op::Load(access) | Op::Store(access) if !access.volatile => {
                    accesses.push((value, block, Location::of(function, value)));
                }
                op if op.effect() == Effect::Writes => return None,
                _ => {}
            }
        }
        let invariants = invariants(function, loops, id);
        let mut varying: FxHashSet<Value> = blocks.iter().flat_map(|&block| function.defined_in(block)).collect();
        invariants.iter().for_each(|value| _ = varying.remove(value));
        // A store that the first iteration may skip could race with another work-item's, or fault.
        let ends_an_iteration = |block: Block| {
            let ends = |edge: &Edge| edge.block == header || !loops.contains(id, edge.block);
            (block != header || body == header) && function[block].terminator.edges().iter().any(ends)
        };
        let ends: Vec<_> = blocks.iter().copied().filter(|&block| ends_an_iteration(block)).collect();
        let (mut promotions, mut words) = (Vec::<Promotion>::new(), 0);
        for (is_stored, most_words) in [(true, MAX_WORDS), (false, read_words)] {
            let candidates = accesses.iter().filter_map(|&(value, block, location)| match function[value].op {
                _ if varying.contains(&function[value].args[0]) => None,
                Op::Store(access) if is_stored => Some((value, block, location, access)),
                Op::Load(access) if !is_stored && location.spaces(function).overlaps(Spaces::SHARED) => {
                    Some((value, block, location, access))
                }
                _ => None,
            });
            for (value, block, location, access) in candidates.take(MAX_CANDIDATES) {
                let conflicts = |other: Value| is_stored || matches!(function[other].op, Op::Store(_));
                let meets = |&&(other, _, at): &&(Value, Block, Location)| {
                    at == location || conflicts(other) && aliases.may_overlap(function, at, location)
                };
                let met = || accesses.iter().filter(meets);
                let ty = function.accessed_type(&function[value]);
                let is_new = !promotions.iter().any(|promotion| promotion.uses.contains(&value));
                let is_certain = ends.iter().all(|&end| dominators.dominates(block, end));
                if is_new
                    && is_certain
                    && met().all(|other| if is_stored { other.2 == location } else { !conflicts(other.0) })
                {
                    words += ty.bytes(u64::BITS).div_ceil(4);
                    let (pointer, uses) = (function[value].args[0], met().map(|other| other.0).collect());
                    promotions.extend((words <= most_words).then_some(Promotion {
                        pointer,
                        ty,
                        access,
                        uses,
                        is_stored,
                    }));
                }
            }
        }
        (!promotions.is_empty()).then_some(Self { id, body, invariants, promotions })
    }

    fn apply(&self, function: &mut Function, loops: &Loops, preheader: Block) {
        let header = loops[self.id].header;
        let entry = std::mem::take(&mut function[preheader].terminator);
        let builder = &mut Builder::new(function, preheader);
        let runs = first_test(builder, &entry, header, self.body);
        // The copies that no pointer needs are dead code.
        let mut copies = FxHashMap::default();
        for &value in &self.invariants {
            let mut inst = builder.function[value].clone();
            inst.args.iter_mut().for_each(|operand| *operand = *copies.get(operand).unwrap_or(operand));
            copies.insert(value, builder.push(inst));
        }
        let mut places = Vec::new();
        for Promotion { pointer, ty, access, uses, is_stored } in &self.promotions {
            let variable = builder.slot(ty.bytes(u64::BITS), access.align);
            uses.iter().for_each(|&used| builder.function[used].args[0] = variable);
            places.push((*copies.get(pointer).unwrap_or(pointer), variable, *ty, *access, *is_stored));
        }
        let copy_if_run = |builder: &mut Builder, inwards: bool, then: Terminator| {
            let [copying, done] = [(); 2].map(|()| builder.function.add_block());
            builder.branch(runs, copying, done);
            builder.block = copying;
            for &(pointer, variable, ty, access, _) in places.iter().filter(|place| inwards || place.4) {
                let (from, to) = if inwards { (pointer, variable) } else { (variable, pointer) };
                let value = builder.load(ty, from, access);
                builder.store(to, value, access);
            }
            builder.jump(done, &[]);
            builder.function[done].terminator = then;
        };
        copy_if_run(builder, true, entry);
        for &block in loops.blocks(self.id).iter().filter(|_| self.promotions[0].is_stored) {
            let mut terminator = std::mem::take(&mut builder.function[block].terminator);
            for edge in terminator.edges_mut().iter_mut().filter(|edge| !loops.contains(self.id, edge.block)) {
                builder.block = builder.function.add_block();
                let onwards = std::mem::replace(edge, builder.block.into());
                copy_if_run(builder, false, Terminator::Jump(onwards));
            }
            builder.function[block].terminator = terminator;
        }
    }
}
