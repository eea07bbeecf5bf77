//! Fully unrolls the loops of constant length that are asked to be, are small, or keep a slot in memory.
//!
//! Copies follow one another, so work-items that ran an iteration together still do.

mod copy;
mod counted;
mod early_exit;
pub mod partial;
mod trips;

use clvk_interface::Unrolling;
use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{Block, EntityRef, Function, Inst, Op, Space, Unroll};

use counted::Counted;
use trips::Exit;

/// The largest private array that the back end keeps in values however it is indexed.
pub const SELECTED_BYTES: u32 = 64;
/// The most instructions that may be left of one unrolled loop, for each reason to unroll it.
const BUDGET_WHEN_ASKED: usize = 64 << 10;
const BUDGET_FOR_SLOTS: usize = 16 << 10;
/// How many instructions may be copied for each that is left after folding.
const FOLDING_ALLOWANCE: usize = 8;
/// No loop is unrolled into a function larger than this.
const MAX_FUNCTION_SIZE: usize = 1 << 20;

struct Analyses<'a> {
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    limits: Unrolling,
}

/// A loop that leaves through `exit` in iteration number `last`, from 0, if not before.
struct Plan {
    blocks: Vec<Block>,
    exit: Exit,
    last: usize,
}

/// Takes the innermost candidates; the loops around them wait for the next run.
pub fn run(function: &mut Function, limits: Unrolling) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    if loops.all().len() == 0 {
        return false;
    }
    let plans = choose(&Analyses { function, cfg, dominators, loops, limits });
    if !plans.is_empty() {
        copy::unroll(function, &plans);
    }
    !plans.is_empty()
}

fn choose(analyses: &Analyses) -> Vec<Plan> {
    let Analyses { function, loops, .. } = analyses;
    let size = |blocks: &[Block]| blocks.iter().map(|&block| function[block].insts.len() + 1).sum::<usize>();
    let counted = Counted::new(analyses);
    let mut room = MAX_FUNCTION_SIZE.saturating_sub(size(&loops.order));
    let mut holds_plan = vec![false; loops.all().len()];
    let mut plans = Vec::new();
    for id in loops.all() {
        if !holds_plan[id.index()] {
            let blocks = loops.blocks(id);
            let size_left = counted.size_after_folding(function, blocks).max(1);
            let within = |budget: usize| (budget / size_left).min(room.min(budget * FOLDING_ALLOWANCE) / size(blocks));
            let copies = match function[blocks[0]].unroll {
                Some(Unroll::By(1) | Unroll::Dispatch) => 0,
                Some(Unroll::Full) => within(BUDGET_WHEN_ASKED).min(copies_for_loads(analyses, &counted, id)),
                Some(Unroll::By(factor)) => {
                    within(BUDGET_WHEN_ASKED).min(factor as usize).max(within(budget(analyses, &counted, id)))
                }
                None => within(budget(analyses, &counted, id)),
            };
            // A loop that runs once and then fails its header's test only grows by that test.
            let counted_exit = trips::count(analyses, id, copies.max(1));
            if let Some((exit, last)) =
                counted_exit.filter(|&(exit, last)| last <= copies || exit.block == blocks[0] && blocks.len() > 1)
            {
                room = room.saturating_sub(last * size(blocks));
                plans.push(Plan { blocks: blocks.to_vec(), exit, last });
                holds_plan[id.index()] = true;
            }
        }
        if let Some(parent) = loops[id].parent {
            holds_plan[parent.index()] |= holds_plan[id.index()];
        }
    }
    plans
}

fn budget(analyses: &Analyses, counted: &Counted, id: Loop) -> usize {
    if !analyses.limits.with_branches && analyses.loops.blocks(id).len() > 2 {
        0
    } else if counted.frees_slot(analyses, id) && !is_search_of_small_slots(analyses, counted, id) {
        BUDGET_FOR_SLOTS
    } else if analyses.loops[id].is_innermost && suits_device(analyses, id) {
        analyses.limits.full_size
    } else {
        0
    }
}

fn suits_device(analyses: &Analyses, id: Loop) -> bool {
    let has_barrier = || instructions(analyses, id).any(|inst| inst.op == Op::Barrier);
    (analyses.limits.across_barriers || !has_barrier()) && !has_unwanted_exits(analyses, id)
}

fn has_unwanted_exits(Analyses { function, loops, limits, .. }: &Analyses, id: Loop) -> bool {
    let edges = loops.blocks(id).iter().flat_map(|&block| function[block].terminator.edges());
    !limits.with_early_exits && edges.filter(|edge| !loops.contains(id, edge.block)).count() != 1
}

/// Such slots stay in registers even if the loop stays.
fn is_search_of_small_slots(analyses: &Analyses, counted: &Counted, id: Loop) -> bool {
    has_unwanted_exits(analyses, id) && counted.largest_slot(analyses, id) <= SELECTED_BYTES
}

fn copies_for_loads(analyses: &Analyses, counted: &Counted, id: Loop) -> usize {
    let is_global = |pointer| analyses.function.ty(pointer).space() == Some(Space::Global);
    let loads = instructions(analyses, id).filter(|inst| matches!(inst.op, Op::Load(_)) && is_global(inst.args[0]));
    let copies = analyses.limits.asked_loads.and_then(|most| most.checked_div(loads.count()));
    copies.filter(|_| !counted.frees_slot(analyses, id)).unwrap_or(usize::MAX)
}

fn instructions<'a>(Analyses { function, loops, .. }: &'a Analyses, id: Loop) -> impl Iterator<Item = &'a Inst> {
    loops.blocks(id).iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value])
}
