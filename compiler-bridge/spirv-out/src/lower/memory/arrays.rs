//! Finds the array that each chunk is in: branches on flat addresses and on the parts of a spanning buffer, and
//! chooses the element types.

use clvk_interface::{BufferSource, Extent, LaunchWord, report};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Alu, ArrayAccess, Atomic, Builder, Compare, Function, Inst, Op, Space, Type, Value};
use rustc_hash::FxHashSet;

use super::elements::{Location, View};
use super::layout::Layout;
use super::{Array, Base, MemoryOperand, Storage, Table, WIDEST, operand_of};
use crate::analysis::cost;
use crate::branches::choose;
use crate::launch::launch;

const OVERFLOW: Base = Base::Buffer(BufferSource::Overflow);

/// How the kernel uses an arena, which decides its element.
#[derive(Clone, Copy)]
struct ArenaUse {
    narrowest_load: u32,
    narrowest_store: u32,
    widest_atomic: u32,
    /// The type of all atomics, if they are additions of floats.
    float_sums: Option<Type>,
    /// How many loads and stores of 4, 8 and 16 bytes a work-item is guessed to make.
    counts: [u64; 3],
}

struct Assignment<'l, 'a> {
    layout: &'l Layout<'a>,
    arena_elements: Vec<Type>,
    /// Groups (`None` for physical memory) with narrow stores that are emulated by atomics on words.
    patched: FxHashSet<Option<u32>>,
    arrays: Table<Array>,
}

pub fn assign(function: &mut Function, layout: &Layout, operands: &Table<MemoryOperand>) -> Vec<Array> {
    let unused = ArenaUse {
        narrowest_load: WIDEST,
        narrowest_store: WIDEST,
        widest_atomic: 0,
        float_sums: None,
        counts: [0; 3],
    };
    let mut uses = vec![unused; layout.arenas.len()];
    let mut assignment =
        Assignment { layout, arena_elements: vec![], patched: FxHashSet::default(), arrays: Table::default() };
    let cfg = Cfg::new(function);
    let loops = layout.job.target.tuning.widens_local_arrays.then(|| Loops::new(&cfg, &Dominators::new(&cfg)));
    for (block, &value) in cfg.order.iter().flat_map(|&block| function[block].insts.iter().map(move |it| (block, it))) {
        let (inst, runs) = (&function[value], loops.as_ref().map_or(1, |loops| cost::runs(loops, block)));
        let Some(operand) = operand_of(inst, operands) else { continue };
        let is_patch = matches!(inst.op, Op::ArrayStore(_))
            && assignment.buffer_element(operand.bytes) == Type::I32
            && operand.bytes < 4;
        assignment
            .patched
            .extend((is_patch && matches!(operand.base, Base::Flat { is_open: true, .. })).then_some(None));
        for &base in layout.bases(&operand) {
            match base {
                Base::Arena(arena) if layout.arenas[arena as usize].overflow.is_some() => {
                    assignment.patched.extend(is_patch.then(|| assignment.group(OVERFLOW)));
                }
                Base::Arena(arena) => uses[arena as usize].add(inst, operand.bytes, runs),
                _ if is_patch => assignment.patched.extend([assignment.group(base)]),
                _ => {}
            }
        }
    }
    let arenas = layout.arenas.iter().zip(uses);
    assignment.arena_elements = arenas.map(|(arena, used)| used.element(arena.space, layout)).collect();
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let operand = operand_of(&inst, operands)?;
        let location = Location { index: inst.args[0], unit: operand.unit, constant: operand.constant };
        Some(assignment.access(builder, &inst, operand.base, location, operand.bytes))
    });
    assignment.arrays.items
}

/// The element that holds exactly a chunk.
fn element_of(bytes: u32) -> Type {
    if bytes < 4 { Type::int(8 * bytes) } else { Type::I32.with_lanes(bytes as u8 / 4) }
}

impl ArenaUse {
    fn add(&mut self, inst: &Inst, bytes: u32, runs: u32) {
        self.counts[bytes.max(4).ilog2() as usize - 2] += u64::from(runs);
        match inst.op {
            Op::ArrayLoad(_) => self.narrowest_load = self.narrowest_load.min(bytes),
            Op::ArrayStore(_) => self.narrowest_store = self.narrowest_store.min(bytes),
            op => {
                let is_sum = matches!(op, Op::ArrayAtomic(Atomic::FAdd, _));
                self.float_sums =
                    (is_sum && (self.widest_atomic == 0 || self.float_sums == Some(inst.ty))).then_some(inst.ty);
                self.widest_atomic = self.widest_atomic.max(bytes);
            }
        }
    }

