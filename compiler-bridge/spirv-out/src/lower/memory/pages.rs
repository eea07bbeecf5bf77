//! Bound mode: finds a flat address in the launch's [page table](clvk_interface::pages), in place of a branch for each
//! buffer. The shader then grows with its accesses alone.

use clvk_interface::{BufferSource, LaunchWord, flat, pages};
use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Alu, ArrayAccess, Block, Builder, Compare, Function, Inst, Op, Space, Terminator, Type, Value};
use clvk_passes::SELECTED_BYTES;
use rustc_hash::FxHashMap;

use super::arenas::Arena;
use super::layout::Layout;
use super::{Base, MemoryOperand, Table, WIDEST, alignment_of, operand_of};
use crate::branches::choose;
use crate::launch::launch;
use crate::lower::frames::volatile;

const PAGES: Base = Base::Buffer(BufferSource::Pages);
/// In place of the number of a page that an access strayed to.
const NO_PAGE: u32 = u32::MAX;

struct Paging<'l, 'a> {
    layout: &'l mut Layout<'a>,
    operands: &'l mut Table<MemoryOperand>,
    last_page: Value,
    /// What the table gives for a page that has no buffer.
    stray_start: Value,
    /// The private word that holds a stray access's page until the work-item ends. Reporting at once would take a branch.
    stray_page: ArrayAccess,
}

pub fn run(function: &mut Function, layout: &mut Layout, operands: &mut Table<MemoryOperand>) {
    let leaders = leaders(function, layout, operands);
    // A smaller array would become a value, with a parameter at every merge.
    layout.arenas.push(Arena { space: Space::Private, bytes: 2 * SELECTED_BYTES, start: 0, overflow: None });
    let stray_page = volatile(operands.number(word(Base::Arena(layout.arenas.len() as u32 - 1))));
    let unset = function.undef(Type::I32);
    let mut paging = Paging { layout, operands, last_page: unset, stray_start: unset, stray_page };
    Builder::prepend(function, |builder| {
        let size = launch(builder, LaunchWord::Size(BufferSource::Pages));
        let last = builder.alu_with(Alu::Sub, size, (pages::ZEROS + 4).into());
        paging.stray_start = builder.alu_with(Alu::Sub, size, (pages::ZEROS - flat::PAGE).into());
        paging.last_page = builder.alu_with(Alu::UShr, last, 2);
        let operands = [0, NO_PAGE].map(|bits| builder.word(bits));
        builder.emit(Op::ArrayStore(stray_page), Type::VOID, &operands);
    });
    let mut found = FxHashMap::default();
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let operand = operand_of(&inst, paging.operands).filter(|it| is_paged(it, paging.layout))?;
        let Some(&leader) = leaders.get(&value) else { return Some(paging.test_space(builder, &inst, operand)) };
        let place = *found.entry(leader).or_insert_with(|| paging.look_up(builder, inst.args[0], operand));
        Some(paging.access(builder, &inst, place.for_access(operand)))
    });
    if paging.layout.job.usage.imports_addresses {
        paging.report_strays(function);
    }
}

fn word(base: Base) -> MemoryOperand {
    MemoryOperand { base, unit: 4, constant: 0, bytes: 4, align: 4, misalign: 0, proven: WIDEST }
}

/// Whether the access would otherwise branch among buffers.
fn is_paged(operand: &MemoryOperand, layout: &Layout) -> bool {
    let buffers = layout.bases(operand).iter().filter(|base| matches!(base, Base::Buffer(_))).count();
    matches!(operand.base, Base::Flat { is_open, .. } if buffers + usize::from(is_open) > 1)
}

/// For each access that can only be to buffers, the one whose look-up it shares. That one has the same pointer, and runs
/// first. It is less than a page away, so that if it strays, both stay in the zeros.
fn leaders(function: &Function, layout: &Layout, operands: &Table<MemoryOperand>) -> FxHashMap<Value, Value> {
    /// Keeps the search linear.
    const MOST_TRIED: usize = 64;
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let (mut leaders, mut by_index) = (FxHashMap::default(), FxHashMap::<Value, Vec<(Value, Block, i64)>>::default());
    for (block, &value) in cfg.order.iter().flat_map(|&block| function[block].insts.iter().map(move |it| (block, it))) {
        let Some(operand) = operand_of(&function[value], operands).filter(|it| is_paged(it, layout)) else { continue };
        if layout.bases(&operand).iter().all(|base| matches!(base, Base::Buffer(_))) {
            let earlier = by_index.entry(function[value].args[0]).or_default();
            let shared = earlier.iter().rev().take(MOST_TRIED).find(|&&(_, home, constant)| {
                constant.abs_diff(operand.constant) < (flat::PAGE - 2 * WIDEST).into()
                    && dominators.dominates(home, block)
            });
            let leader = shared.map_or(value, |it| it.0);
            earlier.extend((leader == value).then_some((value, block, operand.constant)));
            leaders.insert(value, leader);
        }
    }
    leaders
}

