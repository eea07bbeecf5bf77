//! Carries demand backwards, from effects and branches to the values that they depend on, around loops too.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, Effect, EntityRef, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

/// How much of a value is needed: zero for nothing.
pub type Demand = u8;

/// Effects and branches have the demand `whole`. `pass_on` gives what an instruction in some demand asks of its
/// operands; a block parameter passes its own demand to its arguments.
pub fn find(function: &Function, cfg: &Cfg, whole: Demand, pass_on: impl Fn(&Inst, Demand) -> Demand) -> Vec<Demand> {
    let count = function.values.len();
    let mut search = Search { demands: vec![0; count], is_swept: vec![false; count], pending: Vec::new() };
    let mut homes: FxHashMap<Value, (Block, usize)> = FxHashMap::default();
    // One sweep from the end meets users before their operands, and reads memory in order.
    for &block in cfg.order.iter().rev() {
        let data = &function[block];
        homes.extend(data.params.iter().enumerate().map(|(position, &param)| (param, (block, position))));
        data.terminator.operand().into_iter().for_each(|operand| search.raise(operand, whole));
        for &next in data.insts.iter().rev().chain(&data.params) {
            if function[next].op.effect() == Effect::Writes {
                search.raise(next, whole);
            }
            search.is_swept[next.index()] = true;
            search.pending.extend((search.demands[next.index()] > 0).then_some(next));
            while let Some(value) = search.pending.pop() {
                let (inst, demand) = (&function[value], search.demands[value.index()]);
                if let Op::BlockParam = inst.op {
                    let (home, position) = homes[&value];
                    for incoming in cfg.predecessors(home) {
                        search.raise(incoming.get(function).args[position], demand);
                    }
                } else {
                    let asked = pass_on(inst, demand);
                    inst.args.iter().for_each(|&operand| search.raise(operand, asked));
                }
            }
        }
    }
    search.demands
}

struct Search {
    demands: Vec<Demand>,
    is_swept: Vec<bool>,
    /// Values whose demand has yet to be passed on.
    pending: Vec<Value>,
}

impl Search {
    fn raise(&mut self, value: Value, demand: Demand) {
        if demand > self.demands[value.index()] {
            self.demands[value.index()] = demand;
            self.pending.extend(self.is_swept[value.index()].then_some(value));
        }
    }
}
