//! Makes an access right even if its address is not as aligned as its type promises.
//!
//! Vendors' drivers let a cast reach a word at any address, and released programs rely on it. Vulkan would round the
//! index down, or fault. So where nothing proves the alignment, the access tests its address, and has a slower form.

use clvk_ir::{Alu, ArrayAccess, Builder, Compare, Edge, Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::elements::Location;
use super::layout::Layout;
use super::{Base, MemoryOperand, Table, WIDEST, operand_of};
use crate::branches::choose;

/// A store of more pieces than this is a loop, since a narrow piece may take two atomics.
const MOST_PIECES_IN_A_ROW: u32 = 4;

/// Among more doubtful accesses than this, a load of up to two words has only its slower form. That reads a word more,
/// and spares the driver a branch and half of the code.
const MOST_TESTED: usize = 256;

/// One access whose alignment is in doubt.
struct Doubtful<'a> {
    inst: Inst,
    access: ArrayAccess,
    operand: MemoryOperand,
    is_one_of_many: bool,
    layout: &'a Layout<'a>,
    operands: &'a mut Table<MemoryOperand>,
}

pub fn run(function: &mut Function, layout: &Layout, operands: &mut Table<MemoryOperand>) {
    if operands.items.iter().all(|operand| operand.proven >= operand.bytes) {
        return;
    }
    let accesses = function.instructions().filter_map(|value| operand_of(&function[value], operands));
    let is_one_of_many = accesses.filter(|operand| operand.proven < operand.bytes).count() > MOST_TESTED;
    Builder::rewrite(function, |builder, value| {
        let (Op::ArrayLoad(access) | Op::ArrayStore(access)) = builder.function[value].op else { return None };
        let operand = Some(operands[access.array]).filter(|operand| operand.proven < operand.bytes)?;
        Some(
            Doubtful { inst: builder.function[value].clone(), access, operand, is_one_of_many, layout, operands }
                .lower(builder),
        )
    });
}

