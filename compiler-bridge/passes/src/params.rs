//! Removes block parameters that always receive the same value.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Function, Op, Value};
use smallvec::SmallVec;

/// Each sweep sees through one more level of nested loops.
const MAX_SWEEPS: usize = 16;

pub fn run(function: &mut Function) -> bool {
    if function.blocks.values().all(|block| block.params.is_empty()) {
        return false;
    }
    let cfg = Cfg::new(function);
    let sweeps = (0..MAX_SWEEPS).take_while(|_| sweep(function, &cfg)).count();
    if sweeps > 0 {
        remove_replaced(function, &cfg);
        function.resolve_aliases();
    }
    sweeps > 0
}

/// Removes needless block parameters, and also those whose only defined argument dominates their block. The value then
/// lives longer, so this is for when no more code will move.
pub fn remove_dominated_params(function: &mut Function, cfg: &Cfg, dominators: &Dominators) {
    let homes = cfg.homes(function);
    for &block in &cfg.order {
        for (position, param) in function[block].params.clone().into_iter().enumerate() {
            let args = cfg.predecessors(block).iter().map(|edge| function.resolve(edge.get(function).args[position]));
            let mut defined = args.filter(|&arg| arg != param && function[arg].op != Op::Undef);
            let only = defined.next().filter(|&first| defined.all(|arg| arg == first));
            let is_above = |home| home != block && dominators.dominates(home, block);
            if let Some(value) = only.filter(|&value| homes[value].is_none_or(is_above)) {
                function.replace(param, value);
            }
        }
    }
    remove_replaced(function, cfg);
    function.resolve_aliases();
}

fn sweep(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        for position in 0..function[block].params.len() {
            let param = function[block].params[position];
            let args = cfg.predecessors(block).iter().map(|incoming| incoming.get(function).args[position]);
            if function[param].op == Op::BlockParam
                && let Some(value) = only_value(function, param, args)
            {
                function.replace(param, value);
                changed = true;
            }
        }
    }
    changed
}

/// The value that a parameter with these arguments always has, or may as well have.
pub fn only_value(function: &Function, param: Value, args: impl Iterator<Item = Value>) -> Option<Value> {
    let (mut only, mut undefined) = (None, None);
    for arg in args.map(|arg| function.resolve(arg)).filter(|&arg| arg != param) {
        if function[arg].op == Op::Undef {
            undefined = Some(arg);
        } else if *only.get_or_insert(arg) != arg {
            return None;
        }
    }
    // A value that only some edges bring need not dominate the block.
    only.or(undefined).filter(|&value| undefined.is_none() || function[value].op.is_floating())
}

pub fn remove_replaced(function: &mut Function, cfg: &Cfg) {
    retain(function, cfg, |function, param| function[param].op != Op::Alias);
}

/// Removes the other parameters and their arguments, and says whether there were any.
pub fn retain(function: &mut Function, cfg: &Cfg, keep: impl Fn(&Function, Value) -> bool) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        let kept: SmallVec<[bool; 32]> = function[block].params.iter().map(|&param| keep(function, param)).collect();
        if !kept.contains(&false) {
            continue;
        }
        changed = true;
        let mut flags = kept.iter();
        function[block].params.retain(|_| flags.next() == Some(&true));
        for incoming in cfg.predecessors(block) {
            let mut flags = kept.iter();
            incoming.get_mut(function).args.retain(|_| flags.next() == Some(&true));
        }
    }
    changed
}
