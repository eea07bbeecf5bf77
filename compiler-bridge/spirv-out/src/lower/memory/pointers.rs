//! Replaces pointers by integers.
//!
//! A pointer of known base becomes a 32-bit index, even with 64-bit addresses: an access is inside its object, so the
//! true index fits, and arithmetic modulo 2^32 finds it. Constants are kept apart, where they become an instruction's
//! displacement and show which accesses are neighbours.

use clvk_interface::{BufferSource, Extent};
use clvk_ir::{
    Alu, ArrayAccess, Builder, Cast, Compare, Function, Inst, MemoryAccess, Op, SecondaryMap, Space, Type, Value,
};
use clvk_passes::KnownBits;
use smallvec::SmallVec;

use super::indices::{SEARCH_DEPTH, split_constant, trailing_zeros};
use super::layout::Layout;
use super::origins::root_region;
use super::{Base, MemoryOperand, Origins, Table, WIDEST, alignment_of};
use crate::analysis::alignment;

/// Keeps an index within 32 signed bits when a constant is taken from it: see `Extent::SMALL_BYTES`.
pub const LARGEST_CONSTANT: i64 = 1 << 23;

/// `base + index * unit + constant`. Without a base, the index is a flat address and the unit is 1.
#[derive(Clone, Copy)]
struct Pointer {
    base: Option<Base>,
    index: Value,
    unit: u32,
    constant: i64,
}

struct Lowering<'l, 'a> {
    origins: &'l Origins,
    layout: &'l mut Layout<'a>,
    operands: &'l mut Table<MemoryOperand>,
    /// What each pointer's offset from its base is a multiple of, by the strides that made it.
    granules: SecondaryMap<Value, u32>,
    /// What each pointer is a multiple of, by its strides and what is known of its indices.
    alignments: SecondaryMap<Value, u32>,
    /// The same, if a pointer that is read from memory keeps any promise of its type. That spares an access its test,
    /// but is no ground for a wider one.
    trusted: SecondaryMap<Value, u32>,
    lowered: SecondaryMap<Value, Option<Pointer>>,
    /// Tells what a loop's counter is a multiple of.
    known: KnownBits,
    /// For the pointers of which only the space is known.
    flat_bases: rustc_hash::FxHashMap<Space, Base>,
}

pub fn lower(function: &mut Function, origins: &Origins, layout: &mut Layout, operands: &mut Table<MemoryOperand>) {
    let (granules, known) = (granules(function, layout), KnownBits::new(function));
    let [alignments, trusted] = [1, WIDEST].map(|of_loaded| {
        alignment::of_pointers(function, &known, |root| match root {
            Op::Load(_) | Op::Atomic(_) => of_loaded,
            _ => root_alignment(root, layout),
        })
    });
    let mut lowering = Lowering {
        origins,
        layout,
        operands,
        granules,
        alignments,
        trusted,
        lowered: SecondaryMap::new(),
        known,
        flat_bases: Default::default(),
    };
    let blocks = function.reverse_postorder();
    // Each pointer parameter gets an integer successor. The old values stay as keys of the side tables.
    let mut pointer_params = SecondaryMap::<_, Vec<(usize, Value)>>::new();
    for &block in &blocks {
        for position in 0..function[block].params.len() {
            let param = function[block].params[position];
            if function.ty(param).space().is_some() {
                let ty = if lowering.base_of(param).is_some() { Type::I32 } else { lowering.layout.address_type() };
                let index = function.values.push(Inst::new(Op::BlockParam, ty, &[]));
                lowering.lowered[param] = Some(lowering.joined(param, index));
                function[block].params[position] = index;
                pointer_params[block].push((position, param));
            }
        }
    }
    Builder::rewrite(function, |builder, value| lowering.instruction(builder, value));
    for &block in &blocks {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let mut builder = Builder::new(function, block);
        for edge in terminator.edges_mut() {
            for &(position, param) in &pointer_params[edge.block] {
                edge.args[position] = lowering.passed_to(&mut builder, edge.args[position], param);
            }
        }
        builder.terminate(terminator);
    }
    for &block in &blocks {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| function.ty(value).space().is_none());
        function[block].insts = insts;
    }
}

fn granules(function: &Function, layout: &Layout) -> SecondaryMap<Value, u32> {
    let mut granules = SecondaryMap::with_default(WIDEST);
    for (value, inst) in function.values.iter().filter(|(_, inst)| inst.ty.space().is_some()) {
        granules[value] = match inst.op {
            Op::PointerAdd { stride } => {
                alignment_of(i64::from(stride).wrapping_mul(function.as_constant(inst.args[1]).unwrap_or(1) as i64))
            }
            op => root_alignment(op, layout),
        };
    }
    alignment::spread_least(function, &mut granules);
    granules
}

