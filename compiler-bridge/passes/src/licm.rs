//! Moves computations out of the loops that they do not depend on.

use clvk_interface::{Hoisting, LaunchWord};
use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{
    Alu, Block, BlockData, Builder, Edge, Effect, EntityRef, Function, Inst, Op, Terminator, Type, Unroll, Value,
    Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest loop test that is repeated in front of the loop.
const MAX_TEST_LENGTH: usize = 8;

/// Moves pure instructions, and loads of memory that never changes, in front of the loops that do not define their
/// operands.
pub fn hoist_invariants(function: &mut Function, limits: Hoisting) {
    let steps = [hoist_pure, hoist_loads, hoist_pure];
    // A limit would count only what the last step moves.
    for step in &steps[..if limits.computed_values.is_some() { 2 } else { 3 }] {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        if loops.all().len() == 0 || !step(function, &cfg, &loops, limits) {
            return;
        }
    }
}

/// Each iteration of the loop of subroutines runs other code. What it gave up would hold a register in all of them.
fn repeats_its_body(function: &Function, loops: &Loops, id: Loop) -> bool {
    function[loops[id].header].unroll != Some(Unroll::Dispatch)
}

fn innermost(function: &Function, loops: &Loops) -> Vec<Loop> {
    loops.all().filter(|&id| loops[id].is_innermost && repeats_its_body(function, loops, id)).collect()
}

/// Like `hoist_loads`, says whether the next step may find work.
fn hoist_pure(function: &mut Function, cfg: &Cfg, loops: &Loops, limits: Hoisting) -> bool {
    if let Some(most) = limits.computed_values {
        return hoist_few(function, cfg, loops, most);
    }
    let mut preheaders: Vec<Option<Block>> = vec![None; loops.all().len()];
    // The innermost loop that each value is computed in.
    let mut homes: Vec<Option<Loop>> = vec![None; function.values.len()];
    let mut hoisted = Vec::new();
    for &block in &cfg.order {
        let Some(innermost) = loops.innermost(block) else { continue };
        for param in &function[block].params {
            homes[param.index()] = Some(innermost);
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let inst = &function[value];
            let defines_operand = |id| {
                inst.args.iter().filter_map(|arg| homes[arg.index()]).any(|home| loops.contains(id, loops[home].header))
            };
            let enclosing = std::iter::successors(Some(innermost), |&id| loops[id].parent);
            let enclosing = enclosing.take_while(|&id| repeats_its_body(function, loops, id));
            let left = enclosing.take_while(|&id| function.may_speculate(inst) && !defines_operand(id)).last();
            homes[value.index()] = left.map_or(Some(innermost), |id| loops[id].parent);
            hoisted.extend(left.map(|id| (id, value)));
            left.is_none()
        });
        function[block].insts = insts;
    }
    for (id, value) in hoisted {
        let preheader = *preheaders[id.index()].get_or_insert_with(|| preheader(function, cfg, loops, id));
        function[preheader].insts.push(value);
    }
    true
}

/// Takes from each innermost loop as many of its first invariants as leave at most `most` more values live in it.
fn hoist_few(function: &mut Function, cfg: &Cfg, loops: &Loops, most: usize) -> bool {
    for id in innermost(function, loops) {
        let mut moved = invariants(function, loops, id);
        // A constant that is added last usually becomes an access's displacement, at no cost.
        let operands: FxHashSet<Value> = moved.iter().flat_map(|&value| function[value].args.clone()).collect();
        let adds_constant = |inst: &Inst| Alu::Add == inst.op && function.as_constant(inst.args[1]).is_some();
        moved.retain(|value| operands.contains(value) || !adds_constant(&function[*value]));
        let all: FxHashSet<Value> = moved.iter().copied().collect();
        let staying = loops.blocks(id).iter().flat_map(|&block| {
            let insts = function[block].insts.iter().filter(|value| !all.contains(value));
            insts.flat_map(|&value| function[value].args.iter().copied()).chain(function[block].terminator.uses())
        });
        let mut live: FxHashSet<Value> = staying.filter(|used| all.contains(used)).collect();
        while live.len() > most
            && let Some(last) = moved.pop()
        {
            live.remove(&last);
            live.extend(function[last].args.iter().filter(|operand| all.contains(operand)));
        }
        if !moved.is_empty() {
            let gone: FxHashSet<Value> = moved.iter().copied().collect();
            loops.blocks(id).iter().for_each(|&block| function[block].insts.retain(|value| !gone.contains(value)));
            let preheader = preheader(function, cfg, loops, id);
            function[preheader].insts.extend(moved);
        }
    }
    true
}

/// The loop's pure instructions that give the same in every iteration, each after those that it uses.
pub fn invariants(function: &Function, loops: &Loops, id: Loop) -> Vec<Value> {
    let (mut varying, mut found) = (FxHashSet::default(), Vec::new());
    for value in loops.blocks(id).iter().flat_map(|&block| function.defined_in(block)) {
        let inst = &function[value];
        if inst.op != Op::BlockParam && function.may_speculate(inst) && !inst.args.iter().any(|it| varying.contains(it))
        {
            found.push(value);
        } else {
            varying.insert(value);
        }
    }
    found
}

