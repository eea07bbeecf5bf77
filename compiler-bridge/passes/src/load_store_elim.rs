//! Replaces a load with the value last loaded or stored there, and drops a store that is overwritten unseen.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, Effect, EntityRef, Function, ImageOp, Inst, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::alias::{Aliases, Location, Spaces};

/// How many writes a load is checked against.
const MAX_WRITES_PASSED: usize = 96;
/// How many stores are watched for being overwritten.
const MAX_UNSEEN_STORES: usize = 32;

/// A position in `Forwarder::history`.
type Moment = usize;

#[derive(Clone, Copy)]
enum Write {
    At(Location),
    Anywhere(Spaces),
}

pub fn run(function: &mut Function, module: &Module) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let written_in_loops = written_in_loops(function, &loops);
    let mut forwarder = Forwarder {
        aliases: Aliases::new(function, &cfg, module.pointer_bits),
        function,
        dominators: &dominators,
        history: vec![(0, Write::Anywhere(Spaces::ALL))],
        contents: FxHashMap::default(),
        changed: false,
    };
    let mut ends: Vec<Option<Moment>> = vec![None; cfg.block_count()];
    for &block in &dominators.preorder {
        let mut now = dominators.parent(block).and_then(|parent| ends[parent.index()]).unwrap_or(0);
        let written =
            cfg.predecessors(block).iter().map(|edge| match (ends[edge.block.index()], loops.headed_by(block)) {
                (Some(end), _) => forwarder.written_between(now, end),
                (None, Some(id)) if loops.contains(id, edge.block) => written_in_loops[id.index()],
                (None, _) => Spaces::ALL,
            });
        let written = written.fold(Spaces::NONE, Spaces::with);
        if written != Spaces::NONE {
            now = forwarder.record(now, Write::Anywhere(written));
        }
        ends[block.index()] = Some(forwarder.visit(block, now));
    }
    let changed = forwarder.changed;
    if changed {
        function.resolve_aliases();
    }
    changed
}

fn written_by(function: &Function, inst: &Inst) -> Spaces {
    match inst.op {
        Op::Store(access) if !access.volatile => Spaces::of(function.ty(inst.args[0])),
        // An image may lie over a buffer. These also show what other work-items wrote.
        Op::Barrier | Op::Fence | Op::Image(ImageOp::Write) => Spaces::SHARED,
        op if op.effect() == Effect::Writes => Spaces::ALL,
        _ => Spaces::NONE,
    }
}

fn written_in_loops(function: &Function, loops: &Loops) -> Vec<Spaces> {
    let mut written = vec![Spaces::NONE; loops.all().len()];
    for (block, id) in loops.order.iter().filter_map(|&block| Some((block, loops.innermost(block)?))) {
        let each = function[block].insts.iter().map(|&value| written_by(function, &function[value]));
        written[id.index()] = each.fold(written[id.index()], Spaces::with);
    }
    for (id, parent) in loops.all().filter_map(|id| Some((id, loops[id].parent?))) {
        written[parent.index()] = written[parent.index()].with(written[id.index()]);
    }
    written
}

struct Forwarder<'a> {
    function: &'a mut Function,
    dominators: &'a Dominators,
    aliases: Aliases,
    /// Writes, each with the moment before it. A block's moments descend from those of its dominators.
    history: Vec<(Moment, Write)>,
    /// What each location held when it was last seen.
    contents: FxHashMap<Location, (Value, Block, Moment)>,
    changed: bool,
}

impl Forwarder<'_> {
    fn record(&mut self, now: Moment, write: Write) -> Moment {
        self.history.push((now, write));
        self.history.len() - 1
    }

    /// Latest first; a list that would be too long ends with a write to everything.
    fn writes_between(&self, earlier: Moment, now: Moment) -> impl Iterator<Item = Write> {
        let moments = std::iter::successors(Some(now), |&moment| Some(self.history[moment].0));
        let passed = moments.take_while(move |&moment| moment != earlier).zip(0..=MAX_WRITES_PASSED);
        passed.map(|(moment, count)| self.history[if count == MAX_WRITES_PASSED { 0 } else { moment }].1)
    }

    fn written_between(&self, earlier: Moment, now: Moment) -> Spaces {
        self.writes_between(earlier, now).fold(Spaces::NONE, |written, write| match write {
            Write::At(location) => written.with(location.spaces(self.function)),
            Write::Anywhere(spaces) => written.with(spaces),
        })
    }

    fn content(&self, location: Location, block: Block, now: Moment) -> Option<Value> {
        let &(value, seen_in, seen_at) = self.contents.get(&location)?;
        let changes_it = |write| match write {
            Write::At(written) => self.aliases.may_overlap(self.function, written, location),
            Write::Anywhere(spaces) => spaces.overlaps(location.spaces(self.function)),
        };
        (self.dominators.dominates(seen_in, block) && !self.writes_between(seen_at, now).any(changes_it))
            .then_some(value)
    }

    fn visit(&mut self, block: Block, mut now: Moment) -> Moment {
        let mut unseen: Vec<(Location, Value)> = Vec::new();
        for position in 0..self.function[block].insts.len() {
            let value = self.function[block].insts[position];
            self.function.resolve_args(value);
            let inst = &self.function[value];
            match inst.op {
                Op::Load(access) if !access.volatile => {
                    let location = Location::of(self.function, value);
                    if let Some(known) = self.content(location, block, now) {
                        self.replace(value, known);
                    } else {
                        unseen.retain(|&(stored, _)| !self.aliases.may_overlap(self.function, stored, location));
                        self.contents.insert(location, (value, block, now));
                    }
                }
                Op::Store(access) if !access.volatile => {
                    let (location, stored) = (Location::of(self.function, value), inst.args[1]);
                    if let Some(earlier) = unseen.iter().position(|&(earlier, _)| earlier == location) {
                        let nothing = self.function.undef(Type::VOID);
                        self.replace(unseen.remove(earlier).1, nothing);
                    } else if unseen.len() == MAX_UNSEEN_STORES {
                        unseen.remove(0);
                    }
                    unseen.push((location, value));
                    now = self.record(now, Write::At(location));
                    self.contents.insert(location, (stored, block, now));
                }
                op if op.effect() == Effect::Pure => {}
                _ => {
                    unseen.clear();
                    let written = written_by(self.function, inst);
                    if written != Spaces::NONE {
                        now = self.record(now, Write::Anywhere(written));
                    }
                }
            }
        }
        now
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.function.replace(old, new);
        self.changed = true;
    }
}
