//! Recognises a global id or size that a kernel computes from its group's, as code that came from CUDA does.
//!
//! A kernel that asks for nothing else about its groups then cannot observe them, and may be regrouped and coarsened.

use clvk_ir::{Alu, Builder, Cast, Function, Op, Type, Value, WorkItem};
use smallvec::SmallVec;

/// How deep the additions of one sum may nest.
const DEEPEST: u32 = 3;

/// `is_uniform` says that every group has the enqueued size. Returns whether it found any.
pub fn run(function: &mut Function, is_uniform: bool) -> bool {
    let mut has_found = false;
    Builder::rewrite(function, |builder, value| {
        let ty = builder.ty(value);
        let queries = Queries { function: builder.function, ty, is_uniform };
        let simpler = match builder.function[value].op {
            _ if ty != Type::I32 && ty != Type::I64 => return None,
            Op::Alu(Alu::Add) => {
                let (axis, rest) = queries.position_in_sum(value)?;
                let [id, offset] = [WorkItem::GlobalId, WorkItem::GlobalOffset].map(|it| ask(builder, it, axis, ty));
                let position = builder.alu(Alu::Sub, &[id, offset]);
                rest.into_iter().fold(position, |sum, term| builder.alu(Alu::Add, &[sum, term]))
            }
            Op::Alu(Alu::Mul) if is_uniform => {
                let axis = queries.times_group_size(value, WorkItem::GroupCount)?;
                ask(builder, WorkItem::GlobalSize, axis, ty)
            }
            _ => return None,
        };
        has_found = true;
        Some(simpler)
    });
    has_found
}

fn ask(builder: &mut Builder, query: WorkItem, axis: Value, ty: Type) -> Value {
    builder.emit(Op::WorkItem(query), ty, &[axis])
}

/// Looks through arithmetic of type `ty`.
struct Queries<'a> {
    function: &'a Function,
    ty: Type,
    is_uniform: bool,
}

impl Queries<'_> {
    /// The axis, if the value is the answer to this query.
    fn axis(&self, value: Value, query: WorkItem) -> Option<Value> {
        let inst = &self.function[value];
        match inst.op {
            Op::WorkItem(asked) if asked == query => Some(inst.args[0]),
            // A word of the sum depends only on a word of each term, and a group's size and local ids fit one.
            Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend)
                if (self.ty == Type::I32 || !matches!(query, WorkItem::GroupId | WorkItem::GroupCount))
                    && self.function.ty(inst.args[0]).bits() >= 32 =>
            {
                self.axis(inst.args[0], query)
            }
            _ => None,
        }
    }

    /// The axis, if the value is the answer to this query times the size of a group.
    fn times_group_size(&self, value: Value, query: WorkItem) -> Option<Value> {
        let product = Some(&self.function[value]).filter(|inst| inst.op == Op::Alu(Alu::Mul))?;
        let size_axis = |size| {
            let actual = || self.axis(size, WorkItem::LocalSize).filter(|_| self.is_uniform);
            self.axis(size, WorkItem::EnqueuedLocalSize).or_else(actual)
        };
        let axis = |first: usize| {
            self.axis(product.args[first], query).filter(|&it| Some(it) == size_axis(product.args[1 - first]))
        };
        axis(0).or_else(|| axis(1))
    }

    /// The axis and the other terms, if the sum has both the start of the group and the local id.
    fn position_in_sum(&self, sum: Value) -> Option<(Value, SmallVec<[Value; 8]>)> {
        let mut terms = SmallVec::new();
        self.add_terms(sum, DEEPEST, &mut terms);
        let (axis, pair) = terms.iter().enumerate().find_map(|(start, &term)| {
            let axis = self.times_group_size(term, WorkItem::GroupId)?;
            let within = terms.iter().position(|&term| self.axis(term, WorkItem::LocalId) == Some(axis))?;
            Some((axis, [start.max(within), start.min(within)]))
        })?;
        pair.into_iter().for_each(|position| _ = terms.remove(position));
        Some((axis, terms))
    }

    fn add_terms(&self, value: Value, depth: u32, terms: &mut SmallVec<[Value; 8]>) {
        match &self.function[value] {
            sum if sum.op == Op::Alu(Alu::Add) && depth > 0 => {
                sum.args.iter().for_each(|&term| self.add_terms(term, depth - 1, terms));
            }
            _ => terms.push(value),
        }
    }
}