fn root_alignment(root: Op, layout: &Layout) -> u32 {
    match root_region(root, layout.job.signature, layout.job.module).and_then(|region| layout.base(region)) {
        Some((Base::Buffer(source), _)) => {
            alignment_of(data_offset(root, layout) | i64::from(layout.buffer(source).align))
        }
        Some((_, offset)) => alignment_of(offset.into()),
        None => WIDEST,
    }
}

fn data_offset(root: Op, layout: &Layout) -> i64 {
    match root {
        Op::GlobalAddress(global) => layout.job.data.offsets[global].into(),
        _ => 0,
    }
}

impl Lowering<'_, '_> {
    /// The base, if the pointer has just one and can be an index into it.
    fn base_of(&self, pointer: Value) -> Option<Base> {
        if self.origins.is_unknown(pointer) || self.origins.is_nullable(pointer) {
            return None;
        }
        let mut bases = self.origins.regions(pointer).map(|region| self.layout.base(region).map(|(base, _)| base));
        let first = bases.next()??;
        let is_large = matches!(first, Base::Buffer(source) if self.layout.buffer(source).extent == Extent::Large);
        (!is_large && bases.all(|base| base == Some(first))).then_some(first)
    }

    /// The pointer that a block parameter or selection makes of `index`.
    fn joined(&self, pointer: Value, index: Value) -> Pointer {
        let base = self.base_of(pointer);
        Pointer { base, index, unit: if base.is_some() { self.granules[pointer] } else { 1 }, constant: 0 }
    }

    /// The integer that `pointer` passes to the block parameter or selection `join`.
    fn passed_to(&mut self, builder: &mut Builder, pointer: Value, join: Value) -> Value {
        let is_undefined = builder.function[pointer].op == Op::Undef;
        let pointer = self.pointer(builder, pointer);
        match (self.base_of(join), pointer.base) {
            (None, _) if is_undefined => builder.function.undef(self.layout.address_type()),
            (None, _) => self.address(builder, pointer),
            (Some(_), Some(_)) => pointer.in_units(builder, self.granules[join]),
            (Some(_), None) => builder.function.undef(Type::I32),
        }
    }

    fn pointer(&mut self, builder: &mut Builder, value: Value) -> Pointer {
        if let Some(pointer) = self.lowered[value] {
            return pointer;
        }
        let (op, job) = (builder.function[value].op, self.layout.job);
        let Some((base, offset)) = root_region(op, job.signature, job.module).and_then(|root| self.layout.base(root))
        else {
            return Pointer::flat(builder.constant(self.layout.address_type(), 0));
        };
        let mut pointer = Pointer { base: Some(base), index: builder.word(0), unit: WIDEST, constant: offset.into() };
        if let Base::Buffer(source) = base {
            pointer.constant = data_offset(op, self.layout);
            if let Some(offset) = self.layout.offset_in_group(builder, source) {
                pointer.unit = self.layout.buffer(source).align.into();
                pointer.index = builder.alu_with(Alu::UShr, offset, pointer.unit.ilog2().into());
            }
        }
        if self.base_of(value).is_some() { pointer } else { Pointer::flat(self.address(builder, pointer)) }
    }

    fn address(&self, builder: &mut Builder, pointer: Pointer) -> Value {
        let Some(base) = pointer.base else {
            return builder.alu_with(Alu::Add, pointer.index, pointer.constant as u64);
        };
        let offset = pointer.in_units(builder, 1);
        let offset = builder.resize(offset, self.layout.address_type(), true);
        let start = self.layout.address(builder, base);
        builder.alu(Alu::Add, &[start, offset])
    }

    fn address_of(&mut self, builder: &mut Builder, pointer: Value) -> Value {
        let pointer = self.pointer(builder, pointer);
        self.address(builder, pointer)
    }

    /// A value as memory holds it: a pointer is an integer of the module's width.
    fn stored(&mut self, builder: &mut Builder, value: Value) -> Value {
        if builder.ty(value).space().is_none() {
            return value;
        }
        let address = self.address_of(builder, value);
        builder.resize(address, self.layout.job.module.size_type(), false)
    }

