//! Joins neighbouring scalar accesses into aligned chunks, and splits those that are not aligned.
//!
//! A chunk is one, two or four `i32`; one of 1 or 2 bytes is zero-extended. A loaded chunk takes the place of its
//! first access and a stored one that of its last, so a group ends at any access that it could not move past.

use std::ops::Range;

use clvk_interface::Optimisations;
use clvk_ir::{Alu, ArrayAccess, Builder, Cast, Effect, Function, Op, SecondaryMap, Space, Type, Value};
use smallvec::SmallVec;

use super::layout::Layout;
use super::{Base, MemoryOperand, Table, WIDEST, alignment_of};

/// Bounds on the groups that may still grow, which keep the pass linear.
const MOST_OPEN: usize = 24;
const MOST_MEMBERS: usize = 128;

/// Accesses of one kind whose addresses differ by constants.
struct Group {
    is_store: bool,
    access: ArrayAccess,
    operand: MemoryOperand,
    index: Value,
    members: Vec<Member>,
    /// Stored to since the group's first load, or by an earlier store that may be delayed past it.
    overwritten: Vec<Range<i64>>,
    chunks: Vec<Chunk>,
}

struct Member {
    inst: Value,
    bytes: Range<i64>,
    /// The stored value, once the rewrite has reached it.
    words: Words,
}

struct Chunk {
    bytes: Range<i64>,
    /// The loaded value, once the rewrite has needed it.
    words: Words,
}

type Words = SmallVec<[Value; 4]>;

fn overlap(first: &Range<i64>, second: &Range<i64>) -> bool {
    first.start < second.end && second.start < first.end
}

pub fn run(function: &mut Function, layout: &Layout, operands: &mut Table<MemoryOperand>) {
    let mut groups = find_groups(function, layout, operands);
    let mut membership = SecondaryMap::<Value, Option<(u32, u32)>>::new();
    for (number, group) in (0..).zip(&mut groups) {
        let is_local =
            matches!(group.operand.base, Base::Arena(it) if layout.arenas[it as usize].space == Space::Local);
        group.choose_chunks(is_local && layout.job.target.tuning.widens_local_arrays);
        for (position, member) in (0..).zip(&group.members) {
            membership[member.inst] = Some((number, position));
        }
    }
    Builder::rewrite(function, |builder, value| {
        let (number, position) = membership[value]?;
        let group = &mut groups[number as usize];
        group.index = builder.function[value].args[0];
        Some(match group.is_store {
            true => group.store(builder, position as usize, operands),
            false => group.load(builder, position as usize, operands),
        })
    });
}

fn find_groups(function: &Function, layout: &Layout, operands: &Table<MemoryOperand>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let merges = layout.job.target.tuning.allows(Optimisations::MERGE_ACCESSES);
    for block in function.reverse_postorder() {
        let mut open: Vec<usize> = Vec::new();
        for &value in &function[block].insts {
            let inst = &function[value];
            let (Op::ArrayLoad(access) | Op::ArrayStore(access)) = inst.op else {
                if inst.op.effect() == Effect::Writes {
                    open.clear();
                }
                continue;
            };
            let (is_store, index, operand) = (inst.ty == Type::VOID, inst.args[0], operands[access.array]);
            let bytes = operand.constant..operand.constant + i64::from(operand.bytes);
            let is_relative = |group: &Group| {
                (group.operand.base, group.operand.unit, group.index) == (operand.base, operand.unit, index)
            };
            open.retain(|&number| {
                let group = &mut groups[number];
                let touches_member = || group.members.iter().any(|member| overlap(&member.bytes, &bytes));
                match (group.is_store, is_store) {
                    _ if access.volatile || group.members.len() + group.overwritten.len() >= MOST_MEMBERS => false,
                    (false, false) => {
                        !is_relative(group) || !group.overwritten.iter().any(|range| overlap(range, &bytes))
                    }
                    _ if access.invariant || group.access.invariant => true,
                    _ if !is_relative(group) => !layout.may_overlap(group.operand.base, operand.base),
                    (true, _) => !touches_member(),
                    (false, true) => {
                        group.overwritten.push(bytes.clone());
                        true
                    }
                }
            });
            let joins = |&&number: &&usize| {
                let group = &groups[number];
                group.is_store == is_store && group.access.invariant == access.invariant && is_relative(group)
            };
            let number = open.iter().find(joins).copied().unwrap_or(groups.len());
            if number == groups.len() {
                let relatives = open.iter().map(|&number| &groups[number]).filter(|group| is_relative(group));
                let delayed = relatives.filter(|group| group.is_store).flat_map(|group| &group.members);
                let overwritten = delayed.map(|member| member.bytes.clone()).collect();
                groups.push(Group { is_store, access, operand, index, members: vec![], overwritten, chunks: vec![] });
                if open.len() == MOST_OPEN {
                    open.remove(0);
                }
                open.extend((merges && !access.volatile).then_some(number));
            }
            let group = &mut groups[number];
            group.members.push(Member { inst: value, bytes, words: Words::new() });
            if (operand.align, operand.proven) > (group.operand.align, group.operand.proven) {
                group.operand = operand;
            }
        }
    }
    groups
}

