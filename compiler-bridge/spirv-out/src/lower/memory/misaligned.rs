//! Makes an access right even if its address is not as aligned as its type promises.
//!
//! Vendors' drivers let a cast reach a word at any address, and released programs rely on it. Vulkan would round the
//! index down, or fault. So where nothing proves the alignment, the access tests its address, and has a slower form.

use clvk_ir::{Alu, ArrayAccess, Builder, Compare, Edge, Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::layout::Layout;
use super::{Base, MemoryOperand, Table, WIDEST};
use crate::branches::choose;

/// A store of more pieces than this is a loop, since a narrow piece may take two atomics.
const MOST_PIECES_IN_A_ROW: u32 = 4;

/// One access whose alignment is in doubt.
struct Doubtful<'a> {
    inst: Inst,
    access: ArrayAccess,
    operand: MemoryOperand,
    layout: &'a Layout<'a>,
    operands: &'a mut Table<MemoryOperand>,
}

pub fn run(function: &mut Function, layout: &Layout, operands: &mut Table<MemoryOperand>) {
    if operands.items.iter().all(|operand| operand.proven >= operand.bytes) {
        return;
    }
    Builder::rewrite(function, |builder, value| {
        let (Op::ArrayLoad(access) | Op::ArrayStore(access)) = builder.function[value].op else { return None };
        let operand = Some(operands[access.array]).filter(|operand| operand.proven < operand.bytes)?;
        Some(Doubtful { inst: builder.function[value].clone(), access, operand, layout, operands }.lower(builder))
    });
}

impl Doubtful<'_> {
    fn lower(&mut self, builder: &mut Builder) -> Value {
        let MemoryOperand { base, bytes, proven, .. } = self.operand;
        // A test would cost more than a second word, and an arena that is indexed in words has no wider elements.
        if proven >= 4 && (bytes == 2 * proven || matches!(base, Base::Arena(_))) {
            return self.in_pieces(builder);
        }
        let address = self.low_address(builder);
        let excess = builder.alu_with(Alu::And, address, (bytes - 1).into());
        let is_aligned = |builder: &mut Builder, _| builder.compare_with(Compare::Eq, excess, 0);
        choose(builder, self.inst.ty, 2, is_aligned, |builder, alternative| match self.inst.op {
            _ if alternative == 0 => builder.push(self.inst.clone()),
            Op::ArrayLoad(_) if proven < 4 => self.load_shifted(builder, address),
            Op::ArrayStore(_) if bytes / proven > MOST_PIECES_IN_A_ROW => self.store_in_a_loop(builder),
            _ => self.in_pieces(builder),
        })
    }

    /// The distance from the base in bytes, with the type of the index.
    fn offset(&self, builder: &mut Builder) -> Value {
        let scaled = builder.alu_with(Alu::Mul, self.inst.args[0], self.operand.unit.into());
        builder.alu_with(Alu::Add, scaled, self.operand.constant as u64)
    }

    /// A word whose low bits are the address's.
    fn low_address(&self, builder: &mut Builder) -> Value {
        let offset = self.offset(builder);
        let offset = builder.resize(offset, Type::I32, false);
        if self.layout.alignment(self.operand.base) == WIDEST {
            return offset;
        }
        let start = self.layout.address(builder, self.operand.base);
        let start = builder.resize(start, Type::I32, false);
        builder.alu(Alu::Add, &[start, offset])
    }

    /// Loads an aligned piece, or stores `value` there, at a distance from the access's first byte.
    fn piece(&mut self, builder: &mut Builder, distance: Value, bytes: u32, value: Option<Value>) -> Value {
        let mut operand = MemoryOperand { bytes, align: bytes, misalign: 0, proven: WIDEST, ..self.operand };
        let mut index = self.inst.args[0];
        if let Some(distance) = builder.function.as_constant(distance) {
            operand.constant += distance as i64;
        } else {
            let (offset, distance) = (self.offset(builder), builder.resize(distance, builder.ty(index), true));
            (index, operand.unit, operand.constant) = (builder.alu(Alu::Add, &[offset, distance]), 1, 0);
        }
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
            let distance = builder.word(start);
            let loaded = self.piece(builder, distance, size, part);
            let lanes = if stored.is_some() { 0 } else { size as u8 / 4 };
            words.extend((0..lanes).map(|lane| builder.extract(loaded, lane)));
        }
        if stored.is_some() { builder.nothing() } else { builder.build(&words) }
    }

    /// Loads the aligned words that hold the bytes, and shifts each pair together.
    fn load_shifted(&mut self, builder: &mut Builder, address: Value) -> Value {
        let bytes = self.operand.bytes;
        let mut held = SmallVec::<[Value; 5]>::new();
        // The last word is the one with the last byte, so that nothing past the end is touched.
        for byte in (0..bytes).step_by(4).chain([bytes - 1]) {
            let wanted = builder.alu_with(Alu::Add, address, byte.into());
            let word = builder.alu_with(Alu::And, wanted, !3);
            let distance = builder.alu(Alu::Sub, &[word, address]);
            held.push(self.piece(builder, distance, 4, None));
        }
        let down = builder.alu_with(Alu::Shl, address, 3);
        let up = builder.alu(Alu::Not, &[down]);
        let join = |pair: &[Value]| {
            // Two steps, because a shift by all 32 bits would be one by none.
            let high = builder.alu_with(Alu::Shl, pair[1], 1);
            let parts = [builder.alu(Alu::UShr, &[pair[0], down]), builder.alu(Alu::Shl, &[high, up])];
            builder.alu(Alu::Or, &parts)
        };
        let words: SmallVec<[Value; 4]> = held.windows(2).map(join).collect();
        let value = builder.build(&words);
        if bytes < 4 { builder.alu_with(Alu::And, value, (1 << (8 * bytes)) - 1) } else { value }
    }

    fn store_in_a_loop(&mut self, builder: &mut Builder) -> Value {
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
        self.piece(builder, distance, size, Some(part));
        let next = builder.alu_with(Alu::Add, distance, size.into());
        let goes_on = builder.compare_with(Compare::ULt, next, self.operand.bytes.into());
        builder.branch(goes_on, Edge::new(body, &[next]), done);
        builder.block = done;
        builder.nothing()
    }
}