    fn instruction(&mut self, builder: &mut Builder, value: Value) -> Option<Value> {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let gives_pointer = ty.space().is_some();
        let held = if gives_pointer { self.layout.job.module.size_type() } else { ty };
        let result = match op {
            Op::PointerAdd { stride } => {
                let pointer = self.pointer(builder, args[0]);
                self.lowered[value] = Some(pointer.advanced(builder, &self.known, args[1], stride));
                return None;
            }
            Op::Cast(Cast::Space) => {
                self.lowered[value] = Some(self.pointer(builder, args[0]));
                return None;
            }
            Op::Select if gives_pointer => {
                let [if_true, if_false] = [args[1], args[2]].map(|pointer| self.passed_to(builder, pointer, value));
                let index = builder.select(args[0], if_true, if_false);
                self.lowered[value] = Some(self.joined(value, index));
                return None;
            }
            Op::Cast(Cast::IntToPointer) => args[0],
            Op::Cast(Cast::PointerToInt) => self.stored(builder, args[0]),
            Op::Compare(compare) if builder.ty(args[0]).space().is_some() => {
                self.compare(builder, compare, args[0], args[1])
            }
            Op::InSpace(space) => self.in_space(builder, args[0], space),
            Op::Load(access) => {
                let lanes: SmallVec<[Value; 4]> = (0..held.lanes)
                    .map(|lane| {
                        let (index, array) = self.operand(builder, args[0], held, lane, access);
                        builder.emit(Op::ArrayLoad(array), held.lane(), &[index])
                    })
                    .collect();
                builder.build(&lanes)
            }
            Op::Store(access) => {
                let stored = self.stored(builder, args[1]);
                let ty = builder.ty(stored);
                for lane in 0..ty.lanes {
                    let (index, array) = self.operand(builder, args[0], ty, lane, access);
                    let scalar = builder.extract(stored, lane);
                    builder.emit(Op::ArrayStore(array), Type::VOID, &[index, scalar]);
                }
                builder.nothing()
            }
            Op::Atomic(atomic) => {
                let mut operands = args.clone();
                operands[3..].iter_mut().for_each(|operand| *operand = self.stored(builder, *operand));
                let accessed = operands.get(3).map_or(held, |&operand| builder.ty(operand));
                let (index, array) =
                    self.operand(builder, args[0], accessed, 0, MemoryAccess::aligned(accessed.bits() / 8));
                operands[0] = index;
                builder.emit(Op::ArrayAtomic(atomic, ArrayAccess { invariant: false, ..array }), held, &operands)
            }
            _ => return None,
        };
        if gives_pointer {
            self.lowered[value] = Some(Pointer::flat(builder.resize(result, self.layout.address_type(), false)));
            return None;
        }
        Some(result)
    }

    fn compare(&mut self, builder: &mut Builder, compare: Compare, left: Value, right: Value) -> Value {
        let is_null = |builder: &Builder, value: Value| builder.function.as_constant(value) == Some(0);
        let has_null = is_null(builder, left) || is_null(builder, right);
        let [left, right] = [left, right].map(|value| self.pointer(builder, value));
        let is_equality = matches!(compare, Compare::Eq | Compare::Ne);
        if is_equality && has_null && left.base.or(right.base).is_some() {
            return builder.constant(Type::BOOL, (compare == Compare::Ne).into());
        }
        // Offsets in a binding may pass 2^31, so only their flat addresses are ordered.
        let offsets_are_signed = self.layout.job.is_physical() || matches!(left.base, Some(Base::Arena(_)));
        if left.base.is_some() && left.base == right.base && (is_equality || offsets_are_signed) {
            let unit = left.unit.min(right.unit).min(alignment_of(left.constant | right.constant));
            let [left, right] = [left, right].map(|pointer| pointer.in_units(builder, unit));
            let signed = match compare {
                Compare::ULt => Compare::SLt,
                Compare::ULe => Compare::SLe,
                other => other,
            };
            return builder.compare(signed, left, right);
        }
        let [left, right] = [left, right].map(|pointer| self.address(builder, pointer));
        builder.compare(compare, left, right)
    }

    fn in_space(&mut self, builder: &mut Builder, pointer: Value, space: Space) -> Value {
        let address = self.address_of(builder, pointer);
        let (start, size) = self.layout.window(space);
        let offset = builder.alu_with(Alu::Sub, address, start);
        let inside = builder.compare_with(Compare::ULt, offset, size);
        if matches!(space, Space::Local | Space::Private) {
            return inside;
        }
        let (outside, not_null) = (builder.alu(Alu::Not, &[inside]), builder.compare_with(Compare::Ne, address, 0));
        builder.alu(Alu::And, &[outside, not_null])
    }