impl Group {
    fn alignment_at(&self, offset: i64) -> i64 {
        let MemoryOperand { constant, align, misalign, .. } = self.operand;
        alignment_of((offset - constant + i64::from(misalign)) | i64::from(align)).into()
    }

    /// The aligned pieces of the widest size of which three or four words are loaded.
    fn dense_windows(&self) -> Vec<Range<i64>> {
        let MemoryOperand { constant, align, misalign, proven, .. } = self.operand;
        let mut windows: Vec<(i64, u8)> = Vec::new();
        if !self.is_store && !self.access.volatile && align.min(proven) == WIDEST {
            for byte in self.members.iter().flat_map(|member| member.bytes.clone().step_by(4)) {
                let within = (byte - constant + i64::from(misalign)).rem_euclid(WIDEST.into());
                match windows.iter_mut().find(|window| window.0 == byte - within) {
                    Some((_, words)) => *words |= 1 << (within / 4),
                    None => windows.push((byte - within, 1 << (within / 4))),
                }
            }
        }
        windows.iter().filter(|it| it.1.count_ones() >= 3).map(|it| it.0..it.0 + i64::from(WIDEST)).collect()
    }

    /// With `skips_padding`, a load may take in a word that no one asked for, such as the one that pads a tile's row.
    fn choose_chunks(&mut self, skips_padding: bool) {
        let mut ranges: Vec<_> = self.members.iter().map(|member| member.bytes.clone()).collect();
        ranges.extend(if skips_padding { self.dense_windows() } else { Vec::new() });
        tiny_sort::stable::sort_by_key(&mut ranges, |range| range.start);
        let mut runs: Vec<Range<i64>> = Vec::new();
        for range in ranges {
            match runs.last_mut() {
                Some(run) if range.start <= run.end => run.end = run.end.max(range.end),
                _ => runs.push(range),
            }
        }
        let mut offset = i64::MIN;
        for run in runs {
            offset = offset.max(run.start);
            while offset < run.end {
                // Three quarters of an aligned chunk are loaded whole; a buffer's range is padded to allow it.
                let may_overrun =
                    !self.is_store && !self.access.volatile && matches!(self.operand.base, Base::Buffer(_));
                let wanted = if may_overrun { (run.end - offset) * 4 / 3 } else { run.end - offset };
                let size = (1 << wanted.min(WIDEST.into()).ilog2()).min(self.alignment_at(offset));
                self.chunks.push(Chunk { bytes: offset..offset + size, words: Words::new() });
                offset += size;
            }
        }
    }

    fn chunks_of(&self, position: usize) -> Range<usize> {
        let bytes = &self.members[position].bytes;
        self.chunks.partition_point(|chunk| chunk.bytes.end <= bytes.start)
            ..self.chunks.partition_point(|chunk| chunk.bytes.start < bytes.end)
    }

