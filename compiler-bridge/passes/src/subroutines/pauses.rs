//! Cuts a routine at the places where it hands control to the dispatch loop.

use clvk_ir::analysis::{Cfg, Dominators, Incoming, Loops};
use clvk_ir::{
    Block, Builder, Edge, EntitySet, Function, Inst, Op, SecondaryMap, SubroutineOp, Terminator, Value, Values, memory,
};

use crate::make_reducible;

/// An edge that a work-item takes by way of the dispatch loop. Nothing else leads to `resume`.
#[derive(Clone, Copy)]
pub struct Pause {
    pub block: Block,
    pub resume: Block,
    /// The call or barrier that ends `block`. Without one, the work-item only lets others catch up.
    pub cause: Option<Value>,
}

/// A routine's blocks that the dispatch loop holds.
pub struct Region {
    /// Dominates them all. One block jumps to it.
    pub start: Block,
    pub pauses: Vec<Pause>,
    blocks: EntitySet<Block>,
}

fn is_call(inst: &Inst) -> bool {
    matches!(inst.op, Op::Subroutine(SubroutineOp::Call(_)))
}

fn is_group_barrier(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Barrier && function.as_constant(inst.args[0]) != Some(memory::SUBGROUP)
}

fn analyse(function: &Function) -> (Cfg, Dominators, Loops) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    (cfg, dominators, loops)
}

/// Moves the block's instructions from `position` on, and its terminator, to a new block that it jumps to.
fn split(function: &mut Function, block: Block, position: usize) -> Block {
    let rest = function.add_block();
    function[rest].insts = function[block].insts.split_off(position);
    function[rest].terminator = std::mem::replace(&mut function[block].terminator, Terminator::Jump(rest.into()));
    rest
}

/// Makes these edges to `target` pause on the way.
fn pause_on_edges(function: &mut Function, target: Block, edges: &[Incoming]) -> Pause {
    let block = function.add_block();
    let args: Values = function[target]
        .params
        .clone()
        .into_iter()
        .map(|it| function.add_block_param(block, function.ty(it)))
        .collect();
    edges.iter().for_each(|edge| edge.get_mut(function).block = block);
    function[block].terminator = Terminator::Jump(Edge { block: target, args });
    Pause { block, resume: split(function, block, 0), cause: None }
}

impl Region {
    /// All of a subroutine, cut at its calls and barriers.
    pub fn of_subroutine(function: &mut Function) -> Self {
        make_reducible(function);
        let start = split(function, function.entry(), 0);
        let mut region = Self { start, pauses: Vec::new(), blocks: EntitySet::new() };
        region.blocks.extend(function.reverse_postorder().into_iter().skip(1));
        region.cut_after(function, |function, inst| is_call(inst) || is_group_barrier(function, inst));
        region
    }

    /// The part of the kernel from its first call to its last, cut likewise. `None` if no call is left.
    pub fn of_kernel(function: &mut Function) -> Option<Self> {
        make_reducible(function);
        let mut region = Self { start: function.entry(), pauses: Vec::new(), blocks: EntitySet::new() };
        region.blocks.extend(function.reverse_postorder());
        region.cut_after(function, |_, inst| is_call(inst));
        let (cfg, dominators, loops) = analyse(function);
        let mut top =
            region.pauses.iter().map(|pause| pause.block).reduce(|first, second| dominators.common(first, second))?;
        while let Some(above) = loops.innermost(top).and_then(|id| dominators.parent(loops[id].header)) {
            top = above;
        }
        region.blocks.clear();
        let mut pending: Vec<_> = region.pauses.iter().map(|pause| pause.block).collect();
        while let Some(block) = pending.pop() {
            if block != top && region.blocks.insert(block) {
                pending.extend(cfg.predecessors(block).iter().map(|edge| edge.block));
            }
        }
        let first = region.pauses.iter_mut().find(|pause| pause.block == top);
        region.start = split(function, top, function[top].insts.len() - usize::from(first.is_some()));
        first.into_iter().for_each(|pause| pause.block = region.start);
        region.blocks.insert(region.start);
        region.cut_after(function, is_group_barrier);
        Some(region)
    }

    fn cut_after(&mut self, function: &mut Function, is_cause: impl Fn(&Function, &Inst) -> bool) {
        for block in function.reverse_postorder() {
            // From the end, so that each instruction is moved once.
            let (first, mut end) = (self.pauses.len(), block);
            for position in
                (0..function[block].insts.len()).rev().filter(|_| self.blocks.contains(block)).collect::<Vec<_>>()
            {
                let cause = function[block].insts[position];
                if is_cause(function, &function[cause]) {
                    let resume = split(function, block, position + 1);
                    self.blocks.insert(resume);
                    self.pauses[first..].last_mut().into_iter().for_each(|later| later.block = resume);
                    self.pauses.push(Pause { block, resume, cause: Some(cause) });
                    end = if end == block { resume } else { end };
                }
            }
            // An earlier cut may have ended the block.
            if let Terminator::Jump(edge) = &function[end].terminator
                && end != block
                && let Some(earlier) = self.pauses[..first].iter_mut().find(|pause| pause.resume == edge.block)
            {
                earlier.block = end;
            }
        }
    }

