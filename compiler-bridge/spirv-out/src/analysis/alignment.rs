//! Finds what pointers are sure to be multiples of, and which arguments that depends on.
//!
//! A cast promises an alignment that programs do not always keep, so the promise counts only where the pointer's
//! arithmetic agrees with it. That arithmetic often adds a byte offset or a row pitch that is an argument, whose low
//! bits a launch can look at.

use clvk_interface::OffsetArgument;
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Alu, Block, Cast, Function, Inst, Op, SecondaryMap, Space, Value};
use clvk_passes::{KnownBits, base_and_offset};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lower::memory::{WIDEST, alignment_of, propagate};

/// How many values are visited on behalf of one access.
const MAX_VISITS: usize = 256;

/// For each pointer, a power of two up to [`WIDEST`] that divides it. `of_root` answers for those that start an object.
/// It answers for a pointer that is read from memory too, which is no more aligned than those that the kernel stores.
pub fn of_pointers(function: &Function, known: &KnownBits, of_root: impl Fn(Op) -> u32) -> SecondaryMap<Value, u32> {
    let multiple = |integer: Value| alignment_of(known.get(function, integer).possible as i64);
    let mut alignments = SecondaryMap::with_default(WIDEST);
    for (value, inst) in function.values.iter().filter(|(_, inst)| inst.ty.space().is_some()) {
        alignments[value] = match inst.op {
            Op::PointerAdd { stride } => alignment_of(i64::from(stride) * i64::from(multiple(inst.args[1]))),
            Op::Cast(Cast::IntToPointer) => multiple(inst.args[0]),
            op => of_root(op),
        };
    }
    spread_least(function, &mut alignments);
    let insts = || function.instructions().map(|value| (value, &function[value]));
    let stored = insts().filter(|(_, inst)| matches!(inst.op, Op::Store(_))).map(|(_, inst)| alignments[inst.args[1]]);
    if let Some(least) = stored.min().filter(|&least| least < WIDEST) {
        let loaded = insts().filter(|(_, inst)| matches!(inst.op, Op::Load(_)) && inst.ty.space().is_some());
        loaded.for_each(|(value, _)| alignments[value] = least.min(alignments[value]));
        spread_least(function, &mut alignments);
    }
    alignments
}

/// Lowers each pointer's number to the least among the pointers that it derives from.
pub fn spread_least(function: &Function, numbers: &mut SecondaryMap<Value, u32>) {
    propagate(function, |from, to| {
        let lower = numbers[from] < numbers[to];
        numbers[to] = numbers[to].min(numbers[from]);
        lower
    });
}

/// The arguments that, by being multiples of something, would show an access to be aligned for its whole width.
pub fn offset_arguments(function: &Function, unrolls: bool) -> Vec<OffsetArgument> {
    let wanted = |value: Value| match &function[value] {
        inst @ Inst { op: Op::Load(access) | Op::Store(access), .. } => {
            let width = alignment_of(function.accessed_type(inst).bytes(0).into());
            Some((inst.args[0], width.max(access.align.min(WIDEST))))
        }
        _ => None,
    };
    let (known, cfg) = (KnownBits::new(function), Cfg::new(function));
    let alignments = of_pointers(function, &known, |_| WIDEST);
    let homes = cfg.homes(function);
    let (mut needs, mut arguments) = (vec![1; function.params.len()], Vec::new());
    // What makes accesses safe is listed apart from what only joins them, so that a launch may have just the first.
    for accesses in [function.instructions().filter_map(wanted).collect(), runs_of_loads(function, &cfg, unrolls)] {
        let before = needs.clone();
        for (pointer, align) in accesses {
            let (visited, found) = Default::default();
            let mut search =
                Search { function, cfg: &cfg, homes: &homes, known: &known, alignments: &alignments, visited, found };
            if search.can_align(pointer, align) {
                for (index, multiple) in search.found {
                    needs[index as usize] = multiple.max(needs[index as usize]);
                }
            }
        }
        let raised = (0..).zip(&needs).filter(|&(index, &multiple)| multiple > before[index as usize]);
        arguments.extend(raised.map(|(index, &multiple)| OffsetArgument { index, zeros: multiple - 1 }));
    }
    arguments
}

/// The pointers from which a loop reads [`WIDEST`] bytes in pieces, and which would give one load if they were aligned.
/// If the device `unrolls` loops, also the starts of the rows that a loop walks along.
fn runs_of_loads(function: &Function, cfg: &Cfg, unrolls: bool) -> Vec<(Value, u32)> {
    let loops = Loops::new(cfg, &Dominators::new(cfg));
    let (mut runs, width) = (Vec::new(), i64::from(WIDEST));
    for &block in cfg.order.iter().filter(|&&block| loops.depth(block) > 0) {
        let mut covered = FxHashMap::<_, u64>::default();
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            let is_load = matches!(inst.op, Op::Load(_)) && function.ty(inst.args[0]).space() == Some(Space::Global);
            if is_load && inst.ty.bytes(u64::BITS) < WIDEST {
                let (base, offset) = base_and_offset(function, inst.args[0]);
                let bytes = covered.entry((base, offset.div_euclid(width))).or_default();
                *bytes |= ((1 << inst.ty.bytes(u64::BITS)) - 1) << offset.rem_euclid(width);
                runs.extend((*bytes == (1 << WIDEST) - 1).then_some((base, WIDEST)));
                runs.extend(start_of_row(function, cfg, &loops, block, inst).filter(|_| unrolls));
            }
        }
    }
    runs
}

