//! Starts loads from buffers early and in batches, so that their delays overlap.
//!
//! A driver cannot tell two buffers, or two rows of one, apart, and so keeps each load behind every store before it. Nor
//! does it move one over a branch or a barrier. A load is moved only to where it was sure to run anyway.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Effect, EntitySet, Function, Module, Op, SecondaryMap, Space, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::alias::{Aliases, Location};

/// Bounds that keep the pass linear: the stores that a load passes, the instructions that move with it, and the blocks
/// between a branch and its join.
const MAX_STORES_PASSED: usize = 64;
const MAX_ADDRESS_LENGTH: usize = 32;
const MAX_ARM_BLOCKS: usize = 16;

/// Loads that go in front of one instruction, and what they have passed so far.
struct Batch {
    anchor: Value,
    words: u32,
    /// The values from the anchor on that have stayed where they were.
    passed: FxHashSet<Value>,
    stores: Vec<Location>,
    has_barrier: bool,
}

struct Scheduler<'a> {
    function: &'a Function,
    aliases: Aliases,
    /// A pointer into each object that the kernel writes, unless there are too many or it may write any.
    written: Option<Vec<Value>>,
    most_words: u32,
    batches_all: bool,
    batch: Option<Batch>,
    /// What goes in front of each anchor, in order.
    moves: FxHashMap<Value, Vec<Value>>,
}

/// A batch has at most `most_words`, since each takes a register until it is used. It starts at a store or a barrier,
/// or with `batches_all` at a load too.
pub fn run(function: &mut Function, module: &Module, most_words: u32, batches_all: bool) -> bool {
    if most_words == 0 {
        return false;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let aliases = Aliases::new(function, &cfg, module.pointer_bits);
    let written = written_objects(function, &aliases);
    let mut scheduler =
        Scheduler { function, aliases, written, most_words, batches_all, batch: None, moves: FxHashMap::default() };
    let mut is_done = EntitySet::new();
    for &first in &cfg.order {
        scheduler.batch = None;
        let mut next = Some(first);
        while let Some(block) = next.take().filter(|&block| is_done.insert(block)) {
            function.defined_in(block).for_each(|value| scheduler.visit(value));
            if let Some((join, arms)) = join_of(function, &cfg, &dominators, block) {
                arms.into_iter().flat_map(|arm| &function[arm].insts).for_each(|&value| scheduler.pass(value));
                next = Some(join);
            }
        }
    }

    let moves = scheduler.moves;
    let mut is_moved = SecondaryMap::<Value, bool>::new();
    moves.values().flatten().for_each(|&value| is_moved[value] = true);
    for &block in &cfg.order {
        for value in std::mem::take(&mut function[block].insts) {
            function[block].insts.extend(moves.get(&value).into_iter().flatten());
            function[block].insts.extend((!is_moved[value]).then_some(value));
        }
    }
    !moves.is_empty()
}

fn written_objects(function: &Function, aliases: &Aliases) -> Option<Vec<Value>> {
    let mut objects = Vec::new();
    for inst in function.instructions().map(|value| &function[value]) {
        match inst.op {
            Op::Store(_) | Op::Atomic(_) => {
                objects.extend(Some(aliases.object(inst.args[0])).filter(|object| !objects.contains(object)));
            }
            Op::Barrier | Op::Fence | Op::Load(_) => {}
            op if op.effect() == Effect::Writes => return None,
            _ => {}
        }
        if objects.len() > MAX_STORES_PASSED {
            return None;
        }
    }
    Some(objects)
}

/// The block that runs once for each time that `start` does, where its branches meet again; and the blocks between.
fn join_of(function: &Function, cfg: &Cfg, dominators: &Dominators, start: Block) -> Option<(Block, Vec<Block>)> {
    let join = *dominators.children(start).last().filter(|&&join| !cfg.is_header(join))?;
    let (mut blocks, mut visited) = (vec![start], 0);
    while let Some(&block) = blocks.get(visited) {
        let edges = function[block].terminator.edges();
        for next in edges.iter().map(|edge| edge.block).filter(|&next| next != join) {
            if cfg.is_header(next) || !dominators.dominates(start, next) || blocks.len() > MAX_ARM_BLOCKS {
                return None;
            }
            blocks.extend(Some(next).filter(|next| !blocks.contains(next)));
        }
        if edges.is_empty() {
            return None;
        }
        visited += 1;
    }
    Some((join, blocks.split_off(1)))
}

impl Scheduler<'_> {
    fn visit(&mut self, value: Value) {
        let inst = &self.function[value];
        let words = match inst.op {
            Op::Load(access) if !access.volatile && self.is_in_buffer(value) => inst.ty.bytes(u64::BITS).div_ceil(4),
            _ => 0,
        };
        self.batch.take_if(|batch| batch.words + words > self.most_words || batch.stores.len() > MAX_STORES_PASSED);
        if words > 0 && self.batches_all || matches!(inst.op, Op::Store(_) | Op::Barrier) {
            let (passed, stores) = Default::default();
            self.batch.get_or_insert(Batch { anchor: value, words: 0, passed, stores, has_barrier: false });
        }
        let movers = (words > 0).then(|| self.movers(value)).flatten();
        let Some((movers, batch)) = movers.zip(self.batch.as_mut()) else { return self.pass(value) };
        batch.words += words;
        movers.iter().for_each(|mover| _ = batch.passed.remove(mover));
        self.moves.entry(batch.anchor).or_default().extend(movers);
    }

    fn is_in_buffer(&self, load: Value) -> bool {
        matches!(self.function.ty(self.function[load].args[0]).space(), Some(Space::Global | Space::Constant))
    }

    /// Notes an instruction that stays.
    fn pass(&mut self, value: Value) {
        let Some(batch) = &mut self.batch else { return };
        batch.passed.insert(value);
        match self.function[value].op {
            Op::Store(access) if !access.volatile => batch.stores.push(Location::of(self.function, value)),
            Op::Barrier => batch.has_barrier = true,
            op if op.effect() == Effect::Writes => self.batch = None,
            _ => {}
        }
    }

    /// What the load's address needs and then the load, if all can join the batch.
    fn movers(&self, load: Value) -> Option<Vec<Value>> {
        let (function, batch, pointer) = (self.function, self.batch.as_ref()?, self.function[load].args[0]);
        let location = Location::of(function, load);
        // Programs rely on a barrier to order their buffers even where it names only the local fence.
        let is_unwritten = |written: &Vec<Value>| {
            written.iter().all(|&object| !self.aliases.may_share_object(function, object, pointer))
        };
        if batch.has_barrier && !self.written.as_ref().is_some_and(is_unwritten)
            || batch.stores.iter().any(|&store| self.aliases.may_overlap(function, store, location))
        {
            return None;
        }
        let mut movers = Vec::new();
        self.gather(batch, pointer, &mut movers, &mut 0)?;
        movers.push(load);
        Some(movers)
    }

    fn gather(&self, batch: &Batch, value: Value, movers: &mut Vec<Value>, count: &mut usize) -> Option<()> {
        if !batch.passed.contains(&value) || movers.contains(&value) {
            return Some(());
        }
        let inst = &self.function[value];
        *count += 1;
        (*count <= MAX_ADDRESS_LENGTH && inst.op != Op::BlockParam && inst.op.effect() == Effect::Pure).then_some(())?;
        inst.args.iter().try_for_each(|&operand| self.gather(batch, operand, movers, count))?;
        movers.push(value);
        Some(())
    }
}