/// A load or a division may fault, so only those that the first iteration is sure to make are moved, under the loop's
/// own test.
fn hoist_loads(function: &mut Function, cfg: &Cfg, loops: &Loops, limits: Hoisting) -> bool {
    let homes = cfg.homes(function);
    let mut changed = false;
    for id in innermost(function, loops) {
        let Some(body) = first_working_block(function, cfg, loops, id) else { continue };
        if limits.computed_values.is_some() && steps_by_range(function, loops, id) {
            continue;
        }
        let is_inside = |arg: &Value| homes[*arg].is_some_and(|home| loops.contains(id, home));
        let mut words = 0;
        let (loads, rest): (Vec<Value>, Vec<Value>) = function[body].insts.iter().partition(|&&value| {
            let inst = &function[value];
            let is_invariant = matches!(inst.op.effect(), Effect::Pure | Effect::ReadsInvariant)
                && !function.may_speculate(inst)
                && !inst.args.iter().any(is_inside);
            words += if is_invariant { inst.ty.bytes(0).div_ceil(4) } else { 0 };
            is_invariant && words <= limits.loaded_words
        });
        if !loads.is_empty() {
            function[body].insts = rest;
            let preheader = preheader(function, cfg, loops, id);
            place_loads(function, preheader, loops[id].header, body, loads);
            changed = true;
        }
    }
    changed
}

/// Whether the loop adds the size of the range to a counter. Launches are sized so that such a loop runs few times.
fn steps_by_range(function: &Function, loops: &Loops, id: Loop) -> bool {
    let counters = &function[loops[id].header].params;
    let is_range = |&step: &Value| matches!(function[step].op, Op::Launch(LaunchWord::GlobalSize { .. }));
    let mut insts = loops.blocks(id).iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value]);
    insts.any(|it| Alu::Add == it.op && it.args.iter().any(is_range) && it.args.iter().any(|it| counters.contains(it)))
}

/// The header; or, if that only tests whether to leave, the block that follows it.
pub fn first_working_block(function: &Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Option<Block> {
    let header = loops[id].header;
    let BlockData { insts, terminator, .. } = &function[header];
    if insts.len() > MAX_TEST_LENGTH || insts.iter().any(|&value| !function.may_speculate(&function[value])) {
        return Some(header);
    }
    let Terminator::Branch(_, edges) = terminator else { return None };
    let mut inside = edges.iter().map(|edge| edge.block).filter(|&block| loops.contains(id, block));
    inside.next().filter(|&body| inside.next().is_none() && cfg.predecessors(body).len() == 1)
}

/// Repeats the header's test as the first iteration makes it, after the jump `entry`. Gives whether that reaches `body`.
pub fn first_test(builder: &mut Builder, entry: &Terminator, header: Block, body: Block) -> Value {
    let BlockData { params, insts, terminator, .. } = builder.function[header].clone();
    let (Terminator::Branch(condition, edges), false) = (terminator, body == header) else {
        return builder.constant(Type::BOOL, 1);
    };
    let mut firsts: FxHashMap<Value, Value> = params.into_iter().zip(entry.uses()).collect();
    for value in insts {
        let mut inst = builder.function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = *firsts.get(arg).unwrap_or(arg));
        firsts.insert(value, builder.push(inst));
    }
    let condition = *firsts.get(&condition).unwrap_or(&condition);
    if edges[0].block == body { condition } else { builder.alu(Alu::Not, &[condition]) }
}

fn place_loads(function: &mut Function, preheader: Block, header: Block, body: Block, loads: Vec<Value>) {
    if body == header {
        return function[preheader].insts.extend(loads);
    }
    let entry = std::mem::take(&mut function[preheader].terminator);
    let mut builder = Builder::new(function, preheader);
    let runs = first_test(&mut builder, &entry, header, body);
    let [loading, join] = [(); 2].map(|()| builder.function.add_block());
    let skipped =
        Edge { block: join, args: loads.iter().map(|&load| builder.function.undef(builder.ty(load))).collect() };
    builder.branch(runs, loading, skipped);

    // Each load's value becomes the parameter that receives it, so its uses need no change.
    builder.block = loading;
    let mut loaded = Values::new();
    for &load in &loads {
        let param = Inst::new(Op::BlockParam, builder.ty(load), &[]);
        let inst = std::mem::replace(&mut builder.function[load], param);
        loaded.push(builder.push(inst));
    }
    builder.jump(join, &loaded);
    function[join].params = loads;
    function[join].terminator = entry;
}

/// A block that jumps to the loop's header, and through which alone the loop is entered.
pub fn preheader(function: &mut Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Block {
    let header = loops[id].header;
    let entries: Vec<_> = cfg.predecessors(header).iter().filter(|entry| !loops.contains(id, entry.block)).collect();
    if let [only] = entries[..]
        && matches!(function[only.block].terminator, Terminator::Jump(_))
    {
        return only.block;
    }
    let block = function.add_block();
    let args: Values = match entries[..] {
        [only] => std::mem::take(&mut only.get_mut(function).args),
        _ => (function[header].params.clone().into_iter())
            .map(|param| function.add_block_param(block, function.ty(param)))
            .collect(),
    };
    function[block].terminator = Terminator::Jump(Edge { block: header, args });
    for entry in entries {
        entry.get_mut(function).block = block;
    }
    block
}