    fn element(self, space: Space, layout: &Layout) -> Type {
        let target = layout.job.target;
        let narrowest = self.narrowest_load.min(self.narrowest_store);
        if self.widest_atomic > 0 {
            let floats = self.float_sums.filter(|ty| ty.bits() >= 32 && narrowest >= ty.bits() / 8);
            return floats.unwrap_or(Type::int(8 * self.widest_atomic.max(4)));
        }
        // Patching part of a private word is cheap; part of a shared one takes atomics.
        match (space, self.narrowest_store) {
            (Space::Local, 1) if target.int8 => Type::I8,
            (Space::Local, 2) if target.int16 => Type::I16,
            (Space::Local, _) if narrowest >= 4 && target.tuning.widens_local_arrays => {
                let sizes = [4, 8, WIDEST].into_iter().filter(|&size| size >= narrowest);
                element_of(sizes.min_by_key(|&size| self.cost(size)).unwrap_or(narrowest))
            }
            _ => element_of(narrowest.max(4)),
        }
    }

    /// Of all accesses, with elements of this size. Finding a word within a wider element costs half as much again.
    fn cost(self, size: u32) -> u64 {
        let each = |bytes: u32| if bytes >= size { 2 * bytes / size } else { 3 * bytes / 4 };
        [4, 8, WIDEST].into_iter().zip(self.counts).map(|(bytes, count)| count * u64::from(each(bytes))).sum()
    }
}

impl Assignment<'_, '_> {
    fn buffer_element(&self, bytes: u32) -> Type {
        let (target, needs_full_type) = (self.layout.job.target, self.layout.job.bitcasts_pointers());
        match bytes {
            1 if !target.storage8 || (needs_full_type && !target.int8) => Type::I32,
            2 if !target.storage16 || (needs_full_type && !target.int16) => Type::I32,
            _ => element_of(bytes),
        }
    }

    fn group(&self, base: Base) -> Option<u32> {
        match base {
            Base::Buffer(source) if !self.layout.is_addressed(base) => Some(self.layout.buffer(source).group),
            _ => None,
        }
    }