    /// The index and memory operand of an access to one lane of `ty`.
    fn operand(
        &mut self,
        builder: &mut Builder,
        value: Value,
        ty: Type,
        lane: u8,
        access: MemoryAccess,
    ) -> (Value, ArrayAccess) {
        let pointer = self.pointer(builder, value);
        let base = pointer.base.unwrap_or_else(|| self.flat_base(builder.function, value));
        let bytes = ty.bits() / 8;
        let offset = u32::from(lane) * bytes;
        let constant = pointer.constant + i64::from(offset);
        // The declared alignment is the pointer's; the derived one is that of all but the constant.
        let declared = access.align.min(WIDEST).max(self.alignments[value]);
        let derived = (pointer.unit
            << trailing_zeros(builder.function, &self.known, pointer.index, SEARCH_DEPTH).min(4))
        .min(self.layout.alignment(base));
        let (align, misalign) = if derived >= declared { (derived, constant as u32) } else { (declared, offset) };
        let proven = self.trusted[value].max(alignment_of(pointer.constant | i64::from(derived)));
        let proven = if derived.max(proven) >= declared { WIDEST } else { proven };
        let operand =
            MemoryOperand { base, unit: pointer.unit, constant, bytes, align, misalign: misalign % align, proven };
        let is_constant = builder.ty(value).space() == Some(Space::Constant) && self.origins.is_unknown(value);
        let invariant = !access.volatile && (is_constant || !self.layout.is_written(base));
        (pointer.index, ArrayAccess { array: self.operands.number(operand), volatile: access.volatile, invariant })
    }

    fn flat_base(&mut self, function: &Function, pointer: Value) -> Base {
        let space = self.origins.only_space(function, pointer);
        if let Some(&base) = space.and_then(|space| self.flat_bases.get(&space)) {
            return base;
        }
        let regions = self.origins.candidates(function, pointer);
        let mut bases: Vec<_> = regions.into_iter().filter_map(|region| Some(self.layout.base(region)?.0)).collect();
        bases.retain(|&base| base != Base::Buffer(BufferSource::Report));
        tiny_sort::stable::sort(&mut bases);
        bases.dedup();
        let job = self.layout.job;
        let is_open = (job.is_physical() || job.usage.imports_addresses)
            && self.origins.is_unknown(pointer)
            && !matches!(function.ty(pointer).space(), Some(Space::Local | Space::Private));
        let base = Base::Flat { candidates: self.layout.candidates.number(bases), is_open };
        self.flat_bases.extend(space.map(|space| (space, base)));
        base
    }
}

impl Pointer {
    fn flat(address: Value) -> Self {
        Self { base: None, index: address, unit: 1, constant: 0 }
    }

    /// The offset from the base, counted in a unit that divides it.
    fn in_units(self, builder: &mut Builder, unit: u32) -> Value {
        let scaled = builder.alu_with(Alu::Mul, self.index, (self.unit / unit).into());
        builder.alu_with(Alu::Add, scaled, (self.constant / i64::from(unit)) as u64)
    }

    fn advanced(mut self, builder: &mut Builder, known: &KnownBits, index: Value, stride: u32) -> Self {
        let width = builder.ty(self.index);
        let (mut variable, mut steps) = match builder.function.as_constant(index) {
            Some(bits) => (None, builder.ty(index).signed(bits)),
            None if width == Type::I32 => split_constant(builder, known, index, SEARCH_DEPTH),
            None => (Some(builder.resize(index, width, true)), 0),
        };
        let constant = steps.checked_mul(stride.into()).and_then(|bytes| bytes.checked_add(self.constant));
        // A large constant is an index like any other, except that its zeros keep the unit coarse.
        let mut stride = i64::from(stride);
        match constant.filter(|constant| constant.abs() < LARGEST_CONSTANT) {
            Some(constant) => self.constant = constant,
            None if variable.is_none() => {
                steps = steps.wrapping_mul(stride);
                stride = alignment_of(steps).into();
                variable = Some(builder.constant(width, (steps / stride) as u64));
            }
            None => variable = variable.map(|variable| builder.alu_with(Alu::Add, variable, steps as u64)),
        }
        if let Some(variable) = variable {
            let unit = self.unit.min(alignment_of(stride));
            let old = builder.alu_with(Alu::Mul, self.index, (self.unit / unit).into());
            let new = builder.alu_with(Alu::Mul, variable, (stride / i64::from(unit)) as u64);
            (self.index, self.unit) = (builder.alu(Alu::Add, &[old, new]), unit);
        }
        self
    }
}
