//! Finds how often a loop runs, by running the few instructions that its exit depends on.

use clvk_ir::analysis::Loop;
use clvk_ir::{Alu, Block, Op, Terminator, Type, Value};
use smallvec::SmallVec;

use super::Analyses;
use crate::evaluate::evaluate;

const MAX_TRIPS: usize = 4096;
const MAX_SLICE: usize = 48;
const MAX_EXITS: usize = 8;
/// Where an object is imagined to be, so that pointers into it can be compared.
const OBJECT_ADDRESS: u64 = 1 << 62;

/// A branch that every iteration passes, and that leaves the loop if `condition` is `leaves_when`.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    pub condition: Value,
    pub leaves_when: bool,
}

pub fn exits(analyses: &Analyses, id: Loop) -> SmallVec<[Exit; MAX_EXITS]> {
    let Analyses { function, cfg, dominators, loops, .. } = analyses;
    let sources = cfg.predecessors(loops[id].header).iter().map(|edge| edge.block);
    let latch = sources.filter(|&block| loops.contains(id, block)).reduce(|a, b| dominators.common(a, b));
    let passed = std::iter::successors(latch, |&block| dominators.parent(block).filter(|&up| loops.contains(id, up)));
    let mut pending = SmallVec::<[Exit; MAX_EXITS]>::new();
    for block in passed.filter(|&block| loops.innermost(block) == Some(id)) {
        if let Terminator::Branch(condition, edges) = &function[block].terminator
            && let Some(leaving) = edges.iter().position(|edge| !loops.contains(id, edge.block))
        {
            pending.push(Exit { block, condition: *condition, leaves_when: leaving == 0 });
        }
    }
    // One part of `a && b` is enough to leave.
    let mut found = SmallVec::new();
    for _ in 0..2 * MAX_EXITS {
        let Some(exit) = pending.pop() else { break };
        let inst = &function[exit.condition];
        if inst.op == Op::Alu(if exit.leaves_when { Alu::Or } else { Alu::And }) {
            pending.extend(inst.args.iter().map(|&condition| Exit { condition, ..exit }));
        } else {
            found.push(exit);
        }
    }
    found
}

/// The exit that is sure to be taken first, and in which iteration, if that is at most `limit`.
pub fn count(analyses: &Analyses, id: Loop, limit: usize) -> Option<(Exit, usize)> {
    let counts = exits(analyses, id).into_iter().filter_map(|exit| {
        let mut slice = Slice { analyses, id, steps: Vec::new(), carried: Vec::new(), visits: 0 };
        Some((exit, slice.run(exit, limit.min(MAX_TRIPS))?))
    });
    counts.min_by_key(|&(_, last)| last)
}

/// The values that a condition depends on, operands first.
struct Slice<'a> {
    analyses: &'a Analyses<'a>,
    id: Loop,
    steps: Vec<Step>,
    /// The header's parameters: their steps, and what the back edges bring.
    carried: Vec<(usize, Value)>,
    visits: usize,
}

struct Step {
    value: Value,
    /// Positions in `steps`. A parameter's one operand is its first value.
    operands: SmallVec<[usize; 3]>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// The object that a pointer is into.
    object: Option<Value>,
    bits: u64,
}

impl Slice<'_> {
    fn run(&mut self, exit: Exit, limit: usize) -> Option<usize> {
        let condition = self.include(exit.condition)?;
        let mut updates = Vec::new();
        while let Some(&(param, next)) = self.carried.get(updates.len()) {
            updates.push((param, self.include(next)?));
        }
        let mut known = vec![Known::default(); self.steps.len()];
        for iteration in 0..=limit {
            let carried: SmallVec<[Known; 4]> = updates.iter().map(|&(_, next)| known[next]).collect();
            for (position, step) in self.steps.iter().enumerate() {
                known[position] = match updates.iter().position(|&(param, _)| param == position) {
                    Some(_) if iteration == 0 => known[step.operands[0]],
                    Some(nth) => carried[nth],
                    None => self.compute(step, &known)?,
                };
            }
            if (known[condition].bits != 0) == exit.leaves_when {
                return Some(iteration);
            }
        }
        None
    }

    fn include(&mut self, value: Value) -> Option<usize> {
        if let Some(position) = self.steps.iter().position(|step| step.value == value) {
            return Some(position);
        }
        self.visits += 1;
        let Analyses { function, loops, .. } = self.analyses;
        let inst = &function[value];
        let mut operands = SmallVec::new();
        match inst.op {
            _ if self.visits > MAX_SLICE || inst.ty.is_vector() => return None,
            Op::Const(_) => {}
            Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Param(_) if inst.ty.space().is_some() => {}
            Op::BlockParam => {
                let position = function[loops[self.id].header].params.iter().position(|&param| param == value)?;
                operands.push(self.include(self.only_argument(position, false)?)?);
                self.carried.push((self.steps.len(), self.only_argument(position, true)?));
            }
            Op::Alu(_) | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::PointerAdd { .. } => {
                operands = inst.args.iter().map(|&arg| self.include(arg)).collect::<Option<_>>()?;
            }
            _ => return None,
        }
        self.steps.push(Step { value, operands });
        Some(self.steps.len() - 1)
    }

    /// What all back edges, or all other edges, give a parameter of the header.
    fn only_argument(&self, position: usize, along_back_edges: bool) -> Option<Value> {
        let Analyses { function, cfg, loops, .. } = self.analyses;
        let edges = cfg.predecessors(loops[self.id].header).iter();
        let chosen = edges.filter(|edge| loops.contains(self.id, edge.block) == along_back_edges);
        let mut args = chosen.map(|edge| edge.get(function).args[position]);
        args.next().filter(|&first| args.all(|arg| arg == first))
    }

    fn compute(&self, step: &Step, known: &[Known]) -> Option<Known> {
        let function = self.analyses.function;
        let inst = &function[step.value];
        let operands: SmallVec<[Known; 3]> = step.operands.iter().map(|&position| known[position]).collect();
        let operand_ty = match (inst.op, &operands[..]) {
            (Op::Const(bits), _) => return Some(Known { object: None, bits }),
            (_, []) => return Some(Known { object: Some(step.value), bits: OBJECT_ADDRESS }),
            (Op::PointerAdd { stride }, &[pointer, index]) => {
                let bytes = function.ty(inst.args[1]).signed(index.bits).wrapping_mul(stride.into());
                return pointer.object.map(|_| Known { bits: pointer.bits.wrapping_add_signed(bytes), ..pointer });
            }
            (Op::Compare(_), [a, b]) if a.object.is_some() && a.object == b.object => Type::I64,
            _ if operands.iter().any(|operand| operand.object.is_some()) => return None,
            _ => function.ty(inst.args[0]),
        };
        let bits: SmallVec<[u64; 3]> = operands.iter().map(|operand| operand.bits).collect();
        Some(Known { object: None, bits: evaluate(inst.op, inst.ty, operand_ty, &bits)? })
    }
}
