//! Writes a phi of many edges, most of which bring one value, as a variable. Each phi names every edge, so a `switch` whose
//! cases each change one of many values would otherwise take space as the square of its length.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Function, SecondaryMap, Terminator, Value};
use rustc_hash::FxHashMap;

const FEWEST_EDGES: usize = 16;

/// For each block, the parameters that it gives a value as it ends, each with that value.
type Stores = SecondaryMap<Block, Vec<(Value, Value)>>;

/// The parameters that become variables, in order, and where they are set.
pub fn find(function: &Function, cfg: &Cfg) -> (Vec<Value>, Stores) {
    let (mut params, mut stores) = (Vec::new(), Stores::new());
    let is_wide_merge = |block: &Block| {
        let edges = cfg.predecessors(*block);
        let only_jump = || edges.iter().all(|edge| matches!(function[edge.block].terminator, Terminator::Jump(_)));
        edges.len() >= FEWEST_EDGES && !cfg.is_header(*block) && only_jump()
    };
    let merges: Vec<_> = cfg.order.iter().copied().filter(is_wide_merge).collect();
    if merges.is_empty() {
        return (params, stores);
    }
    let (dominators, homes) = (Dominators::new(cfg), cfg.homes(function));
    for (merge, above) in merges.into_iter().filter_map(|merge| Some((merge, dominators.parent(merge)?))) {
        for (position, &param) in function[merge].params.iter().enumerate() {
            let brought = || cfg.predecessors(merge).iter().map(|edge| (edge.block, edge.get(function).args[position]));
            let mut counts = FxHashMap::<Value, usize>::default();
            let is_at_hand = |value: &Value| homes[*value].is_none_or(|home| dominators.dominates(home, above));
            brought()
                .map(|(_, value)| value)
                .filter(is_at_hand)
                .for_each(|value| *counts.entry(value).or_default() += 1);
            if let Some((&usual, _)) = counts.iter().find(|&(_, &count)| 2 * count > brought().len()) {
                params.push(param);
                stores[above].push((param, usual));
                brought()
                    .filter(|&(_, value)| value != usual)
                    .for_each(|(block, value)| stores[block].push((param, value)));
            }
        }
    }
    (params, stores)
}