    fn access(&mut self, builder: &mut Builder, inst: &Inst, base: Base, location: Location, bytes: u32) -> Value {
        let layout = self.layout;
        match base {
            Base::Arena(number) => {
                let arena = &layout.arenas[number as usize];
                if let Some(start) = layout.overflow_start(builder, arena) {
                    let start = builder.alu_with(Alu::UShr, start, location.unit.ilog2().into());
                    let index = builder.alu(Alu::Add, &[start, location.index]);
                    return self.access(builder, inst, OVERFLOW, Location { index, ..location }, bytes);
                }
                let whole = self.arena_elements[number as usize];
                let storage = match arena.space {
                    Space::Local => Storage::Local { arena: number, bytes: arena.bytes, lanes: whole.lanes },
                    _ => Storage::Private { arena: number, bytes: arena.bytes },
                };
                let element = if bytes < whole.bytes(0) { whole.lane() } else { whole };
                let array = Array { storage, element, written: true, is_plain: false };
                let view = View {
                    array,
                    number: self.arrays.number(array),
                    is_patched: false,
                    start: None,
                    is_unsigned: false,
                };
                view.access(builder, inst, location, bytes)
            }
            Base::Buffer(source) if layout.is_addressed(base) => {
                let start = layout.address(builder, base);
                let is_unsigned = layout.job.target.tuning.adds_unsigned_offsets && !layout.buffer(source).has_offset;
                let view = View { is_unsigned, ..self.buffer_view(inst, base, Storage::Physical, bytes, Some(start)) };
                view.access(builder, inst, location, bytes)
            }
            Base::Buffer(source) => {
                let buffer = layout.buffer(source);
                let binding = |part: usize| Storage::Binding { group: buffer.group, part: part as u8 };
                let Extent::Spanning { parts, part_bits } = buffer.extent else {
                    return self
                        .buffer_view(inst, base, binding(0), bytes, None)
                        .access(builder, inst, location, bytes);
                };
                let offset = location.element(builder, 1);
                let part = builder.alu_with(Alu::UShr, offset, part_bits.into());
                let location = Location::bytes(builder.alu_with(Alu::And, offset, (1 << part_bits) - 1));
                choose(
                    builder,
                    inst.ty,
                    parts.into(),
                    |builder, number| builder.compare_with(Compare::Eq, part, number as u64),
                    |builder, number| {
                        self.buffer_view(inst, base, binding(number), bytes, None)
                            .access(builder, inst, location, bytes)
                    },
                )
            }
            Base::Flat { candidates, is_open } => {
                let address = builder.alu_with(Alu::Add, location.index, location.constant as u64);
                // Arenas come first, because in physical mode all other addresses are followed alike. `None` is the rest.
                let mut bases: Vec<Option<Base>> =
                    layout.candidates[candidates].iter().rev().copied().map(Some).collect();
                let count = bases.len();
                bases.retain(|base| !layout.job.is_physical() || matches!(base, Some(Base::Arena(_))));
                bases.extend((is_open || bases.len() < count).then_some(None));
                choose(
                    builder,
                    inst.ty,
                    bases.len(),
                    |builder, number| contains(builder, layout, bases[number].unwrap_or(base), address),
                    |builder, number| {
                        let Some(candidate) = bases[number] else {
                            if !layout.job.is_physical() {
                                return self.report_stray(builder, address, inst.ty);
                            }
                            let (view, zero) = (
                                self.buffer_view(inst, base, Storage::Physical, bytes, Some(address)),
                                builder.word(0),
                            );
                            return view.access(builder, inst, Location::bytes(zero), bytes);
                        };
                        let start = layout.address(builder, candidate);
                        let offset = builder.alu(Alu::Sub, &[address, start]);
                        let offset = builder.resize(offset, Type::I32, false);
                        self.access(builder, inst, candidate, Location::bytes(offset), bytes)
                    },
                )
            }
        }
    }

    /// Stands in for an access that reaches none of the launch's buffers. A load gives zeros.
    fn report_stray(&mut self, builder: &mut Builder, address: Value, ty: Type) -> Value {
        let access = ArrayAccess { array: 0, volatile: false, invariant: false };
        let start = self.layout.offset_in_group(builder, BufferSource::Report).unwrap_or_else(|| builder.word(0));
        for (word, value) in [(report::STRAYED, builder.word(1)), (report::STRAY_ADDRESS, address)] {
            let location = Location { constant: (4 * word).into(), ..Location::bytes(start) };
            let store = Inst::new(Op::ArrayStore(access), Type::VOID, &[location.index, value]);
            self.access(builder, &store, Base::Buffer(BufferSource::Report), location, 4);
        }
        if ty == Type::VOID { builder.nothing() } else { builder.constant(ty, 0) }
    }

    fn buffer_view(&mut self, inst: &Inst, base: Base, storage: Storage, bytes: u32, start: Option<Value>) -> View {
        let written = self.layout.is_written(base);
        let element = match inst.op {
            Op::ArrayAtomic(Atomic::FAdd, _) if bytes >= 4 => inst.ty,
            Op::ArrayAtomic(..) => Type::int(8 * bytes.max(4)),
            _ => self.buffer_element(bytes),
        };
        let array = Array { storage, element, written, is_plain: false };
        View {
            array,
            number: self.arrays.number(array),
            is_patched: written && self.patched.contains(&self.group(base)),
            start,
            is_unsigned: false,
        }
    }
}

/// Whether a flat address lies in the base.
fn contains(builder: &mut Builder, layout: &Layout, base: Base, address: Value) -> Value {
    let (start, size) = match base {
        Base::Buffer(source) => (layout.pointer(builder, source), launch(builder, LaunchWord::Size(source))),
        Base::Arena(arena) => {
            let size = layout.arenas[arena as usize].bytes;
            (layout.address(builder, base), builder.constant(layout.address_type(), size.into()))
        }
        Base::Flat { .. } => return builder.constant(Type::BOOL, 1),
    };
    let offset = builder.alu(Alu::Sub, &[address, start]);
    builder.compare(Compare::ULt, offset, size)
}
