//! Rules for branches, and what a block learns from the edges into it.

use clvk_ir::analysis::Incoming;
use clvk_ir::{Alu, Cast, EntityRef, Op, Terminator, Type, Value};

use super::Simplifier;
use crate::known_bits::Bits;
use crate::params::only_value;

/// How many conjuncts deep a condition is taken apart.
const MAX_CONJUNCT_DEPTH: u32 = 3;

impl Simplifier<'_> {
    /// `edges` are all that can lead to the current block.
    pub(super) fn learn_from_edges(&mut self, edges: &[Incoming]) {
        for position in 0..self.function[self.block].params.len() {
            let param = self.function[self.block].params[position];
            let args = edges.iter().map(|edge| edge.get(self.function).args[position]);
            if let Some(value) = only_value(self.function, param, args.clone()) {
                self.function.replace(param, value);
                self.changed = true;
            } else {
                self.known[param.index()] = args.map(|arg| self.bits(arg)).reduce(Bits::either);
            }
        }
        if let [only] = edges
            && let Terminator::Branch(condition, _) = self.function[only.block].terminator
        {
            self.decide(condition, only.edge == 0, MAX_CONJUNCT_DEPTH);
        }
    }

    fn decide(&mut self, condition: Value, holds: bool, depth: u32) {
        if self.as_decided(condition) != condition {
            return;
        }
        self.decided.insert(condition, (holds, self.block));
        if let Some(parts) = self.operands::<2>(condition, if holds { Alu::And } else { Alu::Or })
            && depth > 0
        {
            parts.into_iter().for_each(|part| self.decide(part, holds, depth - 1));
        }
    }

    /// A condition's value here if a branch on it has settled that; else the value itself.
    pub(super) fn as_decided(&mut self, value: Value) -> Value {
        if self.ty(value) == Type::BOOL
            && let Some(&(holds, block)) = self.decided.get(&value)
            && self.dominators.dominates(block, self.block)
        {
            return self.truth(holds);
        }
        value
    }

    pub(super) fn simplify_terminator(&mut self) {
        let mut terminator = std::mem::take(&mut self.function.blocks[self.block].terminator);
        for used in terminator.uses_mut() {
            *used = self.as_decided(self.function.resolve(*used));
        }
        if let Terminator::Branch(condition, edges) = &mut terminator
            && let Some(opposite) = self.operand(*condition, Alu::Not)
        {
            *condition = self.as_decided(opposite);
            edges.swap(0, 1);
        }
        if let Terminator::Switch { value, cases, edges } = &mut terminator {
            let bits = self.bits(*value);
            let can_match = |case: u64| case & !bits.possible == 0 && bits.ones & !case == 0;
            let mut kept = cases.iter().map(|&case| can_match(case));
            edges.retain(|_| kept.next().unwrap_or(true));
            cases.retain(|&case| can_match(case));
            if let Some(narrow) = self.operand(*value, Cast::ZeroExtend).filter(|&narrow| self.ty(narrow) == Type::I32)
            {
                *value = narrow;
            }
        }
        if let Some(edge) = self.taken_edge(&terminator) {
            terminator = Terminator::Jump(terminator.edges()[edge].clone());
            self.changed = true;
        }
        self.function.blocks[self.block].terminator = terminator;
    }

    fn taken_edge(&self, terminator: &Terminator) -> Option<usize> {
        let operand = terminator.operand()?;
        let bits = if self.function[operand].op == Op::Undef { Some(0) } else { self.as_constant(operand) };
        match terminator {
            Terminator::Branch(..) => Some(usize::from(bits? == 0)),
            Terminator::Switch { cases, .. } if bits.is_some() || cases.is_empty() => {
                Some(cases.iter().position(|&case| Some(case) == bits).unwrap_or(cases.len()))
            }
            _ => None,
        }
    }
}
