//! Turns slots that are only loaded and stored at constant offsets into SSA values.
//!
//! A slot is cut into pieces, each a variable. An access that does not match a piece shifts and masks the pieces
//! that it overlaps, so unions and casts need nothing more.

use std::collections::BTreeSet;
use std::ops::Range;

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Builder, EntityRef, Function, Inst, Module, Op, Slot, Ssa, Type, Value, Variable, ordered};
use smallvec::SmallVec;

use crate::address::{constant_step, place_in_slot};
use crate::repack::{Placed, Repacker};

/// A larger slot would not fit in any device's registers.
pub const MAX_SLOT_BYTES: u32 = 16 << 10;

const WIDE_JOIN: usize = 128;
const MAX_JOIN_ARGUMENTS: usize = 1 << 17;

/// One lane of a load or store.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    slot: Slot,
    start: u32,
    end: u32,
    ty: Type,
}

struct Piece {
    start: u32,
    end: u32,
    ty: Type,
    variable: Variable,
    /// The value at the point that the rewrite has reached, if it is known in this block.
    latest: Option<(Block, Value)>,
}

pub fn run(function: &mut Function, module: &Module) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let Some((pinned, accesses)) = survey(function, module.pointer_bits) else { return false };
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut promoter = Promoter {
        ssa: Ssa::new(&cfg, &dominators),
        pieces: Vec::new(),
        pieces_of_slot: vec![0..0; function.slots.len()],
        live_in: Vec::new(),
        live_out: Vec::new(),
        pointer_bits: module.pointer_bits,
    };
    for of_slot in accesses.chunk_by(|a, b| a.slot == b.slot) {
        promoter.cut(of_slot);
    }
    for &block in &cfg.order {
        let mut builder = Builder::new(function, block);
        for value in std::mem::take(&mut builder.function[block].insts) {
            let inst = &builder.function[value];
            let is_access = matches!(inst.op, Op::Load(_) | Op::Store(_));
            let place = is_access.then(|| place_in_slot(builder.function, inst.args[0])).flatten();
            match place.filter(|(slot, _)| !pinned[slot.index()]) {
                Some((slot, offset)) => promoter.rewrite(&mut builder, value, slot, offset),
                None => builder.function[block].insts.push(value),
            }
        }
        promoter.end_block(block);
    }
    promoter.finish(function);
    true
}

/// Which slots must stay in memory, and the others' accesses in order. `None` if there is nothing to rewrite.
fn survey(function: &Function, pointer_bits: u32) -> Option<(Vec<bool>, Vec<Access>)> {
    let mut pinned: Vec<bool> = function.slots.values().map(|slot| slot.bytes > MAX_SLOT_BYTES).collect();
    set_before_wide_joins(function).into_iter().for_each(|slot| pinned[slot.index()] = true);
    let mut accessed = vec![false; pinned.len()];
    let mut accesses = Vec::new();
    let mut pin = |value| {
        if let Some((slot, _)) = place_in_slot(function, value) {
            pinned[slot.index()] = true;
        }
    };
    for block in function.reverse_postorder() {
        for &value in &function[block].insts {
            let inst = &function[value];
            match inst.op {
                Op::Load(access) | Op::Store(access) if !access.volatile => {
                    inst.args[1..].iter().copied().for_each(&mut pin);
                    if let Some((slot, offset)) = place_in_slot(function, inst.args[0]) {
                        accessed[slot.index()] = true;
                        accesses.extend(lanes(function, inst, slot, offset, pointer_bits).flatten());
                    }
                }
                _ if constant_step(function, value).is_some() => {}
                _ => inst.args.iter().copied().for_each(&mut pin),
            }
        }
        function[block].terminator.uses().for_each(&mut pin);
    }
    if !accessed.iter().zip(&pinned).any(|(&accessed, &pinned)| accessed && !pinned) {
        return None;
    }
    accesses.retain(|access| !pinned[access.slot.index()]);
    accesses.sort_unstable();
    Some((pinned, accesses))
}

/// The slots that are set on the way into a block with so many edges, and so many such slots, that their product is too large.
/// Each would be an argument of every edge.
fn set_before_wide_joins(function: &Function) -> Vec<Slot> {
    if function.blocks.len() < WIDE_JOIN {
        return Vec::new();
    }
    let (cfg, mut found) = (Cfg::new(function), Vec::new());
    for edges in cfg.order.iter().map(|&block| cfg.predecessors(block)).filter(|edges| edges.len() >= WIDE_JOIN) {
        let insts = edges.iter().flat_map(|edge| &function[edge.block].insts).map(|&value| &function[value]);
        let stores = insts.filter(|inst| matches!(inst.op, Op::Store(_)));
        let slots: BTreeSet<Slot> = ordered(stores.filter_map(|store| Some(place_in_slot(function, store.args[0])?.0)));
        if slots.len() * edges.len() > MAX_JOIN_ARGUMENTS {
            found.extend(slots);
        }
    }
    found
}

/// `None` for a lane that is outside the slot.
fn lanes(
    function: &Function,
    inst: &Inst,
    slot: Slot,
    offset: i64,
    pointer_bits: u32,
) -> impl Iterator<Item = Option<Access>> + use<> {
    let ty = function.accessed_type(inst);
    let (bytes, size) = (ty.lane().bytes(pointer_bits), function.slots[slot].bytes);
    (0..u32::from(ty.lanes)).map(move |lane| {
        let start = u32::try_from(offset.checked_add((lane * bytes).into())?).ok()?;
        let end = start.checked_add(bytes).filter(|&end| end <= size)?;
        Some(Access { slot, start, end, ty: ty.lane() })
    })
}

