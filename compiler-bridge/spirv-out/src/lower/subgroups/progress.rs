//! Finds the kernels whose sub-groups must take turns, because one may wait for another that the hardware would starve.

use clvk_interface::{KernelSignature, Target};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Atomic, Block, Cast, EntitySet, Function, Inst, MemoryAccess, Op, Space, Value};

use crate::Job;

pub(super) fn must_take_turns(function: &Function, job: Job) -> bool {
    let size = job.subgroup_size();
    // The barriers of a wider sub-group's exchanges would keep the others from running.
    let is_left_to_hardware = size == job.hardware_subgroup_size() && size > 1 && job.target.independent_subgroups;
    !is_left_to_hardware && job.work_items() > size && relies_on_progress(function, job.target)
}

/// Whether some launch would starve a sub-group, even if the kernel never asks about them.
pub fn may_starve(function: &Function, signature: &KernelSignature, target: &Target) -> bool {
    !target.lets_subgroups_run(signature) && relies_on_progress(function, target)
}

/// Whether a loop may wait for another work-item's write, on a device that promises that it then comes.
fn relies_on_progress(function: &Function, target: &Target) -> bool {
    target.has_independent_subgroups() && may_wait(function)
}

/// Whether a loop may wait for another work-item's write.
pub fn may_wait(function: &Function) -> bool {
    if !function.instructions().any(|value| may_poll(&function[value])) {
        return false;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let homes = cfg.homes(function);
    let flow = Flow { function, cfg: &cfg, loops: &loops, home: &|value| homes[value] };
    let mut decisive = Vec::new();
    for &block in cfg.order.iter().filter(|&&block| loops.depth(block) > 0) {
        decisive.extend(function[block].terminator.operand().filter(|&condition| !flow.is_retry(condition, block)));
        // A value may reach a branch by way of a variable that stays in memory.
        let stores =
            function[block].insts.iter().map(|&value| &function[value]).filter(|inst| {
                matches!(inst.op, Op::Store(_)) && function.ty(inst.args[0]).space() != Some(Space::Global)
            });
        decisive.extend(stores.map(|store| store.args[1]));
    }
    let is_in_loop = |block| loops.depth(block) > 0;
    flow.sources(decisive, &is_in_loop, |inst| (!may_poll(inst)).then_some(&inst.args[..]))
        .any(|source| homes[source].is_some_and(is_in_loop))
}

pub(super) fn may_poll(inst: &Inst) -> bool {
    matches!(inst.op, Op::Atomic(_) | Op::Load(MemoryAccess { volatile: true, .. }))
}

struct Flow<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    home: &'a dyn Fn(Value) -> Option<Block>,
}

impl Flow<'_> {
    /// Follows values back, along the edges from the chosen blocks, and gives those that `inputs` does not see through.
    fn sources(
        &self,
        mut pending: Vec<Value>,
        is_followed: &dyn Fn(Block) -> bool,
        inputs: fn(&Inst) -> Option<&[Value]>,
    ) -> impl Iterator<Item = Value> {
        let (function, mut seen, mut found) = (self.function, EntitySet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let param = (self.home)(value)
                .filter(|&block| is_followed(block))
                .and_then(|block| Some((block, function[block].params.iter().position(|&param| param == value)?)));
            match (param, inputs(&function[value])) {
                (Some((block, index)), _) => {
                    let edges = self.cfg.predecessors(block).iter().filter(|edge| is_followed(edge.block));
                    pending.extend(edges.map(|edge| edge.get(function).args[index]));
                }
                (None, Some(inputs)) => pending.extend(inputs),
                (None, None) => found.push(value),
            }
        }
        found.into_iter()
    }

    /// Whether the condition only asks if an exchange found what this loop last saw in memory. Such an exchange fails
    /// only when another work-item has got on, so it never waits for one.
    fn is_retry(&self, condition: Value, block: Block) -> bool {
        let function = self.function;
        let bits =
            |value: Value| if function[value].op == Op::Cast(Cast::Bits) { function[value].args[0] } else { value };
        let (Op::Compare(_), &[left, right]) = (function[condition].op, &function[condition].args[..]) else {
            return false;
        };
        let is_inside = |other| self.loops.innermost(other) == self.loops.innermost(block);
        let is_fresh = |source: Value| {
            matches!(function[source].op, Op::Load(_) | Op::Atomic(_)) && (self.home)(source).is_some_and(is_inside)
        };
        [(bits(left), bits(right)), (bits(right), bits(left))].into_iter().any(|(found, expected)| {
            function[found].op == Op::Atomic(Atomic::CompareExchange)
                && bits(function[found].args[3]) == expected
                && self.sources(vec![expected], &is_inside, copied).all(is_fresh)
        })
    }
}

/// The operands of which the result is one, unchanged.
fn copied(inst: &Inst) -> Option<&[Value]> {
    match inst.op {
        Op::Cast(Cast::Bits) => Some(&inst.args),
        Op::Select => Some(&inst.args[1..]),
        _ => None,
    }
}