    /// Whether the lanes of a sub-group must run the region together.
    pub fn has_subgroup_operations(&self, function: &Function) -> bool {
        let mut insts = self.blocks.iter().flat_map(|block| &function[block].insts).map(|&value| &function[value]);
        insts.any(|inst| {
            matches!(inst.op, Op::Subgroup(_)) || inst.op == Op::Barrier && !is_group_barrier(function, inst)
        })
    }

    /// Adds the pauses that loops need, and with `in_step` those that keep lanes together. Then puts all in program order.
    pub fn finish(&mut self, function: &mut Function, in_step: bool) {
        self.pause_in_loops(function, in_step);
        let (cfg, _, loops) = analyse(function);
        let mut positions = SecondaryMap::<Block, usize>::new();
        loops.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        if in_step {
            for (target, edges) in self.joins(&cfg, &loops) {
                let pause = pause_on_edges(function, target, &edges);
                positions[pause.resume] = positions[target];
                self.pauses.push(pause);
            }
        }
        tiny_sort::stable::sort_by_key(&mut self.pauses, |pause| positions[pause.resume]);
    }

    /// A loop that pauses in some iterations does so in all. It then has one entry, and a work-item that holds a lock
    /// across a call does not wait for those that spin on it.
    fn pause_in_loops(&mut self, function: &mut Function, in_step: bool) {
        let (cfg, dominators, loops) = analyse(function);
        let mut resumes_in = SecondaryMap::<_, Vec<Block>>::new();
        for pause in &self.pauses {
            let around = std::iter::successors(loops.innermost(pause.block), |&id| loops[id].parent);
            around.for_each(|id| resumes_in[id].push(pause.resume));
        }
        let mut headers = Vec::new();
        for id in loops.all().filter(|&id| !resumes_in[id].is_empty()) {
            let header = loops[id].header;
            let edges: Vec<_> =
                cfg.predecessors(header).iter().copied().filter(|edge| loops.contains(id, edge.block)).collect();
            let has_paused =
                |edge: &Incoming| resumes_in[id].iter().any(|&resume| dominators.dominates(resume, edge.block));
            if in_step {
                // Lanes must finish an iteration together, so they wait at its end.
                self.pauses.push(pause_on_edges(function, header, &edges));
            } else if !edges.iter().all(has_paused) {
                headers.push(header);
            }
        }
        // Pausing on the way in as well leaves what the loop does not change in its registers throughout.
        for header in headers {
            let resume = split(function, header, 0);
            self.pauses.iter_mut().filter(|pause| pause.block == header).for_each(|pause| pause.block = resume);
            self.pauses.push(Pause { block: header, resume, cause: None });
        }
    }

    /// The blocks where lanes must wait for others, each with its forward edges. Those are the blocks that an edge reaches
    /// past some pause in program order, and those where paths from different pauses meet.
    fn joins(&self, cfg: &Cfg, loops: &Loops) -> Vec<(Block, Vec<Incoming>)> {
        let (mut ends, mut resumes) = (EntitySet::new(), EntitySet::new());
        ends.extend(self.pauses.iter().map(|pause| pause.block));
        resumes.extend(self.pauses.iter().map(|pause| pause.resume).chain([self.start]));
        // How many pauses come before each block, and where lanes last resumed on their way to it.
        let mut marks = SecondaryMap::<Block, (usize, Option<Block>)>::new();
        let (mut joins, mut passed) = (Vec::new(), 0);
        for &block in &loops.order {
            marks[block] = (passed, Some(block));
            if (self.blocks.contains(block) || ends.contains(block)) && !resumes.contains(block) {
                let is_forward = |edge: &Incoming| cfg.position(edge.block) < cfg.position(block);
                let edges: Vec<_> = cfg.predecessors(block).iter().copied().filter(is_forward).collect();
                match super::common(edges.iter().map(|edge| marks[edge.block])) {
                    Some(mark) if mark.0 == passed => marks[block] = mark,
                    _ => joins.push((block, edges)),
                }
            }
            passed += usize::from(ends.contains(block));
        }
        joins
    }
}

/// Makes the results of each call parameters of the block where it resumes. Gives their positions among the results.
pub fn receive_results(function: &mut Function, pauses: &[Pause]) -> SecondaryMap<Block, Vec<u32>> {
    let calls: rustc_hash::FxHashMap<_, _> = pauses.iter().filter_map(|pause| Some((pause.cause?, pause))).collect();
    let mut positions = SecondaryMap::<Block, Vec<u32>>::new();
    let mut undefined = Vec::new();
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Subroutine(SubroutineOp::Result(position)), ty, ref args, .. } = builder.function[value]
        else {
            return None;
        };
        let pause = calls[&args[0]];
        positions[pause.resume].push(position);
        undefined.push((pause.block, builder.function.undef(ty)));
        Some(builder.function.add_block_param(pause.resume, ty))
    });
    undefined.into_iter().for_each(|(block, value)| function[block].terminator.edges_mut()[0].args.push(value));
    positions
}
