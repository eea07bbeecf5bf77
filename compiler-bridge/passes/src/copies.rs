//! Expands `Copy` and `Zero` into loads and stores: in a row if they are few, else in a loop.

use std::collections::BTreeMap;
use std::ops::Range;

use clvk_ir::{Alu, Builder, Compare, Edge, Function, Inst, MemoryAccess, Module, Op, Slot, Space, Type, Value};

use crate::address::{aligned_after, place_in_slot};

const WIDEST_BYTES: u32 = 16;
const MAX_ACCESSES_IN_A_ROW: u32 = 16;
/// A slot may yet become values, so it is worth more code.
const MAX_SLOT_BYTES_IN_A_ROW: u32 = 256;
/// How many copies in a row a pointer is followed through.
const MAX_HOPS: usize = 16;

/// Where slots hold pointers and images. Copied as words, they would lose their origin.
type Handles = BTreeMap<(Slot, i64), Type>;

pub fn run(function: &mut Function, module: &Module) -> bool {
    let insts: Vec<&Inst> = function.instructions().map(|value| &function[value]).collect();
    let copies: Vec<&Inst> = insts.iter().copied().filter(|inst| extent(inst).is_some()).collect();
    if copies.is_empty() {
        return false;
    }
    // Promoting the slots of the other copies may show where these point.
    let can_wait = |function: &Function, inst: &Inst| {
        let may_be_private = |pointer| matches!(function.ty(pointer).space(), Some(Space::Private | Space::Generic));
        inst.args.iter().any(|&pointer| may_be_private(pointer) && place_in_slot(function, pointer).is_none())
    };
    let expand_all = copies.iter().all(|inst| can_wait(function, inst));
    let handles = find_handles(function, &insts, &copies);
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let (bytes, access) = extent(inst).filter(|_| expand_all || !can_wait(builder.function, inst))?;
        let transfer = Transfer { destination: inst.args[0], source: inst.args.get(1).copied(), access };
        transfer.expand(builder, bytes, &handles, module.pointer_bits);
        Some(builder.nothing())
    });
    true
}

fn extent(inst: &Inst) -> Option<(u32, MemoryAccess)> {
    match inst.op {
        Op::Copy { bytes, access } | Op::Zero { bytes, access } => Some((bytes, access)),
        _ => None,
    }
}

/// The handles in the `bytes` bytes at `pointer`, with their offsets from it.
fn handles_at(function: &Function, handles: &Handles, pointer: Value, bytes: u32) -> Vec<(u32, Type)> {
    let Some((slot, start)) = place_in_slot(function, pointer) else { return Vec::new() };
    let inside = handles.range((slot, start)..(slot, start.saturating_add(bytes.into())));
    inside.map(|(&(_, offset), &ty)| ((offset - start) as u32, ty)).collect()
}

fn find_handles(function: &Function, insts: &[&Inst], copies: &[&Inst]) -> Handles {
    let mut handles = Handles::new();
    for inst in insts.iter().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_))) {
        let ty = function.accessed_type(inst);
        if ty == Type::IMAGE || ty.space().is_some() {
            handles.extend(place_in_slot(function, inst.args[0]).map(|place| (place, ty)));
        }
    }
    for _ in 0..MAX_HOPS {
        let known = handles.len();
        for inst in copies {
            let Op::Copy { bytes, .. } = inst.op else { continue };
            let Some((slot, start)) = place_in_slot(function, inst.args[0]) else { continue };
            for (offset, ty) in handles_at(function, &handles, inst.args[1], bytes) {
                handles.entry((slot, start.wrapping_add(offset.into()))).or_insert(ty);
            }
        }
        if handles.len() == known {
            break;
        }
    }
    handles
}

#[derive(Clone, Copy)]
struct Transfer {
    destination: Value,
    /// `None` writes zeros.
    source: Option<Value>,
    access: MemoryAccess,
}

impl Transfer {
    fn expand(self, builder: &mut Builder, bytes: u32, handles: &Handles, pointer_bits: u32) {
        let mut done = 0;
        for (offset, ty) in handles_at(builder.function, handles, self.source.unwrap_or(self.destination), bytes) {
            let end = offset.saturating_add(ty.bytes(pointer_bits));
            if done <= offset && end <= bytes && (self.source.is_some() || ty != Type::IMAGE) {
                self.plain_bytes(builder, done..offset);
                self.advanced(builder, offset).one(builder, ty);
                done = end;
            }
        }
        self.plain_bytes(builder, done..bytes);
    }

    fn plain_bytes(self, builder: &mut Builder, mut range: Range<u32>) {
        let width_at = |offset| aligned_after(self.access.align, offset).min(WIDEST_BYTES);
        let mut pointers = [self.destination].into_iter().chain(self.source);
        let in_slot = pointers.any(|pointer| place_in_slot(builder.function, pointer).is_some());
        while !range.is_empty() {
            let left = range.end - range.start;
            let width = width_at(range.start).min(1 << left.ilog2());
            let is_short = left / width <= MAX_ACCESSES_IN_A_ROW || in_slot && left <= MAX_SLOT_BYTES_IN_A_ROW;
            let here = self.advanced(builder, range.start);
            if is_short || width < width_at(0) {
                here.one(builder, carrier(width));
                range.start += width;
            } else {
                here.in_a_loop(builder, width, left / width);
                range.start = range.end - left % width;
            }
        }
    }

    fn advanced(self, builder: &mut Builder, offset: u32) -> Self {
        Self {
            destination: builder.byte_offset(self.destination, offset),
            source: self.source.map(|source| builder.byte_offset(source, offset)),
            access: MemoryAccess { align: aligned_after(self.access.align, offset), ..self.access },
        }
    }

    fn in_a_loop(self, builder: &mut Builder, width: u32, count: u32) {
        let (body, after) = (builder.function.add_block(), builder.function.add_block());
        let index = builder.function.add_block_param(body, Type::I32);
        let zero = builder.word(0);
        builder.jump(body, &[zero]);
        builder.block = body;
        let element = Self {
            destination: builder.pointer_add(self.destination, index, width),
            source: self.source.map(|source| builder.pointer_add(source, index, width)),
            access: MemoryAccess { align: width, ..self.access },
        };
        element.one(builder, carrier(width));
        let next = builder.alu_with(Alu::Add, index, 1);
        let more = builder.compare_with(Compare::ULt, next, count.into());
        builder.branch(more, Edge::new(body, &[next]), after);
        builder.block = after;
    }

    fn one(self, builder: &mut Builder, ty: Type) {
        let value = match self.source {
            Some(source) => {
                let loaded = builder.load(ty, source, self.access);
                let lanes: Vec<Value> = (0..ty.lanes).map(|lane| builder.extract(loaded, lane)).collect();
                builder.build(&lanes)
            }
            None => builder.constant(ty, 0),
        };
        builder.store(self.destination, value, self.access);
    }
}

/// The type that moves `bytes` bytes at once.
fn carrier(bytes: u32) -> Type {
    if bytes < 4 { Type::int(8 * bytes) } else { Type::I32.with_lanes((bytes / 4) as u8) }
}
