//! Restores SSA form after the edges have been rerouted.

use std::collections::BTreeMap;

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Edge, Function, SecondaryMap, Ssa, Type, Value};
use rustc_hash::FxHashMap;

/// A value that is set at the ends of some blocks and needed at the starts of others.
#[derive(Default)]
struct Carried {
    definitions: Vec<(Block, Value)>,
    uses: Vec<Block>,
}

/// `taken` holds the original edges with the blocks where they now start; `reads` the uses of the target variable.
pub fn run(function: &mut Function, original: &Cfg, mut taken: Vec<(Block, Edge)>, reads: &[(Block, Value)]) {
    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    let mut params = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in &cfg.order {
        params[block] = std::mem::take(&mut function[block].params);
        params[block].iter().chain(&function[block].insts).for_each(|&value| homes[value] = Some(block));
    }
    restore_dominance(function, cfg, dominators, &homes, &mut taken);

    let mut arguments = BTreeMap::<Value, Carried>::new();
    let mut target = Carried { definitions: vec![], uses: reads.iter().map(|&(block, _)| block).collect() };
    for (block, edge) in &taken {
        if !reads.is_empty() {
            target.definitions.push((*block, function.constant(Type::I32, original.position(edge.block) as u64)));
        }
        for (&param, &argument) in params[edge.block].iter().zip(&edge.args) {
            let carried =
                arguments.entry(param).or_insert_with(|| Carried { definitions: vec![], uses: vec![edge.block] });
            carried.definitions.push((*block, argument));
        }
    }
    let mut ssa = Ssa::new(cfg, dominators);
    let mut replacements = Vec::new();
    for (&param, carried) in &arguments {
        replacements.push((param, carry(function, &mut ssa, dominators, function.ty(param), carried)[0]));
    }
    let targets = carry(function, &mut ssa, dominators, Type::I32, &target);
    replacements.extend(reads.iter().map(|&(_, read)| read).zip(targets));
    ssa.finish(function);
    for (old, new) in replacements {
        function.replace(old, new);
    }
    function.resolve_aliases();
}

/// Carries values to the uses that their definitions no longer dominate.
fn restore_dominance(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    homes: &SecondaryMap<Value, Option<Block>>,
    taken: &mut [(Block, Edge)],
) {
    let mut stranded = BTreeMap::<Value, Carried>::new();
    visit_uses(function, cfg, taken, |block, &mut used| {
        if let Some(home) = homes[used].filter(|&home| !dominators.dominates(home, block)) {
            stranded
                .entry(used)
                .or_insert_with(|| Carried { definitions: vec![(home, used)], uses: vec![] })
                .uses
                .push(block);
        }
    });
    if stranded.is_empty() {
        return;
    }
    let mut ssa = Ssa::new(cfg, dominators);
    let mut carried_to = FxHashMap::default();
    for (&value, carried) in &stranded {
        let values = carry(function, &mut ssa, dominators, function.ty(value), carried);
        carried_to.extend(carried.uses.iter().map(|&block| (block, value)).zip(values));
    }
    visit_uses(function, cfg, taken, |block, used| *used = carried_to.get(&(block, *used)).copied().unwrap_or(*used));
    ssa.finish(function);
}

fn visit_uses(
    function: &mut Function,
    cfg: &Cfg,
    taken: &mut [(Block, Edge)],
    mut visit: impl FnMut(Block, &mut Value),
) {
    crate::uses::visit_uses(function, cfg, &mut visit);
    for (block, edge) in taken {
        edge.args.iter_mut().for_each(|used| visit(*block, used));
    }
}

/// The value at each use.
fn carry(function: &mut Function, ssa: &mut Ssa, dominators: &Dominators, ty: Type, carried: &Carried) -> Vec<Value> {
    let variable = ssa.declare(ty);
    // Ending the old value above all definitions and uses keeps it from being carried around outer loops.
    let blocks = carried.definitions.iter().map(|&(block, _)| block).chain(carried.uses.iter().copied());
    if let Some(above) = blocks.reduce(|first, second| dominators.common(first, second)) {
        ssa.define(variable, above, function.undef(ty));
    }
    for &(block, value) in &carried.definitions {
        ssa.define(variable, block, value);
    }
    carried.uses.iter().map(|&block| ssa.at_start(function, variable, block)).collect()
}