/// `index * unit` is the offset in the group of a pointer plus `constant`.
#[derive(Clone, Copy)]
struct Translated {
    index: Value,
    unit: u32,
    constant: i64,
}

impl Translated {
    fn for_access(self, flat: MemoryOperand) -> (Value, MemoryOperand) {
        (self.index, MemoryOperand { base: PAGES, unit: self.unit, constant: flat.constant - self.constant, ..flat })
    }
}

impl Paging<'_, '_> {
    fn look_up(&mut self, builder: &mut Builder, pointer: Value, operand: MemoryOperand) -> Translated {
        let address = builder.alu_with(Alu::Add, pointer, operand.constant as u64);
        let page = builder.alu_with(Alu::UShr, address, flat::PAGE.ilog2().into());
        let row = builder.alu(Alu::UMin, &[page, self.last_page]);
        let table = self.operands.number(word(PAGES));
        let start = builder.emit(
            Op::ArrayLoad(ArrayAccess { array: table, volatile: false, invariant: true }),
            Type::I32,
            &[row],
        );
        if matches!(operand.base, Base::Flat { is_open: true, .. }) {
            let (strays, zero) = (builder.compare(Compare::Eq, start, self.stray_start), builder.word(0));
            let earlier = builder.emit(Op::ArrayLoad(self.stray_page), Type::I32, &[zero]);
            let latest = builder.select(strays, page, earlier);
            builder.emit(Op::ArrayStore(self.stray_page), Type::VOID, &[zero, latest]);
        }
        let within = builder.alu_with(Alu::And, address, (flat::PAGE - 1).into());
        let offset = builder.alu(Alu::Add, &[start, within]);
        let unit = alignment_of((operand.align | operand.misalign | operand.proven | 4).into());
        Translated { index: builder.alu_with(Alu::UShr, offset, unit.ilog2().into()), unit, constant: operand.constant }
    }

    /// Repeats `inst` at another place.
    fn access(&mut self, builder: &mut Builder, inst: &Inst, (index, operand): (Value, MemoryOperand)) -> Value {
        let mut inst = inst.clone();
        if let Op::ArrayLoad(access) | Op::ArrayStore(access) | Op::ArrayAtomic(_, access) = &mut inst.op {
            access.array = self.operands.number(operand);
        }
        inst.args[0] = index;
        builder.push(inst)
    }

    /// For an access that may also be to local or private memory.
    fn test_space(&mut self, builder: &mut Builder, inst: &Inst, operand: MemoryOperand) -> Value {
        let arenas =
            self.layout.bases(&operand).iter().copied().filter(|base| matches!(base, Base::Arena(_))).collect();
        let is_open = matches!(operand.base, Base::Flat { is_open: true, .. });
        let (base, pointer) = (Base::Flat { candidates: self.layout.candidates.number(arenas), is_open }, inst.args[0]);
        let address = builder.alu_with(Alu::Add, pointer, operand.constant as u64);
        let is_below_buffers =
            |builder: &mut Builder, _| builder.compare_with(Compare::ULt, address, flat::BUFFERS.into());
        choose(builder, inst.ty, 2, is_below_buffers, |builder, alternative| {
            let place = match alternative {
                0 => (pointer, MemoryOperand { base, ..operand }),
                _ => self.look_up(builder, pointer, operand).for_access(operand),
            };
            self.access(builder, inst, place)
        })
    }

    /// Ends each work-item that strayed with an access that has no candidates, which is reported.
    fn report_strays(&mut self, function: &mut Function) {
        let nowhere = Base::Flat { candidates: self.layout.candidates.number(Vec::new()), is_open: true };
        let nowhere = volatile(self.operands.number(MemoryOperand { unit: 1, ..word(nowhere) }));
        for block in function.reverse_postorder() {
            if let Terminator::Return(_) = function[block].terminator {
                let builder = &mut Builder::new(function, block);
                let zero = builder.word(0);
                let page = builder.emit(Op::ArrayLoad(self.stray_page), Type::I32, &[zero]);
                let is_clean = |builder: &mut Builder, _| builder.compare_with(Compare::Eq, page, NO_PAGE.into());
                choose(builder, Type::VOID, 2, is_clean, |builder, alternative| match alternative {
                    0 => builder.nothing(),
                    _ => {
                        let address = builder.alu_with(Alu::Shl, page, flat::PAGE.ilog2().into());
                        builder.emit(Op::ArrayStore(nowhere), Type::VOID, &[address, zero])
                    }
                });
                builder.terminate(Terminator::Return(None));
            }
        }
    }
}
