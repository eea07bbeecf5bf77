//! Keeps the nesting of branches within what an Adreno can hold for a whole work-group.
//!
//! A core's waves share one stack of pending branches. At a barrier all waves of a group must be resident, so the larger
//! the group, the less each may nest. Turnip ends the process when a shader needs more.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Function, Op, Terminator, Unroll};

use crate::lower::structurise::{self, Construct, DEEPEST, Structure};
use crate::{Error, Job};

/// Measured on Adreno 610, 618, 702 and 740 for the largest group. It doubles as the group halves, but with loops
/// only once on some.
const DEPTH_OF_LARGEST_GROUP: u32 = 16;
/// The driver adds branches of its own, for such things as sub-group operations.
const DRIVERS_SHARE: u32 = 3;
/// The least that the structuriser can keep to.
const SHALLOWEST: u32 = 3;

/// Structurises a function, as flatly as its driver needs.
pub fn structurise(function: &mut Function, job: Job) -> Result<Structure, Error> {
    let has_barrier = || function.instructions().any(|value| function[value].op == Op::Barrier);
    let share = job.target.max_invocations / job.work_items().next_power_of_two();
    // A group of an eighth of the largest size fits whatever it nests.
    if !job.target.faults.overflows_branch_stack || share >= 8 || !has_barrier() {
        // A loop that runs once would count towards a cap on iterations.
        return Ok(structurise::run(function, DEEPEST, !job.target.faults.caps_loop_iterations));
    }
    let room = DEPTH_OF_LARGEST_GROUP * share.clamp(1, 2) - DRIVERS_SHARE;
    keep_searches_rolled(function);
    join_returns(function);
    for deepest in [room, room / 2, SHALLOWEST] {
        let mut attempt = function.clone();
        let structure = structurise::run(&mut attempt, deepest, false);
        if depth(&structure) <= room {
            *function = attempt;
            return Ok(structure);
        }
    }
    let items = job.work_items();
    Err(Error(format!("loops nest too deeply for a barrier among {items} work-items on this GPU; use a smaller group")))
}

/// The driver's unroller nests the copies of a loop that has several exits.
fn keep_searches_rolled(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for id in loops.all() {
        let edges = loops.blocks(id).iter().flat_map(|&block| function[block].terminator.edges());
        if edges.filter(|edge| !loops.contains(id, edge.block)).count() > 1 {
            function[loops[id].header].unroll = Some(Unroll::By(1));
        }
    }
}

/// The driver nests all that follows an early return. With one return, that nesting is ours to count and to bound.
fn join_returns(function: &mut Function) {
    let blocks = function.reverse_postorder();
    let end = function.add_block();
    function[end].terminator = Terminator::Return(None);
    for block in blocks {
        if function[block].terminator.edges().is_empty() {
            function[block].terminator = Terminator::Jump(end.into());
        }
    }
}

fn depth(structure: &Structure) -> u32 {
    let (mut open, mut deepest) = (Vec::new(), 0);
    for &block in &structure.blocks {
        open.pop_if(|merge| *merge == block);
        if let Some(Construct::Selection { merge } | Construct::Loop { merge, .. }) = structure.constructs[block] {
            open.push(merge);
            deepest = deepest.max(open.len() as u32);
        }
    }
    deepest
}