    fn access_to(&self, chunk: &Range<i64>, operands: &mut Table<MemoryOperand>) -> ArrayAccess {
        let (bytes, align) = ((chunk.end - chunk.start) as u32, self.operand.align);
        let misalign =
            (chunk.start - self.operand.constant + i64::from(self.operand.misalign)).rem_euclid(align.into()) as u32;
        ArrayAccess {
            array: operands.number(MemoryOperand { constant: chunk.start, bytes, misalign, ..self.operand }),
            ..self.access
        }
    }

    fn load(&mut self, builder: &mut Builder, position: usize, operands: &mut Table<MemoryOperand>) -> Value {
        let needed = self.chunks_of(position);
        for number in needed.clone() {
            if self.chunks[number].words.is_empty() {
                let bytes = &self.chunks[number].bytes;
                let ty = Type::I32.with_lanes(((bytes.end - bytes.start) as u8).div_ceil(4));
                let loaded = builder.emit(Op::ArrayLoad(self.access_to(bytes, operands)), ty, &[self.index]);
                self.chunks[number].words = (0..ty.lanes).map(|lane| builder.extract(loaded, lane)).collect();
            }
        }
        let member = &self.members[position];
        let words =
            gather(builder, &member.bytes, self.chunks[needed].iter().map(|chunk| (&chunk.bytes, &chunk.words)));
        let ty = builder.ty(member.inst);
        let joined = builder.build(&words);
        let bits = if words.len() == 1 { builder.resize(joined, Type::int(ty.bits()), false) } else { joined };
        builder.cast(Cast::Bits, ty, bits)
    }

    fn store(&mut self, builder: &mut Builder, position: usize, operands: &mut Table<MemoryOperand>) -> Value {
        let value = builder.function[self.members[position].inst].args[1];
        self.members[position].words = match builder.ty(value).bits() {
            64 => {
                let pair = builder.cast(Cast::Bits, Type::I32.with_lanes(2), value);
                (0..2).map(|lane| builder.extract(pair, lane)).collect()
            }
            bits => {
                let bits = builder.cast(Cast::Bits, Type::int(bits), value);
                Words::from_slice(&[builder.resize(bits, Type::I32, false)])
            }
        };
        for chunk in &self.chunks[self.chunks_of(position)] {
            let sources = || self.members.iter().filter(|member| overlap(&member.bytes, &chunk.bytes));
            if sources().all(|member| !member.words.is_empty()) {
                let words = gather(builder, &chunk.bytes, sources().map(|member| (&member.bytes, &member.words)));
                let stored = builder.build(&words);
                builder.emit(Op::ArrayStore(self.access_to(&chunk.bytes, operands)), Type::VOID, &[self.index, stored]);
            }
        }
        builder.nothing()
    }
}

/// The words of `wanted`, from zero-extended sources that cover it. Bits past its end are unspecified.
fn gather<'a>(
    builder: &mut Builder,
    wanted: &Range<i64>,
    sources: impl Iterator<Item = (&'a Range<i64>, &'a Words)>,
) -> Words {
    let mut words: SmallVec<[Option<Value>; 4]> = wanted.clone().step_by(4).map(|_| None).collect();
    for (bytes, source) in sources {
        for (start, &word) in bytes.clone().step_by(4).zip(source) {
            let held = start..bytes.end.min(start + 4);
            for (place, gathered) in wanted.clone().step_by(4).zip(&mut words) {
                if overlap(&held, &(place..wanted.end.min(place + 4))) {
                    let part = match start - place {
                        0 => word,
                        later @ 1.. => builder.alu_with(Alu::Shl, word, 8 * later as u64),
                        earlier => builder.alu_with(Alu::UShr, word, 8 * -earlier as u64),
                    };
                    *gathered = Some(gathered.map_or(part, |so_far| builder.alu(Alu::Or, &[so_far, part])));
                }
            }
        }
    }
    words.into_iter().flatten().collect()
}
