//! Computes once, in a block that dominates them, the integer arithmetic that several branches repeat.
//!
//! Kernels guard each access with a test of its bounds and compute its index under that test, so that neither merging
//! equal values nor a phone's driver can share it.

use std::ops::Range;

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, EntitySet, Function, Inst, Op, SecondaryMap, Terminator, Type, Value};
use rustc_hash::FxHashMap;

/// No value is kept across more blocks than this, which keeps the pass linear.
const LONGEST_WAIT: usize = 256;

/// Counts the values that this pass keeps live at the start of each block, by its position in reverse postorder.
struct Pressure {
    counts: Vec<usize>,
    /// For each value, the positions at which it has been counted.
    spans: SecondaryMap<Value, Range<usize>>,
}

impl Pressure {
    fn set_span(&mut self, value: Value, span: Range<usize>) {
        let old = std::mem::replace(&mut self.spans[value], span.clone());
        self.counts[old].iter_mut().for_each(|count| *count -= 1);
        self.counts[span].iter_mut().for_each(|count| *count += 1);
    }

    fn has_room(&self, value: Value, span: Range<usize>, most: usize) -> bool {
        span.len() <= LONGEST_WAIT
            && span.into_iter().all(|at| self.counts[at] < most || self.spans[value].contains(&at))
    }
}

/// Keeps at most `most` more values live at any place.
pub fn run(function: &mut Function, most: usize) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut homes = cfg.homes(function);
    let mut uses = SecondaryMap::<Value, u32>::new();
    cfg.order.iter().flat_map(|&block| function.used_in(block)).for_each(|used| uses[used] += 1);
    let mut pressure = Pressure { counts: vec![0; cfg.order.len()], spans: SecondaryMap::new() };
    let (mut leaders, mut candidates, mut moved) = (FxHashMap::default(), Vec::new(), EntitySet::new());
    for &block in &cfg.order {
        for value in function[block].insts.clone() {
            function.resolve_args(value);
            if !is_index_arithmetic(function, &function[value]) {
                continue;
            }
            let key = (function[value].clone(), loops.innermost(block));
            let shared = leaders.get(&key).and_then(|&leader: &Value| {
                let target = dominators.common(homes[leader]?, block);
                // Most cases of a switch would compute it for nothing.
                let is_switch = matches!(function[target].terminator, Terminator::Switch { .. });
                let span = cfg.position(target) + 1..cfg.position(block) + 1;
                let suits = !is_switch && loops.innermost(target) == key.1;
                (suits && pressure.has_room(leader, span.clone(), most)).then_some((leader, target, span))
            });
            let Some((leader, target, span)) = shared else {
                leaders.insert(key, value);
                candidates.push(value);
                continue;
            };
            if homes[leader].replace(target) != Some(target) {
                moved.insert(leader);
            }
            // An operand that only these two used now ends where they are computed.
            for &operand in &key.0.args {
                uses[operand] -= 1;
                if uses[operand] == 1 && homes[operand] == Some(target) {
                    pressure.set_span(operand, 0..0);
                }
            }
            uses[leader] += uses[value];
            pressure.set_span(leader, span);
            function.replace(value, leader);
        }
    }
    cfg.order.iter().for_each(|&block: &Block| function[block].insts.retain(|&value| !moved.contains(value)));
    // Operands come before their users in this order.
    for (value, home) in candidates.into_iter().filter(|&it| moved.contains(it)).filter_map(|it| Some((it, homes[it]?)))
    {
        function[home].insts.push(value);
    }
    function.resolve_aliases();
}

fn is_index_arithmetic(function: &Function, inst: &Inst) -> bool {
    inst.ty == Type::I32 && matches!(inst.op, Op::Alu(_)) && function.may_speculate(inst)
}
