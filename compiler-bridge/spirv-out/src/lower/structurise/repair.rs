//! Restores SSA form after the edges have been rerouted.
//!
//! A merge block needs a parameter for each value that any of its pending targets needs. With many targets that would
//! be quadratic, so crowded ones share: a work-item heads for only one of them at a time.

use std::collections::{BTreeMap, BTreeSet};

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Edge, EntitySet, Function, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

use super::carry::{Carried, Carrying, Homes};

/// What takes an edge's argument to its parameter.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Carrier {
    Own(Value),
    /// For the parameter with this number among those of its type, in every crowded target.
    Shared(Type, usize),
}

/// `taken` holds the original edges with the blocks where they now start; `settings` and `reads` the stores and
/// uses of the target variable.
pub fn run(
    function: &mut Function,
    original: &Cfg,
    mut taken: Vec<(Block, Edge)>,
    settings: &[(Block, u32)],
    reads: &[(Block, Value)],
    crowded: &EntitySet<Block>,
    is_tangled: bool,
) {
    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let mut homes = cfg.homes(function);
    if !crowded.is_empty() {
        pass_stranded(function, [original, cfg], dominators, crowded, &mut homes, &mut taken);
    }
    let mut params = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in &cfg.order {
        params[block] = std::mem::take(&mut function[block].params);
    }
    restore_dominance(function, cfg, dominators, &homes, &mut taken, is_tangled);

    let mut carriers = BTreeMap::<Carrier, (Carried, Vec<Value>)>::new();
    let mut is_listed = EntitySet::new();
    let mut target = Carried::new(Vec::new(), reads.iter().map(|&(block, _)| block).collect());
    if !reads.is_empty() {
        target.definitions.extend(settings.iter().map(|&(block, it)| (block, function.constant(Type::I32, it.into()))));
    }
    for (block, edge) in &taken {
        let is_first_edge = is_listed.insert(edge.block);
        let mut counts = FxHashMap::default();
        for (&param, &argument) in params[edge.block].iter().zip(&edge.args) {
            let carrier = if crowded.contains(edge.block) {
                let ty = function.ty(param);
                Carrier::Shared(ty, *counts.entry(ty).and_modify(|count| *count += 1).or_default())
            } else {
                Carrier::Own(param)
            };
            let (carried, receivers) = carriers.entry(carrier).or_default();
            carried.definitions.push((*block, argument));
            if is_first_edge {
                carried.uses.push(edge.block);
                receivers.push(param);
            }
        }
    }
    let mut carrying = Carrying::new(cfg, dominators, is_tangled);
    let mut replacements = Vec::new();
    for (carrier, (mut carried, receivers)) in carriers {
        if matches!(carrier, Carrier::Own(_)) && !original.is_header(carried.uses[0]) {
            carried.start_with_usual(function, dominators, &homes);
        }
        let values = carrying.carry(function, function.ty(receivers[0]), &carried);
        replacements.extend(receivers.into_iter().zip(values));
    }
    let targets = carrying.carry(function, Type::I32, &target);
    replacements.extend(reads.iter().map(|&(_, read)| read).zip(targets));
    carrying.finish(function);
    for (old, new) in replacements {
        function.replace(old, new);
    }
    function.resolve_aliases();
    clvk_passes::remove_dominated_params(function, cfg, dominators);
}

/// Gives a crowded target a parameter for each value that is used below it and whose definition no longer dominates it.
fn pass_stranded(
    function: &mut Function,
    [original, cfg]: [&Cfg; 2],
    dominators: &Dominators,
    crowded: &EntitySet<Block>,
    homes: &mut Homes,
    taken: &mut [(Block, Edge)],
) {
    let mut crowded_above = SecondaryMap::<Block, Option<Block>>::new();
    for &block in &dominators.preorder {
        let inherited = dominators.parent(block).and_then(|parent| crowded_above[parent]);
        crowded_above[block] = crowded.contains(block).then_some(block).or(inherited);
    }
    let mut wanted = BTreeSet::new();
    visit_uses(function, cfg, taken, |block, &mut used| {
        // Both dominated the use, so the earlier dominated the later, and every edge into that has the value.
        if let (Some(target), Some(home)) = (crowded_above[block], homes[used])
            && !dominators.dominates(home, block)
            && original.position(home) < original.position(target)
        {
            wanted.insert((target, used));
        }
    });
    let mut params = FxHashMap::default();
    let mut arguments = SecondaryMap::<Block, Vec<Value>>::new();
    for (target, value) in wanted {
        let param = function.add_block_param(target, function.ty(value));
        homes[param] = Some(target);
        params.insert((Some(target), value), param);
        arguments[target].push(value);
    }
    visit_uses(function, cfg, taken, |block, used| *used = *params.get(&(crowded_above[block], *used)).unwrap_or(used));
    for (_, edge) in taken {
        edge.args.extend_from_slice(&arguments[edge.block]);
    }
}

/// Carries values to the uses that their definitions no longer dominate.
fn restore_dominance(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    homes: &Homes,
    taken: &mut [(Block, Edge)],
    is_tangled: bool,
) {
    let mut stranded = BTreeMap::<Value, Carried>::new();
    visit_uses(function, cfg, taken, |block, &mut used| {
        if let Some(home) = homes[used].filter(|&home| !dominators.dominates(home, block)) {
            let uses = &mut stranded.entry(used).or_insert_with(|| Carried::new(vec![(home, used)], Vec::new())).uses;
            if uses.last() != Some(&block) {
                uses.push(block);
            }
        }
    });
    if stranded.is_empty() {
        return;
    }
    let mut carrying = Carrying::new(cfg, dominators, is_tangled);
    let mut carried_to = FxHashMap::default();
    for (&value, carried) in &stranded {
        let values = carrying.carry(function, function.ty(value), carried);
        carried_to.extend(carried.uses.iter().map(|&block| (block, value)).zip(values));
    }
    visit_uses(function, cfg, taken, |block, used| *used = carried_to.get(&(block, *used)).copied().unwrap_or(*used));
    carrying.finish(function);
}

fn visit_uses(
    function: &mut Function,
    cfg: &Cfg,
    taken: &mut [(Block, Edge)],
    mut visit: impl FnMut(Block, &mut Value),
) {
    function.visit_uses(cfg, &mut visit);
    for (block, edge) in taken {
        edge.args.iter_mut().for_each(|used| visit(*block, used));
    }
}