impl Doubtful<'_> {
    fn lower(&mut self, builder: &mut Builder) -> Value {
        let MemoryOperand { base, bytes, proven, .. } = self.operand;
        // A test would cost more than a second word, and an arena that is indexed in words has no wider elements.
        if proven >= 4 && (bytes == 2 * proven || matches!(base, Base::Arena(_))) {
            return self.in_pieces(builder);
        }
        // Neighbouring accesses share all of this, since their constants stay apart.
        let apart = self.operand.constant & -i64::from(bytes.max(4));
        let scaled = builder.alu_with(Alu::Mul, self.inst.args[0], self.operand.unit.into());
        let offset = builder.alu_with(Alu::Add, scaled, (self.operand.constant - apart) as u64);
        let address = self.low_address(builder, offset);
        if self.is_one_of_many && bytes <= 8 && matches!(self.inst.op, Op::ArrayLoad(access) if !access.volatile) {
            return self.load_shifted(builder, offset, apart, address, true);
        }
        let excess = builder.alu_with(Alu::And, address, (bytes - 1).into());
        let is_aligned = |builder: &mut Builder, _| builder.compare_with(Compare::Eq, excess, 0);
        choose(builder, self.inst.ty, 2, is_aligned, |builder, alternative| match self.inst.op {
            _ if alternative == 0 => builder.push(self.inst.clone()),
            Op::ArrayLoad(_) if proven < 4 => self.load_shifted(builder, offset, apart, address, false),
            Op::ArrayStore(_) if bytes / proven > MOST_PIECES_IN_A_ROW => self.store_in_a_loop(builder, offset, apart),
            _ => self.in_pieces(builder),
        })
    }

    /// A word whose low bits are those of the address at `offset` bytes from the base.
    fn low_address(&self, builder: &mut Builder, offset: Value) -> Value {
        let offset = builder.resize(offset, Type::I32, false);
        if self.layout.alignment(self.operand.base) == WIDEST {
            return offset;
        }
        let start = self.layout.address(builder, self.operand.base);
        let start = builder.resize(start, Type::I32, false);
        builder.alu(Alu::Add, &[start, offset])
    }

    /// Loads an aligned piece, or stores `value` there.
    fn piece(&mut self, builder: &mut Builder, location: Location, bytes: u32, value: Option<Value>) -> Value {
        let Location { index, unit, constant } = location;
        let operand =
            MemoryOperand { unit, constant, bytes, align: bytes, misalign: 0, proven: WIDEST, ..self.operand };
        let access = ArrayAccess { array: self.operands.number(operand), ..self.access };
        match value {
            Some(value) => builder.emit(Op::ArrayStore(access), Type::VOID, &[index, value]),
            None => builder.emit(Op::ArrayLoad(access), Type::I32.with_lanes(bytes.div_ceil(4) as u8), &[index]),
        }
    }

    /// A load's pieces must be whole words.
    fn in_pieces(&mut self, builder: &mut Builder) -> Value {
        let (size, stored) = (self.operand.proven, self.inst.args.get(1).copied());
        let mut words = SmallVec::<[Value; 4]>::new();
        for start in (0..self.operand.bytes).step_by(size as usize) {
            let part = stored.map(|stored| {
                let lanes = start / 4..(start + size).div_ceil(4);
                let lanes: SmallVec<[Value; 2]> = lanes.map(|lane| builder.extract(stored, lane as u8)).collect();
                let part = builder.build(&lanes);
                if size < 4 { builder.alu_with(Alu::UShr, part, (8 * (start % 4)).into()) } else { part }
            });
            let location =
                Location { index: self.inst.args[0], unit: self.operand.unit, constant: self.operand.constant };
            let loaded = self.piece(builder, location.plus(start), size, part);
            let lanes = if stored.is_some() { 0 } else { size as u8 / 4 };
            words.extend((0..lanes).map(|lane| builder.extract(loaded, lane)));
        }
        if stored.is_some() { builder.nothing() } else { builder.build(&words) }
    }

    /// Loads the aligned words that hold the bytes, and shifts each pair together.
    fn load_shifted(
        &mut self,
        builder: &mut Builder,
        offset: Value,
        constant: i64,
        address: Value,
        may_be_aligned: bool,
    ) -> Value {
        let bytes = self.operand.bytes;
        let word_with = |builder: &mut Builder, byte: u32| {
            let [offset, address] = [offset, address].map(|start| builder.alu_with(Alu::Add, start, byte.into()));
            let excess = builder.alu_with(Alu::And, address, 3);
            let excess = builder.resize(excess, builder.ty(offset), false);
            Location { index: builder.alu(Alu::Sub, &[offset, excess]), unit: 1, constant }
        };
        let first = word_with(builder, 0);
        // The last word is the one with the last byte, so that nothing past the end is touched.
        let last = if bytes == 4 && !may_be_aligned { first.plus(4) } else { word_with(builder, bytes - 1) };
        let locations = (0..bytes).step_by(4).map(|byte| first.plus(byte)).chain([last]);
        let held: SmallVec<[Value; 5]> = locations.map(|location| self.piece(builder, location, 4, None)).collect();
        // A shift by all 32 bits would be one by none, so it takes two steps unless that only joins a word to itself.
        let first_step = if bytes == 4 { 0 } else { 8 };
        let (bits, rest) = (builder.alu_with(Alu::Shl, address, 3), builder.word(32 - first_step));
        let rest = builder.alu(Alu::Sub, &[rest, bits]);
        let [down, up] = [bits, rest].map(|count| builder.alu_with(Alu::And, count, 24));
        let join = |pair: &[Value]| {
            let high = builder.alu_with(Alu::Shl, pair[1], first_step.into());
            let parts = [builder.alu(Alu::UShr, &[pair[0], down]), builder.alu(Alu::Shl, &[high, up])];
            builder.alu(Alu::Or, &parts)
        };
        let words: SmallVec<[Value; 4]> = held.windows(2).map(join).collect();
        let value = builder.build(&words);
        if bytes < 4 { builder.alu_with(Alu::And, value, (1 << (8 * bytes)) - 1) } else { value }
    }

    fn store_in_a_loop(&mut self, builder: &mut Builder, offset: Value, constant: i64) -> Value {
        let (size, stored) = (self.operand.proven, self.inst.args[1]);
        let [body, done] = [(); 2].map(|()| builder.function.add_block());
        let (distance, zero) = (builder.function.add_block_param(body, Type::I32), builder.word(0));
        builder.jump(body, &[zero]);
        builder.block = body;
        let mut word = builder.extract(stored, 0);
        for lane in 1..builder.ty(stored).lanes {
            let (is_earlier, later) =
                (builder.compare_with(Compare::ULt, distance, 4 * u64::from(lane)), builder.extract(stored, lane));
            word = builder.select(is_earlier, word, later);
        }
        let shift = builder.alu_with(Alu::Shl, distance, 3);
        let part = builder.alu(Alu::UShr, &[word, shift]);
        let wide = builder.resize(distance, builder.ty(offset), false);
        let index = builder.alu(Alu::Add, &[offset, wide]);
        self.piece(builder, Location { index, unit: 1, constant }, size, Some(part));
        let next = builder.alu_with(Alu::Add, distance, size.into());
        let goes_on = builder.compare_with(Compare::ULt, next, self.operand.bytes.into());
        builder.branch(goes_on, Edge::new(body, &[next]), done);
        builder.block = done;
        builder.nothing()
    }
}