struct Promoter<'a> {
    ssa: Ssa<'a>,
    pieces: Vec<Piece>,
    pieces_of_slot: Vec<Range<usize>>,
    /// Stand-ins for pieces' values at the starts of blocks.
    live_in: Vec<(Value, Variable, Block)>,
    /// The pieces that the current block has written.
    live_out: Vec<usize>,
    pointer_bits: u32,
}

impl Promoter<'_> {
    fn cut(&mut self, accesses: &[Access]) {
        let first = self.pieces.len();
        let mut rest = accesses;
        while let Some(head) = rest.first() {
            let mut end = head.end;
            let overlaps = |access: &&Access| {
                let overlaps = access.start < end;
                end = if overlaps { end.max(access.end) } else { end };
                overlaps
            };
            let (cluster, later) = rest.split_at(rest.iter().take_while(overlaps).count());
            self.cut_cluster(cluster, head.start..end);
            rest = later;
        }
        self.pieces_of_slot[accesses[0].slot.index()] = first..self.pieces.len();
    }

    /// Cuts overlapping accesses where more of them begin or end than pass through. Only integers are cut willingly.
    fn cut_cluster(&mut self, accesses: &[Access], span: Range<u32>) {
        let mut votes: SmallVec<[i64; 17]> = smallvec::smallvec![0; span.len() + 1];
        for access in accesses {
            let (start, end) = ((access.start - span.start) as usize, (access.end - span.start) as usize);
            votes[start] += 1;
            votes[end] += 1;
            votes[start + 1..end].iter_mut().for_each(|vote| *vote -= if access.ty.is_int() { 2 } else { 1 << 32 });
        }
        let mut start = span.start;
        while start < span.end {
            let wanted =
                (1..8).find(|bytes| start + bytes == span.end || votes[(start + bytes - span.start) as usize] > 0);
            let end = start + (1 << wanted.unwrap_or(8).ilog2());
            let from_here = &accesses[accesses.partition_point(|access| access.start < start)..];
            let exact = from_here.iter().take_while(|access| access.start == start).filter(|access| access.end == end);
            // The order of types prefers pointers to floats, and floats to integers.
            let ty = exact.map(|access| access.ty).max().unwrap_or(Type::int(8 * (end - start)));
            self.pieces.push(Piece { start, end, ty, variable: self.ssa.declare(ty), latest: None });
            start = end;
        }
    }

    fn rewrite(&mut self, builder: &mut Builder, value: Value, slot: Slot, offset: i64) {
        let inst = builder.function[value].clone();
        let lanes = lanes(builder.function, &inst, slot, offset, self.pointer_bits);
        if let Some(&stored) = inst.args.get(1) {
            let stored = builder.function.resolve(stored);
            for (lane, access) in (0..).zip(lanes).filter_map(|(lane, access)| Some((lane, access?))) {
                let scalar = builder.extract(stored, lane);
                self.store(builder, access, scalar);
            }
        } else {
            let load = |access| match access {
                Some(access) => self.load(builder, access),
                None => builder.function.undef(inst.ty.lane()),
            };
            let scalars: SmallVec<[Value; 16]> = lanes.map(load).collect();
            let loaded = builder.build(&scalars);
            builder.function.replace(value, loaded);
        }
    }

    fn overlapping(&self, access: Access) -> Range<usize> {
        let all = self.pieces_of_slot[access.slot.index()].clone();
        let pieces = &self.pieces[all.clone()];
        all.start + pieces.partition_point(|piece| piece.end <= access.start)
            ..all.start + pieces.partition_point(|piece| piece.start < access.end)
    }

    fn current(&mut self, builder: &mut Builder, index: usize) -> Placed {
        let piece = &mut self.pieces[index];
        let value = match piece.latest {
            Some((block, value)) if block == builder.block => value,
            _ => {
                let stand_in = builder.function.values.push(Inst::new(Op::BlockParam, piece.ty, &[]));
                self.live_in.push((stand_in, piece.variable, builder.block));
                piece.latest = Some((builder.block, stand_in));
                stand_in
            }
        };
        Placed { offset: piece.start, value }
    }

    fn load(&mut self, builder: &mut Builder, access: Access) -> Value {
        let parts: SmallVec<[Placed; 8]> = self.overlapping(access).map(|index| self.current(builder, index)).collect();
        Repacker { builder, pointer_bits: self.pointer_bits }.read(access.ty, access.start, &parts)
    }

    fn store(&mut self, builder: &mut Builder, access: Access, value: Value) {
        let new = Placed { offset: access.start, value };
        for index in self.overlapping(access) {
            let Piece { start, end, ty, .. } = self.pieces[index];
            let old = (start < access.start || access.end < end).then(|| self.current(builder, index));
            let mut repacker = Repacker { builder, pointer_bits: self.pointer_bits };
            let value = match old {
                Some(old) => repacker.overwrite(old, new),
                None => repacker.read(ty, start, &[new]),
            };
            self.pieces[index].latest = Some((builder.block, value));
            self.live_out.push(index);
        }
    }

    fn end_block(&mut self, block: Block) {
        for piece in self.live_out.drain(..).map(|index| &self.pieces[index]) {
            if let Some((_, value)) = piece.latest {
                self.ssa.define(piece.variable, block, value);
            }
        }
    }

    fn finish(mut self, function: &mut Function) {
        for (stand_in, variable, block) in self.live_in {
            let value = self.ssa.at_start(function, variable, block);
            function.replace(stand_in, value);
        }
        self.ssa.finish(function);
        function.resolve_aliases();
    }
}