/// For a load of `pointer[start + counter]` whose counter rises by one: the start, and what it should be a multiple of.
fn start_of_row(function: &Function, cfg: &Cfg, loops: &Loops, block: Block, load: &Inst) -> Option<(Value, u32)> {
    let header = loops[loops.innermost(block)?].header;
    let is_counter = |value: Value| {
        let position = function[header].params.iter().position(|&param| param == value);
        let passed = cfg.predecessors(header).iter().filter_map(|edge| Some(edge.get(function).args[position?]));
        passed
            .map(|next| &function[next])
            .any(|it| Alu::Add == it.op && it.args[0] == value && function.as_constant(it.args[1]) == Some(1))
    };
    let (pointer, stride) = (&function[load.args[0]], load.ty.bytes(u64::BITS));
    if pointer.op != (Op::PointerAdd { stride }) || !stride.is_power_of_two() {
        return None;
    }
    let index = &function[pointer.args[1]];
    let index = if matches!(index.op, Op::Cast(Cast::SignExtend | Cast::ZeroExtend)) {
        &function[index.args[0]]
    } else {
        index
    };
    match index.args[..] {
        _ if is_counter(pointer.args[1]) => Some((pointer.args[0], WIDEST)),
        [start, counter] | [counter, start] if Alu::Add == index.op && is_counter(counter) => {
            Some((start, WIDEST / stride))
        }
        _ => None,
    }
}

struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    known: &'a KnownBits,
    alignments: &'a SecondaryMap<Value, u32>,
    visited: FxHashSet<(Value, u32)>,
    /// Arguments, each with what it must be a multiple of.
    found: Vec<(u32, u32)>,
}

impl Search<'_> {
    /// Whether the pointer or integer is a multiple of `multiple` if the arguments that this adds to `found` oblige.
    fn can_align(&mut self, value: Value, multiple: u32) -> bool {
        let (function, inst) = (self.function, &self.function[value]);
        let sure = match inst.ty.space() {
            Some(_) => self.alignments[value],
            None => alignment_of(self.known.get(function, value).possible as i64),
        };
        if sure >= multiple || !self.visited.insert((value, multiple)) {
            return true;
        }
        let after_scaling = |factor: u64| multiple / alignment_of(factor as i64).min(multiple);
        let constant = inst.args.get(1).and_then(|&operand| function.as_constant(operand));
        match (inst.op, constant) {
            _ if self.visited.len() > MAX_VISITS => false,
            (Op::Param(index), _) if inst.ty.is_int() => {
                self.found.push((index, multiple));
                true
            }
            (Op::PointerAdd { stride }, _) => {
                self.can_align(inst.args[0], multiple) && self.can_align(inst.args[1], after_scaling(stride.into()))
            }
            (Op::Alu(Alu::Mul), Some(factor)) => self.can_align(inst.args[0], after_scaling(factor)),
            (Op::Alu(Alu::Shl), Some(count)) => {
                self.can_align(inst.args[0], after_scaling(1 << (count % u64::from(inst.ty.bits()))))
            }
            // Either factor would do, and there is no telling which is the pitch.
            (Op::Alu(Alu::Mul), None) => self.tries(inst.args[0], multiple) | self.tries(inst.args[1], multiple),
            (Op::Alu(Alu::Add | Alu::Sub | Alu::Or), _)
            | (Op::Cast(Cast::Space | Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate), _) => {
                inst.args.iter().all(|&operand| self.can_align(operand, multiple))
            }
            (Op::Select, _) => inst.args[1..].iter().all(|&operand| self.can_align(operand, multiple)),
            (Op::BlockParam, _) => self.homes[value].is_some_and(|block| {
                let position = function[block].params.iter().position(|&param| param == value).unwrap_or_default();
                let edges = self.cfg.predecessors(block);
                edges.iter().all(|edge| self.can_align(edge.get(function).args[position], multiple))
            }),
            _ => false,
        }
    }

    /// As `can_align`, but a failure asks nothing of any argument.
    fn tries(&mut self, value: Value, multiple: u32) -> bool {
        let before = self.found.len();
        let succeeds = self.can_align(value, multiple);
        self.found.truncate(if succeeds { usize::MAX } else { before });
        succeeds
    }
}
